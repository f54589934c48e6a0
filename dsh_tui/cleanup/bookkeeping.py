"""Bring our own files in line with the units that have happened. Every step can be repeated."""

import msgspec

from dsh_tui.catalog.store import Notes, Pins, Spent, Store
from dsh_tui.cleanup.intent import Intent, Unit
from dsh_tui.cleanup.journal import Journal
from dsh_tui.cleanup.plan import MOVES_SESSIONS
from dsh_tui.cleanup.records import Records, save
from dsh_tui.files import write_atomically


def keep_books(store: Store, records: Records, intent: Intent, done: list[Unit]) -> None:
    ids, action = {subject.id for unit in done for subject in unit.subjects}, intent.action
    if not ids:
        return
    if action in ("pin", "unpin"):
        pins = store.read_pins()
        save(store.pins, Pins(sorted(pins | ids if action == "pin" else pins - ids)))
    elif action == "restore":
        notes = store.read_notes()
        notes.restored |= dict.fromkeys(ids, intent.time)
        save(store.notes, notes)
    elif action == "delete":
        _keep_spending(store, [spent for unit in done for spent in unit.spent])
        _forget(store, ids)
    records_came_back = action == "revert" and any(unit.carry for unit in done)
    moved_again = ids if action in MOVES_SESSIONS or records_came_back else ()
    records.queue([unit.edits for unit in done if unit.edits], moved_again)


def _keep_spending(store: Store, spent: list[Spent]) -> None:
    """Of several copies of a session, the one that spent most counts."""
    if spent:
        ascending = sorted([*store.read_spent(), *spent], key=lambda each: sum(t.total for _, t in each.spending))
        kept = {(each.id, each.created): each for each in ascending}
        write_atomically(store.spent, b"".join(msgspec.json.encode(each) + b"\n" for each in kept.values()))


def _forget(store: Store, ids: set[str]) -> None:
    notes = store.read_notes()
    restored = {key: time for key, time in notes.restored.items() if key not in ids}
    if (trimmed := Notes(restored, [each for each in notes.hidden if each not in ids])) != notes:
        save(store.notes, trimmed)
    Journal(store).scrub(ids)
