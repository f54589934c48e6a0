"""All sessions of a home at one moment. Nothing in it changes afterwards."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from dsh_tui.catalog.session import Session
from dsh_tui.catalog.store import Notes, Spent
from dsh_tui.dsh.home import Home, Skipped
from dsh_tui.dsh.processes import Process
from dsh_tui.dsh.storages import Marks
from dsh_tui.errors import NotFound, Refused
from dsh_tui.projection.state import WORKING


class Families:
    """Sessions by who is whose subagent."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self.all = list(sessions)
        self.by_id = {session.id: session for session in self.all}
        self._children: dict[str, list[Session]] = {}
        for session in self.all:
            if session.header.subagent and (parent := session.header.parent):
                self._children.setdefault(parent, []).append(session)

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
        members, seen = [session], {session.key}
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
    active: int
    archived: int
    pinned: int
    total: int
    bytes: int


class Snapshot(Struct, frozen=True, dict=True):
    home: Home
    live: dict[str, Session] = {}  # by key
    archived: dict[str, Session] = {}
    skipped: tuple[Skipped, ...] = ()
    marks: Marks = Marks()
    notes: Notes | None = None
    spent: tuple[Spent, ...] = ()
    processes: tuple[Process, ...] = ()
    errors: tuple[str, ...] = ()  # records that cannot be read, which rule out any cleanup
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
        sessions = self.all
        states: list[str] = [session.state.name for session in self.live.values()]
        running = sum(map(states.count, WORKING))
        pinned = sum([session.pinned_here or session.pinned_in_dsh for session in sessions])
        size = sum([session.files.bytes for session in sessions])
        return Stats(running, states.count("waiting"), len(self.live), len(self.archived), pinned, len(sessions), size)

    def get(self, key: str) -> Session | None:
        return self.live.get(key) or self.archived.get(key)

    def families_of(self, session: Session) -> Families:
        return self.archived_families if session.shelved else self.families

    def handoff_links(self, session: Session) -> list[tuple[str, Session]]:
        """The session that this one was reopened from, and those that carry it on."""
        everything = self.all
        earlier = [("Continues", each) for each in everything if each.id == session.continues]
        return earlier + [
            ("Continued in", each) for each in everything if each.summary.continues and each.continues == session.id
        ]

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
            raise NotFound(f"no session in {self.home.sessions} or its archive has the id {typed}")
        if len(ids) > 1:
            more = ", …" if len(ids) > 4 else ""
            raise Refused(f"{typed} is ambiguous: it matches {len(ids)} sessions ({', '.join(ids[:4])}{more})")
        return max(matches, key=lambda each: (bool(each.shelved) == prefer_archived, each.last_active))
