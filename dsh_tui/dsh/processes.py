"""The DSH processes that work on a home."""

import contextlib
import os
import re
from collections.abc import Container
from pathlib import Path

from msgspec import Struct
lazy import psutil

from dsh_tui.dsh import codec, system
from dsh_tui.dsh.home import LOCK_NAME, Home

_PROGRAM = re.compile(
    r"(?:^|[/\\])(?:dsh(?:\.[cm]?js|\.exe|\.cmd)?|deepseek-harness[^/\\]*|dsh-jsonrpc-agent[^/\\]*)$"
    r"|[/\\]@deepseek-ai[/\\]dsh[/\\].*\.[cm]?js$"
)
_INTERPRETER = re.compile(r"(?:node|nodejs|bun|deno|electron|python|[bd]?a?sh)[\d.]*(?:\.exe)?$", re.IGNORECASE)
_FIRST_WITH_LOCKS = (0, 1, 5)


class Process(Struct, frozen=True):
    pid: int
    started: int
    release: str | None
    lockless: bool  # or possibly so: such a DSH gives no sign of which sessions it has loaded

    def __str__(self) -> str:
        return f"DSH {self.release or 'of an unknown release'} (process {self.pid})"


def _program(command: list[str]) -> str | None:
    """The process name is no help: it is just `MainThread`. `man dsh` and `vim dsh` are not DSH."""
    if not command or not any("dsh" in word or "deepseek-harness" in word for word in command):
        return None
    words = command if _INTERPRETER.match(os.path.basename(command[0])) else command[:1]
    return next(
        (word for word in [word for word in words if not word.startswith("-")][:3] if _PROGRAM.search(word)), None
    )


def _release_beside(program: Path) -> str | None:
    for directory in list(program.resolve().parents)[:4]:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            package = codec.load((directory / "package.json").read_bytes())
            if package["name"] == "@deepseek-ai/dsh":
                return str(package["version"])
        for pattern in ("", "lib/python*/site-packages/"):
            for info in directory.glob(f"{pattern}deepseek_harness_runtime*.dist-info"):
                return info.name.removesuffix(".dist-info").partition("-")[2]
    return None


def _uses(home: Home, environment: dict[str, str], cwd: str) -> bool:
    user = environment.get("HOME") or environment.get("USERPROFILE") or str(Path.home())
    root = re.sub(r"^~(?=$|[/\\])", lambda _: user, environment.get("DSH_HOME", "").strip() or "~/.dsh")
    candidates = (os.path.join(root, "sessions"), environment.get("DSH_SESSION_ROOT") or ".sessions")
    return os.path.realpath(home.sessions) in {os.path.realpath(os.path.join(cwd, path)) for path in candidates}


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
        if not holds_ours and not _uses(home, process.environ(), process.cwd()):
            return None
        release = _release_beside(Path(process.cwd(), program)) or _release_beside(Path(process.exe()))
    except psutil.NoSuchProcess:
        return None
    except psutil.Error, OSError:  # assume the worst of what cannot be read
        return Process(pid, started, None, True)
    version = tuple(map(int, re.findall(r"\d+", release or "")[:3]))
    return Process(pid, started, release, version < _FIRST_WITH_LOCKS and not locks)


def find(home: Home, except_pids: Container[int] = ()) -> tuple[Process, ...]:
    programs = ((pid, _program(command)) for pid, command in system.command_lines() if pid not in except_pids)
    examined = (_examine(home, pid, program) for pid, program in programs if program)
    return tuple(process for process in examined if process)


def is_alive(process: Process) -> bool:
    try:
        found = psutil.Process(process.pid)
        return abs(found.create_time() * 1000 - process.started) < 2000 and found.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
