"""Tokens and cost over time, from live, archived and deleted sessions, each counted once."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from msgspec import Struct, field

from dsh_tui import units
from dsh_tui.catalog.data_dir import DataDir, Spent
from dsh_tui.catalog.prices import Cost, PriceBook
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.dsh.home import Skipped
from dsh_tui.errors import BadUsage
from dsh_tui.messages import msg
from dsh_tui.projection.spending import Bucket, Tokens

CALENDAR = ("day", "week", "month")
GROUPINGS = (*CALENDAR, "project", "model")


class Period(NamedTuple):
    """Local days, both ends included."""

    since: date | None = None
    until: date | None = None

    def holds(self, day: date) -> bool:
        return (self.since or day) <= day <= (self.until or day)

    def before(self, today: date) -> Period | None:
        """As many days again, ending where this begins."""
        if self.since is None:
            return None
        days = ((self.until or today) - self.since).days + 1
        return Period(self.since - timedelta(days), self.since - timedelta(1)) if 0 < days < 40_000 else None


class Group(Struct):
    key: str
    tokens: Tokens = field(default_factory=Tokens)
    cost: Cost = field(default_factory=Cost)
    sessions: dict[str, Tokens] = {}  # each one's part, by id


class Usage(Struct, frozen=True):
    by: str
    period: Period
    rows: list[Group]
    total: Group
    previous: Group | None
    skipped: list[Skipped]


def parse_day(text: str, today: date, last: bool = False) -> date:
    """A month means its first day, or with `last` its last. `7d` is the first of the last seven days."""
    typed = text.strip().lower().replace("/", "-").replace(".", "-")
    try:
        if typed == "today":
            return today
        if typed == "yesterday":
            return today - timedelta(days=1)
        if not typed[:4].isdigit() or not typed[-1].isdigit():
            days, rest = divmod(units.parse_duration(text), units.DAY)
            if rest or not days:  # usage goes by the day, and "6m" was hardly meant as minutes
                raise ValueError
            return today - timedelta(days - 1)
        if typed.count("-") == 1:
            first = datetime.strptime(typed, "%Y-%m").date()
            day = (first + timedelta(31)).replace(day=1) - timedelta(1) if last else first
        elif "-" in typed:
            day = datetime.strptime(typed, "%Y-%m-%d").date()
        else:
            day = date.fromisoformat(typed)  # all eight digits: 202611 could be a month or a day
        if day.year >= 1970:
            return day
    except ValueError, OverflowError:
        pass
    raise BadUsage(
        msg('"{text}" is not a day: use 2027-01-31, 2027-01, today, yesterday, or a span such as 7d or 6mo', text=text)
    )


def parse_period(since: str | None, until: str | None, today: date) -> Period:
    period = Period(
        since=parse_day(since, today) if since else None,
        until=parse_day(until, today, last=True) if until else None,
    )
    if period.since and period.until and period.since > period.until:
        raise BadUsage(
            msg(
                "the period ends ({until}) before it begins ({since})", until=str(period.until), since=str(period.since)
            )
        )
    return period


def calendar_key(by: str, day: date) -> str:
    if by == "week":
        return "{}-W{:02}".format(*day.isocalendar())
    return day.isoformat()[: 7 if by == "month" else 10]


def left_behind_by(session: Session) -> list[Spent]:
    """What keeps the totals true once the session has gone."""
    spending = [(bucket, tokens) for bucket, tokens in session.summary.spending.own.items() if tokens.requests]
    incomplete_until = max(session.written, session.last_active) if session.losses else None
    spent = Spent(session.id, session.header.created, session.header.cwd, spending, incomplete_until)
    return [spent] if spending or incomplete_until else []


def _gone_unread(snapshot: Snapshot, period: Period) -> Iterator[Skipped]:
    reason = msg("its log could not be read whole when it was deleted or set aside")
    for spent in snapshot.spent or ():
        if spent.incomplete_until is None:
            continue
        if spent.id in snapshot.families.by_id or spent.id in snapshot.archived_families.by_id:
            continue
        first, last = (date.fromtimestamp(time // 1000) for time in (spent.created, spent.incomplete_until))
        if (period.since or last) <= last and first <= (period.until or first):
            path = str(DataDir(snapshot.home).spent)
            yield Skipped(path, msg("{id}: {reason}", id=spent.id, reason=reason), spent.id)


class _Spender(NamedTuple):
    id: str
    cwd: str | None
    spending: Iterable[tuple[Bucket, Tokens]]


def _spenders(snapshot: Snapshot) -> Iterable[_Spender]:
    """Of several copies of a session, the one that got furthest stands for all."""
    best: dict[tuple[str, int], tuple[int, _Spender]] = {}
    for spent in snapshot.spent or ():
        total = sum(tokens.total for _, tokens in spent.spending)
        best[spent.id, spent.created] = total, _Spender(spent.id, spent.cwd, spent.spending)
    for session in snapshot.all:
        key = session.id, session.header.created
        total = session.tokens.total
        if key not in best or total >= best[key][0]:
            best[key] = total, _Spender(session.id, session.header.cwd, session.summary.spending.own.items())
    return [spender for _, spender in best.values()]


def usage(snapshot: Snapshot, prices: PriceBook, by: str, period: Period, today: date) -> Usage:
    local_day: Callable[[int], date] = cache(lambda time: date.fromtimestamp(time // 1000))
    key_of: Callable[[date], str] = cache(lambda day: calendar_key(by, day))
    earlier = period.before(today)
    groups: dict[str, Group] = {}
    previous = Group("previous")
    for spender in _spenders(snapshot):
        for item in spender.spending:
            bucket, tokens = item
            if not tokens.requests:
                continue
            day = local_day(bucket.time)
            if period.holds(day):
                key = key_of(day) if by in CALENDAR else (bucket.model if by == "model" else spender.cwd) or "unknown"
                group = groups.get(key) or groups.setdefault(key, Group(key))
            elif earlier and earlier.holds(day):
                group = previous
            else:
                continue
            group.cost.add(prices.cost((item,)))
            group.sessions.setdefault(spender.id, Tokens()).add(tokens)
    total = Group("total")
    for group in (previous, *groups.values()):
        for part in group.sessions.values():
            group.tokens.add(part)
    for group in groups.values():
        total.tokens.add(group.tokens)
        total.cost.add(group.cost)
        for session_id, part in group.sessions.items():
            total.sessions.setdefault(session_id, Tokens()).add(part)
    rows = sorted(groups.values(), key=lambda group: (0 if by in CALENDAR else -group.tokens.total, group.key))
    skipped = [*snapshot.left_out(snapshot.all), *_gone_unread(snapshot, period)]
    if snapshot.spent is None:
        skipped.append(Skipped(str(DataDir(snapshot.home).spent), msg("the tokens of deleted sessions cannot be read")))
    return Usage(by, period, rows, total, previous if earlier else None, skipped)
