"""Which rows the session list has, and in what order."""

from bisect import insort
from collections.abc import Callable, Collection
from typing import Any

from msgspec import Struct, structs

from dsh_tui import units
from dsh_tui.api import LIVE, Families, Session, State, StateName, changed_since

_EONS = 10**15  # longer than any time that a log can hold
_DEEPEST = 50
_NOBODY = Families(())
_FEW = 64  # rows, which are quicker to move one by one than with all the others


class Listed(Struct, frozen=True, kw_only=True, eq=False, gc=False):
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


type Order = Callable[[Listed], Any]


def by_activity(now: int) -> Order:
    """Working sessions keep their places, also between two turns, so that rows do not swap at every write."""

    def order(row: Listed) -> int:
        state = row.state.name
        if state in LIVE or (state is StateName.IDLE and now - row.last_active < units.MINUTE):
            return -row.session.header.created - _EONS * (2 if state is StateName.WAITING else 1)
        return -row.last_active

    return order


def _folded(session: Session, families: Families) -> Listed:
    members = families.tree(session) if families.children(session.id) else [session]
    state = session.state
    last_active = session.last_active
    tokens = session.tokens.total
    size = session.bytes
    for member in members[1:]:
        tokens += member.tokens.total
        size += member.bytes
        last_active = max(last_active, member.last_active)
        livelier = member.state.name in LIVE and state.name not in LIVE
        if livelier or (member.state.name is StateName.WAITING and state.name is not StateName.WAITING):
            state = member.state
    parent = families.parent(session) if session.header.subagent else None
    nested = parent is not None and all(member is not parent for member in members)  # headers can form a loop
    return Listed(
        key=session.key,
        session=session,
        members=members,
        subagents=len(members) - 1,
        nested=nested,
        depth=0,
        tokens=tokens,
        bytes=size,
        last_active=last_active,
        state=state,
    )


def alone(session: Session) -> Listed:
    """With its own figures, and not its family's."""
    return _folded(session, _NOBODY)


def _unfolded(row: Listed) -> Listed:
    return structs.replace(alone(row.session), subagents=row.subagents, nested=row.nested, depth=row.depth)


class Listing:
    """A row for every session, kept in order. A write costs only the rows of its own family."""

    def __init__(self) -> None:
        self.every: list[Listed] = []
        self._families = _NOBODY
        self._sessions: dict[str, Session] = {}
        self._rows: dict[str, Listed] = {}
        self._reverse = False
        self._misplaced: set[str] = set()

    def follow(self, sessions: dict[str, Session], families: Families) -> None:
        """Rows stay in their places, and new ones go last, until the next `sort`."""
        has_namesakes = any(len(each.by_id) != len(each.all) for each in (families, self._families))
        afresh = has_namesakes or not self._rows  # namesakes share their subagents, who know only one of them
        stale = sessions.keys() | self._rows.keys() if afresh else self._affected(sessions, families)
        self._sessions = sessions
        self._families = families
        self._misplaced |= stale
        old = [self._rows.pop(key) for key in stale if key in self._rows]
        new = {key: _folded(sessions[key], families) for key in stale if key in sessions}
        self._rows |= new
        if len(old) <= _FEW:
            for row in old:
                at = self.every.index(row)
                self.every[at : at + 1] = [new.pop(row.key)] if row.key in new else []
        else:
            self.every = [new.pop(row.key, row) for row in self.every if row.key in self._rows]
        last = 0 if self._reverse else len(self.every)
        self.every[last:last] = new.values()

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

    def sort(self, order: Order, reverse: bool = False, afresh: bool = True) -> None:
        """Unless `afresh`, `order` must rank the unchanged rows as the last one did."""

        def rank(row: Listed) -> tuple[Any, int]:
            return order(row), -row.session.header.created  # or rows that tie would swap at every write

        misplaced = [self._rows[key] for key in self._misplaced if key in self._rows]
        if afresh or len(misplaced) > _FEW:
            self.every.sort(key=rank)
        else:
            for row in misplaced:
                self.every.remove(row)
            for row in misplaced:
                insort(self.every, row, key=rank)
        self._reverse = reverse
        self._misplaced = set()

    def rows(self, matching: list[Listed], unfolded: Collection[str] | None) -> list[Listed]:
        """A match stands at the top level unless it lies under another. With `unfolded` None, all matches are shown."""
        families = self._families
        all_match = len(matching) == len(self.every)
        matched = self._sessions if all_match else {row.key for row in matching if row.nested or row.subagents}
        all_folded = unfolded is not None and not unfolded
        places = {} if all_folded else {row.key: at for at, row in enumerate(self.every) if row.session.header.subagent}

        def is_covered(row: Listed) -> bool:
            if not row.nested:
                return False
            if families.by_id[row.session.header.parent or ""].key in matched:
                return True
            return unfolded is not None and any(each.key in matched for each in families.ancestors(row.session))

        def under(parent: Listed) -> list[Listed]:
            keys = sorted((each.key for each in families.children(parent.session.id)), key=places.__getitem__)
            shown = [key for key in keys if (is_covered(self._rows[key]) if key in matched else unfolded is not None)]
            return [structs.replace(self._rows[key], depth=parent.depth + 1) for key in shown]

        def level(rows: list[Listed]) -> list[Listed]:
            if self._reverse:
                rows.reverse()
            if all_folded:
                return rows
            listed = []
            for row in rows:
                if row.subagents and (unfolded is None or row.key in unfolded) and row.depth < _DEEPEST:
                    listed += [_unfolded(row), *level(under(row))]
                else:
                    listed.append(row)
            return listed

        return level([row for row in matching if not (row.nested and (all_match or is_covered(row)))])
