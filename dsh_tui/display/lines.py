"""Styled lines and tables, measured in terminal cells. Whatever passes through `fit` or `wrap` is safe to show."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct, structs
from rich.cells import chop_cells, set_cell_size

from dsh_tui.display.language import tr
from dsh_tui.messages import Text
from dsh_tui.text import cells as cells
from dsh_tui.text import clean, one_line
from dsh_tui.text import padded as padded

type Span = tuple[str, str]
"""Text, and its style as roles: muted, accent, bold, or a health tier's colour (good, fair, poor, bad)."""
type Line = list[Span]

TIER_ROLES = {"healthy": "good", "fair": "fair", "sub-healthy": "poor", "unhealthy": "bad"}
UNKNOWN: Span = ("–", "muted")
GAP = 2
_ROOMY = 95
_WORD = re.compile(r"[\u2e80-\uffef] *|[^ \u2e80-\uffef]+ *| +")


def widest(texts: Iterable[Text]) -> int:
    return max((cells(tr(text)) for text in texts), default=0)


def width_of(line: Line) -> int:
    return cells("".join([text for text, _ in line]))


def dotted(spans: Line) -> Line:
    return [each for span in spans for each in ((" · ", "faint"), span)][1:]


def safe(line: Line) -> Line:
    return [(one_line(text), role) for text, role in line]


def fit(line: Line, width: int, *, right: bool = False) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    whole = "".join([text for text, _ in line])
    if not whole.isprintable():
        line = safe(line)
        whole = "".join([text for text, _ in line])
    spare = width - cells(whole)
    if spare == 0:
        return line
    if spare > 0:
        padding = (" " * spare, "")
        return [padding, *line] if right else [*line, padding]
    cut: Line = []
    room = width - 1
    for text, role in line:
        if cells(text) > room:
            return [*cut, (set_cell_size(text, room) + "…", role)] if width > 0 else []
        cut.append((text, role))
        room -= cells(text)
    return cut


def spread(left: Line, right: Line, width: int) -> Line:
    """One at each edge; the left gives way."""
    room = width - width_of(right)
    return fit(right, width) if room < 2 else [*fit(left, room - 1), (" ", ""), *safe(right)]


def _rows(paragraph: str, room: int) -> list[str]:
    if cells(paragraph) <= room:
        return [paragraph]
    rows = []
    row = ""
    used = 0
    for word in _WORD.findall(paragraph):
        if used + cells(word.rstrip()) > room:
            if row.strip():
                rows.append(row)
            *whole, word = chop_cells(word, room)
            rows += whole
            row = ""
            used = 0
        row += word
        used += cells(word)
    return [*rows, row]


def wrap(text: Text, width: int, role: str = "", indent: int = 0) -> list[Line]:
    """Break at spaces, or anywhere in a run that has none, as Chinese does."""
    room = max(4, width - indent)
    paragraphs = clean(tr(text)).split("\n")
    return [[(" " * indent + row.rstrip(), role)] for paragraph in paragraphs for row in _rows(paragraph, room)]


def _filled(share: float, steps: int) -> int:
    """Any share at all shows."""
    return max(1, round(min(1, share) * steps)) if share > 0 else 0


def bar(share: float, width: int, role: str) -> Line:
    """Thin, so that the bars of neighbouring rows stay apart."""
    whole, half = divmod(_filled(share, width * 2), 2)
    return [("━" * whole + "╸" * half, role), (" " * (width - whole - half), "")]


def gauge(share: float, width: int, role: str) -> Line:
    filled = _filled(share, width)
    return [("█" * filled, role), ("░" * (width - filled), "faint")]


def heading(text: Text, width: int, aside: Text = "") -> Line:
    title = tr(text)
    beside = f" {tr(aside)}" if aside else ""
    rule = width - cells(title) - 1 - cells(beside)
    if rule < 2 and beside:
        return heading(title, width)
    return [(title, "bold"), (" " + "─" * max(0, rule), "faint"), (beside, "muted")]


def side_by_side(blocks: Sequence[list[Line]], width: int, gap: int = 3) -> list[Line]:
    """`width` is that of each block."""
    rows: list[Line] = []
    for index in range(max(map(len, blocks), default=0)):
        parts = [[(" " * gap, ""), *fit(block[index] if index < len(block) else [], width)] for block in blocks]
        rows.append([span for part in parts for span in part][1:])
    return rows


class _Behaviour[T](Struct, frozen=True, kw_only=True):
    """The fields of a column that are given by name."""

    right: bool = False
    grow: int = 0  # its share of the spare room
    shed: int = 0  # in a narrow space, the highest goes first; 0 never does
    order: Callable[[T], Any] | None = None
    descending: bool = False  # whether that order puts the largest first


class Column[T](_Behaviour[T], frozen=True):
    id: str
    title: Text
    width: int  # the least, if it grows
    cell: Callable[[T], Line]

    def resized(self, width: int) -> Column[T]:
        return structs.replace(self, width=width)


def _least_width[T](column: Column[T], width: int) -> int:
    if not column.grow:
        return max(column.width, cells(tr(column.title)))
    if width >= _ROOMY and column.grow > 2:  # then text matters more than one more column of figures
        return column.width * 3 // 2
    return column.width


def arrange[T](columns: Sequence[Column[T]], width: int) -> list[Column[T]]:
    """The columns that fit, each with its final width."""
    kept = [each.resized(_least_width(each, width)) for each in columns]
    while (spare := width - sum(each.width + GAP for each in kept) + GAP) < 0 and any(each.shed for each in kept):
        kept.remove(max(kept, key=lambda each: each.shed))
    shares = sum(each.grow for each in kept)
    for index, column in enumerate(kept):
        if column.grow:
            extra = spare * column.grow // shares
            spare -= extra
            shares -= column.grow
            kept[index] = column.resized(max(3, column.width + extra))
    return kept


def _joined(parts: Iterable[Line]) -> Line:
    return [span for part in parts for span in ((" " * GAP, ""), *part)][1:]


def header_row[T](columns: Sequence[Column[T]], sorted_by: str = "", arrow: str = "") -> Line:
    """`sorted_by` is a column's id."""

    def title(column: Column[T]) -> Line:
        if sorted_by and column.id == sorted_by:
            return [(tr(column.title) + arrow, "bold accent")]
        return [(tr(column.title), "bold muted")]

    return _joined(fit(title(column), column.width, right=column.right) for column in columns)


def table_row[T](columns: Sequence[Column[T]], row: T) -> Line:
    return _joined([fit(column.cell(row), column.width, right=column.right) for column in columns])


def table[T](columns: Sequence[Column[T]], rows: Sequence[T], width: int, *, snug: bool = True) -> list[Line]:
    """When `snug`, no column grows beyond its contents."""
    arranged = arrange(columns, width)
    for index, column in enumerate(arranged):
        if snug and column.grow:
            needed = max([cells(tr(column.title)), *(width_of(safe(column.cell(row))) for row in rows)])
            arranged[index] = column.resized(min(column.width, needed))
    return [header_row(arranged), *(table_row(arranged, row) for row in rows)]
