"""The session list: which rows it has, in what order, and what each column shows."""

from collections.abc import Callable, Collection
from typing import Any

from msgspec import Struct

from dsh_tui import units
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families
from dsh_tui.display.figures import money, percent
from dsh_tui.display.lines import TIER_ROLES, UNKNOWN, Column, Line, bar
from dsh_tui.projection.state import LIVE, State
from dsh_tui.text import shorten

_STATES = {  # in order of urgency
    "waiting": ("◆", "bold poor"),
    "running": ("●", "accent"),
    "retrying": ("↻", "fair"),
    "compacting": ("◐", "accent"),
    "stuck": ("✕", "bad"),
    "crashed": ("✕", "bad"),
    "errored": ("✕", "poor"),
    "idle": ("○", "good"),
    "stopped": ("■", "muted"),
    "closed": (" ", "muted"),
    "blank": (" ", "muted"),
}
_EONS = 10**15  # longer than any time that a log can hold
_DEEPEST = 50
_URGENCY = {name: rank for rank, name in enumerate(_STATES)}


class Listed(Struct, frozen=True, eq=False, gc=False):
    key: str
    session: Session
    members: list[Session]  # those that its figures cover: its whole family while that is folded
    subagents: int
    depth: int
    last_active: int
    state: State  # of the member that most needs looking at


def _listed(session: Session, members: list[Session], subagents: int, depth: int) -> Listed:
    state, last_active = session.state, session.last_active
    for member in members[1:]:
        last_active = max(last_active, member.last_active)
        livelier = member.state.name in LIVE and state.name not in LIVE
        if livelier or (member.state.name == "waiting" and state.name != "waiting"):
            state = member.state
    return Listed(session.key, session, members, subagents, depth, last_active, state)


def by_activity(now: int) -> Callable[[Listed], int]:
    """Working sessions keep their places, also between two turns, so that rows do not swap at every write."""

    def order(row: Listed) -> int:
        state = row.state.name
        if state in LIVE or (state == "idle" and now - row.last_active < units.MINUTE):
            return -row.session.header.created - _EONS * (2 if state == "waiting" else 1)
        return -row.last_active

    return order


class Listing:
    """Makes rows, and reuses those whose family has not changed since."""

    def __init__(self) -> None:
        self._families = Families(())
        self._sessions: dict[str, Session] = {}
        self._rows: dict[str, Listed] = {}

    def follow(self, sessions: dict[str, Session], families: Families) -> None:
        earlier = self._sessions
        if sessions is not earlier and self._rows:
            changed = [each for key, each in sessions.items() if earlier.get(key) is not each]
            changed += [earlier[key] for key in earlier.keys() - sessions.keys()]
            for session in changed:
                for each in (session, *families.ancestors(session), *self._families.ancestors(session)):
                    self._rows.pop(each.key, None)
        self._sessions, self._families = sessions, families

    def _row(self, session: Session, depth: int) -> Listed:
        tree = self._families.tree(session) if self._families.children(session.id) else [session]
        row = self._rows[session.key] = _listed(session, tree, len(tree) - 1, depth)
        return row

    def rows(
        self,
        matching: list[Session],
        unfolded: Collection[str] | None,
        order: Callable[[Listed], Any],
        reverse: bool = False,
    ) -> list[Listed]:
        """A match stands at the top level unless it lies under another. With `unfolded` None, all matches are shown."""
        families, known = self._families, self._rows.get
        matched = (
            self._sessions if len(matching) == len(self._sessions) else {each.files.directory for each in matching}
        )

        def is_top(subagent: Session) -> bool:
            parent = families.by_id.get(subagent.header.parent or "")
            if parent is None or not parent.header.subagent:
                return parent is None or parent.files.directory not in matched
            ancestors = families.ancestors(subagent)
            in_a_loop = families.parent(ancestors[-1] if ancestors else subagent) is subagent
            return in_a_loop or not any(each.key in matched for each in ancestors[: 1 if unfolded is None else None])

        def under(row: Listed) -> list[Session]:
            children = families.children(row.session.id)
            return [each for each in children if (not is_top(each) if each.key in matched else unfolded is not None)]

        def level(sessions: list[Session], depth: int) -> list[Listed]:
            rows = [
                row if (row := known(each.files.directory)) and row.depth == depth else self._row(each, depth)
                for each in sessions
            ]
            rows.sort(key=order, reverse=reverse)
            if unfolded is not None and not unfolded:
                return rows
            listed = []
            for row in rows:
                if row.subagents and (unfolded is None or row.key in unfolded) and depth < _DEEPEST:
                    listed += [_listed(row.session, [row.session], row.subagents, depth), *level(under(row), depth + 1)]
                else:
                    listed.append(row)
            return listed

        return level([each for each in matching if not each.header.subagent or is_top(each)], 0)


def state_label(state: State, now: int, width: int = 14) -> Line:
    glyph, role = _STATES[state.name]
    elapsed = f" {units.age(now - state.since)}" if state.name in LIVE else ""
    if not state.activity and len(state.name + elapsed) > width - 2:
        elapsed = ""
    return [(f"{glyph} {shorten(state.activity or state.name, width - 2 - len(elapsed))}", role), (elapsed, "muted")]


def age_label(span: int) -> str:
    """No seconds, so that a quiet screen stays quiet."""
    return "now" if span < units.MINUTE else units.age(span)


def _title(row: Listed) -> Line:
    session = row.session
    line: Line = [("  " * (row.depth - 1) + "└ ", "faint")] if row.depth else []
    if row.subagents:
        line.append((f"{'▸' if len(row.members) > 1 else '▾'}{row.subagents} ", "accent"))
    if session.pinned:
        line.append(("★ " if session.pinned_here else "☆ ", "fair"))
    if session.problems:
        line.append(("! ", "bold bad" if session.damaged else "bold fair"))
    if session.continues:
        line.append(("↳ ", "accent"))
    return [*line, (session.title, "muted" if session.hidden or session.state.name == "blank" else "")]


def _health(row: Listed) -> Line:
    health = row.session.health
    if row.session.state.name == "stuck":
        return [("stuck", "bold bad")]
    if health is None:
        return [UNKNOWN]
    role = TIER_ROLES[health.tier]
    return [*bar(health.score / 100, 4, role), (f"{health.score:4}", role)]


def _health_order(row: Listed) -> int:
    session = row.session
    return -1 if session.state.name == "stuck" else session.health.score if session.health else 101


def _context(row: Listed) -> Line:
    share = row.session.context_share
    return [UNKNOWN if share is None else (percent(share), "poor" if share >= 0.6 else "")]


def session_columns(
    now: Callable[[], int], prices: Callable[[], PriceBook], archived: bool = False
) -> list[Column[Listed]]:
    """Each column's natural order puts first what a user looks for."""

    def tokens(row: Listed) -> int:
        return sum([each.tokens.total for each in row.members])

    def size(row: Listed) -> int:
        return sum([each.files.bytes for each in row.members])

    def cost(row: Listed) -> Line:
        amount = prices().of(*row.members)
        return [(money(amount, prices().currency), "muted" if amount.known is None else "")]

    def shelved(row: Listed) -> tuple[int, str]:
        return (row.session.shelved.time, row.session.shelved.reason) if row.session.shelved else (0, "")

    first: Column[Listed] = Column(
        "State",
        14,
        lambda row: state_label(row.state, now()),
        order=lambda row: _URGENCY[row.state.name],
    )
    if archived:
        first = Column(
            "Archived",
            11,
            lambda row: [(units.local(shelved(row)[0], "%m-%d %H:%M"), "")],
            order=lambda row: -shelved(row)[0],
            descending=True,
        )
    why: Column[Listed] = Column(
        "Why", 14, lambda row: [(shelved(row)[1], "muted")], grow=2, shed=1, order=lambda row: shelved(row)[1]
    )
    return [
        first,
        Column("Title", 22, _title, grow=4, order=lambda row: row.session.title.casefold()),
        *([why] if archived else []),
        Column(
            "Project",
            10,
            lambda row: [(row.session.project, "muted")],
            grow=1,
            shed=5,
            order=lambda row: row.session.project.casefold(),
        ),
        Column(
            "Model",
            17,
            lambda row: [(row.session.summary.model, "muted")],
            shed=8,
            order=lambda row: row.session.summary.model,
        ),
        Column("Health", 8, _health, True, shed=2, order=_health_order),
        Column("Ctx", 4, _context, True, shed=4, order=lambda row: -(row.session.context_share or 0), descending=True),
        Column(
            "Tokens",
            7,
            lambda row: [(units.count(tokens(row)), "")],
            True,
            shed=3,
            order=lambda row: -tokens(row),
            descending=True,
        ),
        Column("Cost", 8, cost, True, shed=6, order=lambda row: -prices().of(*row.members).amount, descending=True),
        Column(
            "Size",
            6,
            lambda row: [(units.size(size(row)), "muted")],
            True,
            shed=2 if archived else 7,
            order=lambda row: -size(row),
            descending=True,
        ),
        Column(
            "Age",
            4,
            lambda row: [(age_label(now() - row.last_active), "muted")],
            True,
            shed=9 * archived,
            order=lambda row: -row.last_active,
        ),
    ]
