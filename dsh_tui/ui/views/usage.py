"""Where the tokens and the money went."""

import math
from datetime import date, timedelta
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog import usage
from dsh_tui.catalog.prices import Cost
from dsh_tui.catalog.session import Session
from dsh_tui.display import spending
from dsh_tui.display.figures import money, percent
from dsh_tui.display.lines import Column, Line, bar
from dsh_tui.display.omissions import left_out_lines
from dsh_tui.projection.spending import Tokens
from dsh_tui.ui.bodies import Page, Table
from dsh_tui.ui.canvas import Panel, span_at, tab_line
from dsh_tui.ui.charts import column_chart
from dsh_tui.ui.model import Latest
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp

_SPANS = (30, 90, 365, None, 1, 7)


class _Part(NamedTuple):
    id: str
    session: Session | None
    tokens: Tokens
    share: float


def _where(part: _Part) -> str:
    return "deleted" if part.session is None else "archived" if part.session.archived else ""


_PART_COLUMNS: list[Column[_Part]] = [
    Column("Session", 20, lambda part: [(part.session.title, "") if part.session else (part.id, "muted")], grow=3),
    Column("Project", 10, lambda part: [(part.session.project if part.session else "", "muted")], grow=1, shed=2),
    Column("", 8, lambda part: [(_where(part), "muted")], shed=1),
    Column("Requests", 8, lambda part: [(f"{part.tokens.requests:,}", "")], True, shed=3),
    Column("Tokens", 6, lambda part: [(units.count(part.tokens.total), "bold")], True),
    Column("Share", 15, lambda part: [*bar(part.share, 10, "accent"), (f"{percent(part.share):>5}", "muted")]),
]


class UsageView(View):
    def __init__(self, host: DshApp) -> None:
        self._groups: Table[usage.Group] = Table([], lambda group: group.key)
        self._parts: Table[_Part] = Table(_PART_COLUMNS, lambda part: part.id)
        self._chart = Panel(Page(self._draw_chart), self._period_title, "chart")
        self._below = Panel(self._groups, self._table_title)
        super().__init__(host, self._chart, self._below)
        self._chart.active = False
        self._chart.head = lambda width: (
            [spending.headline(self._result, self.model.prices.currency)] if self._result else []
        )
        self._chart.caption = self._comparison
        self._below.caption = lambda: (
            [(spending.disclaimer(self._result, self.model.prices), "muted")] if self._result else []
        )
        self._below.head = self._head
        self._below.on_head_click = lambda x, y: self._group_by(span_at(self._tabs(), x) if y == 0 else None)
        self._groups.empty = lambda: (
            f"Nothing in this period. For another, {host.how_to('span')}." if self._result else ""
        )
        self._by, self._in_money = "day", False
        self._span: int | None = _SPANS[0]
        self._dates: usage.Period | None = None  # once the user has chosen some
        self._opened: str | None = None
        self._result: usage.Usage | None = None
        self._days: list[usage.Group] = []
        self._worker = Latest(self.model, "usage", rest=2)

    @property
    def _today(self) -> date:
        return date.fromtimestamp(self.model.clock() // 1000)

    @property
    def _period(self) -> usage.Period:
        return self._dates or usage.Period(self._today - timedelta(self._span - 1) if self._span else None)

    def tick(self) -> None:
        if self._result and self._result.period != self._period:  # midnight has passed
            self.update()

    def _tabs(self) -> Line:
        return tab_line([each.capitalize() for each in usage.GROUPINGS], usage.GROUPINGS.index(self._by))

    def _period_title(self) -> Line:
        since, until = self._period
        period = f"{since or 'the beginning'} to {until or 'today'}"
        return [("Cost" if self._in_money else "Tokens", "bold"), (f" · {period}", "muted")]

    def _head(self, width: int) -> list[Line]:
        skipped = self._result.skipped if self._result else []
        missing = left_out_lines(skipped, self.model.snapshot, self.host.how_to("doctor"), width)
        return missing if self._opened else [self._tabs(), *missing]

    def _comparison(self) -> Line:
        text = spending.comparison(self._result, self.model.prices.currency) if self._result else ""
        return [(text, "muted")] * bool(text)

    def _table_title(self) -> Line:
        return [(self._opened, "bold"), (" · its sessions", "muted")] if self._opened else [(f"By {self._by}", "bold")]

    def _draw_chart(self, width: int, height: int) -> list[Line]:
        if self._result is None:
            return []
        known = {date.fromisoformat(group.key): group for group in self._days}
        last = self._period.until or max([self._today, *known])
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
            return money(Cost(amount), self.model.prices.currency) if self._in_money else units.count(amount)

        return column_chart(values, names, show, chosen, width, height)

    def update(self) -> None:
        snapshot, prices, by, period, today = (
            self.model.snapshot,
            self.model.prices,
            self._by,
            self._period,
            self._today,
        )

        def compute() -> tuple[usage.Usage, usage.Usage]:
            result = usage.usage(snapshot, prices, by, period, today)
            return result, result if by == "day" else usage.usage(snapshot, prices, "day", period, today)

        self._worker.request(
            compute, self._take, urgent=not self._result or (self._result.by, self._result.period) != (by, period)
        )

    def _take(self, results: tuple[usage.Usage, usage.Usage]) -> None:
        earlier, result = self._result, results[0]
        self._result, self._days = result, results[1].rows
        most = max((row.tokens.total for row in result.rows), default=0)
        room = max(10, self.host.size.width - (100 if result.by in usage.CALENDAR else 130))
        self._groups.columns = spending.usage_columns(result.by, self.model.prices.currency, most, room)
        self._groups.show(
            result.rows[:: -1 if result.by in usage.CALENDAR else 1], follow=bool(earlier and earlier.by == result.by)
        )
        self._open(self._opened)
        self.host.redraw()

    def _open(self, key: str | None) -> None:
        group = next((each for each in self._groups.rows if each.key == key), None)
        snapshot, follow = self.model.snapshot, key == self._opened
        self._opened, self._below.body = (group.key, self._parts) if group else (None, self._groups)
        if group:
            parts = [
                _Part(
                    each,
                    snapshot.families.by_id.get(each) or snapshot.archived_families.by_id.get(each),
                    tokens,
                    tokens.total / (group.tokens.total or 1),
                )
                for each, tokens in group.sessions.items()
            ]
            self._parts.show(sorted(parts, key=lambda part: -part.share), follow)

    def _group_by(self, index: int | None) -> None:
        if index is not None:
            self._by, self._opened = usage.GROUPINGS[index % len(usage.GROUPINGS)], None
            self.update()

    def _set_period(self, period: usage.Period | None) -> None:
        self._dates = period
        self.update()

    def hints(self) -> dict[str, str]:
        if self._opened:
            return {"open": "show session", "back": ""}
        measure = "chart tokens" if self._in_money else "chart cost"
        return {
            "open": "sessions",
            "group": "",
            "span": "",
            "previous": "earlier",
            "next": "later",
            "measure": measure,
            "filter": "dates",
        }

    def back(self) -> bool:
        opened = self._opened
        self._open(None)
        return opened is not None

    def do_open(self) -> None:
        if not self._opened:
            self._open(group.key if (group := self._groups.current) else None)
        elif part := self._parts.current:
            if part.session:
                self.host.reveal(part.session)
            else:
                self.host.tell("That session was deleted; only its figures remain.")

    def do_group(self) -> None:
        self._group_by(usage.GROUPINGS.index(self._by) + 1)

    def do_measure(self) -> None:
        self._in_money = not self._in_money

    def do_span(self) -> None:
        self._span = _SPANS[(_SPANS.index(self._span) + 1) % len(_SPANS)]
        self._set_period(None)

    def do_previous(self) -> None:
        if (earlier := self._period.before(self._today)) and earlier.since and earlier.since.year >= 1970:
            self._set_period(earlier)

    def do_next(self) -> None:
        since, until = self._period
        if since and until and until < self._today:
            end = until + (until - since) + timedelta(1)
            following = usage.Period(until + timedelta(1), end if end < self._today else None)
            is_the_span = end == self._today and (until - since).days + 1 == self._span
            self._set_period(None if is_the_span else following)

    def do_filter(self) -> None:
        def done(text: str | None) -> None:
            if text and text.split():
                since, _, until = text.replace(" to ", "..").partition("..")
                self._set_period(usage.parse_period(since.strip(), until.strip(), self._today))

        self.host.prompt("Period", "", done, hint="2027-01-01 to 2027-01-15, or 2026-12 to 2026-12, or 14d")
