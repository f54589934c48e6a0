"""Private, durable file operations."""

import os
from pathlib import Path
from typing import IO
lazy import shutil


def make_directory(path: Path) -> None:
    """Unlike `mkdir(parents=True)`, this gives the parents the private mode too."""
    if not path.is_dir():
        make_directory(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        _follow_owner(path)


def _follow_owner(path: Path) -> None:
    """Under sudo, a file of root's in someone's home would lock their DSH out."""
    if os.name == "posix" and os.geteuid() == 0 and (parent := path.parent.stat()).st_uid:
        os.chown(path, parent.st_uid, parent.st_gid)


def open_private(path: Path, mode: str) -> IO[bytes]:
    file = open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    _follow_owner(path)
    return file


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
