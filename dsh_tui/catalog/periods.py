"""Spans of days, as people type them."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.errors import BadUsage
from dsh_tui.messages import msg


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
