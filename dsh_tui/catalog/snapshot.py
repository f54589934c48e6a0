"""All sessions of a home at one moment. Nothing in it changes afterwards."""

import copy
import os
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, compress, repeat
from operator import is_not
from typing import NamedTuple

from msgspec import Struct

from dsh_tui.catalog.data_dir import Notes, Spent
from dsh_tui.catalog.session import Session
from dsh_tui.dsh.home import Home, Skipped, encode_id
from dsh_tui.dsh.processes import Process
from dsh_tui.dsh.storages import Marks
from dsh_tui.errors import NotFound, Refused
from dsh_tui.messages import Message, Text, msg
from dsh_tui.projection.state import WORKING, StateName

_MOST_NAMED = 4


def changed_since(old: dict[str, Session], new: dict[str, Session]) -> list[Session]:
    """The catalog keeps its order, so a match by position spares thousands of look-ups on every write."""
    moved = compress(new.values(), map(is_not, new.values(), chain(old.values(), repeat(None)), strict=False))
    return [each for each in moved if old.get(each.key) is not each]


def _ties(session: Session | None) -> object:
    return session and (session.id, session.owner, session.continues)


class Families:
    """Sessions by who is whose subagent, and who carries on whose work."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self.all = list(sessions)
        self.by_id = {session.id: session for session in self.all}
        self._children: dict[str, list[Session]] = {}
        self._successors: dict[str, list[Session]] = {}
        for session in self.all:
            if session.header.subagent and (parent := session.header.parent):
                self._children.setdefault(parent, []).append(session)
            if earlier := session.continues:
                self._successors.setdefault(earlier, []).append(session)

    def rewritten(self, sessions: dict[str, Session], changed: list[Session]) -> Families:
        """The same ties between these sessions, of which only some are new objects."""

        def renewed(groups: dict[str, list[Session]], ids: set[str | None]) -> dict[str, list[Session]]:
            return groups | {each: [sessions[old.key] for old in groups[each]] for each in ids if each}

        later = copy.copy(self)
        later.all = list(sessions.values())
        later.by_id = self.by_id | {each.id: sessions[self.by_id[each.id].key] for each in changed}
        later._children = renewed(self._children, {each.owner for each in changed})
        later._successors = renewed(self._successors, {each.continues for each in changed})
        return later

    def successors(self, session_id: str) -> list[Session]:
        return self._successors.get(session_id, [])

    def children(self, session_id: str) -> list[Session]:
        return self._children.get(session_id, [])

    def parent(self, session: Session) -> Session | None:
        return self.by_id.get(session.owner or "")

    def ancestors(self, session: Session) -> list[Session]:
        """Nearest first. Headers can be edited into a loop, so both walks guard against one."""
        line = {session.key: session}
        while (parent := self.parent(session)) and parent.key not in line:
            line[parent.key] = session = parent
        return list(line.values())[1:]

    def root(self, session: Session) -> Session:
        return (self.ancestors(session) or [session])[-1]

    def tree(self, session: Session) -> list[Session]:
        """The session and everything under it, parents first."""
        members = [session]
        seen = {session.key}
        for member in members:
            for child in self._children.get(member.id, ()):
                if child.key not in seen:
                    seen.add(child.key)
                    members.append(child)
        return members

    def is_orphan(self, session: Session) -> bool:
        return session.header.subagent and self.parent(session) is None


class Stats(NamedTuple):
    running: int
    needs_you: int
    active: int  # in DSH's store
    archived: int
    pinned: int
    total: int
    live_bytes: int
    archived_bytes: int
    incomplete: int

    @property
    def any_live(self) -> bool:
        return bool(self.running or self.needs_you)


def _count(live: list[Session], archived: list[Session]) -> Stats:
    sessions = live + archived
    states = [session.state.name for session in live]
    running = sum(map(states.count, WORKING))
    pinned = sum([session.pinned_here or session.pinned_in_dsh for session in sessions])
    return Stats(
        running=running,
        needs_you=states.count(StateName.WAITING),
        active=len(live),
        archived=len(archived),
        pinned=pinned,
        total=len(sessions),
        live_bytes=sum([session.bytes for session in live]),
        archived_bytes=sum([session.bytes for session in archived]),
        incomplete=sum([bool(session.losses) for session in sessions if session.problems]),
    )


class Snapshot(Struct, frozen=True, dict=True):
    home: Home
    live: dict[str, Session] = {}  # by key
    archived: dict[str, Session] = {}
    skipped: tuple[Skipped, ...] = ()
    marks: Marks = Marks()
    notes: Notes | None = None
    spent: tuple[Spent, ...] | None = ()  # None if its file cannot be read
    processes: tuple[Process, ...] = ()
    errors: tuple[Text, ...] = ()  # records that cannot be read, which rule out any cleanup
    scanning: tuple[int, int] | None = None  # logs read and logs to read, until a scan is complete

    @cached_property
    def all(self) -> list[Session]:
        """The archived sessions, then the live ones."""
        return [*self.archived.values(), *self.live.values()]

    @cached_property
    def families(self) -> Families:
        return Families(self.live.values())

    @cached_property
    def archived_families(self) -> Families:
        return Families(self.archived.values())

    @cached_property
    def stats(self) -> Stats:
        return _count(list(self.live.values()), list(self.archived.values()))

    def inherit(self, earlier: Snapshot) -> None:
        """After a mere write, working out the families and the stats afresh would cost more than reading it."""
        if self.archived is not earlier.archived or len(self.live) != len(earlier.live):
            return
        changed = changed_since(earlier.live, self.live)
        if all(_ties(earlier.live.get(each.key)) == _ties(each) for each in changed):
            gained = _count(changed, archived=[])
            lost = _count([earlier.live[each.key] for each in changed], archived=[])
            vars(self).update(
                families=earlier.families.rewritten(self.live, changed),
                archived_families=earlier.archived_families,
                stats=Stats(*[was + more - less for was, more, less in zip(earlier.stats, gained, lost, strict=True)]),
            )

    def left_out(self, sessions: Iterable[Session]) -> list[Skipped]:
        """What an answer about these sessions lacks: all that is no session to us, and logs that are read in part."""
        return [*self.skipped, *(entry for each in sessions if each.problems for entry in each.left_out())]

    def may_hide(self, session_id: str) -> bool:
        """Whether a session that is not listed could lie in what we cannot read."""
        name = encode_id(session_id)
        return any(each.unlisted or name in each.path.split(os.sep)[-2:] for each in self.skipped)

    def get(self, key: str) -> Session | None:
        return self.live.get(key) or self.archived.get(key)

    def require(self, key: str) -> Session:
        if (session := self.get(key)) is None:
            raise NotFound(msg("that session has moved or gone"))
        return session

    def families_of(self, session: Session) -> Families:
        return self.archived_families if session.archived else self.families

    def handoff_links(self, session: Session) -> list[tuple[Message, Session]]:
        """The session that this one was reopened from, and those that carry it on."""
        both = self.archived_families, self.families
        earlier = [(msg("Continues"), found) for each in both if (found := each.by_id.get(session.continues or ""))]
        return earlier + [(msg("Continued in"), found) for each in both for found in each.successors(session.id)]

    def find(self, typed: str, prefer_archived: bool = False) -> Session:
        """By a whole id or an unambiguous prefix, with or without `session-`."""
        everything = self.all
        bare = typed.removeprefix("session-")
        matches = (
            [each for each in everything if each.id == typed]
            or [each for each in everything if each.id.removeprefix("session-") == bare]
            or [each for each in everything if bare and each.id.removeprefix("session-").startswith(bare)]
        )
        ids = sorted({each.id for each in matches})
        if not ids:
            place = str(self.home.sessions)
            raise NotFound(msg("no session in {place} or its archive has the id {id}", place=place, id=typed))
        if len(ids) > 1:
            some = ", ".join(ids if len(ids) <= _MOST_NAMED else [*ids[:_MOST_NAMED], "…"])
            raise Refused(
                msg("{id} is ambiguous: it matches {count} sessions ({ids})", id=typed, count=len(ids), ids=some)
            )
        return max(matches, key=lambda each: (bool(each.archived) == prefer_archived, each.last_active))
