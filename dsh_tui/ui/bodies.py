"""What a panel holds: a page of lines, or a table. Only the visible part of either is ever drawn."""

from collections.abc import Callable, Collection, Hashable, Sequence

from dsh_tui.display.lines import GAP, Column, Line, arrange, fit, header_row, table_row, width_of, wrap

FAR = 10**9


def with_role(line: Line, role: str) -> Line:
    return [(text, f"{roles} {role}") for text, roles in line]


def notice(text: str, width: int, height: int, role: str = "muted") -> list[Line]:
    """For an empty, loading or failed state."""
    lines = wrap(text, min(width, 72), role)
    return [[] for _ in range(max(0, (height - len(lines)) // 3))] + [
        [(" " * ((width - width_of(line)) // 2), ""), *line] for line in lines
    ]


class Body:
    height = 1
    marked_lines: Collection[int] = ()  # the panel shows these in its margin
    extent = (0, 0, 0)  # how much lies above the view, in it, and in all

    def lines(self, width: int, height: int, active: bool) -> list[Line]:
        raise NotImplementedError

    def move(self, rows: int) -> None:
        raise NotImplementedError

    def click(self, x: int, y: int) -> bool:
        """Whether it hit something that can be opened."""
        return False

    def do_down(self) -> None:
        self.move(1)

    def do_up(self) -> None:
        self.move(-1)

    def do_page_down(self) -> None:
        self.move(max(1, self.height - 1))

    def do_page_up(self) -> None:
        self.move(-max(1, self.height - 1))

    def do_top(self) -> None:
        self.move(-FAR)

    def do_bottom(self) -> None:
        self.move(FAR)


class Page(Body):
    def __init__(self, content: Callable[[int, int], list[Line]], inputs: Callable[[], object] = object) -> None:
        """The content is made again whenever what `inputs` gives has changed, and without it every time."""
        self._content, self._inputs, self.top = content, inputs, 0
        self._made_from: object = None
        self._every: list[Line] = []

    def lines(self, width: int, height: int, active: bool) -> list[Line]:
        if (inputs := (width, height, self._inputs())) != self._made_from:
            self._every, self._made_from = self._content(width, height), inputs
        every = self._every
        self.height, self.top = height, max(0, min(self.top, len(every) - height))
        self.extent = self.top, height, len(every)
        return every[self.top : self.top + height]

    def move(self, rows: int) -> None:
        self.top = max(0, self.top + rows)


class Table[T](Body):
    """The cursor follows its row's key, wherever the row goes."""

    def __init__(self, columns: Sequence[Column[T]], key: Callable[[T], Hashable]) -> None:
        self.columns, self._key = columns, key
        self.rows: Sequence[T] = ()
        self.cursor = self._top = 0
        self.empty: Callable[[], str] = str
        self.sorted_by, self.arrow = "", ""
        self.is_marked: Callable[[T], bool] = lambda row: False
        self.on_move: Callable[[], None] = lambda: None
        self.on_header_click: Callable[[str], None] = lambda title: None
        self._arranged: list[Column[T]] = []
        self._header: Line = []
        self._arranged_for: object = None
        self._drawn: dict[int, tuple[T, Line]] = {}  # by the identity of the row, which is kept alive with it

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[T], follow: bool = True) -> None:
        current, self.rows = self.current, rows
        self.cursor = max(0, min(self.cursor, len(rows) - 1)) if follow else 0
        if follow and current is not None and rows and self._key(rows[self.cursor]) != self._key(current):
            self.select(self._key(current))

    def invalidate(self) -> None:
        """Call it when cells would come out differently for the same rows."""
        self._drawn = {}

    def select(self, key: Hashable) -> bool:
        index = next((index for index, row in enumerate(self.rows) if self._key(row) == key), None)
        self.cursor = self.cursor if index is None else index
        return index is not None

    def move(self, rows: int) -> None:
        self.cursor = max(0, min(self.cursor + rows, len(self.rows) - 1))
        self.on_move()

    def click(self, x: int, y: int) -> bool:
        if y == 0:
            for column in self._arranged:
                if 0 <= x < column.width + GAP:
                    self.on_header_click(column.title)
                x -= column.width + GAP
        elif self._top + y - 1 < len(self.rows):
            self.move(self._top + y - 1 - self.cursor)
            return True
        return False

    def _arrange(self, width: int) -> None:
        if (basis := (width, self.columns, self.sorted_by, self.arrow)) != self._arranged_for:
            always = self.sorted_by or None
            columns = [each._replace(shed=0) if each.title == always else each for each in self.columns]
            self._arranged_for, self._arranged, self._drawn = basis, arrange(columns, width), {}
            self._header = header_row(self._arranged, self.sorted_by, self.arrow)

    def lines(self, width: int, height: int, active: bool) -> list[Line]:
        self.height = room = max(1, height - 1)
        if not self._top <= self.cursor < self._top + room:
            # Scrolling repaints every row, so over a slow link it should happen seldom and by much.
            self._top = self.cursor - (room // 4 if self.cursor > self._top else room * 3 // 4)
        self._top = max(0, min(self._top, len(self.rows) - room))
        self.extent = self._top, room, len(self.rows)
        if not self.rows:
            self.marked_lines = ()
            return notice(self.empty(), width, height)
        self._arrange(width)
        arranged, known = self._arranged, self._drawn
        visible = range(self._top, min(len(self.rows), self._top + room))
        drawn = [known.get(id(row)) or (row, table_row(arranged, row)) for row in map(self.rows.__getitem__, visible)]
        self._drawn = {id(each[0]): each for each in drawn}
        lines = [self._header, *(line for _, line in drawn)]
        self.marked_lines = {y for y, at in enumerate(visible, 1) if self.is_marked(self.rows[at])}
        for y in self.marked_lines:
            lines[y] = with_role(lines[y], "second")
        at = self.cursor - self._top + 1
        lines[at] = with_role(fit(lines[at], width), "cursor" if active else "bold raised")
        return lines
