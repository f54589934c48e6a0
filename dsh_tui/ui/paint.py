"""From a theme's palette to Textual's styles."""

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


class Paint:
    """Besides the colour roles it knows bold, cursor (a row's), raised (a bar's) and chosen (a tab's or button's)."""

    def __init__(self, palette: Palette, colourless: bool = False) -> None:
        self.palette, self._colourless = palette, colourless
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
        text, style = "", None
        for part, roles in line:
            own = self.style(roles)
            if (
                style
                and own is not style
                and not (part.isspace() and own.bgcolor == style.bgcolor and own.reverse == style.reverse)
            ):
                segments += [Segment(text, style)] * bool(text)
                text, style = "", None
            text, style = text + part, style or own
        return Strip([*segments, Segment(text, style)], width)

    def theme(self, name: str) -> Theme:
        """For the few widgets that Textual draws itself."""
        css = {role: colour if colour.startswith("#") else f"ansi_{colour}" for role, colour in self.palette.items()}
        native = any(colour.startswith("ansi_") for colour in css.values())
        cursor = {"background": css["background"], "foreground": css["text"], "text-style": "reverse"}
        variables = {f"{part}-cursor-{key}": value for part in ("input", "block") for key, value in cursor.items()}
        variables |= {"ansi-background": "ansi_black", "ansi-foreground": "ansi_white"}
        roles = {"primary": "accent", "secondary": "second", "accent": "accent", "warning": "poor", "error": "bad"}
        roles |= {
            "success": "good",
            "foreground": "text",
            "background": "background",
            "surface": "surface",
            "panel": "surface",
        }
        dark = native or Color.parse(css["background"]).brightness < 0.5
        colours = {slot: css[role] for slot, role in roles.items()}
        return Theme(name, dark=dark, ansi=native, variables=variables, **colours)  # type: ignore[arg-type]


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [segment._replace(text=segment.text.translate(TO_ASCII)) for segment in segments]
