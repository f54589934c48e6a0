"""Plans that give families another working directory, and that take them back."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dsh_tui.catalog.session import Session
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.journal import Entry
from dsh_tui.changes.plan import FormerHome, Obstacle, Plan, PlanItem, Skip, Subject
from dsh_tui.changes.recheck import against_move
from dsh_tui.cleanup.by_hand import note_unreadable
from dsh_tui.cleanup.move_drafts import drafted
from dsh_tui.dsh.directories import below, rebased
from dsh_tui.messages import msg
from dsh_tui.workers import Progress

_ALREADY_THERE = msg("already there")


class _Going(NamedTuple):
    session: Session
    cwd: str | None
    former: FormerHome | None = None


def _subject(going: _Going) -> Subject:
    session = going.session
    none = msg("no directory")
    return Subject(
        id=session.id,
        title=session.title,
        bytes=session.files.bytes,
        reason=msg("{old} → {new}", old=session.header.cwd or none, new=going.cwd or none),
        facts={"from": session.header.cwd, "to": going.cwd},
    )


class MovePlanner:
    """Makes one plan. With no scratch directory, no log is written."""

    def __init__(self, guards: Guards, scratch: Path | None, progress: Progress) -> None:
        self._guards = guards
        self._everything = guards.everything
        self._scratch = scratch
        self._progress = progress
        self._plan = Plan("move")
        self._families: list[list[_Going]] = []
        self._taken: set[str] = set()

    def move_named(self, named: list[Session], new: str) -> Plan:
        for head in {root.key: root for root in map(self._everything.root, named)}.values():
            self._add(head, new, old=head.header.cwd, new=new)
        return self._drafted()

    def move_all_under(self, old: str, new: str) -> Plan:
        for session in self._everything.all:
            cwd = rebased(session.header.cwd, old, new)
            ancestors = self._everything.ancestors(session)
            if cwd is None or any(below(each.header.cwd, old) is not None for each in ancestors):
                continue
            if os.path.isdir(cwd):
                self._add(session, os.path.realpath(cwd), old=old, new=new)
            elif below(new, old) and below(session.header.cwd, new) is not None:
                self._plan.skip(session, _ALREADY_THERE)
            else:
                self._plan.skip(session, msg("{path} is not a directory", path=cwd), refused=True)
        return self._drafted()

    def move_back(self, entry: Entry) -> Plan:
        """To directories that need not exist. Subagents that were born since go with their parents."""
        moved = {(each.id, each.facts["to"]): each for each in entry.done}
        found = {each.key: moved[at] for each in self._everything.all if (at := (each.id, each.header.cwd)) in moved}
        for head in self._everything.all:
            if head.key in found and not any(each.key in found for each in self._everything.ancestors(head)):
                self._take(list(self._returning(head, found, since=entry.time)))
        for subject in entry.done:
            self._note_if_left(subject, found)
        self._plan.undoes = entry.number
        return self._drafted()

    def _returning(self, head: Session, found: dict[str, Subject], *, since: int) -> Iterator[_Going]:
        for member in self._everything.tree(head):
            if subject := found.get(member.key):
                yield _Going(member, subject.facts["from"], subject.former)
            elif member.header.created >= since and below(member.header.cwd, head.header.cwd) is not None:
                yield _Going(member, found[head.key].facts["from"])

    def _note_if_left(self, subject: Subject, found: dict[str, Subject]) -> None:
        session = self._everything.by_id.get(subject.id)
        if session is None:
            self._plan.skipped.append(Skip(subject.id, msg("it no longer exists")))
        elif session.header.cwd == subject.facts["from"]:
            self._plan.skip(session, _ALREADY_THERE)
        elif session.key not in found:
            self._plan.skip(session, msg("it has been moved again since; undo that first"), refused=True)

    def _add(self, head: Session, cwd: str, *, old: str | None, new: str) -> None:
        """A subagent keeps its place in the project, or else joins its head, unless it works somewhere else."""
        family = [_Going(head, cwd)]
        for member in self._everything.tree(head)[1:]:
            same_place = rebased(member.header.cwd, old, new)
            if same_place is None and os.path.isdir(member.header.cwd or "") and member.header.cwd != cwd:
                self._plan.skip(member, msg("it works in a directory of its own"))
            elif same_place and os.path.isdir(same_place):
                family.append(_Going(member, os.path.realpath(same_place)))
            else:
                family.append(_Going(member, cwd))
        if not self._take([each for each in family if each.cwd != each.session.header.cwd]):
            self._plan.skip(head, _ALREADY_THERE)

    def _take(self, family: list[_Going]) -> bool:
        """Namesakes share their subagents, which move once."""
        if rest := [each for each in family if each.session.key not in self._taken]:
            self._taken.update(each.session.key for each in rest)
            self._families.append(rest)
        return bool(rest)

    def _item(self, family: list[_Going], number: int) -> PlanItem:
        sessions = [each.session for each in family]
        if obstacle := against_move(self._guards, sessions):
            raise obstacle
        relocations = [
            drafted(each.session, each.cwd, self._scratch and self._scratch / f"{number}-{index}", each.former)
            for index, each in enumerate(family)
        ]
        keys = {each.key for each in self._everything.tree(sessions[0])}
        return PlanItem(list(map(_subject, family)), sessions, relocations=relocations, family=keys)

    def _drafted(self) -> Plan:
        for number, family in enumerate(self._families):
            self._progress(number, len(self._families))
            try:
                self._plan.items.append(self._item(family, number))
            except Obstacle as obstacle:
                self._plan.skipped.append(obstacle.skip(family[0].session, refused=True))
        note_unreadable(self._guards.snapshot, self._plan)
        return self._plan
