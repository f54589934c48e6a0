"""Read the ZIP that DSH exports as a stream, with nothing unpacked to disk."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from dsh_tui.dsh.home import generation_of
from dsh_tui.errors import describe
from dsh_tui.messages import msg

_ENCRYPTED = 1  # among a member's flags
_KEPT_BYTES = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Python unpacks the others with no bound on memory


class BadZip(OSError):
    """To its readers, a log in a broken ZIP is a file that cannot be read."""


def _damaged(error: Exception) -> BadZip:
    return BadZip(msg("the ZIP is damaged or of an unknown kind ({cause})", cause=describe(error)))


@contextmanager
def open_zip(path: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except _DAMAGE as error:
        raise _damaged(error) from None


def logs_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Wherever they lie, since an export that was unpacked and packed again has gained a folder."""
    return [member for member in archive.infolist() if generation_of(member.filename.rpartition("/")[2]) is not None]


class _Rewindable(io.RawIOBase):
    """Keeps what was read last. The reader often steps back a little, for which a ZIP would start from the top."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._position = 0
        self._kept = bytearray()  # it ends where the stream stands

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence != io.SEEK_SET:
            raise io.UnsupportedOperation
        self._position = offset
        return offset

    def readinto(self, buffer: Any, /) -> int:
        start = self._position - (self._stream.tell() - len(self._kept))
        if not 0 <= start <= len(self._kept):
            self._stream.seek(self._position)
            self._kept.clear()
            start = 0
        end = start + len(buffer)
        self._kept += self._stream.read(max(0, end - len(self._kept)))
        content = self._kept[start:end]
        del self._kept[:-_KEPT_BYTES]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def find_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    try:
        return archive.getinfo(name)
    except KeyError:
        raise BadZip(msg("the ZIP no longer holds this log")) from None


@contextmanager
def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & _ENCRYPTED:
        raise BadZip(msg("it is encrypted; unpack the ZIP, and give the folder"))
    if member.compress_type not in _METHODS:
        raise BadZip(msg("it is packed in a way that DSH does not use; unpack the ZIP, and give the folder"))
    try:
        with archive.open(member) as stream:
            yield cast("IO[bytes]", _Rewindable(stream))
    except _DAMAGE as error:
        raise _damaged(error) from None
