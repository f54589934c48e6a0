"""The seam to the operating system. Linux answers from /proc; elsewhere psutil does, more slowly."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
lazy import ctypes
lazy import fcntl
lazy import resource

import platformdirs
lazy import psutil

from dsh_tui.errors import Refused
from dsh_tui.messages import msg

HAS_PROC = os.path.exists("/proc/locks")
CAN_LOCK = sys.platform != "win32"
SAME_CONTAINER_VARIABLE = "DSH_TUI_SAME_CONTAINER"

_INITIAL_PID_NAMESPACE = 4026531836  # its inode, a constant of the kernel
_SHARED_FILE_SYSTEMS = re.compile(r"9p|v9fs|drvfs|nfs|cifs|smb|afpfs|virtiofs|vboxsf|prl_fs|fakeowner|ceph|fuse\.")


def cache_directory() -> Path:
    return platformdirs.user_cache_path("dsh-tui", appauthor=False)


def command_lines() -> Iterator[tuple[int, list[str]]]:
    if not HAS_PROC:
        yield from ((each.pid, each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"]))
        return
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/cmdline", "rb", buffering=0) as file:
            yield int(name), os.fsdecode(file.read(4096)).split("\0")


def pid_namespace() -> int | None:
    try:
        return os.stat("/proc/self/ns/pid").st_ino
    except OSError:
        return None


def may_hide_processes() -> bool:
    """From inside a container, neither the processes outside it nor their locks show."""
    return os.environ.get(SAME_CONTAINER_VARIABLE) != "1" and pid_namespace() not in (None, _INITIAL_PID_NAMESPACE)


def open_files(pid: int) -> set[str]:
    try:
        return {file.path for file in psutil.Process(pid).open_files()}
    except psutil.Error:
        return set()


def is_same_for(pid: int, path: str, ours: Path) -> bool:
    """Whether a path, as that process sees it from inside its container, is this directory of ours."""
    with contextlib.suppress(OSError):
        return HAS_PROC and ours.samefile(f"/proc/{pid}/root{path}")
    return False


def _mount_of(path: str | Path) -> tuple[str, str]:
    """The mount point, and the type of its file system."""
    real = Path(os.path.realpath(path))
    mounts = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    return next(((str(each), mounts[str(each)]) for each in (real, *real.parents) if str(each) in mounts), ("", ""))


def is_shared(path: str) -> bool:
    """Whether another system can write here, with locks that ours knows nothing of."""
    return _SHARED_FILE_SYSTEMS.match(_mount_of(path)[1]) is not None


def rename_scope(path: str | Path) -> tuple[int, str]:
    """Equal for two places between which a file can be renamed. Two mounts of one disk are not such."""
    return os.stat(path).st_dev, _mount_of(path)[0]


def _kernel_locks() -> Iterator[tuple[int, int, int]]:
    """Process, device and inode of each `flock`."""
    for line in Path("/proc/locks").read_bytes().splitlines():
        columns = line.split()
        if columns[1] == b"FLOCK" and columns[5].count(b":") == 2:
            major, minor, inode = columns[5].split(b":")
            yield int(columns[4]), os.makedev(int(major, 16), int(minor, 16)), int(inode)


def lock_holders(locks: dict[int, str], suspects: Iterable[int]) -> dict[str, int]:
    """Which of these lock files, given by inode, are held, and by which process. It never takes one.

    Without /proc only the `suspects` are looked at, and having the file open counts as holding it.
    """
    holders = {}
    if HAS_PROC:
        for pid, device, inode in _kernel_locks():
            if path := locks.get(inode):
                with contextlib.suppress(OSError):
                    # Btrfs and overlay mounts give `stat` another device number than the kernel's table has.
                    if os.stat(path).st_dev == device or os.path.realpath(path) in open_files(pid):
                        holders[path] = pid
        return holders
    for pid in (os.getpid(), *suspects):
        for opened in open_files(pid):
            with contextlib.suppress(OSError):
                if (path := locks.get(os.stat(opened).st_ino)) and os.path.samefile(path, opened):
                    holders[path] = pid
    return holders


def require_locks() -> None:
    if not CAN_LOCK:
        raise Refused(msg("nothing can be changed on Windows: DSH's lock there is a semaphore that we cannot share"))


def try_lock(file: IO[bytes]) -> bool:
    """Take the lock that DSH takes, without waiting. Closing the file lets go of it."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.fstat(file.fileno()).st_ino == os.stat(file.name).st_ino  # the lock belongs to the inode
    except BlockingIOError, FileNotFoundError:
        return False


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and each would keep the megabytes that reading a log took."""
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(-8, 1)  # M_ARENA_MAX


def allow_open_files(count: int) -> None:
    """A family is moved with all its locks held, and macOS allows only 256 files by default."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count + 128:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (count + 128, hard))
