"""Which sessions a DSH has loaded, found out without taking any lock."""

import os
from collections.abc import Iterable

from dsh_tui import units
from dsh_tui.dsh import processes, system
from dsh_tui.dsh.home import LOCK_NAME, Home, SessionFiles

_CLOCK_SLACK = 2 * units.SECOND  # a process's start time is known only to about a second
_SEARCH_EVERY = units.SECOND
_UNSEEN_WRITER_LASTS = 2 * units.MINUTE


class Liveness:
    def __init__(self, home: Home, glance: bool = False) -> None:
        self._home, self._glance = home, glance
        self.processes: tuple[processes.Process, ...] = ()
        self.holders: dict[str, int] = {}  # by directory
        self._locks: dict[int, str] = {}
        self._searched = 0
        self._seen_loaded: set[str] = set()
        self._unseen_writes: dict[str, int] = {}

    def know(self, sessions: Iterable[SessionFiles], only_these: bool) -> None:
        locks = {files.lock_inode: f"{files.directory}{os.sep}{LOCK_NAME}" for files in sessions if files.lock_inode}
        if only_these:
            self._locks = locks
        else:
            self._locks |= locks

    def look(self, search: bool, keep: bool = False) -> set[str]:
        """Returns the directories whose liveness may have changed. With `keep`, no lock counts as let go."""
        now = units.now()
        held = system.lock_holders(self._locks, ()) if self._locks and system.HAS_PROC else {}
        if search:
            # Examining a process costs as much as listing a thousand sessions, and its locks already say enough.
            obvious = set(held.values()) if self._glance else set()
            self.processes, self._searched = processes.find(self._home, obvious), now
        elif not keep:
            self.processes = tuple(filter(processes.is_alive, self.processes))
        if self._locks and not system.HAS_PROC:  # then locks are found through their processes
            held = system.lock_holders(self._locks, [process.pid for process in self.processes])
        holders = (self.holders if keep else {}) | {os.path.dirname(path): pid for path, pid in held.items()}
        changed = {directory for directory, _ in holders.items() ^ self.holders.items()}
        self.holders = holders
        expired = {each for each, time in self._unseen_writes.items() if now - time > _UNSEEN_WRITER_LASTS}
        self._unseen_writes = {each: time for each, time in self._unseen_writes.items() if each not in expired}
        return changed | expired

    def explain_writes(self, written: dict[str, tuple[SessionFiles, int]]) -> set[str]:
        """These logs grew, each up to the given event time. Look again for their writer before calling it a crash."""

        def unexplained() -> list[str]:
            return [key for key, (files, time) in written.items() if not self._visibly_loaded(files, time)]

        if not unexplained():
            return set()
        changed = self.look(search=units.now() - self._searched > _SEARCH_EVERY, keep=True)
        # A writer in a container or on another host shows neither a lock nor a process.
        self._unseen_writes |= {key: units.now() for key in unexplained() if key not in self._seen_loaded}
        return changed

    def _visibly_loaded(self, files: SessionFiles, last_active: int) -> bool:
        if files.directory in self.holders:
            return True
        for process in self.processes:
            shows_no_lock = not system.CAN_LOCK or (process.lockless and not files.generation)
            if shows_no_lock and process.started - _CLOCK_SLACK <= last_active:
                return True
        return False

    def is_loaded(self, files: SessionFiles, last_active: int) -> bool:
        if self._visibly_loaded(files, last_active):
            self._seen_loaded.add(files.directory)
            self._unseen_writes.pop(files.directory, None)
            return True
        return self.has_unseen_writer(files.directory)

    def has_unseen_writer(self, directory: str) -> bool:
        return directory in self._unseen_writes
