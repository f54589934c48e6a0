"""A log for another working directory: a new header, perhaps one more row, and all between them byte for byte."""

import os
from collections.abc import Iterator
from typing import IO, NamedTuple

import zstandard

from dsh_tui.dsh import codec, events, frames, reader
from dsh_tui.dsh.cursor import Cursor
from dsh_tui.dsh.directories import rebased
from dsh_tui.dsh.home import generation_of
from dsh_tui.dsh.logs import is_compressed
from dsh_tui.dsh.references import NotUnderstood
from dsh_tui.messages import msg

_LONGEST_HEAD = 64 << 10
_FIRST_FORMAT_WITH_CHANGES = 4


class Splice(NamedTuple):
    """How to make the new log from the old one."""

    head: bytes
    start: int  # of the bytes that stay
    end: int
    tail: bytes = b""

    def parts(self, log: str) -> Iterator[bytes]:
        yield self.head
        with open(log, "rb") as file:
            yield from frames.slices(file, self.start, self.end)
        yield self.tail


def _first_frame(file: IO[bytes]) -> bytes:
    frame = frames.frame_at(file, 0, os.fstat(file.fileno()).st_size)
    file.seek(0)
    return b"" if frame.fault or frame.end > _LONGEST_HEAD else file.read(frame.end)


def head_of(log: str) -> bytes:
    """The header as it lies in the file."""
    with open(log, "rb") as file:
        return _first_frame(file) if is_compressed(log) else file.readline(_LONGEST_HEAD)


def _header_in(head: bytes, log: str) -> codec.Json:
    try:
        line = zstandard.ZstdDecompressor().stream_reader(head).read(_LONGEST_HEAD) if is_compressed(log) else head
        header = codec.load(line)
    except zstandard.ZstdError, codec.Malformed:
        header = None
    if not (isinstance(header, dict) and header.get("type") == "session"):
        raise NotUnderstood(msg("{name} does not begin with a header alone", name=os.path.basename(log)))
    return header


def _encoded(row: codec.Json, log: str) -> bytes:
    line = codec.dump(row) + b"\n"
    return zstandard.ZstdCompressor(write_checksum=True).compress(line) if is_compressed(log) else line


def _directory_change(log: str, old: str | None, new: str) -> bytes:
    """The last such row outranks the header while its directory exists, so another has to follow it."""
    cursor = Cursor()
    last_line = b""
    current = None

    def note_last(lines: list[bytes]) -> None:
        nonlocal last_line
        last_line = lines[-1] if lines else last_line

    for rows in reader.read_rows(log, cursor, frozenset({events.DirectoryChange}), note_last):
        for row in rows:
            if row.kind is events.DirectoryChange and (event := row.event()):
                current = event.cwd
    same_place = rebased(current, old, new)
    wanted = same_place if same_place and os.path.isdir(same_place) else new
    if current is None or current == wanted:
        return b""
    if cursor.torn or cursor.faults:  # nothing can follow, but DSH turns to the header once the directory is gone
        if os.path.isdir(current):
            raise NotUnderstood(msg("its last write is torn; DSH mends that when it next opens it"))
        return b""
    time = codec.load(last_line).get("time", 0)  # a move is no activity
    change = {"type": "working-directory/change", "seq": cursor.next_seq, "time": time, "data": {"cwd": wanted}}
    return _encoded(change, log)


def splice_for(log: str, cwd: str | None) -> Splice:
    """Raises `NotUnderstood`. With no `cwd`, the session has none."""
    head = head_of(log)
    header = _header_in(head, log)
    tail = b""
    if cwd is None:
        header.pop("cwd", None)
    else:
        if (generation_of(os.path.basename(log)) or 0) >= _FIRST_FORMAT_WITH_CHANGES:
            tail = _directory_change(log, header.get("cwd"), cwd)
        header["cwd"] = cwd
    return Splice(head=_encoded(header, log), start=len(head), end=os.path.getsize(log), tail=tail)
