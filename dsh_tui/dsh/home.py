"""Where DSH keeps things, and what is there."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from dsh_tui.errors import describe
from dsh_tui.files import children, tree_size
from dsh_tui.messages import Message, Text, msg
lazy from dsh_tui.dsh.sniffing import holds_logs

LOCK_NAME = "session.lock"
LOG_NAME = re.compile(r"session(?:\.v([1-9][0-9]{0,5}))?\.jsonl(\.zstd)?")
SEGMENTS = ".segments"  # the SQLite backend's directory, which is no project
NOWHERE = Path(os.devnull)
"""Nothing can be found or made below it. Loose logs have their records here, so that none lie beside them."""

_SIGNS_OF_A_HOME = ("sessions", "storages", "profiles", "sessions-archive", "dsh-tui")

type Stamp = tuple[int, int, int]
"""Inode, size and modification time: equal stamps mean that a file has not changed."""


def inode_of(status: os.stat_result) -> int:
    """Windows has some of 128 bits, more than the cache can hold."""
    return status.st_ino & 0xFFFF_FFFF_FFFF_FFFF


def stamp_of(path: str | Path) -> Stamp:
    status = os.stat(path)
    return inode_of(status), status.st_size, status.st_mtime_ns


class Home(Struct, frozen=True):
    root: Path
    sessions: Path
    loose: bool = False  # both paths are then the log, ZIP or folder that was given

    def exists(self) -> bool:
        if self.loose:
            return self.root.exists()
        return (self.sessions if self.bare else self.root).is_dir()

    @property
    def bare(self) -> bool:
        return self.sessions != self.root / "sessions"

    @property
    def storages(self) -> Path:
        return self.folder("storages")

    @property
    def pruner_archive(self) -> Path:
        """Where the dsh-session-pruner plugin puts sessions."""
        return NOWHERE / "archive" if self.loose else self.sessions.with_name(f"{self.sessions.name}-archive")

    def folder(self, name: str) -> Path:
        """One of the home's own. A bare root has no home around it, so what merely lies beside it is not its own."""
        if self.loose:
            return NOWHERE / name
        return self.sessions.with_name(f"{self.sessions.name}.{name}") if self.bare else self.root / name


def locate(given: str | None = None) -> Home:
    """Take a home, its `sessions` directory, or a bare sessions root; or, if they are given by name, loose logs."""
    named = (given or os.environ.get("DSH_HOME", "")).strip() or "~/.dsh"
    typed = Path(os.path.abspath(os.path.expanduser(re.sub(r"^~\\", "~/", named))))
    # A home's `sessions` may be a link to another disk, and still stands for that home, with its pins.
    path = Path(os.path.realpath(typed.parent), "sessions") if typed.name == "sessions" else typed.resolve()
    if given and path.is_file():
        return Home(path, path, loose=True)
    if not (path / "sessions").is_dir():
        if path.name == "sessions" or _holds_projects(path):
            return Home(path.parent, path)
        if given and not any(os.path.lexists(path / name) for name in _SIGNS_OF_A_HOME) and holds_logs(path):
            return Home(path, path, loose=True)
    return Home(path, path / "sessions")


def _holds_projects(path: Path) -> bool:
    """Our data beside it also counts, or a root would turn into a home once its last project is gone."""
    if path.with_name(f"{path.name}.dsh-tui").is_dir():
        return True
    return any(re.fullmatch(r"--.*--|_no-cwd", entry.name) for entry in children(path))


def _escape(text: str) -> str:
    def units(character: re.Match[str]) -> str:
        return "~" + character[0].encode("utf-16-be", "surrogatepass").hex("~", 2).upper()

    return re.sub(r"[^A-Za-z0-9._-]", units, text)


def encode_id(session_id: str) -> str:
    return session_id.replace(".", "~002E") if session_id in (".", "..") else _escape(session_id)


def decode_id(name: str) -> str:
    units = re.sub(r"~([0-9A-F]{4})", lambda unit: chr(int(unit[1], 16)), name)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def project_key(cwd: str | None) -> str:
    if cwd is None:
        return "_no-cwd"
    name = _escape(re.sub(r"[/\\:]+", "-", cwd)).lstrip("-") or "root"
    return f"--{name[:251]}--"


def log_name(generation: int, compressed: bool = True) -> str:
    return f"session{f'.v{generation}' if generation else ''}.jsonl{'.zstd' if compressed else ''}"


@lru_cache(64)
def generation_of(name: str) -> int | None:
    found = LOG_NAME.fullmatch(name)
    return int(found[1] or 0) if found else None


class SessionFiles(Struct, frozen=True, tag=True, gc=False):
    """One session's directory, as it was when we looked."""

    directory: str
    log: str  # the highest generation
    generation: int
    stamp: Stamp
    bytes: int
    lock_inode: int = 0
    superseded: tuple[str, ...] = ()
    alone: bool = False  # whether the log has nothing beside it but the lock

    @property
    def key(self) -> str:
        return self.directory

    @property
    def path(self) -> str:
        return self.log

    @property
    def cache_key(self) -> str:
        """It survives a move to the archive and back."""
        return f"{self.stamp[0]}{self.log[self.directory.rfind(os.sep) :]}"


class Skipped(Struct, frozen=True):
    """What an answer leaves out, wholly or in part."""

    path: str
    reason: Text
    id: str | None = None  # of the session, if part of it could be read
    unlisted: bool = False  # a folder that could hold any session


def inspect(directory: str) -> SessionFiles | None:
    """None if the directory holds no log, as before a session's first write."""
    entries = children(directory)
    logs = []
    total = lock_inode = 0
    for entry in entries:
        if entry.name == LOCK_NAME:
            lock_inode = entry.inode()
            continue
        try:
            status = os.stat(entry.path)  # on Windows, the entry's own has no inode
        except FileNotFoundError:
            continue
        if entry.is_dir():
            total += tree_size(entry.path)
            continue
        total += status.st_size
        if (generation := generation_of(entry.name)) is not None and entry.is_file():
            logs.append((generation, entry.path, (inode_of(status), status.st_size, status.st_mtime_ns)))
    if not logs:
        return None
    logs.sort()
    generation, log, stamp = logs.pop()
    superseded = tuple([path for _, path, _ in logs])
    alone = len(entries) == (2 if lock_inode else 1)
    return SessionFiles(directory, log, generation, stamp, total, lock_inode, superseded, alone)


def _in_place_of_a_log(directory: str) -> Message | None:
    """A lock or a temporary file alone is normal, before a session's first write."""
    for entry in children(directory):
        if entry.is_dir():
            return msg("holds directories, not a log")
        if ".jsonl" in entry.name.lower() and not entry.name.endswith(".tmp"):
            return msg("holds {name}, which DSH does not take for a log", name=entry.name)
    return None


def walk(
    root: Path | str, skipped: list[Skipped], inspect: Callable[[str], SessionFiles | None] = inspect
) -> list[SessionFiles]:
    """Every session under a sessions root. What cannot be read as one is added to `skipped`."""

    def unlisted(path: Path | str, error: OSError) -> None:
        skipped.append(Skipped(str(path), error.strerror or describe(error), unlisted=True))

    def listing(directory: Path | str) -> list[os.DirEntry[str]]:
        try:
            if not (entries := children(directory)) and os.path.islink(directory):
                os.stat(directory)
        except OSError as error:
            unlisted(directory, error)
            return []
        return entries

    def is_directory(entry: os.DirEntry[str]) -> bool:
        try:
            if entry.is_dir():
                return True
            if entry.name.endswith((".jsonl", ".jsonl.zstd")):
                skipped.append(Skipped(entry.path, msg("a log outside a session directory")))
            elif entry.is_symlink():
                entry.stat()  # one that leads nowhere may be a project on a disk that is not mounted
        except OSError as error:
            unlisted(entry.path, error)
        return False

    entries: list[os.DirEntry[str]] = []
    for project in _each_once(list(filter(is_directory, listing(root)))):
        if project.name == SEGMENTS:
            skipped.append(Skipped(project.path, msg("sessions in DSH's SQLite backend cannot be read")))
        else:
            entries += filter(is_directory, listing(project.path))
    found = []
    for entry in _each_once(entries):
        try:
            if files := inspect(entry.path):
                found.append(files)
            elif reason := _in_place_of_a_log(entry.path):
                skipped.append(Skipped(entry.path, reason))
        except OSError as error:
            skipped.append(Skipped(entry.path, error.strerror or describe(error)))
    return found


def _each_once(directories: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    """A link to one of the others is no second copy of it."""
    if not any(entry.is_symlink() for entry in directories):
        return directories
    by_target: dict[str, os.DirEntry[str]] = {}
    for entry in sorted(directories, key=lambda entry: (entry.is_symlink(), entry.path)):
        by_target.setdefault(os.path.realpath(entry.path), entry)
    return list(by_target.values())
