"""Tokens and cost over a period, in groups."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache

from msgspec import Struct, field

from dsh_tui import units
from dsh_tui.catalog.periods import Period
from dsh_tui.catalog.prices import Cost, PriceBook
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.catalog.spenders import Spender, left_out_of, spenders
from dsh_tui.dsh.home import Skipped
from dsh_tui.errors import BadUsage
from dsh_tui.messages import msg
from dsh_tui.projection.spending import Bucket, Tokens
lazy from dsh_tui.catalog.filter import Filter

GROUPINGS = ("day", "week", "month", "project", "model", "provider", "session", "hour")
WEEK_HOURS = ("weekday", "hour_of_day")  # for the heat map: from 0 for Monday, and for midnight
_PATTERNS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "hour": "%Y-%m-%d %H:00"}
CALENDAR = tuple(_PATTERNS)


class Group(Struct):
    keys: tuple[str, ...]  # one for each grouping
    tokens: Tokens = field(default_factory=Tokens)
    cost: Cost = field(default_factory=Cost)
    sessions: dict[str, Tokens] = {}  # each one's part, by id
    latest: Bucket | None = None  # what a price would be set for: an unpriced model if there is one

    @property
    def key(self) -> str:
        return " / ".join(self.keys)


class Usage(Struct, frozen=True, kw_only=True):
    by: tuple[str, ...]
    period: Period
    filter: str
    rows: list[Group]
    total: Group
    previous: Group | None
    titles: dict[str, str]  # of the sessions that still exist, by id
    skipped: list[Skipped]
    passes_over_deleted: bool  # since a filter cannot judge them


def parse_groupings(typed: str) -> tuple[str, ...]:
    by = tuple(dict.fromkeys(re.split(r"\s*[,，+]\s*|\s+", typed.strip().lower())))
    if unknown := [each for each in by if each not in GROUPINGS]:
        raise BadUsage(msg('"{name}" is no grouping; use one of {known}', name=unknown[0], known=", ".join(GROUPINGS)))
    if len(by) > 2:
        raise BadUsage(msg('give one grouping or two, not "{typed}"', typed=typed))
    return by


def _key_maker(by: str) -> Callable[[Spender, Bucket], str]:
    match by:
        case "project":
            return lambda spender, bucket: spender.cwd or "unknown"
        case "session":
            return lambda spender, bucket: spender.id
        case "model":
            return lambda spender, bucket: bucket.model or "unknown"
        case "provider":
            return lambda spender, bucket: bucket.provider or "unknown"

    @cache
    def of_time(time: int) -> str:
        moment = datetime.fromtimestamp(time // units.SECOND)
        if by in WEEK_HOURS:
            return str(moment.weekday() if by == "weekday" else moment.hour)
        return moment.strftime(_PATTERNS[by])

    return lambda spender, bucket: of_time(bucket.time)


def _matching(snapshot: Snapshot, prices: PriceBook, filter: str, now: int) -> list[Spender]:
    everyone = spenders(snapshot)
    if not filter:
        return everyone
    chosen = {
        session.key
        for families in (snapshot.families, snapshot.archived_families)
        for session in Filter(filter, families, now, prices=prices).select(families.all, lambda each: each)
    }
    return [each for each in everyone if each.session and each.session.key in chosen]


def _total_of(groups: list[Group]) -> Group:
    total = Group(("total",))
    for group in groups:
        total.tokens.add(group.tokens)
        total.cost.add(group.cost)
        for session_id, part in group.sessions.items():
            total.sessions.setdefault(session_id, Tokens()).add(part)
    return total


def _in_order(groups: list[Group], by: tuple[str, ...]) -> list[Group]:
    """Times by the calendar, and all else by size, the rows of one first key together."""
    sizes: dict[str, int] = {}
    for group in groups:
        sizes[group.keys[0]] = sizes.get(group.keys[0], 0) + group.tokens.total

    def rank(group: Group) -> tuple[int, str, int, str]:
        first = 0 if by[0] in CALENDAR else -sizes[group.keys[0]]
        second = 0 if by[-1] in CALENDAR else -group.tokens.total
        return first, group.keys[0], second, group.keys[-1]

    return sorted(groups, key=rank)


def usage(
    snapshot: Snapshot, prices: PriceBook, by: tuple[str, ...], period: Period, now: int, *, filter: str = ""
) -> Usage:
    local_day = cache(units.local_day)
    key_makers = [_key_maker(each) for each in by]
    earlier = period.before(local_day(now))
    groups: dict[tuple[str, ...], Group] = {}
    previous = Group(("previous",))
    counted = _matching(snapshot, prices, filter, now)
    for spender in counted:
        for item in spender.spending:
            bucket, tokens = item
            if not tokens.requests:
                continue
            if period.holds(day := local_day(bucket.time)):
                keys = tuple([make(spender, bucket) for make in key_makers])
                group = groups.get(keys) or groups.setdefault(keys, Group(keys))
            elif earlier and earlier.holds(day):
                group = previous
            else:
                continue
            cost = prices.cost((item,))
            if cost.unpriced_tokens or not group.cost.unpriced_tokens:
                group.latest = bucket
            group.cost.add(cost)
            group.sessions.setdefault(spender.id, Tokens()).add(tokens)
    for group in (previous, *groups.values()):
        for part in group.sessions.values():
            group.tokens.add(part)
    rows = _in_order(list(groups.values()), by)
    return Usage(
        by=by,
        period=period,
        filter=filter,
        rows=rows,
        total=_total_of(rows),
        previous=previous if earlier else None,
        titles={each.id: each.session.title for each in counted if each.session and "session" in by},
        skipped=left_out_of(snapshot, period),
        passes_over_deleted=bool(filter and snapshot.spent),
    )
