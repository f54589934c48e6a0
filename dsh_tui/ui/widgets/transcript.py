"""A transcript on screen. Only the entries in view are wrapped, so its length does not matter."""

import re
from collections.abc import Callable

from dsh_tui.api import TranscriptEntry as Entry
from dsh_tui.display.conversation import entry_lines
from dsh_tui.display.lines import Line, fit
from dsh_tui.messages import Text
from dsh_tui.ui.widgets.body import FAR, Body, Extent, notice
from dsh_tui.ui.widgets.canvas import with_role

type Place = tuple[int, int]  # an entry, and one of its lines
type Identity = tuple[int, int, str]

_WRAPPED_KEPT = 400


def identity(entry: Entry) -> Identity:
    """It outlasts a repair or a vacuum, which an index does not."""
    return entry.seq, entry.time, entry.role


def _highlighted(line: Line, pattern: re.Pattern[str]) -> Line:
    spans: Line = []
    for text, role in line:
        at = 0
        for found in pattern.finditer(text):
            spans += [(text[at : found.start()], role), (found[0], "chosen fair")]
            at = found.end()
        spans.append((text[at:], role))
    return [span for span in spans if span[0]]


class Transcript(Body):
    def __init__(self, empty: Callable[[], Text]) -> None:
        self._empty = empty
        self._width = 80
        self.reset()

    def reset(self) -> None:
        self.entries: list[Entry] = []
        self.following = True
        self.pattern: re.Pattern[str] | None = None
        self._cursor: Place = (0, 0)
        self._top: Place = (0, 0)
        self._whole: dict[Identity, str] = {}
        self._wrapped: dict[Entry, list[Line]] = {}
        self._visible: list[Place] = []

    @property
    def index(self) -> int:
        return min(self._cursor[0], len(self.entries) - 1)

    def is_unfolded(self, entry: Entry) -> bool:
        return identity(entry) in self._whole

    def unfold(self, entry: Entry, text: str | None) -> None:
        """None folds it again."""
        self._wrapped.pop(entry, None)
        if text is None:
            self._whole.pop(identity(entry), None)
        else:
            self._whole[identity(entry)] = text
        self.following = False

    def go_to(self, index: int) -> None:
        """To the line with a match, if there is one, with a little of what led up to it."""
        texts = ["".join(text for text, _ in line) for line in self._lines_of(index)]
        matching = [at for at, text in enumerate(texts) if self.pattern and self.pattern.search(text)]
        self._cursor = index, (matching or [at for at, text in enumerate(texts) if text] or [0])[0]
        self._top = self._walk(self._cursor, -min(3, self.height // 4))
        self.following = False

    def bring_into_view(self, index: int) -> None:
        """As much of the entry as fits, from its start."""
        start = index, 0
        end = index, len(self._lines_of(index)) - 1
        self._top = min(start, max(self._top, self._walk(end, 1 - self.height)))
        self._cursor = start

    def _lines_of(self, index: int) -> list[Line]:
        entry = self.entries[index]
        if entry not in self._wrapped:
            if len(self._wrapped) > _WRAPPED_KEPT:
                self._wrapped.clear()
            self._wrapped[entry] = entry_lines(entry, self._width, self._whole.get(identity(entry)))
        return self._wrapped[entry]

    def _walk(self, place: Place, rows: int) -> Place:
        """Also brings a place back in bounds."""
        last = len(self.entries) - 1
        if abs(rows) >= FAR:
            return (0, 0) if rows < 0 else (last, len(self._lines_of(last)) - 1)
        index = min(place[0], last)
        line = min(place[1], len(self._lines_of(index)) - 1) + rows
        while line < 0 and index > 0:
            index -= 1
            line += len(self._lines_of(index))
        while line >= len(self._lines_of(index)) and index < last:
            line -= len(self._lines_of(index))
            index += 1
        return index, max(0, min(line, len(self._lines_of(index)) - 1))

    def move(self, rows: int) -> None:
        if self.entries:
            self._cursor = self._walk(self._cursor, rows)
            self._top = self._walk(self._top, rows) if abs(rows) > 1 else self._top
            self.following = rows > 0 and self._cursor == self._walk(self._cursor, FAR)

    def click(self, x: int, y: int) -> bool:
        if y < len(self._visible):
            self._cursor = self._visible[y]
            self.following = False
        return y < len(self._visible)

    def lines(self, width: int, height: int, *, active: bool) -> list[Line]:
        if width != self._width:
            self._wrapped.clear()
        self._width = width
        self.height = height
        self.extent = Extent()
        if not self.entries:
            return notice(self._empty(), width, height)
        end = self._walk(self._cursor, FAR)
        self._cursor = end if self.following else self._walk(self._cursor, 0)
        if not self._top <= self._cursor <= self._walk(self._top, height - 1):
            self._top = self._walk(self._cursor, -(height // 2))
        self._top = min(self._walk(self._top, 0), self._walk(end, 1 - height))
        if self.following:
            self._top = self._walk(end, 1 - height)
        self._visible = [self._top]
        while len(self._visible) < height and self._visible[-1] != end:
            self._visible.append(self._walk(self._visible[-1], 1))
        self.extent = Extent(self._top[0], self._visible[-1][0] - self._top[0] + 1, len(self.entries))
        lines = [self._lines_of(index)[line] for index, line in self._visible]
        if self.pattern:
            lines = [_highlighted(line, self.pattern) for line in lines]
        if active and not self.following:
            at = self._visible.index(self._cursor)
            lines[at] = with_role(fit(lines[at], width), "cursor")
        return lines
