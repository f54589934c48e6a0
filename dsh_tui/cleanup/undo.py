"""The plan that reverses an entry of the journal."""

import os

from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.backups import digest, read_backup
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.journal import Entry, Journal, last_change, undone
from dsh_tui.changes.plan import FileReplacement, Obstacle, Plan, PlanItem, Skip, Subject
from dsh_tui.cleanup import by_hand
from dsh_tui.dsh.home import inspect
from dsh_tui.errors import NotFound, Refused
from dsh_tui.messages import Message, clauses, msg


def _why_it_stands(entry: Entry) -> Message:
    if entry.without_backup:
        return msg(
            "entry {number} was a {action} without backups, which cannot be undone",
            number=entry.number,
            action=entry.action,
        )
    return msg("entry {number} was a {action}, which cannot be undone", number=entry.number, action=entry.action)


def entry_to_undo(entries: list[Entry], number: int | None) -> Entry:
    entry = last_change(entries) if number is None else next((each for each in entries if each.number == number), None)
    if entry is None:
        raise NotFound(
            msg("there is no change of yours to undo")
            if number is None
            else msg("the log has no entry {number}", number=number)
        )
    if not entry.changed:
        raise Refused(msg("entry {number} changed nothing", number=entry.number))
    if not entry.undoable:
        if number is None:
            hint = msg("to undo an earlier entry, choose it from the log")
            raise Refused(clauses([_why_it_stands(entry), hint]))
        raise Refused(_why_it_stands(entry))
    refused_in_part = any(each.undoes == entry.number and each.skipped for each in entries)
    if entry.number in undone(entries) and not refused_in_part:
        raise Refused(msg("entry {number} has been undone already", number=entry.number))
    return entry


def _place(session: Session) -> str | None:
    return session.archived.entry.name if session.archived and session.archived.entry else None


def plan_undo(guards: Guards, data_dir: DataDir, entry: Entry) -> Plan:
    """Of any change but a move, which needs new logs and so has a planner of its own."""
    if entry.action in ("vacuum", "repair", "drop-records"):
        plan = _plan_revert(guards, data_dir, entry)
    else:
        plan = _plan_opposite(guards, entry)
    plan.undoes = entry.number
    return plan


def _sessions_of(entry: Entry, snapshot: Snapshot) -> dict[str, Session | None]:
    """An id can be used again, so each is looked for first where the entry left it."""
    live = snapshot.families.by_id
    archived = snapshot.archived_families.by_id
    by_id = {**live, **archived} if entry.action == "archive" else {**archived, **live}
    by_place = {(each.id, _place(each)): each for each in snapshot.archived.values()}
    return {each.id: by_place.get((each.id, each.place)) or by_id.get(each.id) for each in entry.done}


def _plan_opposite(guards: Guards, entry: Entry) -> Plan:
    found = _sessions_of(entry, guards.snapshot)
    sessions = [session for session in found.values() if session]
    if entry.action == "archive":
        plan = by_hand.plan_restore(guards, sessions)
    elif entry.action == "restore":
        plan = by_hand.plan_archive(guards, sessions)
    else:
        plan = by_hand.plan_pin(sessions, pin=entry.action == "unpin")
    plan.skipped += [Skip(each, msg("it no longer exists")) for each, session in found.items() if not session]
    return plan


def _moved_since(entry: Entry, data_dir: DataDir, guards: Guards) -> dict[str, int]:
    """The sessions that work in another directory than they did then, each with the number of its last move."""
    directory_then: dict[str, str | None] = {}
    last_move: dict[str, int] = {}
    entries = Journal(data_dir).entries()
    reversed_already = undone(entries)
    for later in entries:
        for subject in later.done if later.action == "move" and later.number > entry.number else ():
            directory_then.setdefault(subject.id, subject.facts["from"])
            if subject.id not in last_move or not (later.undoes or later.number in reversed_already):
                last_move[subject.id] = later.number
    known = guards.everything.by_id
    return {
        each: last_move[each] for each, cwd in directory_then.items() if each in known and known[each].header.cwd != cwd
    }


def _plan_revert(guards: Guards, data_dir: DataDir, entry: Entry) -> Plan:
    plan = Plan("revert")
    by_backup: dict[str, list[Subject]] = {}
    for subject in entry.done:
        by_backup.setdefault(subject.place, []).append(
            Subject(subject.id, subject.title, subject.bytes, msg("put back"))
        )
    moved = _moved_since(entry, data_dir, guards)
    for place, subjects in by_backup.items():
        try:
            if number := moved.get(subjects[0].id):
                raise Obstacle(msg("its backup is from before it was moved; undo entry {number} first", number=number))
            plan.items.append(_revert(guards, data_dir, place, subjects))
        except Obstacle as obstacle:
            plan.skipped.append(obstacle.skip(subjects[0], refused=True))
    return plan


def _revert(guards: Guards, data_dir: DataDir, place: str, subjects: list[Subject]) -> PlanItem:
    snapshot = guards.snapshot
    directory = data_dir.backups / place
    root = snapshot.home.root
    backup = read_backup(directory)
    if backup is None:
        raise Obstacle(msg("its backup has been purged or used"))
    replacement = FileReplacement(renumbered=backup.renumbered, backup=(str(directory), backup))
    former_directory = backup.directory and str(root / backup.directory)
    session = None
    if former_directory:
        by_id = snapshot.families.by_id.get(backup.id or "") or snapshot.archived_families.by_id.get(backup.id or "")
        if moved_whole := dict(backup.moved).get(backup.directory or ""):
            session = snapshot.get(str(root / moved_whole))
        else:
            session = snapshot.get(former_directory) or by_id
        replacement.directory = session.key if session else None
        if session and (obstacle := guards.against_rewrite(session)):
            raise obstacle

    def now_at(path: str) -> str:
        """The session may have been archived or restored since."""
        parent, name = os.path.split(root / path)
        if parent == former_directory and replacement.directory:
            parent = replacement.directory
        return os.path.join(parent, name)

    replacement.moves = [(now_at(target), now_at(source)) for source, target in reversed(backup.moved)]
    if backup.result:
        files = inspect(replacement.directory) if replacement.directory else None
        if files is None:
            raise Obstacle(msg("its session no longer exists"))
        if digest(files.log) != backup.result:
            raise Obstacle(msg("DSH has written to it since, and the original lacks what it added"))
        replacement.log = files.log
        replacement.stamp = files.stamp
        if backup.log:
            replacement.new_log = str(directory / f"{backup.log}.orig")
        else:  # the log was converted to another encoding, and the copy must go
            replacement.moves = [move for move in replacement.moves if move[0] != files.log]
            replacement.moves.append((files.log, str(directory / "converted")))
    if backup.action != "drop-records" and not all(os.path.lexists(source) for source, _ in replacement.moves):
        raise Obstacle(msg("part of its backup is missing"))
    return PlanItem(subjects, [session] if session else [], replacement=replacement)
