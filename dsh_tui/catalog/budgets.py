"""What today, the last hour and this month cost, and how that stands to the user's budgets."""

import calendar
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum, auto

from msgspec import Struct

from dsh_tui import units
from dsh_tui.catalog.prices import Cost, PriceBook
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families, Snapshot
from dsh_tui.catalog.spenders import spenders
from dsh_tui.projection.spending import SLOT
from dsh_tui.settings import Settings

WARNING_SHARE = 0.8


class Scope(StrEnum):
    DAY = auto()
    MONTH = auto()
    SESSION = auto()


class Glance(Struct, frozen=True, kw_only=True):
    today: Cost
    last_hour: Cost
    month: Cost | None  # only if it was asked for
    month_end: Cost | None  # where the month is heading, at its daily average so far


class Standing(Struct, frozen=True, kw_only=True):
    scope: Scope
    limit: float
    cost: Cost
    session: Session | None = None  # the head of the family, for a session's budget

    @property
    def share(self) -> float:
        return self.cost.amount / self.limit

    @property
    def is_exceeded(self) -> bool:
        return self.share >= 1


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * units.SECOND)


def glance(snapshot: Snapshot, prices: PriceBook, now: int, *, with_month: bool) -> Glance:
    midnight = datetime.fromtimestamp(now // units.SECOND).replace(hour=0, minute=0, second=0)
    day_start = _milliseconds(midnight)
    month_start = _milliseconds(midnight.replace(day=1))
    hour_start = now - units.HOUR
    since = min(month_start if with_month else day_start, hour_start - SLOT)
    spent = [item for each in spenders(snapshot, since) for item in each.spending if since <= item[0].time <= now]
    # Tokens are kept by the quarter of an hour, so the oldest quarter counts by how much of it lies in the hour.
    oldest = hour_start - hour_start % SLOT
    last_hour = prices.cost(item for item in spent if item[0].time == oldest).times(1 - hour_start % SLOT / SLOT)
    last_hour.add(prices.cost(item for item in spent if item[0].time > oldest))
    today = prices.cost(item for item in spent if item[0].time >= day_start)
    if not with_month:
        return Glance(today=today, last_hour=last_hour, month=None, month_end=None)
    month = prices.cost(item for item in spent if item[0].time >= month_start)
    days_gone = max(1, (now - month_start) / units.DAY)
    _, days = calendar.monthrange(midnight.year, midnight.month)
    return Glance(today=today, last_hour=last_hour, month=month, month_end=month.times(max(1, days / days_gone)))


def calendar_standings(seen: Glance, settings: Settings) -> Iterator[Standing]:
    if settings.day_budget:
        yield Standing(scope=Scope.DAY, limit=settings.day_budget, cost=seen.today)
    if settings.month_budget and seen.month:
        yield Standing(scope=Scope.MONTH, limit=settings.month_budget, cost=seen.month)


def session_standings(sessions: list[Session], families: Families, prices: PriceBook, limit: float) -> list[Standing]:
    """Of the families that these sessions are in: a subagent spends from its parent's budget."""
    if not limit:
        return []
    heads = {head.key: head for each in sessions for head in [each, *families.ancestors(each)][-1:]}
    return [
        Standing(scope=Scope.SESSION, limit=limit, cost=prices.of(*families.tree(head)), session=head)
        for head in heads.values()
    ]
