"""Edits of DSH's own records. They wait in a file of ours until DSH is stopped, and then complete by themselves."""

import contextlib
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from dsh_tui import system
from dsh_tui.catalog.data_dir import DataDir, Versioned, read
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.file_operations import row_name
from dsh_tui.changes.intent import Edits
from dsh_tui.dsh import codec, processes, storages
from dsh_tui.dsh.home import Home, decode_id
from dsh_tui.errors import Failure, describe
from dsh_tui.files import children, make_directory, open_private, write_atomically
from dsh_tui.messages import msg
from dsh_tui.workers import run_in_process


def save(path: Path, document: Versioned) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")


def shared_rows(home: Home) -> dict[str, int]:
    """Each row's size in the single-file cache. Raises if DSH's file cannot be read."""
    return run_in_process(storages.shared_record_sizes, home, storages.shared_cache_bytes(home))


def _edit_shared_cache(job: tuple[Home, Edits, dict[str, Path], dict[str, str | None]]) -> None:
    home, edits, returning, directories = job
    cache = storages.SharedCache(home)
    for session_id, path in returning.items():
        with contextlib.suppress(codec.Malformed):  # a half-written row would stop DSH from starting
            row = path.read_bytes()
            codec.fields(row)
            cache.records.setdefault(session_id, msgspec.Raw(row))
    for session_id in cache.records.keys() & set(edits.defuse):
        cache.records[session_id] = msgspec.Raw(storages.defused(bytes(cache.records[session_id])))
    for session_id in cache.records.keys() & directories.keys():
        row = storages.with_directory(bytes(cache.records[session_id]), directories[session_id])
        cache.records[session_id] = msgspec.Raw(row)
    for session_id, name in edits.prune.items():
        record = cache.records.pop(session_id, None)
        saved = home.root / (name or "")
        if record is not None and name and saved.parent.parent.is_dir():
            make_directory(saved.parent)
            with open_private(saved, "wb") as file:
                file.write(record)
    cache.save()


class EditsFailed(Failure):
    """They stay pending, and hold up nothing else."""


class DshRecords:
    """Only the holder of the change lock writes them."""

    def __init__(self, home: Home, data_dir: DataDir) -> None:
        self._home = home
        self._data_dir = data_dir

    def _pending(self) -> Edits:
        return read(self._data_dir.pending, Edits) or Edits()

    def _returning(self) -> list[Path]:
        return [Path(entry.path) for entry in children(self._data_dir.returning) if entry.name.endswith(".json")]

    def places(self, snapshot: Snapshot) -> dict[str, storages.Place]:
        """Where sessions stand in their workspaces, or will once DSH stops."""
        return self._pending().place | snapshot.marks.places

    def queue(self, batch: Iterable[Edits], superseded: Collection[str] = ()) -> None:
        """Add edits. Those still waiting for the `superseded` sessions are dropped: they have moved again."""
        pending = self._pending()
        before = msgspec.json.encode(pending)
        pending.prune = {key: value for key, value in pending.prune.items() if key not in superseded}
        pending.place = {key: value for key, value in pending.place.items() if key not in superseded}
        has_workspaces = storages.workspace_file(self._home).exists()
        for edits in batch:
            pending.prune |= edits.prune
            pending.defuse += edits.defuse
            pending.relocate += edits.relocate
            pending.erase += edits.erase
            if has_workspaces:
                pending.place |= edits.place
                pending.forget += edits.forget
        if msgspec.json.encode(pending) != before:
            save(self._data_dir.pending, pending)

    def to_unhide(self, snapshot: Snapshot) -> set[str]:
        return snapshot.families.by_id.keys() & set(snapshot.notes.hidden if snapshot.notes else ())

    def count(self, snapshot: Snapshot) -> int:
        returning = {decode_id(path.stem) for path in self._returning()}
        return len(self._pending().ids | returning | self.to_unhide(snapshot))

    def is_ready(self, snapshot: Snapshot) -> bool:
        """Whether edits wait, and nothing stands in their way."""
        return not (snapshot.errors or self.is_running(snapshot)) and bool(self.count(snapshot))

    def is_running(self, snapshot: Snapshot) -> bool:
        """Or may be."""
        in_use = (each.holder is not None or each.writer_unseen for each in snapshot.live.values())
        return bool(snapshot.processes) or system.may_hide_processes() or any(in_use)

    def remember_hidden(self, session_ids: set[str]) -> None:
        notes = self._data_dir.read_notes()
        notes.hidden = sorted(session_ids.union(notes.hidden))
        save(self._data_dir.notes, notes)

    def forget_hidden(self, session_ids: set[str]) -> None:
        notes = self._data_dir.read_notes()
        if session_ids.intersection(notes.hidden):
            notes.hidden = [each for each in notes.hidden if each not in session_ids]
            save(self._data_dir.notes, notes)

    def settle(self, snapshot: Snapshot) -> int:
        """Carry out what waits, if DSH is stopped. Returns how many workspaces let go of a session."""
        if not self.is_ready(snapshot) or processes.find(self._home):
            return 0
        try:
            return self._edit(snapshot)
        except (OSError, Failure) as error:
            raise EditsFailed(
                msg("DSH's records could not be brought up to date: {cause}", cause=describe(error))
            ) from error

    def _edit(self, snapshot: Snapshot) -> int:
        edits = self._pending()
        live = snapshot.families.by_id
        edits.prune = {key: value for key, value in edits.prune.items() if key not in live}  # moved back by hand
        ids = {row_name(each): each for each in live}
        files = self._returning()
        returning = {ids.get(path.name) or decode_id(path.stem): path for path in files}
        known = snapshot.archived_families.by_id | live
        relocated = {each: known[each].header.cwd for each in edits.relocate if each in known}
        has_edits = edits.prune or edits.defuse or returning or relocated
        if has_edits and (size := storages.shared_cache_bytes(self._home)):
            run_in_process(_edit_shared_cache, (self._home, edits, returning, relocated), size)
        storages.erase_from_sidecars(self._home, set(edits.erase) - live.keys())
        unhide = self.to_unhide(snapshot)
        place = {key: value for key, value in edits.place.items() if key in live}
        directories = {each: live[each].header.cwd for each in place}
        workspaces = storages.edit_workspaces(self._home, set(edits.forget) - live.keys(), unhide, place, directories)
        if not processes.find(self._home):  # one that started meanwhile may have read the old files
            self.forget_hidden(unhide)
            for path in (*files, self._data_dir.pending):
                path.unlink(missing_ok=True)
        return workspaces
