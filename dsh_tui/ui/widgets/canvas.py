"""A widget that is drawn as styled lines, and refreshes only those that changed."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Protocol, cast

from textual.filter import ANSIToTruecolor
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.display.language import tr
from dsh_tui.display.lines import Line, width_of
from dsh_tui.messages import Text
from dsh_tui.ui.state import State


class _HasState(Protocol):
    state: State


class ActionClicked(Message):
    def __init__(self, action_id: str) -> None:
        super().__init__()
        self.action_id = action_id


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: list[Line] = []
        self._strips: dict[int, tuple[object, Strip]] = {}
        self._drawn_for = (0, 0)

    @property
    def state(self) -> State:
        return cast("_HasState", self.app).state

    def draw(self, width: int, height: int) -> list[Line]:
        """Each line exactly `width` cells, and safe."""
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = size = self.size
        if not (self.is_mounted and self.display and width and height):
            self._drawn_for = (0, 0)  # it catches up when it is next painted
            return
        old = self._lines
        self._lines = self.draw(width, height)
        if size != self._drawn_for:
            self._drawn_for = size
            self.refresh()
            return
        pairs = enumerate(zip_longest(old, self._lines))
        if regions := [Region(0, y, width, 1) for y, (was, now) in pairs if was != now]:
            self.refresh(*regions)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Past Textual's borders, padding and tints, which no canvas has and which cost more than the drawing."""
        if (size := self.size) != self._drawn_for:
            self._lines = self.draw(*size)
            self._drawn_for = size
        strips = [self._strip(y, size.width) for y in crop.line_range]
        return strips if crop.width == size.width else [strip.crop(crop.x, crop.right) for strip in strips]

    def _strip(self, y: int, width: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else [(" " * width, "")]
        look = self.state.look
        if y not in self._strips or self._strips[y][0] != (line, look):
            strip = look.strip(line, width)
            for each in self.get_line_filters():
                if not isinstance(each, ANSIToTruecolor):  # which is on only for a palette that has no such colours
                    strip = strip.apply_filter(each, self.styles.background)
            self._strips[y] = (line, look), strip
        return self._strips[y][1]


def with_role(line: Line, role: str) -> Line:
    return [(text, f"{roles} {role}") for text, roles in line]


def tab_line(names: Sequence[Text], chosen: int | None) -> Line:
    return [(f" {tr(name)} ", "chosen" if index == chosen else "muted") for index, name in enumerate(names)]


def span_at(line: Line, x: int) -> int | None:
    return next((index for index in range(len(line)) if 0 <= x < width_of(line[: index + 1])), None)
