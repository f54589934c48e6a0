"""The DSH processes that work on a home."""

import os
import re
from collections.abc import Container
from pathlib import Path

from msgspec import Struct
lazy import psutil

from dsh_tui import system
from dsh_tui.dsh.command_line import is_lookalike, program_in
from dsh_tui.dsh.home import LOCK_NAME, Home
from dsh_tui.dsh.releases import release_beside, takes_locks
from dsh_tui.messages import Message, msg


class Process(Struct, frozen=True):
    pid: int
    started: int
    release: str | None
    lockless: bool  # or possibly so: such a DSH gives no sign of which sessions it has loaded

    @property
    def name(self) -> Message:
        if self.release:
            return msg("DSH {release} (process {pid})", release=self.release, pid=self.pid)
        return msg("DSH of an unknown release (process {pid})", pid=self.pid)

    def __str__(self) -> str:
        return str(self.name)


def _uses(home: Home, pid: int, environment: dict[str, str], cwd: str) -> bool:
    if not environment:  # which is how macOS says that it will not tell
        return True
    user = environment.get("HOME") or environment.get("USERPROFILE") or str(Path.home())
    root = re.sub(r"^~(?=$|[/\\])", lambda _: user, environment.get("DSH_HOME", "").strip() or "~/.dsh")
    candidates = (os.path.join(root, "sessions"), environment.get("DSH_SESSION_ROOT") or ".sessions")
    paths = [os.path.join(cwd, path) for path in candidates]
    if os.path.realpath(home.sessions) in map(os.path.realpath, paths):
        return True
    return any(system.is_same_for(pid, path, home.sessions) for path in paths)


def _examine(home: Home, pid: int, program: str) -> Process | None:
    try:
        process = psutil.Process(pid)
        started = int(process.create_time() * 1000)
        if os.name == "posix" and process.uids().real not in (os.getuid(), home.root.stat().st_uid):
            return None
    except psutil.Error, OSError:
        return None
    try:
        locks = [path for path in system.open_files(pid) if os.path.basename(path) == LOCK_NAME]
        holds_ours = any(Path(path).is_relative_to(home.sessions.resolve()) for path in locks)
        location = Path(process.cwd(), program)
        if is_lookalike(location) or not (holds_ours or _uses(home, pid, process.environ(), process.cwd())):
            return None
        release = release_beside(location) or release_beside(Path(process.exe()))
    except psutil.NoSuchProcess:
        return None
    except psutil.Error, OSError:  # assume the worst of what cannot be read
        return Process(pid, started, release=None, lockless=True)
    return Process(pid, started, release, lockless=not (takes_locks(release) or locks))


def find(home: Home, except_pids: Container[int] = ()) -> tuple[Process, ...]:
    if home.loose:
        return ()
    programs = ((pid, program_in(command)) for pid, command in system.command_lines() if pid not in except_pids)
    examined = (_examine(home, pid, program) for pid, program in programs if program)
    return tuple(process for process in examined if process)


def is_alive(process: Process) -> bool:
    try:
        found = psutil.Process(process.pid)
        return abs(found.create_time() * 1000 - process.started) < 2000 and found.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
