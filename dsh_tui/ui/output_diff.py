"""Fewer bytes on the wire. Textual repaints whole lines, and restates both colours for each run of text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from dsh_tui.display.lines import cells

_TOKEN = re.compile(r"\x1b\[(\d+);(\d+)H|\x1b\[([\d;]+)m([^\x1b]*)\x1b\[0m|([^\x1b\n]+)")
_PARTS = re.compile(r"((?:[127];)*)(38;2(?:;\d+){3}|38;5;\d+|[39]\d);(48;2(?:;\d+){3}|48;5;\d+|4\d|10\d)")
_GAP = re.compile("(  +)")
_OFF = {"1": "22", "2": "22", "7": "27"}  # bold, dim and reverse

type _Stroke = tuple[str, int, int, str, int]
"""Style, row, column, text and width."""


@lru_cache(4096)
def _restyle(before: str, after: str) -> str:
    old, new = _PARTS.fullmatch(before), _PARTS.fullmatch(after)
    if not (old and new):
        return f"\x1b[0;{after}m" if after else "\x1b[0m"
    had, has = (set(each[1].split(";")[:-1]) for each in (old, new))
    off = {_OFF[attribute] for attribute in had - has}
    on = has - had | {attribute for attribute in has if _OFF[attribute] in off}
    codes = [*sorted(off), *sorted(on), *(new[part] for part in (2, 3) if new[part] != old[part])]
    return f"\x1b[{';'.join(codes)}m" if codes else ""


@lru_cache(4096)
def _look_of_a_space(style: str) -> str:
    parts = _PARTS.fullmatch(style)
    return parts[3] if parts and "7" not in parts[1] else style


def _turn(stroke: _Stroke) -> tuple[bool, str]:
    """Text of doubtful width goes first. Then one style at a time, since a jump costs half as much as a colour."""
    style, _, _, text, width = stroke
    return len(text) == width, style


def _spelt_out(strokes: list[_Stroke]) -> Iterator[str]:
    in_force = ""
    row = column = 0
    for style, y, x, text, width in strokes:
        if style != in_force:
            yield _restyle(in_force, style)
        if y != row or x < column:
            yield f"\x1b[{y};{x}H"
        elif x > column:
            yield f"\x1b[{x - column}C"
        yield text
        in_force = style
        row = y if len(text) == width else 0  # after text of doubtful width, the cursor may be anywhere
        column = x + width
    if in_force:
        yield "\x1b[0m"


class Mirror:
    """What the terminal shows. Text is sent in whole phrases, so that no wide character is ever cut."""

    def __init__(self) -> None:
        self._rows: defaultdict[int, list[object]] = defaultdict(list)

    def forget(self) -> None:
        self._rows.clear()

    def changes(self, output: str) -> str:
        """The same picture as this output of Textual's would leave, without what is there already."""
        strokes: list[_Stroke] = []
        is_first = not self._rows
        y = x = 1
        for to_row, to_column, style, styled, plain in _TOKEN.findall(output):
            if to_row:
                y, x = int(to_row), int(to_column)
                continue
            for text in filter(None, _GAP.split(styled or plain)):
                width = cells(text)
                if stroke := self._put(y, x, text, width, style):
                    strokes.append(stroke)
                x += width
        if not is_first:
            strokes.sort(key=_turn)
        return "".join(_spelt_out(strokes))

    def _put(self, y: int, x: int, text: str, width: int, style: str) -> _Stroke | None:
        row = self._rows[y]
        blank = not text.strip(" ")
        look = _look_of_a_space(style) if blank else (x, text, style)
        before = row[x : x + width]
        if before.count(look) == width:
            return None
        row += [None] * (x - len(row))
        row[x : x + width] = [look] * width
        if len(text) != width:
            # Terminals disagree on the width of emoji. So clear its place first, and mend what follows it afterwards.
            row[x + width : x + width + 1] = [None]
            return style, y, x, f"{' ' * width}\x1b[{y};{x}H{text}", width
        if not blank or len(before) < width:
            return style, y, x, text, width
        stale = [at for at, each in enumerate(before) if each != look]
        return style, y, x + stale[0], text[stale[0] : stale[-1] + 1], stale[-1] + 1 - stale[0]
