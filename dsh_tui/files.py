"""Private, durable file operations."""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO
lazy import shutil

_acting_as_owner = threading.Lock()


def _create[T](path: Path | str, make: Callable[[str, int | None], T]) -> T:
    """Root creates as the directory's owner. A chown afterwards could be cut short, and lock that user out."""
    if os.name != "posix" or os.getuid() or os.path.lexists(path):
        return make(str(path), None)
    parent, name = os.path.split(os.path.abspath(path))
    with _acting_as_owner, contextlib.ExitStack() as stack:
        owner = os.stat(parent)
        if not owner.st_uid or os.geteuid():
            return make(str(path), None)
        directory = os.open(parent, os.O_RDONLY)  # the way there may be closed to its owner
        stack.callback(os.close, directory)
        stack.callback(os.setegid, os.getegid())
        os.setegid(owner.st_gid)
        stack.callback(os.seteuid, 0)
        os.seteuid(owner.st_uid)
        return make(name, directory)


def make_directory(path: Path) -> None:
    """Unlike `mkdir(parents=True)`, this gives the parents the private mode too."""
    if not path.is_dir():
        make_directory(path.parent)
        try:
            _create(path, lambda name, directory: os.mkdir(name, 0o700, dir_fd=directory))
        except FileExistsError:
            if not path.is_dir():
                raise


def open_private(path: Path, mode: str) -> IO[bytes]:
    def opener(whole: str, flags: int) -> int:
        return _create(whole, lambda name, directory: os.open(name, flags, 0o600, dir_fd=directory))

    return open(path, mode, opener=opener)


def sync_directory(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_synced(path: Path, content: bytes, mode: str = "wb") -> None:
    with open_private(path, mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def temporary_for(path: Path) -> Path:
    """Writers of one path take turns, so the name is fixed and a crash leaves at most one."""
    return path.with_name(f".{path.name[:200]}.dsh-tui.tmp")


def write_atomically(path: Path, content: bytes) -> None:
    make_directory(path.parent)
    temporary = temporary_for(path)
    try:
        write_synced(temporary, content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    sync_directory(path.parent)


def remove(path: Path) -> None:
    """A file or a whole directory, if it is there. A link goes, and not what it points to."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def children(directory: Path | str) -> list[os.DirEntry[str]]:
    """A directory that does not exist has none."""
    try:
        with os.scandir(directory) as entries:
            return list(entries)
    except FileNotFoundError, NotADirectoryError:
        return []


def tree_size(path: Path | str) -> int:
    total = 0
    for entry in children(path):
        try:
            total += tree_size(entry.path) if entry.is_dir(follow_symlinks=False) else entry.stat().st_size
        except OSError:
            continue
    return total
