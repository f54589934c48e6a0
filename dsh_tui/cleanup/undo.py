"""The plan that reverses an entry of the journal."""

import os

from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.session import Session
from dsh_tui.changes.backups import digest, read_backup
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.journal import Entry, last_change, undone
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
    snapshot = guards.snapshot
    if entry.action in ("vacuum", "repair", "drop-records"):
        plan = _plan_revert(guards, data_dir, entry)
    else:
        live, archived = snapshot.families.by_id, snapshot.archived_families.by_id
        first, second = (archived, live) if entry.action == "archive" else (live, archived)
        shelves = {(each.id, _place(each)): each for each in snapshot.archived.values()}  # an id can be used again
        found = {
            each.id: shelves.get((each.id, each.place)) or first.get(each.id) or second.get(each.id)
            for each in entry.done
        }
        sessions = [session for session in found.values() if session]
        if entry.action == "archive":
            plan = by_hand.plan_restore(guards, sessions)
        elif entry.action == "restore":
            plan = by_hand.plan_archive(guards, sessions)
        else:
            plan = by_hand.plan_pin(sessions, pin=entry.action == "unpin")
        plan.skipped += [
            Skip(session_id, msg("it no longer exists")) for session_id, session in found.items() if not session
        ]
    plan.undoes = entry.number
    return plan


def _plan_revert(guards: Guards, data_dir: DataDir, entry: Entry) -> Plan:
    plan = Plan("revert")
    by_backup: dict[str, list[Subject]] = {}
    for subject in entry.done:
        by_backup.setdefault(subject.place, []).append(
            Subject(subject.id, subject.title, subject.bytes, msg("put back"))
        )
    for place, subjects in by_backup.items():
        try:
            plan.items.append(_revert(guards, data_dir, place, subjects))
        except Obstacle as obstacle:
            plan.skipped.append(obstacle.skip(subjects[0], refused=True))
    return plan


def _revert(guards: Guards, data_dir: DataDir, place: str, subjects: list[Subject]) -> PlanItem:
    snapshot, directory = guards.snapshot, data_dir.backups / place
    root, backup = snapshot.home.root, read_backup(directory)
    if backup is None:
        raise Obstacle(msg("its backup has been purged or used"))
    rework = FileReplacement(None, renumbered=backup.renumbered, backup=(str(directory), backup))
    was = backup.directory and str(root / backup.directory)
    session = None
    if was:
        by_id = snapshot.families.by_id.get(backup.id or "") or snapshot.archived_families.by_id.get(backup.id or "")
        if moved_whole := dict(backup.moved).get(backup.directory or ""):
            session = snapshot.get(str(root / moved_whole))
        else:
            session = snapshot.get(was) or by_id
        rework.directory = session.key if session else None
        if session and (obstacle := guards.against_rewrite(session)):
            raise obstacle

    def now_at(path: str) -> str:
        """The session may have been archived or restored since."""
        parent, name = os.path.split(root / path)
        return os.path.join(rework.directory if parent == was and rework.directory else parent, name)

    rework.moves = [(now_at(target), now_at(source)) for source, target in reversed(backup.moved)]
    if backup.result:
        files = inspect(rework.directory) if rework.directory else None
        if files is None:
            raise Obstacle(msg("its session no longer exists"))
        if digest(files.log) != backup.result:
            raise Obstacle(msg("DSH has written to it since, and the original lacks what it added"))
        rework.log, rework.stamp = files.log, files.stamp
        if backup.log:
            rework.replacement = str(directory / f"{backup.log}.orig")
        else:  # the log was converted to another encoding, and the copy must go
            rework.moves = [move for move in rework.moves if move[0] != files.log]
            rework.moves.append((files.log, str(directory / "converted")))
    if backup.action != "drop-records" and not all(os.path.lexists(source) for source, _ in rework.moves):
        raise Obstacle(msg("part of its backup is missing"))
    return PlanItem(subjects, [session] if session else [], rework=rework)
