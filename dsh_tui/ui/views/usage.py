"""Where the tokens and the money went."""

import asyncio
import math
from datetime import date, timedelta
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from dsh_tui import units
from dsh_tui.api import CALENDAR, GROUPINGS, Cost, Group, Period, Session, Tokens, Usage, parse_period, usage
from dsh_tui.display import spending, words
from dsh_tui.display.figures import money, percent
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Column, Line, bar
from dsh_tui.display.omissions import left_out_lines
from dsh_tui.messages import Text, msg
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import Inputs, State
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.body import Page
from dsh_tui.ui.widgets.canvas import tab_line
from dsh_tui.ui.widgets.charts import column_chart
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table

_SPANS = (30, 90, 365, None, 1, 7)  # days


class _Part(NamedTuple):
    id: str
    session: Session | None
    tokens: Tokens
    share: float


def _name_cell(part: _Part) -> Line:
    return [(part.session.title, "") if part.session else (part.id, "muted")]


def _project_cell(part: _Part) -> Line:
    return [(part.session.project, "muted")] if part.session else []


def _place_cell(part: _Part) -> Line:
    if part.session is None:
        return [(say("deleted"), "muted")]
    return [(say("archived"), "muted")] if part.session.archived else []


def _share_cell(part: _Part) -> Line:
    return [*bar(part.share, 10, "accent"), (f"{percent(part.share):>5}", "muted")]


_PART_COLUMNS: list[Column[_Part]] = [
    Column("session", msg("Session"), 20, _name_cell, grow=3),
    Column("project", msg("Project"), 10, _project_cell, grow=1, shed=2),
    Column("place", "", 8, _place_cell, shed=1),
    Column("requests", msg("Requests"), 8, lambda part: [(f"{part.tokens.requests:,}", "")], right=True, shed=3),
    Column("tokens", msg("Tokens"), 6, lambda part: [(units.count(part.tokens.total), "bold")], right=True),
    Column("share", msg("Share"), 15, _share_cell),
]


def _today(state: State) -> date:
    return date.fromtimestamp(state.second)


def _add_up(state: State, by: str, period: Period) -> tuple[Usage, list[Group]]:
    """Also by day, for the chart."""
    grouped = usage(state.snapshot, state.prices, by, period, _today(state))
    daily = grouped if by == "day" else usage(state.snapshot, state.prices, "day", period, _today(state))
    return grouped, daily.rows


class UsageView(View):
    ID = "usage"
    BINDINGS: ClassVar[list[BindingType]] = bind("open", "group", "measure", "span", "next", "previous", "filter")

    def __init__(self, shell: Shell) -> None:
        self._groups = Table[Group]([], key=lambda group: group.key, empty=self._why_empty)
        self._parts = Table(_PART_COLUMNS, key=lambda part: part.id)
        chart = Panel(
            Page(self._draw_chart),
            title=self._period_title,
            caption=self._comparison,
            head=self._headline,
            active=False,
            id="chart",
        )
        self._below = Panel(
            self._groups, title=self._table_title, caption=self._disclaimer, tabs=self._tabs, head=self._omissions
        )
        super().__init__(shell, chart, self._below)
        self._by = "day"
        self._in_money = False
        self._span: int | None = _SPANS[0]
        self._dates: Period | None = None  # once the user has chosen some
        self._opened: str | None = None
        self._result: Usage | None = None
        self._days: list[Group] = []
        self._adder = Latest(shell.jobs, "usage", rest=2)
        self._asked = Inputs()
        self._known = Inputs()

    @property
    def _period(self) -> Period:
        return self._dates or Period(_today(self.state) - timedelta(self._span - 1) if self._span else None)

    def _period_title(self) -> Line:
        since, until = self._period
        period = msg(
            "{since} to {until}",
            since=str(since) if since else msg("the beginning"),
            until=str(until) if until else msg("today"),
        )
        return title_line(msg("Cost") if self._in_money else msg("Tokens"), period)

    def _headline(self, width: int) -> list[Line]:
        return [spending.headline(self._result, self.state.prices.currency)] if self._result else []

    def _comparison(self) -> Line:
        text = spending.comparison(self._result, self.state.prices.currency) if self._result else ""
        return [(text, "muted")] if text else []

    def _table_title(self) -> Line:
        if self._opened:
            return title_line(self._opened, msg("its sessions"))
        return title_line(msg("By {grouping}", grouping=tr(words.GROUPINGS[self._by]).lower()))

    def _disclaimer(self) -> Line:
        return [(spending.disclaimer(self._result, self.state.prices), "muted")] if self._result else []

    def _tabs(self, width: int) -> Line:
        return (
            [] if self._opened else tab_line([words.GROUPINGS[each] for each in GROUPINGS], GROUPINGS.index(self._by))
        )

    def _omissions(self, width: int) -> list[Line]:
        skipped = self._result.skipped if self._result else []
        return left_out_lines(skipped, self.state.snapshot, self.state.how_to("doctor"), width)

    def _why_empty(self) -> Text:
        return msg("Nothing in this period. For another, {how}.", how=self.state.how_to("span")) if self._result else ""

    def _draw_chart(self, width: int, height: int) -> list[Line]:
        if self._result is None:
            return []
        known = {date.fromisoformat(group.key): group for group in self._days}
        last = self._period.until or max([_today(self.state), *known])
        first = self._period.since or min([last, *known])
        count = max(1, (last - first).days + 1)
        stride = math.ceil(count / max(1, width - 10))
        values = [0.0] * math.ceil(count / stride)
        for day, group in known.items():
            if first <= day <= last:
                values[(day - first).days // stride] += group.cost.amount if self._in_money else group.tokens.total
        pattern = "%m-%d" if count <= 366 else "%Y-%m"
        names = [(first + timedelta(index * stride)).strftime(pattern) for index in range(len(values))]
        current = self._groups.current if self._result.by == "day" else None
        chosen = (date.fromisoformat(current.key) - first).days // stride if current else None

        def show(amount: float) -> str:
            return money(Cost(amount), self.state.prices.currency) if self._in_money else units.count(amount)

        return column_chart(values, names, show, chosen, width, height)

    def derive(self) -> None:
        state = self.state
        is_new_question = self._asked.changed(self._by, self._period)
        if self._known.changed(state.serial, state.prices) or is_new_question:
            self._adder.request(partial(self._recount, state, self._by, self._period), urgent=is_new_question)

    async def _recount(self, state: State, by: str, period: Period, job: Job) -> None:
        result, self._days = await asyncio.to_thread(_add_up, state, by, period)
        is_same_grouping = self._result is not None and self._result.by == by
        self._result = result
        most = max((row.tokens.total for row in result.rows), default=0)
        room = max(10, self.app.size.width - (100 if by in CALENDAR else 130))
        self._groups.columns = spending.usage_columns(by, state.prices.currency, most, room)
        self._groups.show(result.rows[::-1] if by in CALENDAR else result.rows, follow=is_same_grouping)
        self._open(self._opened)

    def _open(self, key: str | None) -> None:
        """Show the sessions of the group with this key, or else all groups."""
        group = next((each for each in self._groups.rows if each.key == key), None)
        if group:
            snapshot = self.state.snapshot
            sessions = snapshot.archived_families.by_id | snapshot.families.by_id
            total = group.tokens.total or 1
            parts = [_Part(id, sessions.get(id), tokens, tokens.total / total) for id, tokens in group.sessions.items()]
            self._parts.show(sorted(parts, key=lambda part: -part.share), follow=key == self._opened)
        self._opened = key if group else None
        self._below.body = self._parts if group else self._groups

    def hints(self) -> Hints:
        if self._opened:
            return {"open": msg("show session"), "back": ""}
        return {
            "open": msg("sessions"),
            "group": "",
            "span": "",
            "previous": msg("earlier"),
            "next": msg("later"),
            "measure": msg("chart tokens") if self._in_money else msg("chart cost"),
            "filter": msg("dates"),
        }

    def back(self) -> bool:
        was_open = self._opened is not None
        self._open(None)
        return was_open

    def choose_tab(self, index: int) -> None:
        self._by = GROUPINGS[index % len(GROUPINGS)]
        self._open(None)

    def action_open(self) -> None:
        if not self._opened:
            self._open(group.key if (group := self._groups.current) else None)
        elif (part := self._parts.current) and part.session:
            self.shell.reveal(part.session)
        elif part:
            self.shell.tell(msg("That session was deleted; only its figures remain."))

    def action_group(self) -> None:
        self.choose_tab(GROUPINGS.index(self._by) + 1)

    def action_measure(self) -> None:
        self._in_money = not self._in_money

    def action_span(self) -> None:
        self._span = _SPANS[(_SPANS.index(self._span) + 1) % len(_SPANS)]
        self._dates = None

    def action_previous(self) -> None:
        if (earlier := self._period.before(_today(self.state))) and earlier.since and earlier.since.year >= 1970:
            self._dates = earlier

    def action_next(self) -> None:
        since, until = self._period
        today = _today(self.state)
        if since and until and until < today:
            end = until + (until - since) + timedelta(1)
            is_the_span = end == today and (until - since).days + 1 == self._span
            self._dates = None if is_the_span else Period(until + timedelta(1), end if end < today else None)

    def action_filter(self) -> None:
        def accepted(typed: str) -> None:
            if typed.strip():
                since, _, until = typed.replace(" to ", "..").partition("..")
                self._dates = parse_period(since.strip(), until.strip(), _today(self.state))

        hint = msg(
            "{days}, or {months}, or {span}", days="2027-01-01 to 2027-01-15", months="2026-12 to 2026-12", span="14d"
        )
        self.shell.prompt(PromptRequest(label=msg("Period"), hint=hint, accepted=accepted))
