"""Turn the items of a plan into units of file operations."""

import os
import time
from functools import cached_property
from pathlib import Path

import msgspec

from dsh_tui.catalog.data_dir import MANIFEST, Backup, DataDir, Manifest, Member, Versioned
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.catalog.spenders import left_behind_by
from dsh_tui.changes.backups import all_backups
from dsh_tui.changes.intent import Edits, Intent, Move, Swap, Unit
from dsh_tui.changes.plan import MOVES_SESSIONS, FileReplacement, FormerHome, PlanItem
from dsh_tui.dsh import storages
from dsh_tui.dsh.home import encode_id, project_key
from dsh_tui.errors import Failure
lazy from dsh_tui.changes.spill_files import spill_files

SAVED_ROWS = "shared-cache-rows"
"""In an archive entry or a backup: the rows that were taken out of DSH's single-file cache."""


def row_name(session_id: str) -> str:
    return f"{encode_id(session_id)[:240]}.json"


class UnitBuilder:
    def __init__(
        self,
        snapshot: Snapshot,
        data_dir: DataDir,
        intent: Intent,
        shared_rows: set[str],
        places: dict[str, storages.Place],
    ) -> None:
        self._data_dir = data_dir
        self._snapshot = snapshot
        self._home = snapshot.home
        self._spill_files: dict[str, list[Path]] = {}
        self._action = intent.action
        self._now = intent.time
        self._trigger = intent.trigger
        self._batch = intent.batch
        self._shared_rows = shared_rows
        self._places = places
        self._claimed: set[Path] = set()
        self._discarded = 0

    def units(self, items: list[PlanItem]) -> list[Unit]:
        if self._action == "delete" and items:
            self._spill_files = spill_files(self._snapshot, [each for item in items for each in item.sessions])
        return [self._unit(item) for item in items]

    def unit_without_backup(self, item: PlanItem, replacement: FileReplacement) -> Unit:
        """What a backup would have kept goes to the trash."""
        unit = Unit(item.subjects)
        self._secure(unit, replacement, item.sessions[0])
        unit.moves = [self._move(each, self._trash()) for each in replacement.aside]
        if replacement.log and replacement.new_log:
            unit.moves.append(self._move(replacement.new_log, replacement.log, keep=self._trash()))
        return unit

    def _unit(self, item: PlanItem) -> Unit:
        unit = Unit([msgspec.structs.replace(subject) for subject in item.subjects])
        if self._action in MOVES_SESSIONS:
            unit.locks = [self._name(each.key) for each in item.sessions]
            unit.unchanged = {self._name(each.files.log): each.files.stamp for each in item.sessions}
        if self._action == "archive":
            self._archive(unit, item.sessions)
        elif self._action == "restore":
            self._restore(unit, item.sessions)
        elif self._action == "delete":
            self._delete(unit, item.sessions)
        elif self._action == "move":
            self._relocate(unit, item)
        elif self._action == "drop-records":
            self._drop_records(unit)
        elif item.replacement:
            self._replace_files(unit, item.replacement, item.sessions[0] if item.sessions else None)
        return unit

    def _name(self, path: Path | str) -> str:
        return str(path).removeprefix(os.path.join(self._home.root, ""))

    def _move(self, source: Path | str, target: Path | str, keep: Path | None = None) -> Move:
        return Move(self._name(source), self._name(target), self._name(keep) if keep else None)

    def _new_directory(self, parent: Path, name: str, unit: Unit, manifest: Versioned | None = None) -> Path:
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(self._now // 1000))
        path = parent / f"{stamp}-{encode_id(name)[:200]}"
        copy = 1
        while path in self._claimed or path.exists():
            copy += 1
            path = parent / f"{stamp}.{copy}-{encode_id(name)[:200]}"
        self._claimed.add(path)
        for subject in unit.subjects:
            subject.place = path.name
        if manifest:
            self._describe(unit, path, manifest)
        return path

    def _describe(self, unit: Unit, directory: Path, manifest: Versioned) -> None:
        text = msgspec.json.format(msgspec.json.encode(manifest)).decode()
        unit.manifests[self._name(directory / MANIFEST)] = text + "\n"

    def _trash(self) -> Path:
        self._discarded += 1
        return self._data_dir.work / self._batch / str(self._discarded)

    @cached_property
    def _record_files(self) -> dict[str, list[Path]]:
        return storages.record_files(self._home.storages)

    @cached_property
    def _returning(self) -> set[str]:
        return set(os.listdir(self._data_dir.returning)) if self._data_dir.returning.exists() else set()

    @cached_property
    def _backups(self) -> dict[str | None, list[Path]]:
        found: dict[str | None, list[Path]] = {}
        for directory, manifest in all_backups(self._data_dir):
            found.setdefault(manifest.id, []).append(directory)
            for source, target in manifest.moved if manifest.action == "drop-records" else ():
                found.setdefault(Path(source).name.partition(".json")[0], []).append(self._home.root / target)
        return found

    @cached_property
    def _in_sidecars(self) -> set[str] | None:
        """None if that cannot be told now."""
        try:
            return storages.ids_in_sidecars(self._home)
        except Failure:
            return None

    def _archive(self, unit: Unit, sessions: list[Session]) -> None:
        members = [Member(each.id, os.path.basename(each.key), self._places.get(each.id)) for each in sessions]
        reason = unit.subjects[0].reason
        manifest = Manifest(self._now, str(reason), self._trigger, members, None if isinstance(reason, str) else reason)
        entry = self._new_directory(self._data_dir.archive, sessions[0].id, unit, manifest)
        unit.edits = Edits()
        for session in reversed(sessions):  # children first, so that no moment shows an orphan
            unit.moves.append(self._move(session.key, entry.joinpath("sessions", *Path(session.key).parts[-2:])))
            for record in self._record_files.get(session.id, ()):
                unit.carry.append(self._move(record, entry / "storages" / storages.RECORDS / record.name))
            row = row_name(session.id)
            if session.id in self._shared_rows:
                unit.edits.prune[session.id] = self._name(entry / SAVED_ROWS / row)
            if row in self._returning:
                unit.carry.append(self._move(self._data_dir.returning / row, entry / SAVED_ROWS / row))

    def _archived_records(self, session: Session) -> tuple[list[Path], Path | None]:
        entry = session.archived.entry if session.archived else None
        if entry is None:
            return [], None
        return storages.record_files(entry / "storages").get(session.id, []), entry / SAVED_ROWS / row_name(session.id)

    def _all_records(self, session: Session) -> list[str]:
        """Every file that may hold a cache record of the session."""
        archived, row = self._archived_records(session)
        returning = self._data_dir.returning / row_name(session.id)
        return [
            self._name(each) for each in (*self._record_files.get(session.id, ()), *archived, row, returning) if each
        ]

    def _relocate(self, unit: Unit, item: PlanItem) -> None:
        unit.edits = Edits()
        for subject, session, relocation in zip(unit.subjects, item.sessions, item.relocations, strict=True):
            assert relocation.draft
            source = Path(session.key)
            swap = Swap(
                source=self._name(source),
                aside=self._name(self._trash()),
                draft=self._name(relocation.draft),
                target=self._name(source.parents[1] / project_key(relocation.cwd) / source.name),
                cwd=relocation.cwd,
                logs=relocation.logs,
                records=self._all_records(session),
            )
            unit.swaps.insert(0, swap)
            unit.locks.append(swap.source)
            if session.id in self._shared_rows:
                unit.edits.relocate.append(session.id)
            subject.former = FormerHome(self._places.get(session.id), relocation.seams)
            if not session.archived and (place := relocation.place or subject.former.place):
                unit.edits.place[session.id] = place

    def _restore(self, unit: Unit, sessions: list[Session]) -> None:
        unit.edits = Edits()
        for session in sessions:
            unit.moves.append(self._move(session.key, self._home.sessions.joinpath(*Path(session.key).parts[-2:])))
            records, row = self._archived_records(session)
            unit.carry += [self._move(each, self._home.storages / storages.RECORDS / each.name) for each in records]
            if row:
                unit.carry.append(self._move(row, self._data_dir.returning / row.name))
                unit.tidy.append(self._name(row.parent.parent))
            if session.archived and session.archived.place:
                unit.edits.place[session.id] = session.archived.place

    def _delete(self, unit: Unit, sessions: list[Session]) -> None:
        unit.edits = Edits()
        for subject in unit.subjects:
            subject.title = ""
        for session in reversed(sessions):
            unit.moves.append(self._move(session.key, self._trash()))
            records, row = self._archived_records(session)
            remains = [*self._record_files.get(session.id, ()), *records, *self._backups.get(session.id, ())]
            unit.remove += map(self._name, [*remains, self._data_dir.returning / row_name(session.id)])
            if row:
                unit.remove.append(self._name(row))
                unit.tidy.append(self._name(row.parent.parent))
            unit.spent += left_behind_by(session)
            if session.id in self._shared_rows:
                unit.edits.prune[session.id] = None
            if self._in_sidecars is None or session.id in self._in_sidecars:
                unit.edits.erase.append(session.id)
            unit.spill += map(str, self._spill_files.get(session.key, ()))
            if session.id in self._places or session.hidden or not session.header.subagent:
                unit.edits.forget.append(session.id)

    def _drop_records(self, unit: Unit) -> None:
        unit.edits = Edits()
        manifest = Backup(id=None, action="drop-records", time=self._now)
        directory = self._new_directory(self._data_dir.backups, "cache-records", unit)
        for subject in unit.subjects:
            unit.carry += [
                self._move(each, directory / f"{each.name}.orig") for each in self._record_files.get(subject.id, ())
            ]
            if subject.id in self._shared_rows:
                row = row_name(subject.id)
                unit.edits.prune[subject.id] = saved = self._name(directory / SAVED_ROWS / f"{row}.orig")
                manifest.moved.append((self._name(self._data_dir.returning / row), saved))
        manifest.moved += [(move.source, move.target) for move in unit.carry]
        self._describe(unit, directory, manifest)

    def _secure(self, unit: Unit, replacement: FileReplacement, session: Session | None) -> None:
        if replacement.directory:
            unit.locks = [self._name(replacement.directory)]
        if replacement.log and replacement.stamp:
            unit.unchanged = {self._name(replacement.log): replacement.stamp}
        if replacement.renumbered and session:
            unit.defuse = self._all_records(session)

    def _replace_files(self, unit: Unit, replacement: FileReplacement, session: Session | None) -> None:
        self._secure(unit, replacement, session)
        unit.moves = [self._move(source, target) for source, target in replacement.moves]
        if replacement.backup:
            self._use_up_backup(unit, replacement, *replacement.backup)
        else:
            self._make_backup(unit, replacement, session.id if session else unit.subjects[0].facts.get("session"))

    def _use_up_backup(self, unit: Unit, replacement: FileReplacement, directory: str, manifest: Backup) -> None:
        """For a purge, or an undo."""
        unit.remove = [self._name(directory)]
        if manifest.action == "drop-records":
            unit.carry = unit.moves
            unit.moves = []
        if replacement.log and replacement.new_log:
            unit.moves.append(self._move(replacement.new_log, replacement.log, keep=self._trash()))

    def _make_backup(self, unit: Unit, replacement: FileReplacement, owner: str | None) -> None:
        directory = self._new_directory(self._data_dir.backups, owner or "stray", unit)
        unit.moves += [
            self._move(each, directory / f"{os.path.basename(each)[:240]}.orig") for each in replacement.aside
        ]
        for session in filter(None, map(self._snapshot.get, replacement.aside)):
            unit.spent += left_behind_by(session)
        manifest = Backup(owner, self._action, self._now, replacement.directory and self._name(replacement.directory))
        manifest.moved = [(move.source, move.target) for move in unit.moves]
        manifest.renumbered = replacement.renumbered
        manifest.result = replacement.result
        if replacement.log and replacement.new_log:
            manifest.log = os.path.basename(replacement.log)
            unit.moves.append(self._move(replacement.new_log, replacement.log, keep=directory / f"{manifest.log}.orig"))
        self._describe(unit, directory, manifest)
