"""Keeps the snapshot of a home current, reading only what changed."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path

from dsh_tui.catalog.archive import Archive
from dsh_tui.catalog.cache import Cache, cache_file
from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.folded_logs import FoldedLogs
from dsh_tui.catalog.liveness import Liveness
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.session_builder import SessionBuilder
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.catalog.surroundings import read_surroundings
from dsh_tui.dsh.home import Home, SessionFiles, Skipped
from dsh_tui.messages import Message
from dsh_tui.stores.directories import DirectoryStore
from dsh_tui.stores.store import SessionStore, Stored
from dsh_tui.workers import Progress, no_progress
lazy from dsh_tui.stores.loose import LooseStore

type Publish = Callable[[Snapshot], None]
type _Before = Mapping[str, Stored | None]

_PUBLISH_EVERY = 0.25  # seconds


class Catalog:
    def __init__(self, home: Home, cache_directory: Path | None = None, glance: bool = False) -> None:
        """A `glance` leaves out what live sessions' rows do not depend on: the archive, and DSHs that hold locks."""
        self.home = home
        self.data_dir = DataDir(home)
        self.cache = Cache(cache_file(home, cache_directory))
        self.snapshot = Snapshot(home, scanning=(0, 0))
        self._glance = glance
        self._lock = threading.RLock()
        self._store: SessionStore = LooseStore(home.sessions) if home.loose else DirectoryStore(home.sessions)
        self._archive = Archive(home, self.data_dir)
        self._folded = FoldedLogs(self.cache)
        self._liveness = Liveness(home, glance=glance)
        self._builder = SessionBuilder(self._liveness)
        self._stored: dict[str, Stored] = {}  # by key, the archived ones too
        self._skipped: list[Skipped] = []
        self._unreadable: dict[str, Skipped] = {}
        self._dirty: set[str] = set()  # the keys of the sessions that must be built again
        self._tidy = False  # whether all that we keep is about files that still exist

    @property
    def refusal(self) -> Message | None:
        """Why nothing here can be changed."""
        return self._store.refusal

    def refresh(self, progress: Progress = no_progress, publish: Publish | None = None) -> Snapshot:
        """Look at the whole home. It opens only the logs that changed; `publish` gets the rows as they fill in."""
        with self._lock:
            before = self._stored
            self._scan()
            self._read_surroundings()
            self._dirty |= self._unreadable.keys()  # permissions can change without a trace in the stamp
            if not self._tidy:
                self._liveness.know(_in_directories(self._stored.values()), only_these=True)
            self._catch_up(before, search=True, progress=progress, publish=publish)
            if not self._tidy and not (self._glance and self._archive.exists()):
                self._folded.keep_only(self._stored.values())
            self._folded.save()
            self._tidy = True
            return self._assemble()

    def update(self, keys: Iterable[str] = (), search: bool = False) -> Snapshot:
        """Look at these sessions only, and at who holds which lock. With `search`, also for a DSH that is new."""
        with self._lock:
            before = {key: self._stored.get(key) for key in keys}
            self._look_at(before)
            appeared = any(stored is None and key in self._stored for key, stored in before.items())
            self._catch_up(before, search=search or appeared)  # a new session may come from a new DSH
            self._folded.save_if_due()
            return self._assemble()

    def held(self) -> set[str]:
        """The keys of the sessions whose lock is held."""
        return set(self._liveness.holders)

    def save(self) -> None:
        with self._lock:
            self._folded.save()

    def _scan(self) -> None:
        before = self._stored
        archived_before = self._archive.members
        self._skipped = []
        self._stored = self._store.scan(self._skipped)
        if not self._glance:
            self._stored.update(self._archive.scan(self._skipped))
        if self._stored != before:
            self._dirty |= before.keys() - self._stored.keys()
            self._dirty |= {key for key, stored in self._stored.items() if before.get(key) != stored}
            self._tidy = False
        if self._archive.members != archived_before:
            self._dirty |= {key for key, each in self._archive.members.items() if archived_before.get(key) != each}

    def _read_surroundings(self) -> None:
        earlier = self._builder.surroundings
        later = self._builder.surroundings = read_surroundings(self.home, self.data_dir)
        if earlier.marks.in_sqlite != later.marks.in_sqlite:
            self._dirty |= self._stored.keys()
        elif ids := later.marked_differently(earlier):
            self._dirty |= {each.key for each in self.snapshot.all if each.id in ids}

    def _look_at(self, keys: Iterable[str]) -> None:
        for key in keys:
            try:
                stored = self._store.look_at(key)
            except OSError:
                continue  # the next sweep names it
            if stored != self._stored.get(key):
                self._dirty.add(key)
                self._tidy = False
                if stored:
                    self._stored[key] = stored
                    self._liveness.know(_in_directories([stored]), only_these=False)
                else:
                    del self._stored[key]

    def _catch_up(
        self, before: _Before, *, search: bool, progress: Progress = no_progress, publish: Publish | None = None
    ) -> None:
        processes = self._liveness.processes
        affected = self._liveness.look(search=search)
        if self._liveness.processes != processes:
            live = _in_directories(each.stored for each in self.snapshot.live.values())
            affected |= {files.directory for files in live if not (files.generation and files.lock_inode)}
        self._look_at(affected)  # what a DSH wrote before it let go must be read before its lock counts as free
        self._dirty |= affected
        self._fold_changed(progress, publish)
        if self.snapshot.scanning is None:
            self._dirty |= self._liveness.explain_writes(self._grown_in_a_turn(before))

    def _changed(self) -> list[Stored]:
        return [self._stored[key] for key in self._dirty if key in self._stored]

    def _grown_in_a_turn(self, before: _Before) -> dict[str, tuple[SessionFiles, int]]:
        grown = {}
        for files in _in_directories(self._changed()):
            earlier = before.get(files.directory)
            if earlier and earlier.stamp[0] == files.stamp[0] and earlier.stamp[1] < files.stamp[1]:
                record = self._folded.record_of(files)
                if record and record.summary.turn_since is not None:
                    grown[files.directory] = files, record.summary.last_active
        return grown

    def _fold_changed(self, progress: Progress, publish: Publish | None) -> None:
        stale = sorted(filter(self._folded.is_stale, self._changed()), key=lambda stored: -stored.stamp[2])
        if not stale:
            return
        done = 0
        next_publish = 0.0
        with closing(self._folded.fold(stale)) as batches:
            for batch in batches:
                self._dirty.update(stored.key for stored in batch)
                done += len(batch)
                progress(done, len(stale))
                if publish and done < len(stale) and time.monotonic() > next_publish:
                    publish(self._assemble(scanning=(done, len(stale))))
                    next_publish = time.monotonic() + _PUBLISH_EVERY

    def _assemble(self, scanning: tuple[int, int] | None = None) -> Snapshot:
        """What did not change keeps its identity, which is how the screen knows not to draw it again."""
        old = self.snapshot
        around = self._builder.surroundings
        live, archived = self._rebuild()
        snapshot = Snapshot(
            home=self.home,
            live=live,
            archived=archived,
            skipped=(*self._skipped, *self._unreadable.values()),
            marks=around.marks,
            notes=around.notes,
            spent=around.spent,
            processes=self._liveness.processes,
            errors=around.errors,
            scanning=scanning,
        )
        if live is not old.live or archived is not old.archived or snapshot != old:
            snapshot.inherit(old)
            self.snapshot = snapshot
        return self.snapshot

    def _rebuild(self) -> tuple[dict[str, Session], dict[str, Session]]:
        """The live sessions and the archived ones."""
        old = self.snapshot
        in_store: dict[str, Session | None] = {}
        in_archive: dict[str, Session | None] = {}
        for key in self._dirty:
            built = self._build(key)
            if built != old.get(key):
                changes = in_archive if key in self._archive.members or key in old.archived else in_store
                changes[key] = built
        self._dirty = set()
        live = _with_changes(old.live, in_store)
        if any(not built or key not in old.live or built.id != old.live[key].id for key, built in in_store.items()):
            self._flag_duplicates(live)
        return live, _with_changes(old.archived, in_archive)

    def _flag_duplicates(self, live: dict[str, Session]) -> None:
        counts = Counter([each.id for each in live.values()])
        duplicates = {session_id for session_id, count in counts.items() if count > 1}
        changed = duplicates ^ self._builder.duplicate_ids
        self._builder.duplicate_ids = duplicates
        for each in [each for each in live.values() if each.id in changed]:
            live[each.key] = self._build(each.key) or each

    def _build(self, key: str) -> Session | None:
        self._unreadable.pop(key, None)
        stored = self._stored.get(key)
        if stored is None or (record := self._folded.record_of(stored)) is None:
            return None
        built = self._builder.build(stored, record, self._archive.members.get(key))
        if isinstance(built, Skipped):
            self._unreadable[key] = built
            return None
        return built


def _in_directories(sessions: Iterable[Stored]) -> list[SessionFiles]:
    """Only these can have a lock, or a DSH that writes to them."""
    return [stored for stored in sessions if isinstance(stored, SessionFiles)]


def _with_changes(sessions: dict[str, Session], changes: dict[str, Session | None]) -> dict[str, Session]:
    if not changes:
        return sessions
    changed = sessions.copy()
    for key, built in changes.items():
        if built:
            changed[key] = built
        else:
            del changed[key]
    return changed
