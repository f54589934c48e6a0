"""Follow a home as it changes: recent sessions by file events, and everything by a sweep behind them."""

import heapq
import os
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

lazy import watchfiles

from dsh_tui import units
from dsh_tui.catalog.catalog import Catalog, Publish
from dsh_tui.dsh import storages
from dsh_tui.dsh.home import SEGMENTS
from dsh_tui.errors import Cancelled, describe
from dsh_tui.files import children
from dsh_tui.messages import Text, msg
from dsh_tui.settings import SettingsFile

_WATCHED_SESSIONS = 300  # each is one inotify watch, and setting one up holds the interpreter
_BUSY_SECONDS = 5.0  # after a change
_RETRY_WATCHING_AFTER = 60.0
# The pause between sweeps, as a multiple of what a sweep costs.
_SWEEP_PAUSE = 1500
_SWEEP_PAUSE_WHEN_BLIND = 60


class _Pace(NamedTuple):
    """In seconds. Waking up is most of what an idle monitor costs."""

    events: float  # a change is reported after one to two of these
    tick: float
    locks: float


_BUSY = _Pace(events=0.1, tick=0.3, locks=0.5)
_QUIET = _Pace(events=0.16, tick=0.96, locks=1.9)


class Monitor:
    """Calls `publish` with each new snapshot and `tick` a few times a second, on the thread that runs it."""

    def __init__(
        self, catalog: Catalog, settings: SettingsFile, publish: Publish, tick: Callable[[], None] = lambda: None
    ) -> None:
        self._catalog = catalog
        self._settings = settings
        self._publish = publish
        self._tick = tick
        self.stop = threading.Event()
        self.notice: Text = ""
        self._root = str(catalog.home.sessions)
        data_dir = catalog.data_dir
        home = catalog.home
        records = (
            data_dir.pins,
            data_dir.notes,
            data_dir.journal,
            storages.workspace_file(home),
            storages.schedule_file(home),
        )
        self._records = {str(path) for path in (*records, data_dir.root, home.sessions, home.storages)}
        self._record_directories = [str(path) for path in (data_dir.root, home.storages)]
        self._published = catalog.snapshot
        self._swept_at = self._polled_at = self._changed_at = 0.0
        self._sweep_cost = 0.0

    def run(self) -> None:
        try:
            self._sweep(first=True)
            while not self.stop.is_set():
                if self._catalog.home.loose:
                    self._poll()
                else:
                    self._follow(self._paths())
        except Cancelled:
            pass
        finally:
            self._catalog.save()

    def _check_stop(self, done: int, total: int) -> None:
        if self.stop.is_set():
            raise Cancelled

    def _announce(self) -> None:
        if (snapshot := self._catalog.snapshot) is not self._published:
            self._published = snapshot
            self._changed_at = time.monotonic()
            self._publish(snapshot)

    def _sweep(self, first: bool = False) -> None:
        started = time.thread_time()
        self._catalog.refresh(self._check_stop, self._publish)
        if not first:  # the first reads logs, and tells nothing of what the others cost
            self._sweep_cost = time.thread_time() - started
        self._swept_at = time.monotonic()
        self._announce()

    def _poll(self) -> None:
        """Loose logs have no writer and no layout to watch, so sweeps are enough."""
        while not self.stop.wait(_QUIET.tick):
            if self._sweep_is_due():
                self._sweep()
            self._settings.reload()
            self._tick()

    def _sweep_is_due(self) -> bool:
        # A DSH without locks can take up an old session with no sign but the write itself.
        lockless = any(process.lockless for process in self._catalog.snapshot.processes)
        if lockless or self.notice or self._catalog.home.loose:
            pause = max(1.0, self._sweep_cost * _SWEEP_PAUSE_WHEN_BLIND)
        else:
            pause = max(2.0, self._sweep_cost * _SWEEP_PAUSE)
        return time.monotonic() - self._swept_at >= min(pause, self._settings.current.refresh / units.SECOND)

    def _pace(self) -> _Pace:
        if time.monotonic() - self._changed_at < _BUSY_SECONDS:
            return _BUSY
        return _BUSY if self._published.stats.any_live else _QUIET

    def _directories(self, parent: str) -> list[str]:
        try:
            return [entry.path for entry in children(parent) if entry.is_dir() and entry.name != SEGMENTS]
        except OSError:
            return []

    def _held(self) -> set[str]:
        return {key for key in self._catalog.held() if key in self._catalog.snapshot.live}

    def _recent(self) -> set[str]:
        live = self._catalog.snapshot.live
        recent = heapq.nlargest(_WATCHED_SESSIONS, live.values(), lambda each: each.stamp[2])
        return {each.key for each in recent} | self._held()

    def _outer(self) -> set[str]:
        return {*filter(os.path.isdir, [self._root, *self._record_directories]), *self._directories(self._root)}

    def _paths(self) -> set[str]:
        projects = self._directories(self._root)
        live = self._catalog.snapshot.live
        without_log = [each for project in projects for each in self._directories(project) if each not in live]
        return self._outer().union(self._recent(), without_log[-_WATCHED_SESSIONS:])

    def _changes(self, paths: set[str], pace: _Pace) -> Iterator[set[str]]:
        """Batches of changed paths, and an empty one at each tick."""
        try:
            if paths:
                for changes in watchfiles.watch(
                    *paths,
                    watch_filter=None,
                    debounce=1,
                    step=round(pace.events * 1000),
                    stop_event=self.stop,
                    rust_timeout=round(pace.tick * 1000),
                    yield_on_timeout=True,
                    raise_interrupt=False,
                    force_polling=False,
                    recursive=False,
                    ignore_permission_denied=True,
                ):
                    self.notice = ""
                    yield {path for _, path in changes}
        except FileNotFoundError:  # a directory went while the watches were being set up
            self._sweep()
            self.stop.wait(pace.tick)
            return
        except (OSError, RuntimeError, UnicodeError) as error:
            self.notice = msg(
                "File events are not available ({cause}), so changes are found by sweeping.", cause=describe(error)
            )
        retry = time.monotonic() + (_RETRY_WATCHING_AFTER if paths else 1.0)
        while time.monotonic() < retry and not self.stop.wait(pace.tick):
            yield set()

    def _sessions_in(self, paths: set[str]) -> set[str]:
        """The session directories that these paths are, or lie in."""
        prefix = self._root + os.sep
        parts = (path.removeprefix(prefix).split(os.sep) for path in paths if path.startswith(prefix))
        return {os.path.join(self._root, *part[:2]) for part in parts if len(part) >= 2}

    def _follow(self, watched: set[str]) -> None:
        """Returns when other directories need watching, or at another pace."""
        pace = self._pace()
        for count, changed in enumerate(self._changes(watched, pace)):
            if count == 0:  # catch up on what happened while the watches were being set up
                changed |= self._paths() - self._records
            elif self.notice:
                changed |= {key for key, each in self._catalog.snapshot.live.items() if each.summary.turn_since}
            directories = self._sessions_in(changed)
            projects = {path for path in changed if os.path.dirname(path) == self._root and not path.endswith(SEGMENTS)}
            directories.update(*map(self._directories, projects - watched))
            wanted = directories | projects
            if changed & self._records or not all(map(os.path.exists, projects)) or self._sweep_is_due():
                before = self._catalog.snapshot.live
                self._sweep()
                wanted |= self._outer() if self._catalog.snapshot.live is before else self._paths()
            elif directories or time.monotonic() - self._polled_at > pace.locks:
                self._catalog.update(directories)
                self._polled_at = time.monotonic()
                wanted |= self._held()
            self._announce()
            self._settings.reload()
            self._tick()
            if not self.notice and (any(map(os.path.isdir, wanted - watched)) or self._pace() != pace):
                return
