"""Which rows the session list has, and in what order."""

from bisect import insort
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import Any

from msgspec import Struct, structs

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families, changed_since
from dsh_tui.projection.state import LIVE, State

_EONS = 10**15  # longer than any time that a log can hold
_DEEPEST = 50
_NOBODY = Families(())
_FEW = 64  # rows, which are quicker to move one by one than with all the others


class Listed(Struct, frozen=True, eq=False, gc=False):
    key: str
    session: Session
    members: list[Session]  # those that its figures cover: its whole family while that is folded
    subagents: int
    nested: bool  # whether it belongs under another row
    depth: int
    tokens: int
    bytes: int
    last_active: int
    state: State  # of the member that most needs looking at


Order = Callable[[Listed], Any]


def by_activity(now: int) -> Order:
    """Working sessions keep their places, also between two turns, so that rows do not swap at every write."""

    def order(row: Listed) -> int:
        state = row.state.name
        if state in LIVE or (state == "idle" and now - row.last_active < units.MINUTE):
            return -row.session.header.created - _EONS * (2 if state == "waiting" else 1)
        return -row.last_active

    return order


def _folded(session: Session, families: Families) -> Listed:
    members = families.tree(session) if families.children(session.id) else [session]
    state, last_active, tokens, size = session.state, session.last_active, session.tokens.total, session.files.bytes
    for member in members[1:]:
        tokens, size = tokens + member.tokens.total, size + member.files.bytes
        last_active = max(last_active, member.last_active)
        livelier = member.state.name in LIVE and state.name not in LIVE
        if livelier or (member.state.name == "waiting" and state.name != "waiting"):
            state = member.state
    parent = families.parent(session) if session.header.subagent else None
    nested = parent is not None and all(member is not parent for member in members)  # headers can form a loop
    return Listed(session.key, session, members, len(members) - 1, nested, 0, tokens, size, last_active, state)


def _unfolded(row: Listed) -> Listed:
    """With the figures of its own session alone."""
    return structs.replace(_folded(row.session, _NOBODY), subagents=row.subagents, nested=row.nested, depth=row.depth)


class Listing:
    """A row for every session, kept in order. A write costs only the rows of its own family."""

    def __init__(self) -> None:
        self.every: list[Listed] = []
        self._families = _NOBODY
        self._sessions: dict[str, Session] = {}
        self._rows: dict[str, Listed] = {}
        self._order: Order | None = None
        self._misplaced: set[str] = set()

    def follow(self, sessions: dict[str, Session], families: Families) -> None:
        """Rows stay in their places, and new ones go last, until the next `sort`."""
        stale = self._affected(sessions, families) if self._rows else sessions.keys()
        self._sessions, self._families = sessions, families
        self._misplaced.update(stale)
        old = [self._rows.pop(key) for key in stale if key in self._rows]
        new = {key: _folded(sessions[key], families) for key in stale if key in sessions}
        self._rows |= new
        if len(old) <= _FEW:
            for row in old:
                at = self.every.index(row)
                self.every[at : at + 1] = [new.pop(row.key)] if row.key in new else []
        else:
            self.every = [new.pop(row.key, row) for row in self.every if row.key in self._rows]
        self.every += new.values()

    def _affected(self, sessions: dict[str, Session], families: Families) -> set[str]:
        earlier = self._sessions
        changed = changed_since(earlier, sessions) if sessions is not earlier else []
        if sum(each.key not in earlier for each in changed) != len(sessions) - len(earlier):
            changed += [earlier[key] for key in earlier.keys() - sessions.keys()]
        affected = set()
        for session in changed:
            before = earlier.get(session.key, session)
            kin = [session, *families.ancestors(session), *self._families.ancestors(before)]
            if session is before or session.header != before.header:  # it came, went, or is another now
                kin += families.children(session.id) + self._families.children(before.id)
            affected.update([each.key for each in kin])
        return affected

    def sort(self, order: Order) -> None:
        """For as long as it is the same `order`, a row must keep its rank."""
        misplaced, self._misplaced = [self._rows[key] for key in self._misplaced if key in self._rows], set()
        if order is not self._order or len(misplaced) > _FEW:
            self._order = order
            self.every.sort(key=order)
            return
        for row in misplaced:
            self.every.remove(row)
        for row in misplaced:
            insort(self.every, row, key=order)

    def rows(self, matching: list[Listed], unfolded: Collection[str] | None, reverse: bool = False) -> list[Listed]:
        """A match stands at the top level unless it lies under another. With `unfolded` None, all matches are shown."""
        families, all_match = self._families, len(matching) == len(self.every)
        matched = self._sessions if all_match else {row.key for row in matching if row.nested or row.subagents}

        def is_covered(row: Listed) -> bool:
            if not row.nested or families.by_id[row.session.header.parent or ""].key in matched:
                return row.nested
            return unfolded is not None and any(each.key in matched for each in families.ancestors(row.session))

        def under(parent: Listed) -> list[Listed]:
            children = [self._rows[each.key] for each in families.children(parent.session.id)]
            shown = [row for row in children if (is_covered(row) if row.key in matched else unfolded is not None)]
            shown.sort(key=self._order or attrgetter("key"))
            return [structs.replace(row, depth=parent.depth + 1) for row in shown]

        def level(rows: list[Listed]) -> list[Listed]:
            if reverse:
                rows.reverse()
            if unfolded is not None and not unfolded:
                return rows
            listed = []
            for row in rows:
                if row.subagents and (unfolded is None or row.key in unfolded) and row.depth < _DEEPEST:
                    listed += [_unfolded(row), *level(under(row))]
                else:
                    listed.append(row)
            return listed

        return level([row for row in matching if not (row.nested and (all_match or is_covered(row)))])
