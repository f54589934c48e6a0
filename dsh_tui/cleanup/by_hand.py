"""Plans for the sessions that the user named. All pure."""

import os
from collections.abc import Callable, Iterable, Iterator

from dsh_tui.catalog.liveness import could_hide_a_writer
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families, Snapshot
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Plan, item_of
from dsh_tui.messages import Text, counted, msg

_BY_HAND = msg("by hand")


def _outermost(
    named: Iterable[Session], members_of: Callable[[Session], list[Session]], plan: Plan
) -> Iterator[list[Session]]:
    """The groups of these sessions, largest first, less those that an item of the plan already covers."""
    covered: set[str] = set()
    items_seen = 0
    for members in sorted(map(members_of, {each.key: each for each in named}.values()), key=lambda group: -len(group)):
        covered.update(each.key for item in plan.items[items_seen:] for each in item.sessions)
        items_seen = len(plan.items)
        if rest := [each for each in members if each.key not in covered]:
            yield rest


def plan_pin(named: Iterable[Session], pin: bool) -> Plan:
    plan = Plan("pin" if pin else "unpin")
    for session in {each.id: each for each in named}.values():
        if session.pinned_here != pin:
            plan.items.append(item_of([session], _BY_HAND))
            if session.pinned_in_dsh and not pin:
                plan.notes.append(msg("{id} is still pinned in DSH.", id=session.id))
        elif session.pinned_in_dsh and not pin:
            plan.skip(session, msg("pinned in DSH; unpin it there"), refused=True)
        else:
            plan.skip(session, msg("already pinned") if pin else msg("not pinned"))
    return plan


def _archive_warning(guards: Guards, tree: list[Session]) -> Text:
    if guards.lockless and any(map(guards.possibly_in_use, tree)):
        return msg(
            "Warning: possibly in use by {process}, which takes no locks. If so, its next prompt fails until you "
            "restore it.",
            process=guards.lockless.name,
        )
    if any(each.id in guards.snapshot.marks.scheduled for each in tree):
        return msg("Warning: a reminder is scheduled in DSH, and will not fire while its session is archived.")
    if guards.family_pin(tree[0]):
        return msg("Warning: this takes a subagent from a family that has a pin.")
    return _open_turn_warning(tree)


def _open_turn_warning(tree: list[Session]) -> Text:
    """A wait for the user can outlast the silence after which a turn counts as crashed."""
    waiting = (each for each in tree if not each.archived and each.summary.turn_since and each.summary.pending.calls)
    if any(could_hide_a_writer(each.files, each.header) for each in waiting):
        return msg(
            "Warning: a tool call is still open. If a DSH that we cannot see is waiting in it, that turn will fail."
        )
    return ""


def note_unreadable(snapshot: Snapshot, plan: Plan) -> None:
    projects = {os.path.dirname(each.key) + os.sep for item in plan.items for each in item.sessions}
    if unread := [each.path for each in snapshot.skipped if each.path.startswith(tuple(projects))]:
        plan.notes.append(
            msg("A subagent in what cannot be read would stay behind: {paths}.", paths=", ".join(unread[:5]))
        )


def plan_archive(guards: Guards, chosen: list[Session], named: bool = True) -> Plan:
    """What the user did not name one by one is passed over, where it would otherwise be refused or warned of."""
    plan = Plan("archive")
    snapshot = guards.snapshot
    for session in chosen:
        if session.archived:
            plan.skip(session, msg("already archived"))
    for tree in _outermost((each for each in chosen if not each.archived), snapshot.families.tree, plan):
        if obstacle := guards.against_removal(tree, for_good=False) or (not named and guards.family_pin(tree[0])):
            plan.skipped.append(obstacle.skip(tree[0], refused=named))
        else:
            plan.items.append(item_of(tree, _BY_HAND, warning=_archive_warning(guards, tree)))
    note_unreadable(snapshot, plan)
    return plan


def _entry(session: Session) -> object:
    return session.archived and session.archived.entry


def returning_with(families: Families, session: Session, all_subagents: bool) -> list[Session]:
    """A subagent is no use without its parent, and a parent comes back with the subagents that left with it."""
    line = [session, *families.ancestors(session)]
    entries = set(map(_entry, line))
    members = {line[-1].id: line[-1]}
    for each in families.tree(line[-1]):
        if each.owner in members and (all_subagents or _entry(each) in entries):
            members.setdefault(each.id, each)
    return list(members.values())


def left_behind(snapshot: Snapshot, plan: Plan) -> list[Session]:
    """The subagents of restored sessions that were archived earlier, on their own."""
    returning = {subject.id for subject in plan.subjects}
    children = (child for each in returning for child in snapshot.archived_families.children(each))
    return [child for child in children if child.id not in returning and child.id not in snapshot.families.by_id]


def plan_restore(guards: Guards, named: list[Session], all_subagents: bool = False) -> Plan:
    plan = Plan("restore")
    entries = set(map(_entry, named))
    # An id can be used again. Of namesakes the last one counts, which is the one that left with a named session.
    families = Families(sorted(guards.snapshot.archived.values(), key=lambda each: _entry(each) in entries))
    for session in named:
        if not session.archived:
            plan.skip(session, msg("not archived"))
    archived = (each for each in named if each.archived)
    returning: set[str] = set()
    for members in _outermost(archived, lambda each: returning_with(families, each, all_subagents), plan):
        if obstacle := guards.against_restore(members):
            plan.skipped.append(obstacle.skip(members[0], refused=True))
        elif not returning.isdisjoint(ids := [each.id for each in members]):  # twice would break DSH's whole list
            plan.skip(members[0], msg("another session with this id is being restored"), refused=True)
        else:
            returning.update(ids)
            plan.items.append(item_of(members, _BY_HAND))
    return plan


def plan_delete(guards: Guards, chosen: list[Session], named: bool = True, only_archived: bool = False) -> Plan:
    plan = Plan("delete")
    everything = guards.everything
    copies: dict[str, list[Session]] = {}
    for each in everything.all:
        copies.setdefault(each.id, []).append(each)

    def with_copies(head: Session) -> list[Session]:
        return [*everything.tree(head), *(each for each in copies[head.id] if each.key != head.key)]

    for members in _outermost(chosen, with_copies, plan):
        if only_archived and not all(each.archived for each in members):
            plan.skip(members[0], msg("DSH's store has it, or part of its family"), refused=named)
        elif obstacle := guards.against_removal(members, for_good=True):
            plan.skipped.append(obstacle.skip(members[0], refused=named))
        else:
            plan.items.append(item_of(members, _BY_HAND, warning=_open_turn_warning(members)))
    note_unreadable(guards.snapshot, plan)
    going = {subject.id for subject in plan.subjects}
    if reminded := going & guards.snapshot.marks.scheduled:
        plan.notes.append(
            counted(
                "The reminders that DSH has scheduled for {count:,} session go too.",
                "The reminders that DSH has scheduled for {count:,} sessions go too.",
                len(reminded),
            )
        )
    if namesakes := sorted(each for each in going if len(copies[each]) > 1):
        plan.notes.append(msg("More than one session has the id {ids}, and all of them go.", ids=", ".join(namesakes)))
    _note_forks(everything, plan)
    if plan.items:
        plan.notes.append(
            msg("Attachments are shared between sessions, so any images and files stay in DSH's attachments.")
        )
    return plan


def _note_forks(everything: Families, plan: Plan) -> None:
    """A fork and its source each hold a copy of what they share."""
    going = {subject.id for subject in plan.subjects}
    forks = [each for each in everything.all if each.header.parent in going]
    seeded = [each for item in plan.items for each in item.sessions if each.header.seeded]
    sources = [everything.by_id.get(each.header.parent or "") for each in seeded]
    if holders := [each.id for each in (*forks, *sources) if each and each.id not in going]:
        note = counted(
            "Part of it was copied by forking, and stays in {count:,} session, with the long tool output that it "
            "refers to: {ids}.",
            "Part of it was copied by forking, and stays in {count:,} sessions, with the long tool output that it "
            "refers to: {ids}.",
            len(holders),
            ids=", ".join(holders),
        )
        plan.notes.append(note)
