"""What a panel holds. Only the visible part of it is ever drawn."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from dsh_tui.display.lines import Line, width_of, wrap
from dsh_tui.messages import Text
from dsh_tui.ui.state import Inputs

FAR = 10**9  # rows: a move that goes to the very start or end
_WIDEST_NOTICE = 72


def notice(text: Text, width: int, height: int) -> list[Line]:
    """For an empty, loading or failed state."""
    lines = wrap(text, min(width, _WIDEST_NOTICE), "muted")
    above: list[Line] = [[] for _ in range((height - len(lines)) // 3)]
    return above + [[(" " * ((width - width_of(line)) // 2), ""), *line] for line in lines]


class Extent(NamedTuple):
    above: int = 0
    shown: int = 0
    total: int = 0


class Body:
    height = 1
    marked_lines: Collection[int] = ()  # the panel shows these in its margin
    extent = Extent()

    @property
    def page(self) -> int:
        return max(1, self.height - 1)

    def lines(self, width: int, height: int, *, active: bool) -> list[Line]:
        raise NotImplementedError

    def move(self, rows: int) -> None:
        raise NotImplementedError

    def click(self, x: int, y: int) -> bool:
        """Whether it hit something that can be opened."""
        return False


class Page(Body):
    def __init__(self, content: Callable[[int, int], list[Line]], *, inputs: Callable[[], object] = object) -> None:
        """The content is made again whenever what `inputs` gives has changed, and without it every time."""
        self._content = content
        self._inputs = inputs
        self._made_from = Inputs()
        self._every: list[Line] = []
        self._top = 0

    def lines(self, width: int, height: int, *, active: bool) -> list[Line]:
        if self._made_from.changed(width, height, self._inputs()):
            self._every = self._content(width, height)
        self.height = height
        self._top = max(0, min(self._top, len(self._every) - height))
        self.extent = Extent(self._top, height, len(self._every))
        return self._every[self._top : self._top + height]

    def move(self, rows: int) -> None:
        self._top = max(0, self._top + rows)
