"""Taking turns: with DSH for its sessions, and with other instances for everything else."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from dsh_tui import system
from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.changes.plan import Obstacle
from dsh_tui.dsh.home import LOCK_NAME
from dsh_tui.errors import Failure, is_disk_full
from dsh_tui.files import children, make_directory, open_private, remove, temporary_for
from dsh_tui.messages import msg
from dsh_tui.workers import Progress, no_progress

MOVED = msg("it has moved or gone since the plan was made")
WRITTEN = msg("it was written to since the plan was made")
OTHER_DISK = msg("it lies on another file system than dsh-tui's data, and we never copy")
_PATIENCE = 120.0


@contextlib.contextmanager
def holding(path: Path) -> Iterator[bool]:
    """Says whether the lock was free."""
    with open_private(path, "ab") as file:
        yield system.try_lock(file)


@contextlib.contextmanager
def changing(data_dir: DataDir, waiting: Progress = no_progress) -> Iterator[None]:
    """One change at a time in a home. `waiting` may cancel the wait for another instance."""
    system.require_locks()
    if not data_dir.root.parent.is_dir():
        raise Failure(msg("{path} does not exist", path=str(data_dir.root.parent)))
    make_directory(data_dir.root)
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with holding(data_dir.root / "change.lock") as free:
            if free:
                yield
                return
        waiting(0, 1)
        time.sleep(0.05)
    raise Failure(msg("another dsh-tui has been changing this home for two minutes; try again when it is done"))


@contextlib.contextmanager
def sessions_locked(directories: list[Path], destinations: dict[Path, Path]) -> Iterator[None]:
    """Keep DSH out of these sessions. A lock file that we had to create goes again, wherever it was moved."""
    system.allow_open_files(len(directories))
    with contextlib.ExitStack() as stack:
        for directory in directories:
            lock = directory / LOCK_NAME
            existed = lock.exists()
            if directory.is_symlink():
                raise Obstacle(msg("its directory is a link, which a move could break"))
            try:
                free = stack.enter_context(holding(lock))
            except FileNotFoundError:
                raise Obstacle(MOVED) from None
            if not free:
                raise Obstacle(msg("in use by DSH; quit that DSH first"))
            if not existed:
                places = [lock, destinations.get(directory, directory) / LOCK_NAME]
                stack.callback(_remove_lock, places, lock.stat().st_ino)
        yield


def _remove_lock(places: list[Path], inode: int) -> None:
    for place in places:
        with contextlib.suppress(OSError):
            if place.stat().st_ino == inode:
                place.unlink()


@contextlib.contextmanager
def scratch(data_dir: DataDir, dry_run: bool = False, waiting: Progress = no_progress) -> Iterator[Path | None]:
    """A directory for new logs, on the sessions' file system. If we die, the next change clears it away."""
    if dry_run:
        yield None
        return
    with contextlib.ExitStack() as stack:
        with changing(data_dir, waiting):
            directory = data_dir.work / os.urandom(8).hex()
            make_directory(directory)
            stack.enter_context(holding(directory / "owner.lock"))
        try:
            yield directory
        finally:
            if not data_dir.intent.exists():  # else recovery needs these files to tell what was done
                shutil.rmtree(directory, ignore_errors=True)


def has_room(data_dir: DataDir, size: int) -> bool:
    """A used-up quota shows only in a write."""
    probe = temporary_for(data_dir.intent)
    try:
        if shutil.disk_usage(data_dir.root).free < size:
            return False
        with open_private(probe, "wb") as file:
            file.write(b"\n")
    except OSError as error:
        if not is_disk_full(error):
            raise
        return False
    finally:
        probe.unlink(missing_ok=True)
    return True


def _half_written(data_dir: DataDir) -> list[Path]:
    documents = (data_dir.intent, data_dir.pending, data_dir.pins, data_dir.notes, data_dir.spent, data_dir.journal)
    return [path for path in map(temporary_for, documents) if path.exists()]


def has_work(data_dir: DataDir) -> bool:
    return bool(children(data_dir.work) or _half_written(data_dir) or data_dir.deleting.exists())


def clear_work(data_dir: DataDir) -> None:
    """Only under the change lock. The scratch directory of a living instance stays."""
    for path in _half_written(data_dir):
        path.unlink()
    remove(data_dir.deleting)
    for entry in children(data_dir.work):
        with contextlib.suppress(FileNotFoundError):  # its owner may be clearing it too
            owner = Path(entry.path, "owner.lock")
            with holding(owner) if owner.exists() else contextlib.nullcontext(enter_result=True) as abandoned:
                if abandoned:
                    remove(Path(entry.path))
