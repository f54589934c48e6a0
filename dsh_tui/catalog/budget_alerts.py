"""One alert when a cost passes 80% of its budget, and one when it passes all of it."""

from collections.abc import Iterator

from dsh_tui import units
from dsh_tui.catalog.alerts import Alert, AlertKind
from dsh_tui.catalog.budgets import WARNING_SHARE, Scope, Standing, calendar_standings, glance, session_standings
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot, changed_since
from dsh_tui.messages import Message, msg
from dsh_tui.settings import Settings

_CHECK_EVERY = 2 * units.SECOND
_PERIODS = {Scope.DAY: "%Y-%m-%d", Scope.MONTH: "%Y-%m"}


def _message(standing: Standing, currency: str) -> Message:
    spent = units.money(standing.cost.amount, currency)
    limit = units.money(standing.limit, currency)
    amounts = msg("{spent}, {share:.0%} of its budget of {limit}", spent=spent, share=standing.share, limit=limit)
    if unpriced := standing.cost.unpriced_tokens:
        amounts = msg("{amounts}, without {tokens} unpriced tokens", amounts=amounts, tokens=units.count(unpriced))
    if standing.scope is Scope.DAY:
        return msg("brought today's cost to {amounts}", amounts=amounts)
    if standing.scope is Scope.MONTH:
        return msg("brought this month's cost to {amounts}", amounts=amounts)
    return msg("has cost {amounts}", amounts=amounts)


class BudgetAlerts:
    def __init__(self) -> None:
        self._priced: tuple[Settings, PriceBook] | None = None
        self._seen: dict[str, Session] | None = None
        self._checked_at = 0
        self._told: dict[tuple[Scope, str, float], int] = {}  # how many of the two marks, by period or id, and limit

    def check(self, snapshot: Snapshot, now: int, settings: Settings) -> list[Alert]:
        """Call it for each snapshot and as time passes. What the first look finds is no news."""
        if snapshot.scanning:
            return []
        is_first_look = self._seen is None
        if self._priced is None or self._priced[0] is not settings:
            self._priced = settings, PriceBook(settings)
            self._seen = {}
        elif snapshot.live is self._seen or 0 <= now - self._checked_at < _CHECK_EVERY:
            return []
        self._checked_at = now
        standings = list(self._standings(snapshot, now, *self._priced))
        self._seen = snapshot.live
        news = [each for each in standings if self._is_news(each, now)]
        if is_first_look or not news or not snapshot.live:
            return []
        latest = max(snapshot.live.values(), key=lambda each: each.last_active)
        return [
            Alert(AlertKind.BUDGET, _message(each, settings.currency), now, each.session or latest) for each in news
        ]

    def _standings(self, snapshot: Snapshot, now: int, settings: Settings, prices: PriceBook) -> Iterator[Standing]:
        if settings.day_budget or settings.month_budget:
            yield from calendar_standings(
                glance(snapshot, prices, now, with_month=bool(settings.month_budget)), settings
            )
        if settings.session_budget:
            changed = changed_since(self._seen or {}, snapshot.live)
            for standing in session_standings(changed, snapshot.families, prices, settings.session_budget):
                family = snapshot.families.tree(standing.session) if standing.session else []
                if any(now - each.last_active < units.HOUR for each in family):
                    yield standing
                else:  # a new budget must not raise an alert for every old session
                    self._is_news(standing, now)

    def _is_news(self, standing: Standing, now: int) -> bool:
        what = standing.session.id if standing.session else units.local(now, _PERIODS[standing.scope])
        key = standing.scope, what, standing.limit
        marks = sum(standing.share >= mark for mark in (WARNING_SHARE, 1))
        if marks <= self._told.get(key, 0):
            return False
        self._told[key] = marks
        return True
