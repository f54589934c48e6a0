"""Styled lines and tables, measured in terminal cells. Whatever passes through `fit` or `wrap` is safe to show."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from dsh_tui.text import clean, one_line

type Span = tuple[str, str]
"""Text, and its style as roles: muted, accent, bold, or a health tier's colour (good, fair, poor, bad)."""
type Line = list[Span]

TIER_ROLES = {"healthy": "good", "fair": "fair", "sub-healthy": "poor", "unhealthy": "bad"}
UNKNOWN: Span = ("–", "muted")
GAP = 2
_ROOMY = 95


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def width_of(line: Line) -> int:
    return cells("".join([text for text, _ in line]))


def dotted(spans: Line) -> Line:
    return [each for span in spans for each in ((" · ", "faint"), span)][1:]


def safe(line: Line) -> Line:
    return [(one_line(text), role) for text, role in line]


def fit(line: Line, width: int, right: bool = False) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    line = [(str(text), role) for text, role in line]
    whole = "".join([text for text, _ in line])
    if not whole.isprintable():
        line = safe(line)
        whole = "".join([text for text, _ in line])
    spare = width - cells(whole)
    if spare >= 0:
        return line if not spare else [(" " * spare, ""), *line] if right else [*line, (" " * spare, "")]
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


def wrap(text: str, width: int, role: str = "", indent: int = 0) -> list[Line]:
    """Break at spaces, or anywhere in a run that has none, as Chinese does."""
    room, rows = max(4, width - indent), []
    for paragraph in clean(text).split("\n"):
        row, used = "", 0
        for word in (
            [paragraph]
            if cells(paragraph) <= room
            else re.findall(r"[\u2e80-\uffef] *|[^ \u2e80-\uffef]+ *| +", paragraph)
        ):
            if used + cells(word.rstrip()) > room:
                *whole, word = chop_cells(word, room)
                rows += [row] * bool(row.strip()) + whole
                row, used = "", 0
            row, used = row + word, used + cells(word)
        rows.append(row)
    return [[(" " * indent + row.rstrip(), role)] for row in rows]


def bar(share: float, width: int, role: str) -> Line:
    """Thin, so that the bars of neighbouring rows stay apart."""
    whole, half = divmod(max(round(min(1, share) * width * 2), share > 0), 2)
    return [("━" * whole + "╸" * half, role), (" " * (width - whole - half), "")]


def gauge(share: float, width: int, role: str) -> Line:
    filled = max(round(min(1, share) * width), share > 0)
    return [("█" * filled, role), ("░" * (width - filled), "faint")]


def heading(text: str, width: int, aside: str = "") -> Line:
    rule = width - cells(text) - 1 - (cells(aside) + 1 if aside else 0)
    if rule < 2 and aside:
        return heading(text, width)
    return [(text, "bold"), (" " + "─" * max(0, rule), "faint"), (f" {aside}" if aside else "", "muted")]


def side_by_side(blocks: Sequence[list[Line]], width: int, gap: int = 3) -> list[Line]:
    """`width` is that of each block."""
    rows: list[Line] = []
    for index in range(max(map(len, blocks), default=0)):
        parts = [[(" " * gap, ""), *fit(block[index] if index < len(block) else [], width)] for block in blocks]
        rows.append([span for part in parts for span in part][1:])
    return rows


class Column[T](NamedTuple):
    title: str
    width: int  # the least, if it grows
    cell: Callable[[T], Line]
    right: bool = False
    grow: int = 0  # its share of the spare room
    shed: int = 0  # in a narrow space, the highest goes first; 0 never does
    order: Callable[[T], Any] | None = None
    descending: bool = False  # whether that order puts the largest first


def arrange[T](columns: Sequence[Column[T]], width: int) -> list[Column[T]]:
    """The columns that fit, each with its final width."""
    roomy = width >= _ROOMY  # then text matters more than one more column of figures
    kept = [each._replace(width=each.width * 3 // 2) if roomy and each.grow > 2 else each for each in columns]
    while (spare := width - sum(each.width + GAP for each in kept) + GAP) < 0 and any(each.shed for each in kept):
        kept.remove(max(kept, key=lambda each: each.shed))
    shares, arranged = sum(each.grow for each in kept), []
    for column in kept:
        extra = spare * column.grow // shares if column.grow else 0
        spare, shares = spare - extra, shares - column.grow
        arranged.append(column._replace(width=max(3, column.width + extra) if column.grow else column.width))
    return arranged


def _joined(parts: Iterable[Line]) -> Line:
    return [span for part in parts for span in ((" " * GAP, ""), *part)][1:]


def header_row[T](columns: Sequence[Column[T]], sorted_by: str = "", arrow: str = "") -> Line:
    def title(column: Column[T]) -> Line:
        return (
            [(column.title + arrow, "bold accent")]
            if sorted_by and column.title == sorted_by
            else [(column.title, "bold muted")]
        )

    return _joined(fit(title(column), column.width, column.right) for column in columns)


def table_row[T](columns: Sequence[Column[T]], row: T) -> Line:
    return _joined([fit(column.cell(row), column.width, column.right) for column in columns])


def table[T](columns: Sequence[Column[T]], rows: Sequence[T], width: int, snug: bool = True) -> list[Line]:
    """When `snug`, no column grows beyond its contents."""
    arranged = arrange(columns, width)
    for index, column in enumerate(arranged):
        if snug and column.grow:
            needed = max([cells(column.title), *(width_of(safe(column.cell(row))) for row in rows)])
            arranged[index] = column._replace(width=min(column.width, needed))
    return [header_row(arranged), *(table_row(arranged, row) for row in rows)]
