"""Keeps the snapshot of a home current, reading only what changed."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from dsh_tui.catalog import session, summaries
from dsh_tui.catalog.cache import Cache, cache_file
from dsh_tui.catalog.data_dir import DataDir, Notes, Spent
from dsh_tui.catalog.liveness import Liveness
from dsh_tui.catalog.session import Archived, Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.dsh import storages
from dsh_tui.dsh.home import Home, Inspector, SessionFiles, Skipped, inspect, walk
from dsh_tui.dsh.problems import Problem
from dsh_tui.errors import Failure, describe
from dsh_tui.files import children
from dsh_tui.messages import clauses
from dsh_tui.projection.health import health_of
from dsh_tui.projection.spending import summed
from dsh_tui.projection.state import state_of
from dsh_tui.workers import Progress, map_in_processes, no_progress

type Publish = Callable[[Snapshot], None]

_SAVE_EVERY = 5.0
_PUBLISH_EVERY = 0.25


class _Surroundings(Struct, frozen=True):
    """What is known about sessions from outside their logs."""

    marks: storages.Marks
    pins: frozenset[str]
    notes: Notes
    spent: tuple[Spent, ...] | None
    errors: tuple[str, ...]

    def marked(self) -> set[tuple[str, str, int]]:
        """Every mark that shows on a session, as its kind, the id, and its time if it has one."""
        ids = {"pin": self.pins, "pin in DSH": self.marks.pinned, "hidden": self.marks.hidden}
        restored = {("restored", session_id, time) for session_id, time in self.notes.restored.items()}
        return restored | {(mark, session_id, 0) for mark in ids for session_id in ids[mark]}


def _cache_key(files: SessionFiles) -> bytes:
    """It survives a move to the archive and back."""
    name = files.log[files.directory.rfind(os.sep) :]
    return f"{files.stamp[0]}{name}".encode("utf-8", "surrogateescape")


class Catalog:
    def __init__(self, home: Home, cache_directory: Path | None = None, glance: bool = False) -> None:
        """A `glance` leaves out what live sessions' rows do not depend on: the archive, and DSHs that hold locks."""
        self.home, self.data_dir, self._glance = home, DataDir(home), glance
        self.cache = Cache(cache_file(home, cache_directory))
        self.snapshot = Snapshot(home, scanning=(0, 0))
        self._lock = threading.RLock()
        self._liveness = Liveness(home, glance)
        self._around = _Surroundings(storages.Marks(), frozenset(), Notes(), (), ())
        self._files: dict[str, SessionFiles] = {}
        self._shelves: dict[str, Archived] = {}
        self._skipped: list[Skipped] = []
        self._unreadable: dict[str, Skipped] = {}
        self._duplicates: set[str] = set()
        self._records: dict[bytes, summaries.Record | None] | None = None
        self._unsaved: dict[bytes, bytes] = {}
        self._saved_at = time.monotonic()
        self._dirty: set[str] = set()  # the directories whose sessions must be built again
        self._tidy = False  # whether all that we keep is about files that still exist
        self._inspector = Inspector()

    def refresh(self, progress: Progress = no_progress, publish: Publish | None = None) -> Snapshot:
        """Look at the whole home. It opens only the logs that changed; `publish` gets the rows as they fill in."""
        with self._lock:
            before, shelves, around = self._files, self._shelves, self._around
            self._walk()
            self._around = self._read_surroundings()
            if self._files != before:
                gone = before.keys() - self._files.keys()
                self._inspector.forget(gone)
                self._dirty |= gone | {key for key, files in self._files.items() if before.get(key) != files}
                self._tidy = False
            if self._shelves != shelves:
                self._dirty |= {key for key, shelf in self._shelves.items() if shelves.get(key) != shelf}
            self._dirty |= self._unreadable.keys()  # permissions can change without a trace in the stamp
            self._dirty |= self._marked_anew(around)
            if not self._tidy:
                self._liveness.know(self._files.values(), only_these=True)
            self._update(before, True, progress, publish)
            saw_all = not self._glance or not any(
                map(os.path.exists, (self.data_dir.archive, self.home.pruner_archive))
            )
            self.save(self._forget_missing() if saw_all and not self._tidy else ())
            self._tidy = True
            return self._assemble()

    def update(self, directories: Iterable[str] = (), search: bool = False) -> Snapshot:
        """Look at these sessions only, and at who holds which lock. With `search`, also for a DSH that is new."""
        with self._lock:
            before = {key: self._files.get(key) for key in directories}
            self._inspect(before)
            appeared = any(files is None and key in self._files for key, files in before.items())
            self._update(before, search or appeared, no_progress, None)  # a new session may come from a new DSH
            self._save_if_due()
            return self._assemble()

    def held(self) -> set[str]:
        """The directories whose lock is held."""
        return set(self._liveness.holders)

    def save(self, gone: Iterable[bytes] = ()) -> None:
        with self._lock:
            if self._unsaved or gone:
                self.cache.update(self._unsaved, gone)
            self._unsaved, self._saved_at = {}, time.monotonic()

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > _SAVE_EVERY:
            self.save()

    def _walk(self) -> None:
        look = self._inspector.inspect if self._files else inspect  # a command that looks once has nothing to reuse
        skipped: list[Skipped] = []
        live = walk(self.home.sessions, skipped, look)
        archived = [] if self._glance else list(self._walk_archives(skipped, look))
        self._files = {files.directory: files for files in (*live, *(files for files, _ in archived))}
        self._shelves, self._skipped = {files.directory: shelf for files, shelf in archived}, skipped

    def _walk_archives(
        self, skipped: list[Skipped], look: Callable[[str], SessionFiles | None]
    ) -> Iterator[tuple[SessionFiles, Archived]]:
        try:
            entries = [entry.path for entry in children(self.data_dir.archive)]
        except OSError as error:
            entries = []
            skipped.append(Skipped(str(self.data_dir.archive), describe(error), unlisted=True))
        for entry in entries:
            for files in walk(f"{entry}{os.sep}sessions", skipped, look):
                yield files, self._shelves.get(files.directory) or self._shelf(Path(entry), files)
        for files in walk(self.home.pruner_archive, skipped, look):
            yield files, Archived(None, _moved_at(files), "archived by dsh-session-pruner")

    def _marked_anew(self, earlier: _Surroundings) -> set[str]:
        """The sessions that were pinned, hidden or restored since, or are no longer."""
        if earlier.marks.in_sqlite != self._around.marks.in_sqlite:
            return set(self._files)
        ids = {session_id for _, session_id, _ in earlier.marked() ^ self._around.marked()}
        sessions = self.snapshot.all if ids else ()
        return {each.key for each in sessions if each.id in ids}

    def _shelf(self, entry: Path, files: SessionFiles) -> Archived:
        manifest = self.data_dir.read_manifest(entry)
        if manifest is None:
            return Archived(entry, _moved_at(files), "its manifest cannot be read")
        name = os.path.basename(files.directory)
        place = next((member.place for member in manifest.sessions if member.directory == name), None)
        return Archived(entry, manifest.archived, manifest.reason, manifest.trigger, place)

    def _read_surroundings(self) -> _Surroundings:
        marks = storages.read_marks(self.home)
        errors = [marks.error] if marks.error else []

        def attempt[T](read: Callable[[], T], otherwise: T) -> T:
            try:
                return read()
            except Failure as error:
                errors.append(error.message)
                return otherwise

        pins, notes = attempt(self.data_dir.read_pins, frozenset[str]()), attempt(self.data_dir.read_notes, Notes())
        spent = attempt(self.data_dir.read_spent, None)
        return _Surroundings(marks, pins, notes, None if spent is None else tuple(spent), tuple(errors))

    def _inspect(self, directories: Iterable[str]) -> None:
        for directory in directories:
            try:
                files = self._inspector.inspect(directory)
            except OSError:
                continue  # the next sweep names it
            if files != self._files.get(directory):
                self._dirty.add(directory)
                self._tidy = False
                if files:
                    self._files[directory] = files
                    self._liveness.know([files], only_these=False)
                else:
                    del self._files[directory]
                    self._inspector.forget([directory])

    def _update(
        self, before: Mapping[str, SessionFiles | None], search: bool, progress: Progress, publish: Publish | None
    ) -> None:
        processes = self._liveness.processes
        affected = self._liveness.look(search)
        if self._liveness.processes != processes:
            files = (each.files for each in self.snapshot.live.values())
            affected |= {each.directory for each in files if not (each.generation and each.lock_inode)}
        self._inspect(affected)  # what a DSH wrote before it let go must be read before its lock counts as free
        self._dirty |= affected
        self._fold_changed(progress, publish)
        if self.snapshot.scanning is None:
            self._dirty |= self._liveness.explain_writes(dict(self._grown_in_a_turn(before)))

    def _grown_in_a_turn(
        self, before: Mapping[str, SessionFiles | None]
    ) -> Iterator[tuple[str, tuple[SessionFiles, int]]]:
        for key in self._dirty:
            files, earlier = self._files.get(key), before.get(key)
            if files and earlier and earlier.stamp[0] == files.stamp[0] and earlier.stamp[1] < files.stamp[1]:
                record = self._record(files)
                if record and record.summary.turn_since is not None:
                    yield key, (files, record.summary.last_active)

    def _cached(self) -> dict[bytes, summaries.Record | None]:
        if self._records is None:
            self._records = {
                key: summaries.decode(value) if value else None for key, value in self.cache.load().items()
            }
        return self._records

    def _record(self, files: SessionFiles) -> summaries.Record | None:
        return self._cached().get(_cache_key(files))

    def _fold_changed(self, progress: Progress, publish: Publish | None) -> None:
        stale = []
        for key in self._dirty:
            if files := self._files.get(key):
                record = self._record(files)
                if record is None or record.stamp != files.stamp or record.error:
                    stale.append(files)
        if not stale:
            return
        stale.sort(key=lambda files: -files.stamp[2])
        jobs = [summaries.job_for(files.log, files.stamp, self._record(files)) for files in stale]
        done, next_publish = 0, 0.0
        with closing(map_in_processes(summaries.fold, jobs, lambda job: job.unread)) as results:
            for values in results:
                for files, value in zip(stale[done : done + len(values)], values, strict=True):
                    self._keep(files, value)
                done += len(values)
                self._save_if_due()  # so that a scan that is cut short was not in vain
                progress(done, len(jobs))
                if publish and done < len(jobs) and time.monotonic() > next_publish:
                    publish(self._assemble(scanning=(done, len(jobs))))
                    next_publish = time.monotonic() + _PUBLISH_EVERY

    def _keep(self, files: SessionFiles, value: bytes) -> None:
        key = _cache_key(files)
        record = self._cached()[key] = summaries.decode(value)
        if not record.error:
            self._unsaved[key] = value
        self._dirty.add(files.directory)

    def _forget_missing(self) -> set[bytes]:
        cached = self._cached()
        gone = cached.keys() - map(_cache_key, self._files.values())
        for key in gone:
            del cached[key]
            self._unsaved.pop(key, None)
        return gone

    def _assemble(self, scanning: tuple[int, int] | None = None) -> Snapshot:
        """What did not change keeps its identity, which is how the screen knows not to draw it again."""
        old, around = self.snapshot, self._around
        live, archived = self._rebuild()
        snapshot = Snapshot(
            self.home,
            live,
            archived,
            (*self._skipped, *self._unreadable.values()),
            around.marks,
            around.notes,
            around.spent,
            self._liveness.processes,
            around.errors,
            scanning,
        )
        if live is not old.live or archived is not old.archived or snapshot != old:
            snapshot.inherit(old)
            self.snapshot = snapshot
        return self.snapshot

    def _rebuild(self) -> tuple[dict[str, Session], dict[str, Session]]:
        """The live sessions and the archived ones."""
        old, dirty, self._dirty = self.snapshot, self._dirty, set()
        in_store: dict[str, Session | None] = {}
        in_archive: dict[str, Session | None] = {}
        for key in dirty:
            self._unreadable.pop(key, None)
            built = self._build(self._files[key]) if key in self._files else None
            if built != old.get(key):
                (in_archive if key in self._shelves or key in old.archived else in_store)[key] = built
        live = _with_changes(old.live, in_store)
        if any(not built or key not in old.live or built.id != old.live[key].id for key, built in in_store.items()):
            self._flag_duplicates(live)
        return live, _with_changes(old.archived, in_archive)

    def _flag_duplicates(self, live: dict[str, Session]) -> None:
        counts = Counter([each.id for each in live.values()])
        duplicates = {session_id for session_id, count in counts.items() if count > 1}
        changed, self._duplicates = duplicates ^ self._duplicates, duplicates
        for each in [each for each in live.values() if each.id in changed]:
            live[each.key] = self._build(each.files) or each

    def _build(self, files: SessionFiles) -> Session | None:
        record = self._record(files)
        if record is None:
            return None
        cursor, summary, around = record.cursor, record.summary, self._around
        if record.error or (cursor.header is None and not summary.last_active):
            problems = clauses(problem.message for problem in cursor.problems())
            self._unreadable[files.directory] = Skipped(files.log, record.error or problems or "the log is empty")
            return None
        header, archiving = session.header_of(files, record), self._shelves.get(files.directory)
        last_active = summaries.last_active_of(header, cursor, summary)
        loaded = not archiving and self._liveness.is_loaded(files, header, summary, last_active)
        found = session.problems_of(record, loaded)
        if header.id in self._duplicates and not archiving:
            found.append(Problem("duplicate", "another directory holds a session with the same id"))
        if around.marks.in_sqlite and storages.id_digest(header.id) in around.marks.in_sqlite:
            found.append(Problem("taken-over", "DSH's SQLite store has taken it over, and what came since is not read"))
        title = session.title_of(header, summary)
        return Session(
            id=header.id,
            title=title,
            words=f"{title}\n{header.id}\n{header.cwd or ''}\n{summary.model}".casefold(),
            kind=session.kind_of(header, summary),
            state=state_of(summary, loaded, read_whole=not any(each.is_loss for each in found)),
            health=health_of(summary),
            tokens=summed(summary.spending.own.values()),
            last_active=last_active,
            problems=tuple(found),
            header=header,
            summary=summary,
            files=files,
            rows=cursor.lines,
            unknown_events=tuple(cursor.unknown),
            holder=self._liveness.holders.get(files.directory),
            writer_unseen=self._liveness.has_unseen_writer(files.directory),
            pinned_here=header.id in around.pins,
            pinned_in_dsh=header.id in around.marks.pinned,
            hidden=header.id in around.marks.hidden,
            restored=around.notes.restored.get(header.id, 0),
            archived=archiving,
        )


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


def _moved_at(files: SessionFiles) -> int:
    """A rename sets the directory's change time."""
    try:
        return os.stat(files.directory).st_ctime_ns // 1_000_000
    except OSError:
        return files.stamp[2] // 1_000_000
