"""What each column of the session list shows, and how it sorts."""

from collections.abc import Callable

from dsh_tui import units
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.display.figures import money, percent
from dsh_tui.display.lines import TIER_ROLES, UNKNOWN, Column, Line, bar
from dsh_tui.display.listing import Listed
from dsh_tui.projection.state import LIVE, State, StateName
from dsh_tui.text import shorten

_STATES = {
    StateName.WAITING: ("◆", "bold poor"),
    StateName.RUNNING: ("●", "accent"),
    StateName.RETRYING: ("↻", "fair"),
    StateName.COMPACTING: ("◐", "accent"),
    StateName.STUCK: ("✕", "bad"),
    StateName.CRASHED: ("✕", "bad"),
    StateName.DAMAGED: ("✕", "bad"),
    StateName.ERRORED: ("✕", "poor"),
    StateName.IDLE: ("○", "good"),
    StateName.STOPPED: ("■", "muted"),
    StateName.CLOSED: (" ", "muted"),
    StateName.BLANK: (" ", "muted"),
}
_URGENCY = {name: rank for rank, name in enumerate(StateName)}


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
    return [*line, (session.title, "muted" if session.hidden or session.state.name is StateName.BLANK else "")]


def _health(row: Listed) -> Line:
    health = row.session.health
    if row.session.state.name is StateName.STUCK:
        return [("stuck", "bold bad")]
    if health is None:
        return [UNKNOWN]
    role = TIER_ROLES[health.tier]
    return [*bar(health.score / 100, 4, role), (f"{health.score:4}", role)]


def _health_order(row: Listed) -> int:
    session = row.session
    return -1 if session.state.name is StateName.STUCK else session.health.score if session.health else 101


def _lacks_some(row: Listed) -> bool:
    return any(each.problems and each.losses for each in row.members)


def _tokens(row: Listed) -> Line:
    if not _lacks_some(row):
        return [(units.count(row.tokens), "")]
    return [(f"≥{units.count(row.tokens)}", "fair") if row.tokens else UNKNOWN]


def _context(row: Listed) -> Line:
    share = row.session.context_share
    return [UNKNOWN if share is None else (percent(share), "poor" if share >= 0.6 else "")]


def session_columns(
    now: Callable[[], int], prices: Callable[[], PriceBook], archived: bool = False
) -> list[Column[Listed]]:
    """Each column's natural order puts first what a user looks for."""

    def cost(row: Listed) -> Line:
        amount = prices().of(*row.members)
        if not row.tokens and _lacks_some(row):
            return [UNKNOWN]
        return [(money(amount, prices().currency), "muted" if amount.known is None else "")]

    def archiving(row: Listed) -> tuple[int, str]:
        return (row.session.archived.time, row.session.archived.reason) if row.session.archived else (0, "")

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
            lambda row: [(units.local(archiving(row)[0], "%m-%d %H:%M"), "")],
            order=lambda row: -archiving(row)[0],
            descending=True,
        )
    why: Column[Listed] = Column(
        "Why", 14, lambda row: [(archiving(row)[1], "muted")], grow=2, shed=1, order=lambda row: archiving(row)[1]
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
            _tokens,
            True,
            shed=3,
            order=lambda row: -row.tokens,
            descending=True,
        ),
        Column("Cost", 8, cost, True, shed=6, order=lambda row: -prices().of(*row.members).amount, descending=True),
        Column(
            "Size",
            6,
            lambda row: [(units.size(row.bytes), "muted")],
            True,
            shed=2 if archived else 7,
            order=lambda row: -row.bytes,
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
