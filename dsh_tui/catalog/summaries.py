"""One log folded into what a list needs, and brought up to date at the cost of its new frames."""

from typing import NamedTuple

import msgspec
from msgspec import Struct

from dsh_tui.dsh.cursor import Cursor
from dsh_tui.dsh.events import Header
from dsh_tui.dsh.home import Stamp
from dsh_tui.dsh.logs import Log
from dsh_tui.errors import describe
from dsh_tui.messages import Text
from dsh_tui.projection.summary import READS, Summary, cheapest_pieces
lazy from dsh_tui.dsh import reader  # which a warm start never needs


class Record(Struct, array_like=True, gc=False):
    stamp: Stamp
    cursor: Cursor
    summary: Summary
    error: Text = ""


decode = msgspec.msgpack.Decoder(Record).decode
encode = msgspec.msgpack.encode


def last_active_of(header: Header, cursor: Cursor, summary: Summary) -> int:
    return max(header.created, summary.last_active, cursor.streamed_at)


class Job(NamedTuple):
    log: Log
    stamp: Stamp
    earlier: bytes | None
    unread: int


def job_for(log: Log, stamp: Stamp, earlier: Record | None) -> Job:
    if earlier is None or earlier.error or stamp[1] <= earlier.stamp[1]:  # changed without growing: rewritten
        return Job(log, stamp, earlier=None, unread=stamp[1])
    return Job(log, stamp, earlier=encode(earlier), unread=stamp[1] - earlier.cursor.offset)


def fold(job: Job) -> bytes:
    """Takes and gives bytes, which cross a process boundary cheaply and leave the earlier record as it was."""
    try:
        record = decode(job.earlier) if job.earlier else None
        if record is None or not reader.continues(job.log, record.cursor):
            record = Record(job.stamp, Cursor(), Summary())
        for rows in cheapest_pieces(reader.read_rows(job.log, record.cursor, READS)):
            record.summary.feed(rows)
        record.stamp = job.stamp
        return encode(record)
    except Exception as error:  # no log may harm the others
        cause = (isinstance(error, OSError) and error.strerror) or describe(error)
        return encode(Record(job.stamp, Cursor(), Summary(), cause))
