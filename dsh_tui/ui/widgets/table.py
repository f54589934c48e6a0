"""A table with a cursor."""

from collections.abc import Callable, Hashable, Sequence

from msgspec.structs import replace

from dsh_tui.display.lines import GAP, Column, Line, arrange, fit, header_row, table_row
from dsh_tui.messages import Text
from dsh_tui.ui.state import Inputs
from dsh_tui.ui.widgets.body import Body, Extent, notice
from dsh_tui.ui.widgets.canvas import with_role


class Table[Row](Body):
    """The cursor follows its row's key, wherever the row goes."""

    def __init__(
        self,
        columns: Sequence[Column[Row]],
        *,
        key: Callable[[Row], Hashable],
        empty: Callable[[], Text] = str,
        inputs: Callable[[], object] = tuple,
        is_marked: Callable[[Row], bool] | None = None,
        sort_by: Callable[[str], None] | None = None,
    ) -> None:
        """`inputs` gives what the cells depend on besides their row. `sort_by` gets the id of a clicked column."""
        self.columns = columns
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self.sorted_by = ""
        self.arrow = ""
        self._key = key
        self._empty = empty
        self._inputs = inputs
        self._is_marked = is_marked
        self._sort_by = sort_by
        self._top = 0
        self._arranged: list[Column[Row]] = []
        self._header: Line = []
        self._arranged_from = Inputs()
        self._drawn: dict[int, tuple[Row, Line]] = {}  # by the identity of the row, which is kept alive with it
        self._drawn_from = Inputs()

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[Row], *, follow: bool = True) -> None:
        """Unless it is to `follow` its row, the cursor goes to the top."""
        current = self.current
        self.rows = rows
        self.cursor = max(0, min(self.cursor, len(rows) - 1)) if follow else 0
        if follow and current is not None and rows and self._key(rows[self.cursor]) != self._key(current):
            self.select(self._key(current))

    def select(self, key: Hashable) -> None:
        self.cursor = next((index for index, row in enumerate(self.rows) if self._key(row) == key), self.cursor)

    def move(self, rows: int) -> None:
        self.cursor = max(0, min(self.cursor + rows, len(self.rows) - 1))

    def click(self, x: int, y: int) -> bool:
        if y == 0:
            self._click_header(x)
            return False
        if is_row := self._top + y - 1 < len(self.rows):
            self.cursor = self._top + y - 1
        return is_row

    def _click_header(self, x: int) -> None:
        for column in self._arranged:
            if self._sort_by and 0 <= x < column.width + GAP:
                self._sort_by(column.id)
            x -= column.width + GAP

    def _arrange(self, width: int) -> None:
        if self._arranged_from.changed(width, self.columns, self.sorted_by, self.arrow):
            columns = [replace(each, shed=0) if each.id == self.sorted_by else each for each in self.columns]
            self._arranged = arrange(columns, width)
            self._header = header_row(self._arranged, self.sorted_by, self.arrow)

    def _scroll_to_cursor(self, room: int) -> None:
        if not self._top <= self.cursor < self._top + room:
            # Scrolling repaints every row, so over a slow link it should happen seldom and by much.
            self._top = self.cursor - (room // 4 if self.cursor > self._top else room * 3 // 4)
        self._top = max(0, min(self._top, len(self.rows) - room))

    def _row_lines(self, rows: Sequence[Row]) -> list[Line]:
        known = {} if self._drawn_from.changed(self._arranged, self._inputs()) else self._drawn
        drawn = [known.get(id(row)) or (row, table_row(self._arranged, row)) for row in rows]
        self._drawn = {id(each[0]): each for each in drawn}
        return [line for _, line in drawn]

    def lines(self, width: int, height: int, *, active: bool) -> list[Line]:
        self.height = room = max(1, height - 1)
        self._scroll_to_cursor(room)
        self.extent = Extent(self._top, room, len(self.rows))
        visible = self.rows[self._top : self._top + room]
        self.marked_lines = {y for y, row in enumerate(visible, 1) if self._is_marked and self._is_marked(row)}
        if not visible:
            return notice(self._empty(), width, height)
        self._arrange(width)
        lines = [self._header, *self._row_lines(visible)]
        for y in self.marked_lines:
            lines[y] = with_role(lines[y], "second")
        at = self.cursor - self._top + 1
        lines[at] = with_role(fit(lines[at], width), "cursor" if active else "bold raised")
        return lines
