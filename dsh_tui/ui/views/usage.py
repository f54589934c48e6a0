"""Where the tokens and the money went."""

import asyncio
import re
from datetime import date, timedelta
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from dsh_tui import units
from dsh_tui.api import (
    CALENDAR,
    GROUPINGS,
    WEEK_HOURS,
    Group,
    Period,
    Usage,
    parse_period,
    usage,
)
from dsh_tui.display import spending, words
from dsh_tui.display.heat_map import heat_map
from dsh_tui.display.language import tr
from dsh_tui.display.lines import Line
from dsh_tui.display.omissions import left_out_lines
from dsh_tui.messages import Text, msg
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import Inputs, State
from dsh_tui.ui.views.usage_parts import PART_COLUMNS, Part, daily_chart
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.body import Page
from dsh_tui.ui.widgets.canvas import tab_line
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table
lazy from dsh_tui.api import save_text
lazy from dsh_tui.display.usage_report import markdown

_SPANS = (30, 90, 365, None, 1, 7)  # days
_SECOND_GROUPINGS = ("model", "provider", "project", "session", "day")
_GROUPING = ("group", "split")
_PERIOD = ("span", "next", "previous", "filter")


def _today(state: State) -> date:
    return units.local_day(state.now)


def _add_up(state: State, by: tuple[str, ...], charted_by: tuple[str, ...], period: Period) -> tuple[Usage, Usage]:
    grouped = usage(state.snapshot, state.prices, by, period, state.now)
    return grouped, grouped if by == charted_by else usage(state.snapshot, state.prices, charted_by, period, state.now)


class UsageView(View):
    ID = "usage"
    BINDINGS: ClassVar[list[BindingType]] = bind(*_GROUPING, *_PERIOD, "open", "measure", "heat_map", "price", "export")

    def __init__(self, shell: Shell) -> None:
        self._groups = Table[Group]([], key=lambda group: group.key, empty=self._why_empty)
        self._parts = Table(PART_COLUMNS, key=lambda part: part.id)
        self._chart = Panel(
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
        super().__init__(shell, self._chart, self._below)
        self._by: tuple[str, ...] = ("day",)
        self._shows_heat = False
        self._in_money = False
        self._span: int | None = _SPANS[0]
        self._dates: Period | None = None  # once the user has chosen some
        self._opened: str | None = None
        self._opened_name = ""
        self._result: Usage | None = None
        self._charted: Usage | None = None
        self._adder = Latest(shell.jobs, "usage", rest=2)
        self._asked = Inputs()
        self._known = Inputs()

    @property
    def _period(self) -> Period:
        return self._dates or Period(_today(self.state) - timedelta(self._span - 1) if self._span else None)

    def _period_title(self) -> Line:
        return title_line(msg("Cost") if self._in_money else msg("Tokens"), spending.period_name(self._period))

    def _headline(self, width: int) -> list[Line]:
        return [spending.headline(self._result, self.state.prices.currency)] if self._result else []

    def _comparison(self) -> Line:
        text = spending.comparison(self._result, self.state.prices.currency) if self._result else ""
        return [(text, "muted")] if text else []

    def _table_title(self) -> Line:
        if self._opened:
            return title_line(self._opened_name, msg("its sessions"))
        return title_line(spending.grouping_name(self._by))

    def _disclaimer(self) -> Line:
        return [(spending.disclaimer(self._result, self.state.prices), "muted")] if self._result else []

    def _tabs(self, width: int) -> Line:
        return (
            []
            if self._opened
            else tab_line([words.GROUPINGS[each] for each in GROUPINGS], GROUPINGS.index(self._by[0]))
        )

    def _omissions(self, width: int) -> list[Line]:
        skipped = self._result.skipped if self._result else []
        return left_out_lines(skipped, self.state.snapshot, self.state.how_to("doctor"), width)

    def _why_empty(self) -> Text:
        return msg("Nothing in this period. For another, {how}.", how=self.state.how_to("span")) if self._result else ""

    def _draw_chart(self, width: int, height: int) -> list[Line]:
        state, result = self.state, self._result
        if result is None or self._charted is None:
            return []
        if self._charted.by == WEEK_HOURS:
            return heat_map(self._charted, state.prices, state.now, width, in_money=self._in_money)
        row = self._groups.current
        chosen = date.fromisoformat(row.keys[0]) if row and result.by[0] == "day" else None
        currency = state.prices.currency if self._in_money else None
        return daily_chart(self._charted, _today(state), chosen, currency, width, height)

    def derive(self) -> None:
        state = self.state
        question = self._by, WEEK_HOURS if self._shows_heat else ("day",), self._period
        is_new_question = self._asked.changed(question, state.prices)
        if self._known.changed(state.serial) or is_new_question:
            self._adder.request(partial(self._recount, state, *question), urgent=is_new_question)

    async def _recount(
        self, state: State, by: tuple[str, ...], charted_by: tuple[str, ...], period: Period, job: Job
    ) -> None:
        result, self._charted = await asyncio.to_thread(_add_up, state, by, charted_by, period)
        is_same_grouping = self._result is not None and self._result.by == by
        self._result = result
        self._chart.set_class(charted_by == WEEK_HOURS, "heat")
        bar_width = max(10, self.app.size.width - (106 if by[0] in CALENDAR and len(by) == 1 else 140))
        self._groups.columns = spending.usage_columns(result, state.prices.currency, bar_width=bar_width)
        rows = sorted(result.rows, key=lambda row: row.keys[0], reverse=True) if by[0] in CALENDAR else result.rows
        self._groups.show(rows, follow=is_same_grouping)
        self._open(self._opened)

    def _open(self, key: str | None) -> None:
        """Show the sessions of the group with this key, or else all groups."""
        group = next((each for each in self._groups.rows if each.key == key), None)
        if group:
            snapshot = self.state.snapshot
            sessions = snapshot.archived_families.by_id | snapshot.families.by_id
            total = group.tokens.total or 1
            parts = [Part(id, sessions.get(id), tokens, tokens.total / total) for id, tokens in group.sessions.items()]
            self._parts.show(sorted(parts, key=lambda part: -part.share), follow=key == self._opened)
        self._opened = key if group else None
        self._opened_name = " / ".join(spending.labels(self._result, group)) if group and self._result else ""
        self._below.body = self._parts if group else self._groups

    def hints(self) -> Hints:
        if self._opened:
            return {"open": msg("show session"), "back": ""}
        row = self._groups.current
        urgent: Hints = {"price": ""} if row and row.cost.unpriced_tokens else {}
        return urgent | {
            "open": msg("sessions"),
            "group": "",
            "split": "",
            "span": "",
            "heat_map": msg("days") if self._shows_heat else "",
            "export": msg("report"),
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
        self._by = (GROUPINGS[index % len(GROUPINGS)],)
        self._open(None)

    def action_open(self) -> None:
        if not self._opened:
            self._open(group.key if (group := self._groups.current) else None)
        elif (part := self._parts.current) and part.session:
            self.shell.reveal(part.session)
        elif part:
            self.shell.tell(msg("That session was deleted; only its figures remain."))

    def action_group(self) -> None:
        self.choose_tab(GROUPINGS.index(self._by[0]) + 1)

    def action_split(self) -> None:
        first = self._by[0]
        choices = [(first,), *((first, second) for second in _SECOND_GROUPINGS if second != first)]
        self._by = choices[(choices.index(self._by) + 1) % len(choices)]
        self._open(None)

    def action_heat_map(self) -> None:
        self._shows_heat = not self._shows_heat

    def action_price(self) -> None:
        if (row := self._groups.current) and row.latest:
            self.shell.ask_price(row.latest)

    def action_export(self) -> None:
        state, by, period = self.state, self._by, self._period
        usual_name = f"dsh-usage-{period.until or _today(state)}.md"

        def write(name: str) -> list[Text]:
            text = markdown(*_add_up(state, by, ("session",), period), state.prices, state.now)
            return save_text(self.shell.host, state.snapshot, text, name, usual_name)

        async def save(name: str, job: Job) -> None:
            self.shell.tell(" ".join(map(tr, await asyncio.to_thread(write, name))))

        def accepted(typed: str) -> None:
            if name := typed.strip():
                self.shell.jobs.start("Report", partial(save, name), about=name)

        self.shell.prompt(PromptRequest(label=msg("Write the report to"), value=usual_name, accepted=accepted))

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
                if not until and re.fullmatch(r"\s*\d{4}[-/.]\d\d?\s*", since):  # a month
                    until = since
                self._dates = parse_period(since.strip(), until.strip(), _today(self.state))

        hint = msg("{days}, or {month}, or {span}", days="2027-01-01 to 2027-01-15", month="2026-12", span="14d")
        self.shell.prompt(PromptRequest(label=msg("Period"), hint=hint, accepted=accepted))
