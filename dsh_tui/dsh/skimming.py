"""Check and pass over the streams of format 0 in bulk. They are four in five of its rows, and a list reads none."""

import re
import struct
from itertools import accumulate
from operator import itemgetter

import msgspec

from dsh_tui.dsh.rows import packed_members

# Lines are cut or padded to one width, so that one pattern looks at the start of each and jumps to the next.
_WIDTH, _LINES_AT_ONCE = 400, 500
_HEAD = re.compile(
    rb'(?=\{"type":"(?:'
    rb'(?:reasoning|tool-call|text)-chunks","seq0":([^,]{1,15}+)[^\[]{0,90}+((?<="dt":)\[[^\]]{1,240}+\]|)'
    rb'|assistant/chunk","seq":([^,]{1,15}+)[^{]{0,40}+\{[^{]{0,50}+(?<="chunk":)\{"type":"[^u]'
    rb'|[^"]{1,200}+","seq":([^,]{1,15}+)'
    rb")).{%d}" % _WIDTH,
    re.DOTALL,
)
_FIELDS = _HEAD.groups + 1
_CLOSING_BRACE, _COMMA = b"},"


def skim(lines: list[bytes], first_seq: int) -> list[bool] | None:
    """Which lines must still be read: no stream row but the usage and the last. None if any seq is out of order."""
    fields: list[bytes | None] = []
    for at in range(0, len(lines), _LINES_AT_ONCE):
        some = lines[at : at + _LINES_AT_ONCE]
        fields += _HEAD.split(struct.pack(f"{_WIDTH}s" * len(some), *some))[:-1]
        if len(fields) != _FIELDS * (at + len(some)):
            return None
    if set(map(itemgetter(-2), lines)) != {_CLOSING_BRACE}:
        return None
    members = [
        1 if steps is None else steps.count(_COMMA) + 2 if steps else packed_members(line)
        for steps, line in zip(fields[2::_FIELDS], lines, strict=True)
    ]
    needed = list(map(bool, fields[4::_FIELDS]))
    del fields[2::_FIELDS]  # which leaves only each row's seq
    seqs = list(accumulate(members[:-1], initial=first_seq))
    if msgspec.json.encode(seqs) != b"[%b]" % b",".join(filter(None, fields)):
        return None
    if False in needed:
        needed[-1 - needed[::-1].index(False)] = True
    return needed
