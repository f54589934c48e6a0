"""Plans, outcomes, journal entries and findings, in words."""

from dsh_tui import units
from dsh_tui.api import JournalEntry, Outcome, Subject
from dsh_tui.display import words
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Column, Line, widest
from dsh_tui.display.wordings import Wording, wording
from dsh_tui.display.words import word
from dsh_tui.messages import Message, counted, msg

STOPS = {
    "dsh": (msg("all of DSH"), "bad"),
    "session": (msg("one session"), "poor"),
    "nothing": (msg("nothing"), "muted"),
}
_RESULT_ROLES = {"done": "good", "refused": "fair", "error": "bad", "dry-run": "muted", "undone": "muted"}
_SIZE_MATTERS = ("archive", "restore", "delete", "repair", "purge", "drop-records")


def _shrinkage(subjects: list[Subject]) -> Message:
    def total(fact: str) -> int:
        return sum(each.facts[fact] for each in subjects)

    return msg(
        "{size_before} → {size_after}, {rows_before:,} → {rows_after:,} rows",
        size_before=units.size(total("bytes_before")),
        size_after=units.size(total("bytes_after")),
        rows_before=total("rows_before"),
        rows_after=total("rows_after"),
    )


def _count(action: str, count: int) -> Message:
    match action:
        case "repair":
            return counted("{count:,} fault", "{count:,} faults", count)
        case "revert":
            return counted("{count:,} original", "{count:,} originals", count)
        case "purge":
            return counted("{count:,} backup", "{count:,} backups", count)
        case "drop-records":
            return counted("{count:,} cache record", "{count:,} cache records", count)
        case "set":
            return counted("{count:,} setting", "{count:,} settings", count)
    return counted("{count:,} session", "{count:,} sessions", count)


def amount(action: str, subjects: list[Subject]) -> str:
    things = _count(action, len(subjects))
    if action == "vacuum" and subjects:
        return say("{things}: {shrinkage}", things=things, shrinkage=_shrinkage(subjects))
    size = sum(subject.bytes for subject in subjects)
    if size and action in _SIZE_MATTERS:
        return say("{things} ({size})", things=things, size=units.size(size))
    return tr(things)


def _wording_of(outcome: Outcome) -> Wording:
    return wording(outcome.action, amount(outcome.action, outcome.done))


def verb(action: str) -> str:
    """For a button."""
    return tr(wording(action).verb)


def question(outcome: Outcome) -> str:
    """The title of a dialog."""
    if outcome.action == "vacuum" and outcome.for_good:
        return say("Vacuum for good?")
    return tr(wording(outcome.action).question)


def proposal(outcome: Outcome) -> str:
    """The headline of a question."""
    return tr(_wording_of(outcome).proposal)


def last_question(outcome: Outcome) -> str:
    """What a command asks before a change that cannot be undone."""
    things = amount(outcome.action, outcome.done)
    match outcome.action:
        case "vacuum":
            return say("Vacuum {amount} for good? There is no way back.", amount=things)
        case "purge":
            return say("Purge {amount} for good? There is no way back.", amount=things)
    return say("Delete {amount} for good? There is no way back.", amount=things)


def sentence(outcome: Outcome) -> str:
    sentences = _wording_of(outcome)
    if not outcome.done:
        return tr(sentences.nothing)
    return tr(sentences.would if outcome.dry_run else sentences.did)


def detail_of(subject: Subject) -> str:
    if "rows_before" not in subject.facts:
        return tr(subject.reason)
    if older := subject.facts.get("older_generations"):
        return say("{shrinkage}, without {files}", shrinkage=_shrinkage([subject]), files=", ".join(older))
    return tr(_shrinkage([subject]))


def _subjects(entry: JournalEntry) -> Line:
    named = [each.title or each.id for each in entry.done] or [each.title or each.id for each in entry.skipped]
    count = f"{len(named):,} · " if len(named) > 1 else ""
    return [(count, "accent"), (named[0] if named else "", "")]


def entry_columns(undone: set[int]) -> list[Column[JournalEntry]]:
    def time(entry: JournalEntry) -> Line:
        return [(units.local(entry.time, "%m-%d %H:%M"), "muted")]

    def action(entry: JournalEntry) -> Line:
        return [(word(words.ACTIONS, entry.action), "bold")]

    def result(entry: JournalEntry) -> Line:
        code = "undone" if entry.number in undone else entry.result
        return [(word(words.RESULTS, code), _RESULT_ROLES[code])]

    def trigger(entry: JournalEntry) -> Line:
        return [(word(words.TRIGGERS, entry.trigger), "muted")]

    def size(entry: JournalEntry) -> Line:
        return [(units.size(entry.bytes) if entry.bytes else "", "")]

    return [
        Column("number", "#", 4, lambda entry: [(str(entry.number), "muted")], right=True),
        Column("time", msg("Time"), 11, time, shed=1),
        Column("action", msg("Action"), widest(words.ACTIONS.values()), action),
        Column("result", msg("Result"), widest(words.RESULTS.values()), result),
        Column("trigger", msg("Trigger"), widest(words.TRIGGERS.values()), trigger, shed=2),
        Column("sessions", msg("Sessions"), 11, _subjects, grow=1),
        Column("bytes", msg("Bytes"), 6, size, right=True, shed=3),
        Column("reason", msg("Reason"), 8, lambda entry: [(tr(entry.reason), "muted")], grow=1),
    ]
