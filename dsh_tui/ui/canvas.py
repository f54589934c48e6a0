"""Widgets that are drawn as styled lines, and that send the terminal only what changed."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import cast

from textual import events
from textual.filter import ANSIToTruecolor
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from dsh_tui.display.lines import Line, Span, fit, safe, width_of
from dsh_tui.ui.bodies import Body
lazy from dsh_tui.ui.app import DshApp


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: list[Line] = []
        self._strips: dict[int, tuple[object, Strip]] = {}
        self._drawn_for = (0, 0)

    @property
    def host(self) -> DshApp:
        return cast("DshApp", self.app)

    def draw(self, width: int, height: int) -> list[Line]:
        """Each line exactly `width` cells, and safe."""
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = size = self.size
        if not (self.is_mounted and self.display and width and height):
            self._drawn_for = (0, 0)  # it catches up when it is next painted
            return
        old, self._lines = self._lines, self.draw(width, height)
        if size != self._drawn_for:
            self._drawn_for = size
            self.refresh()
            return
        blank: Line = []
        pairs = enumerate(zip_longest(old, self._lines, fillvalue=blank))
        regions = [Region(0, y, width, 1) for y, (was, now) in pairs if was != now]
        if regions:
            self.refresh(*regions)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Past Textual's borders, padding and tints, which no canvas has and which cost more than the drawing."""
        if (size := self.size) != self._drawn_for:
            self._lines, self._drawn_for = self.draw(*size), size
        strips = [self._strip(y, size.width) for y in crop.line_range]
        return strips if crop.width == size.width else [strip.crop(crop.x, crop.right) for strip in strips]

    def _strip(self, y: int, width: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else [(" " * width, "")]
        paint = self.host.paint
        if y not in self._strips or self._strips[y][0] != (line, paint):
            strip = paint.strip(line, width)
            for each in self.get_line_filters():
                if not isinstance(each, ANSIToTruecolor):  # which is on only for a palette that has no such colours
                    strip = strip.apply_filter(each, self.styles.background)
            self._strips[y] = (line, paint), strip
        return self._strips[y][1]


def tab_line(names: Sequence[str], chosen: int, role: str = "muted") -> Line:
    return [(f" {name} ", "chosen" if index == chosen else role) for index, name in enumerate(names)]


def span_at(line: Line, x: int) -> int | None:
    return next((index for index in range(len(line)) if 0 <= x < width_of(line[: index + 1])), None)


def _between_edges(row: Line, width: int, edge: str, bar: Span, marked: bool) -> Line:
    pad = (" ", "cursor" if row and row[0][1].endswith("cursor") else "")
    return [("│", edge), ("✓", f"bold second {pad[1]}") if marked else pad, *fit(row, width), pad, bar]


class Panel(Canvas):
    """A frame with titles and perhaps tabs, around a body. Its right edge is the scroll bar."""

    def __init__(self, body: Body, title: Callable[[], Line], id: str | None = None) -> None:
        super().__init__(id)
        self.body, self.title = body, title
        self.caption: Callable[[], Line] = list
        self.head: Callable[[int], list[Line]] = lambda width: []
        self.on_head_click: Callable[[int, int], None] = lambda x, y: None
        self.on_touch: Callable[[], None] = lambda: None
        self.active = True
        self._head_rows = 0
        self._framed: list[tuple[object, Line]] = []  # each line, and what it was made from

    def _edge(self, corners: str, label: Line, width: int, role: str) -> Line:
        label = safe(label)
        if label:
            label = [(" ", ""), *(fit(label, width - 6) if width_of(label) > width - 6 else label), (" ", "")]
        return [(corners[0] + "─", role), *label, ("─" * (width - 3 - width_of(label)) + corners[1], role)]

    def draw(self, width: int, height: int) -> list[Line]:
        if width < 10 or height < 3:
            return []
        inner, edge = width - 4, "accent" if self.active else "faint"
        head = self.head(inner)[: max(0, height - 5)]
        room, self._head_rows = height - 2 - len(head), len(head)
        rows = [*head, *self.body.lines(inner, room, self.active)]
        above, shown, total = self.body.extent
        length = max(1, room * shown // total) if total > shown else 0
        start = len(head) + (round(above * (room - length) / (total - shown)) if length else 0)
        framed = []
        for y in range(height - 2):
            bar = ("┃", "accent" if self.active else "muted") if start <= y < start + length else ("│", edge)
            parts = rows[y] if y < len(rows) else [], inner, edge, bar, y - len(head) in self.body.marked_lines
            same = y < len(self._framed) and self._framed[y][0] == parts
            framed.append(self._framed[y] if same else (parts, _between_edges(*parts)))
        self._framed = framed
        top, bottom = self._edge("╭╮", self.title(), width, edge), self._edge("╰╯", self.caption(), width, edge)
        return [top, *(line for _, line in framed), bottom]

    def on_click(self, event: events.Click) -> None:
        if self.host.accepts_mouse(self):
            self.on_touch()
            x, y = event.x - 2, event.y - 1
            if 0 <= y < self._head_rows:
                self.on_head_click(x, y)
            elif (
                y >= 0
                and event.y < self.size.height - 1
                and self.body.click(x, y - self._head_rows)
                and event.chain == 2
            ):
                self.host.perform("open")
            self.host.redraw()

    def _wheel(self, rows: int) -> None:
        if self.host.accepts_mouse(self):
            self.body.move(rows)
            self.host.redraw()

    def on_mouse_scroll_down(self) -> None:
        self._wheel(3)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-3)
