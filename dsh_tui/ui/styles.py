"""From a theme's palette to Textual's styles."""

from enum import Enum, auto

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip
from textual.theme import Theme

from dsh_tui.display.appearance import Palette
from dsh_tui.display.glyphs import TO_ASCII
from dsh_tui.display.lines import Line

_BACKGROUNDS = {"cursor": "selection", "raised": "surface"}


class Colours(Enum):
    """How many the terminal shows."""

    NONE = auto()
    FEW = auto()
    MANY = auto()


def _looks_the_same(text: str, one: Style, other: Style) -> bool:
    return text.isspace() and one.bgcolor == other.bgcolor and one.reverse == other.reverse


class Look:
    """Besides the colour roles it knows bold, cursor (a row's), raised (a bar's) and chosen (a tab's or button's)."""

    def __init__(self, theme_name: str, palette: Palette, glyphs: str, *, colourless: bool) -> None:
        self.theme_name = theme_name
        self.palette = palette
        self.glyphs = glyphs
        self._colourless = colourless
        self._styles: dict[str, Style] = {}

    def style(self, roles: str) -> Style:
        if roles not in self._styles:
            style = self._make(roles.split())  # equal styles are one object, which makes comparing them cheap
            self._styles[roles] = next((each for each in self._styles.values() if each == style), style)
        return self._styles[roles]

    def _make(self, roles: list[str]) -> Style:
        palette = self.palette
        role = next((each for each in reversed(roles) if each in palette), "text")
        background = palette[next((_BACKGROUNDS[each] for each in roles if each in _BACKGROUNDS), "background")]
        if "chosen" in roles:
            return Style(
                color=palette["accent" if role == "text" else role], bgcolor=background, reverse=True, bold=True
            )
        if "cursor" in roles and background == "default":  # we cannot know a colour that would stand out
            return Style(color="default", bgcolor="default", reverse=True, bold="bold" in roles)
        dim = role in ("muted", "faint") and (self._colourless or palette[role] == "default")
        return Style(
            color=palette[role], bgcolor=background, bold=("bold" in roles and not dim) or None, dim=dim or None
        )

    def strip(self, line: Line, width: int) -> Strip:
        """Every change of style costs up to 40 bytes on the wire, so neighbours that can share one do."""
        segments: list[Segment] = []
        text = ""
        style: Style | None = None
        for part, roles in line:
            own = self.style(roles)
            if style and own is not style and not _looks_the_same(part, own, style):
                if text:
                    segments.append(Segment(text, style))
                text = ""
                style = None
            text += part
            style = style or own
        return Strip([*segments, Segment(text, style)], width)

    def theme(self) -> Theme:
        """For the few widgets that Textual draws itself."""
        css = {role: colour if colour.startswith("#") else f"ansi_{colour}" for role, colour in self.palette.items()}
        native = any(colour.startswith("ansi_") for colour in css.values())
        cursor = {"background": css["background"], "foreground": css["text"], "text-style": "reverse"}
        variables = {f"{part}-cursor-{key}": value for part in ("input", "block") for key, value in cursor.items()}
        variables |= {"ansi-background": "ansi_black", "ansi-foreground": "ansi_white"}
        return Theme(
            f"own-{hash(tuple(self.palette.values())) & 0xFFFFFFFF:x}",
            primary=css["accent"],
            secondary=css["second"],
            accent=css["accent"],
            warning=css["poor"],
            error=css["bad"],
            success=css["good"],
            foreground=css["text"],
            background=css["background"],
            surface=css["surface"],
            panel=css["surface"],
            dark=native or Color.parse(css["background"]).brightness < 0.5,
            ansi=native,
            variables=variables,
        )


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [segment._replace(text=segment.text.translate(TO_ASCII)) for segment in segments]
