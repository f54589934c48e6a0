"""Plans, outcomes, journal entries and findings, in words."""

from dsh_tui import units
from dsh_tui.changes.journal import Entry
from dsh_tui.changes.plan import IRREVERSIBLE, Outcome, Subject
from dsh_tui.display.lines import Column, Line
from dsh_tui.text import plural
lazy from dsh_tui.cleanup.forecast import Forecast

_WORDS = {  # what it does, what it did, and to what
    "pin": ("pin", "Pinned", "session"),
    "unpin": ("unpin", "Unpinned", "session"),
    "archive": ("archive", "Archived", "session"),
    "restore": ("restore", "Restored", "session"),
    "delete": ("delete", "Deleted", "session"),
    "vacuum": ("vacuum", "Vacuumed", "session"),
    "repair": ("repair", "Repaired", "fault"),
    "revert": ("put back", "Put back", "original"),
    "purge": ("purge", "Purged", "backup"),
    "drop-records": ("remove", "Removed", "cache record"),
}
_RESULT_ROLES = {"done": "good", "refused": "fair", "error": "bad", "dry-run": "muted"}
STOPS = {"dsh": ("all of DSH", "bad"), "session": ("one session", "poor"), "nothing": ("nothing", "muted")}


def verb(action: str) -> str:
    return _WORDS[action][0]


def shrinkage(subjects: list[Subject]) -> str:
    rows, size = (
        [sum(each.facts[f"{name}_{when}"] for each in subjects) for when in ("before", "after")]
        for name in ("rows", "bytes")
    )
    return f"{units.size(size[0])} → {units.size(size[1])}, {rows[0]:,} → {rows[1]:,} rows"


def amount(action: str, subjects: list[Subject]) -> str:
    counted, size = plural(len(subjects), _WORDS[action][2]), sum(subject.bytes for subject in subjects)
    if action == "vacuum" and subjects:
        return f"{counted}: {shrinkage(subjects)}"
    return f"{counted} ({units.size(size)})" if size and action not in ("pin", "unpin", "revert") else counted


def sentence(outcome: Outcome) -> str:
    does, did, _ = _WORDS[outcome.action]
    if not outcome.done:
        return f"Nothing to {does}."
    for_good = " for good" * (outcome.action in IRREVERSIBLE)
    return f"{f'Would {does}' if outcome.dry_run else did} {amount(outcome.action, outcome.done)}{for_good}."


def backups_note(size: int, how_to_purge: str) -> str:
    return f"Backups occupy {units.size(size)}, which is not free until you purge them: {how_to_purge}."


def archive_note(how_to_delete: str) -> str:
    return f"Archiving frees no disk space; deleting from the archive does: {how_to_delete}."


def detail_of(subject: Subject) -> str:
    if "rows_before" not in subject.facts:
        return subject.reason
    older = subject.facts.get("older_generations")
    return shrinkage([subject]) + (f", without {', '.join(older)}" if older else "")


def forecast_sentences(forecast: Forecast) -> list[str]:
    archived, deleted = forecast.archive.subjects, forecast.delete.subjects
    sentences = [f"The rules would now archive {amount('archive', archived) if archived else 'nothing'}."]
    if retention := forecast.settings.archive_retention:
        sentences.append(
            f"What has been in the archive for {units.spelt_out(retention)} is deleted for good "
            f"(archive_retention): now {amount('delete', deleted) if deleted else 'nothing'}."
        )
    if forecast.starts_vacuuming:
        sentences.append("Every log that is not in use is vacuumed, now and at each start, and its original is kept.")
    return sentences


def entry_columns(undone: set[int]) -> list[Column[Entry]]:
    def what(entry: Entry) -> Line:
        named = [each.title or each.id for each in entry.done] or [each.title or each.id for each in entry.skipped]
        return [(f"{len(named):,} · " * (len(named) > 1), "accent"), (named[0] if named else "", "")]

    def result(entry: Entry) -> Line:
        return [("undone", "muted") if entry.number in undone else (entry.result, _RESULT_ROLES[entry.result])]

    return [
        Column("#", 4, lambda entry: [(str(entry.number), "muted")], True),
        Column("Time", 11, lambda entry: [(units.local(entry.time, "%m-%d %H:%M"), "muted")], shed=1),
        Column("Action", 7, lambda entry: [(entry.action.removesuffix("-records"), "bold")]),
        Column("Result", 7, result),
        Column("Trigger", 7, lambda entry: [(entry.trigger, "muted")], shed=2),
        Column("Sessions", 11, what, grow=1),
        Column("Bytes", 6, lambda entry: [(units.size(entry.bytes) if entry.bytes else "", "")], True, shed=3),
        Column("Reason", 8, lambda entry: [(entry.reason, "muted")], grow=1),
    ]
