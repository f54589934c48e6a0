"""New logs, written to the scratch directory until the executor puts them in place."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dsh_tui.dsh.writer import encode_log
from dsh_tui.files import open_private


class Written(NamedTuple):
    rows: int
    bytes: int
    digest: str


def draft_path(scratch: Path | None, index: int, name: str) -> str | None:
    return str(scratch / f"{index}-{os.path.basename(name)}") if scratch else None


class Stored(NamedTuple):
    bytes: int
    digest: str


def write_parts(parts: Iterable[bytes], target: str | None, like: str, *, later_by: int = 0) -> Stored:
    """With no target, only measure. The file gets the times of `like`, since nothing happened in the session."""
    size = 0
    checksum = hashlib.sha256()
    with open_private(Path(target), "wb") if target else open(os.devnull, "wb") as file:
        for part in parts:
            file.write(part)
            checksum.update(part)
            size += len(part)
        if target:
            file.flush()
            status = os.stat(like)
            if os.geteuid() == 0:
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns + later_by))
            os.fsync(file.fileno())
    return Stored(size, checksum.hexdigest())


def write_log(lines: Iterable[bytes], target: str | None, like: str, compressed: bool) -> Written:
    rows = 0

    def counting() -> Iterator[bytes]:
        nonlocal rows
        for rows, line in enumerate(lines, 1):  # noqa: B007
            yield line

    stored = write_parts(encode_log(counting(), compressed), target, like)
    return Written(rows, stored.bytes, stored.digest)
