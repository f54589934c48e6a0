"""Check and pass over the streams of format 0 in bulk. They are four in five of its rows, and a list reads none."""

import re
import struct
from itertools import accumulate
from operator import itemgetter

import msgspec

from dsh_tui.dsh.rows import packed_members

# Lines are cut or padded to one width, so that one pattern looks at the start of each and jumps to the next.
_WIDTH = 440
_LINES_AT_ONCE = 500
_SEQ_AND_TIME = rb'([^,]{1,15}+),"time0?+":[0-9][^,]{0,13}+,"data":'  # a class of digits is five times as slow
_PACKED = rb'(?:reasoning|tool-call|text)-chunks","seq0":%b[^\[]{0,90}+((?<="dt":)\[[^\]]{1,240}+\]|)' % _SEQ_AND_TIME
_CHUNK_BUT_USAGE = rb'assistant/chunk","seq":%b\{[^{]{0,50}+(?<="chunk":)\{"type":"[^u]' % _SEQ_AND_TIME
_OTHER = rb'[^"]{1,200}+(?<!-chunks)","seq":([^,]{1,15}+),"time":[0-9]{1,14}+,"data":'
_HEAD = re.compile(rb'(?=\{"type":"(?:%b|%b|%b)).{%d}' % (_PACKED, _CHUNK_BUT_USAGE, _OTHER, _WIDTH), re.DOTALL)
# Splitting gives each line these fields: nothing, a packed row's seq and time steps, a chunk's seq, any other seq.
_FIELDS = _HEAD.groups + 1
_TIME_STEPS = slice(2, None, _FIELDS)
_OTHER_SEQS = slice(4, None, _FIELDS)
_CLOSING_BRACE, _COMMA = b"},"


def skim(lines: list[bytes], first_seq: int) -> list[bool] | None:
    """Which lines must still be read: no stream row but the usage and the last. None if a row is out of line."""
    fields: list[bytes | None] = []
    for at in range(0, len(lines), _LINES_AT_ONCE):
        some = lines[at : at + _LINES_AT_ONCE]
        fields += _HEAD.split(struct.pack(f"{_WIDTH}s" * len(some), *some))[:-1]
        if len(fields) != _FIELDS * (at + len(some)):
            return None
    if set(map(itemgetter(-2), lines)) != {_CLOSING_BRACE}:
        return None
    members = [  # the steps of a packed row are empty if they reach beyond the width
        1 if steps is None else steps.count(_COMMA) + 2 if steps else packed_members(line)
        for steps, line in zip(fields[_TIME_STEPS], lines, strict=True)
    ]
    needed = list(map(bool, fields[_OTHER_SEQS]))
    del fields[_TIME_STEPS]  # which leaves only each row's seq
    expected = list(accumulate(members[:-1], initial=first_seq))
    if msgspec.json.encode(expected) != b"[%b]" % b",".join(filter(None, fields)):
        return None
    if False in needed:
        needed[-1 - needed[::-1].index(False)] = True
    return needed
