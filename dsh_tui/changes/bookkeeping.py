"""Bring our own files in line with the units that have happened. Every step can be repeated."""

import msgspec

from dsh_tui.catalog.data_dir import DataDir, Notes, Pins, Spent
from dsh_tui.changes.dsh_records import DshRecords, save
from dsh_tui.changes.intent import Intent, Unit
from dsh_tui.changes.journal import Journal
from dsh_tui.changes.plan import MOVES_SESSIONS
from dsh_tui.files import write_atomically


def keep_books(data_dir: DataDir, records: DshRecords, intent: Intent, done: list[Unit]) -> None:
    ids = {subject.id for unit in done for subject in unit.subjects}
    action = intent.action
    if not ids:
        return
    _keep_spending(data_dir, [spent for unit in done for spent in unit.spent])
    if action in ("pin", "unpin"):
        pins = data_dir.read_pins()
        save(data_dir.pins, Pins(sorted(pins | ids if action == "pin" else pins - ids)))
    elif action == "restore":
        notes = data_dir.read_notes()
        notes.restored |= dict.fromkeys(ids, intent.time)
        save(data_dir.notes, notes)
    elif action == "delete":
        _forget(data_dir, ids)
    records_came_back = action == "revert" and any(unit.carry for unit in done)
    moved_again = ids if action in MOVES_SESSIONS or records_came_back else ()
    records.queue([unit.edits for unit in done if unit.edits], moved_again)


def _keep_spending(data_dir: DataDir, spent: list[Spent]) -> None:
    """Of several copies of a session, the one that spent most counts."""
    if spent:
        ascending = sorted(
            [*data_dir.read_spent(), *spent], key=lambda each: sum(tokens.total for _, tokens in each.spending)
        )
        by_session = {(each.id, each.created): each for each in ascending}
        write_atomically(data_dir.spent, b"".join(msgspec.json.encode(each) + b"\n" for each in by_session.values()))


def _forget(data_dir: DataDir, ids: set[str]) -> None:
    notes = data_dir.read_notes()
    restored = {key: time for key, time in notes.restored.items() if key not in ids}
    if (trimmed := Notes(restored, [each for each in notes.hidden if each not in ids])) != notes:
        save(data_dir.notes, trimmed)
    Journal(data_dir).scrub(ids)
