"""What each column of the session list shows, and how it sorts."""

from collections.abc import Callable

from dsh_tui import units
from dsh_tui.api import LIVE, PriceBook, State, StateName
from dsh_tui.display import words
from dsh_tui.display.figures import money, percent
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import TIER_ROLES, UNKNOWN, Column, Line, bar, widest
from dsh_tui.display.listing import Listed
from dsh_tui.display.words import word
from dsh_tui.messages import msg
from dsh_tui.text import cells, shorten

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
    label = word(words.ACTIVITIES, state.activity) if state.activity else word(words.STATES, state.name)
    if not state.activity and cells(label + elapsed) > width - 2:
        elapsed = ""
    return [(f"{glyph} {shorten(label, width - 2 - cells(elapsed))}", role), (elapsed, "muted")]


def age_label(span: int) -> str:
    """No seconds, so that a quiet screen stays quiet."""
    return say("now") if span < units.MINUTE else units.age(span)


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
        return [(say("stuck"), "bold bad")]
    if health is None:
        return [UNKNOWN]
    role = TIER_ROLES[health.tier]
    return [*bar(health.score / 100, 4, role), (f"{health.score:4}", role)]


def _health_order(row: Listed) -> int:
    session = row.session
    if session.state.name is StateName.STUCK:
        return -1
    return session.health.score if session.health else 101


def _lacks_some(row: Listed) -> bool:
    return any(each.problems and each.losses for each in row.members)


def _tokens(row: Listed) -> Line:
    if not _lacks_some(row):
        return [(units.count(row.tokens), "")]
    return [(f"≥{units.count(row.tokens)}", "fair") if row.tokens else UNKNOWN]


def _context(row: Listed) -> Line:
    share = row.session.context_share
    return [UNKNOWN if share is None else (percent(share), "poor" if share >= 0.6 else "")]


def _archived_at(row: Listed) -> int:
    return row.session.archived.time if row.session.archived else 0


def _archived_because(row: Listed) -> str:
    return tr(row.session.archived.reason) if row.session.archived else ""


def session_columns(
    now: Callable[[], int], prices: Callable[[], PriceBook], archived: bool = False
) -> list[Column[Listed]]:
    """Each column's natural order puts first what a user looks for."""

    def cost(row: Listed) -> Line:
        amount = prices().of(*row.members)
        if not row.tokens and _lacks_some(row):
            return [UNKNOWN]
        return [(money(amount, prices().currency), "muted" if amount.known is None else "")]

    title = Column("title", msg("Title"), 22, _title, grow=4, order=lambda row: row.session.title.casefold())
    leading: list[Column[Listed]]
    if archived:
        leading = [
            Column(
                "archived",
                msg("Archived"),
                11,
                lambda row: [(units.local(_archived_at(row), "%m-%d %H:%M"), "")],
                order=lambda row: -_archived_at(row),
                descending=True,
            ),
            title,
            Column(
                "why",
                msg("Why"),
                14,
                lambda row: [(_archived_because(row), "muted")],
                grow=2,
                shed=1,
                order=_archived_because,
            ),
        ]
    else:
        state_width = max(14, widest(words.STATES.values()) + 2)
        leading = [
            Column(
                "state",
                msg("State"),
                state_width,
                lambda row: state_label(row.state, now(), state_width),
                order=lambda row: _URGENCY[row.state.name],
            ),
            title,
        ]
    return [
        *leading,
        Column(
            "project",
            msg("Project"),
            10,
            lambda row: [(row.session.project, "muted")],
            grow=1,
            shed=5,
            order=lambda row: row.session.project.casefold(),
        ),
        Column(
            "model",
            msg("Model"),
            17,
            lambda row: [(row.session.summary.model, "muted")],
            shed=8,
            order=lambda row: row.session.summary.model,
        ),
        Column("health", msg("Health"), 8, _health, right=True, shed=1, order=_health_order),
        Column(
            "context",
            msg("Ctx"),
            4,
            _context,
            right=True,
            shed=4,
            order=lambda row: -(row.session.context_share or 0),
            descending=True,
        ),
        Column("tokens", msg("Tokens"), 7, _tokens, right=True, shed=3, order=lambda row: -row.tokens, descending=True),
        Column(
            "cost",
            msg("Cost"),
            8,
            cost,
            right=True,
            shed=2,
            order=lambda row: -prices().of(*row.members).amount,
            descending=True,
        ),
        Column(
            "size",
            msg("Size"),
            6,
            lambda row: [(units.size(row.bytes), "muted")],
            right=True,
            shed=2 if archived else 7,
            order=lambda row: -row.bytes,
            descending=True,
        ),
        Column(
            "age",
            msg("Age"),
            max(4, cells(say("now"))),
            lambda row: [(age_label(now() - row.last_active), "muted")],
            right=True,
            shed=9 if archived else 0,
            order=lambda row: -row.last_active,
        ),
    ]
