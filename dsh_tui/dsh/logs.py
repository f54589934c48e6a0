"""What names a log to its readers, and how it is opened."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from msgspec import Struct

from dsh_tui.dsh.home import Stamp, inode_of, stamp_of
lazy from dsh_tui.dsh import zips


class LooseLog(Struct, frozen=True, kw_only=True, gc=False):
    """A log outside a home, whose name says nothing about its encoding."""

    file: str
    compressed: bool
    member: str = ""  # if the file is a ZIP


type Log = str | LooseLog
"""A string is the path of a log that is named as DSH names them."""


class OpenLog(NamedTuple):
    file: IO[bytes]
    compressed: bool
    size: int
    identity: int  # it changes when the log is replaced by another


def is_compressed(path: str) -> bool:
    """Also for a backup, whose name goes on after `.zstd`."""
    return ".zstd" in os.path.basename(path)


def file_stamp(log: Log) -> Stamp:
    return stamp_of(log if isinstance(log, str) else log.file)


@contextmanager
def open_log(log: Log) -> Iterator[OpenLog]:
    if isinstance(log, str):
        log = LooseLog(file=log, compressed=is_compressed(log))
    if log.member:
        with zips.open_zip(log.file) as archive:
            member = zips.find_member(archive, log.member)
            with zips.open_member(archive, member) as stream:
                yield OpenLog(stream, log.compressed, member.file_size, identity=member.CRC)
    else:
        with open(log.file, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            yield OpenLog(file, log.compressed, status.st_size, identity=inode_of(status))
