"""A frame with a title, a caption and perhaps tabs, around a body. Its right edge is the scroll bar."""

from collections.abc import Callable

from textual import events
from textual.message import Message

from dsh_tui.display.language import tr
from dsh_tui.display.lines import Line, Span, fit, safe, width_of
from dsh_tui.messages import Text
from dsh_tui.ui.widgets.body import Body
from dsh_tui.ui.widgets.canvas import ActionClicked, Canvas, span_at

MARGINS = 4  # cells: an edge and a space on each side
_WHEEL_ROWS = 3


def title_line(name: Text, *details: Text) -> Line:
    return [(tr(name), "bold"), *((f" · {tr(each)}", "muted") for each in details if each)]


def _between_edges(row: Line, width: int, edge_role: str, right_edge: Span, is_marked: bool) -> Line:
    pad_role = "cursor" if row and row[0][1].endswith("cursor") else ""
    margin = ("✓", f"bold second {pad_role}") if is_marked else (" ", pad_role)
    return [("│", edge_role), margin, *fit(row, width), (" ", pad_role), right_edge]


def _edge(corners: str, label: Line, width: int, role: str) -> Line:
    if label := safe(label):
        room = width - MARGINS - 2
        label = [(" ", ""), *(fit(label, room) if width_of(label) > room else label), (" ", "")]
    return [(corners[0] + "─", role), *label, ("─" * (width - 3 - width_of(label)) + corners[1], role)]


class Panel(Canvas):
    class Touched(Message):
        """By a click, or by the wheel. The body has moved already."""

        def __init__(self, panel: Panel, *, is_click: bool, tab: int | None = None) -> None:
            super().__init__()
            self.panel = panel
            self.is_click = is_click
            self.tab = tab

    def __init__(
        self,
        body: Body,
        *,
        title: Callable[[], Line],
        caption: Callable[[], Line] = list,
        tabs: Callable[[int], Line] | None = None,
        head: Callable[[int], list[Line]] | None = None,
        active: bool = True,
        id: str | None = None,
    ) -> None:
        """The tabs and then the head stand above the body, and do not scroll."""
        super().__init__(id)
        self.body = body
        self.active = active
        self._title = title
        self._caption = caption
        self._tabs = tabs
        self._head = head
        self._head_rows = 0
        self._framed: list[tuple[object, Line]] = []  # what each line was made from, and the line

    def _tab_line(self, width: int) -> Line:
        return self._tabs(width) if self._tabs else []

    def _above_body(self, width: int) -> list[Line]:
        head = self._head(width) if self._head else []
        return [tabs, *head] if (tabs := self._tab_line(width)) else head

    def _thumb(self, room: int) -> range:
        above, shown, total = self.body.extent
        if total <= shown:
            return range(0)
        length = max(1, room * shown // total)
        start = self._head_rows + round(above * (room - length) / (total - shown))
        return range(start, start + length)

    def draw(self, width: int, height: int) -> list[Line]:
        if width < 10 or height < 3:
            return []
        inner = width - MARGINS
        edge_role = "accent" if self.active else "faint"
        head = self._above_body(inner)[: max(0, height - 5)]
        self._head_rows = len(head)
        room = height - 2 - len(head)
        rows = [*head, *self.body.lines(inner, room, active=self.active)]
        thumb = self._thumb(room)
        framed = []
        for y in range(height - 2):
            right_edge = ("┃", "accent" if self.active else "muted") if y in thumb else ("│", edge_role)
            is_marked = y - len(head) in self.body.marked_lines
            parts = rows[y] if y < len(rows) else [], inner, edge_role, right_edge, is_marked
            is_same = y < len(self._framed) and self._framed[y][0] == parts
            framed.append(self._framed[y] if is_same else (parts, _between_edges(*parts)))
        self._framed = framed
        top = _edge("╭╮", self._title(), width, edge_role)
        bottom = _edge("╰╯", self._caption(), width, edge_role)
        return [top, *(line for _, line in framed), bottom]

    def on_click(self, event: events.Click) -> None:
        x, y = event.x - MARGINS // 2, event.y - 1
        tab = span_at(self._tab_line(self.size.width - MARGINS), x) if y == 0 else None
        is_on_row = self._head_rows <= y < self.size.height - 2 and self.body.click(x, y - self._head_rows)
        self.post_message(self.Touched(self, is_click=True, tab=tab))
        if is_on_row and event.chain == 2:
            self.post_message(ActionClicked("open"))

    def on_mouse_scroll_down(self) -> None:
        self.body.move(_WHEEL_ROWS)
        self.post_message(self.Touched(self, is_click=False))

    def on_mouse_scroll_up(self) -> None:
        self.body.move(-_WHEEL_ROWS)
        self.post_message(self.Touched(self, is_click=False))
