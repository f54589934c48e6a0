"""Which sessions a DSH has loaded, found out without taking any lock."""

import os
import re
from collections.abc import Iterable

from dsh_tui import system, units
from dsh_tui.dsh import processes
from dsh_tui.dsh.events import Header
from dsh_tui.dsh.home import LOCK_NAME, Home, SessionFiles, Stamp
from dsh_tui.projection.summary import Summary

_CLOCK_SLACK = 2 * units.SECOND  # a process's start time is known only to about a second
_SEARCH_EVERY = units.SECOND
# How long an open turn can go unwritten. Format 0 logs the model's stream, so there only a tool or a wait is silent.
_LONGEST_SILENCE = 30 * units.MINUTE
_LONGEST_SILENCE_IN_A_STREAM = 2 * units.MINUTE
_MOST_CLOCK_SKEW = 2 * units.DAY
_WINDOWS_PATH = re.compile(r"[A-Za-z]:|\\\\")


def could_hide_a_writer(files: SessionFiles, header: Header) -> bool:
    """Whether a DSH could have the session loaded with no lock that we can see, as from a container or from Windows."""
    if not (files.generation and files.lock_inode):
        return True
    from_another_system = bool(_WINDOWS_PATH.match(header.cwd or "")) != (os.name == "nt")
    return from_another_system or system.may_hide_processes() or system.is_shared(files.directory)


def _longest_silence(files: SessionFiles, summary: Summary) -> int:
    pending = summary.pending
    waits = pending.calls or pending.retry or summary.compacting_since is not None
    return _LONGEST_SILENCE if files.generation or waits else _LONGEST_SILENCE_IN_A_STREAM


class Liveness:
    def __init__(self, home: Home, glance: bool = False) -> None:
        self._home = home
        self._glance = glance
        self.processes: tuple[processes.Process, ...] = ()
        self.holders: dict[str, int] = {}  # by directory
        self._locks: dict[int, str] = {}
        self._searched = 0
        self._seen_loaded: set[str] = set()
        self._abandoned: dict[str, Stamp] = {}  # each log as a DSH that we saw left it
        self._seen_growing: set[str] = set()  # with no writer in sight
        self._unseen_until: dict[str, int] = {}

    def know(self, sessions: Iterable[SessionFiles], only_these: bool) -> None:
        locks = {files.lock_inode: f"{files.directory}{os.sep}{LOCK_NAME}" for files in sessions if files.lock_inode}
        if only_these:
            self._locks = locks
            self._unseen_until = {each: time for each, time in self._unseen_until.items() if os.path.isdir(each)}
        else:
            self._locks |= locks

    def look(self, search: bool, keep: bool = False) -> set[str]:
        """Returns the directories whose liveness may have changed. With `keep`, no lock counts as let go."""
        now = units.now()
        held = system.lock_holders(self._locks, suspects=()) if self._locks and system.HAS_PROC else {}
        if search:
            # Examining a process costs as much as listing a thousand sessions, and its locks already say enough.
            obvious = set(held.values()) if self._glance else set()
            self.processes = processes.find(self._home, obvious)
            self._searched = now
        elif not keep:
            self.processes = tuple(filter(processes.is_alive, self.processes))
        if self._locks and not system.HAS_PROC:  # then locks are found through their processes
            held = system.lock_holders(self._locks, [process.pid for process in self.processes])
        holders = (self.holders if keep else {}) | {os.path.dirname(path): pid for path, pid in held.items()}
        changed = {directory for directory, _ in holders.items() ^ self.holders.items()}
        self.holders = holders
        return changed | {directory for directory, time in self._unseen_until.items() if time <= now}

    def explain_writes(self, written: dict[str, tuple[SessionFiles, int]]) -> set[str]:
        """These logs grew, each up to the given event time. Look again for their writer before calling it a crash."""

        def unexplained() -> list[str]:
            return [key for key, (files, time) in written.items() if not self._visibly_loaded(files, time)]

        if not unexplained():
            return set()
        changed = self.look(search=units.now() - self._searched > _SEARCH_EVERY, keep=True)
        self._seen_growing.update(key for key in unexplained() if key not in self._seen_loaded)
        return changed

    def _visibly_loaded(self, files: SessionFiles, last_active: int) -> bool:
        if files.directory in self.holders:
            return True
        for process in self.processes:
            shows_no_lock = not system.CAN_LOCK or (process.lockless and not files.generation)
            if shows_no_lock and process.started - _CLOCK_SLACK <= last_active:
                return True
        return False

    def is_loaded(self, files: SessionFiles, header: Header, summary: Summary, last_active: int) -> bool:
        directory = files.directory
        self._unseen_until.pop(directory, None)
        if self._visibly_loaded(files, last_active):
            self._seen_loaded.add(directory)
            self._seen_growing.discard(directory)
            return True
        if directory in self._seen_loaded:
            self._seen_loaded.remove(directory)
            self._abandoned[directory] = files.stamp
        if summary.turn_since is None or self._abandoned.get(directory) == files.stamp:
            return False
        silence = _longest_silence(files, summary)
        written = files.stamp[2] // 1_000_000
        was_only_copied = written - last_active > _MOST_CLOCK_SKEW
        is_recent = abs(units.now() - written) < silence and not was_only_copied
        if is_recent and (directory in self._seen_growing or could_hide_a_writer(files, header)):
            self._unseen_until[directory] = written + silence
        return self.has_unseen_writer(directory)

    def has_unseen_writer(self, directory: str) -> bool:
        return directory in self._unseen_until
