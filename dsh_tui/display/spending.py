"""The usage table."""

from collections.abc import Callable
from itertools import zip_longest

from dsh_tui import units
from dsh_tui.api import Group, Period, PriceBook, Usage
from dsh_tui.display import words
from dsh_tui.display.figures import assumed_note, money, percent, unpriced_note
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Column, Line, bar, cells
from dsh_tui.display.words import word
from dsh_tui.messages import Text, clauses, msg

_KEY_WIDTHS = {"day": 10, "week": 10, "month": 10, "hour": 16}


def _tokens(id: str, title: Text, count: Callable[[Group], int], *, shed: int = 0, role: str = "") -> Column[Group]:
    return Column(id, title, 6, lambda row: [(units.count(count(row)), role)], right=True, shed=shed)


def period_name(period: Period) -> str:
    since = str(period.since) if period.since else msg("the beginning")
    return say("{since} to {until}", since=since, until=str(period.until) if period.until else msg("today"))


def grouping_name(by: tuple[str, ...]) -> str:
    first, *second = (tr(words.GROUPINGS[each]).lower() for each in by)
    return say("By {first} and {second}", first=first, second=second[0]) if second else say("By {first}", first=first)


def labels(usage: Usage, row: Group) -> list[str]:
    """One for each grouping. The total has a key for only the first."""
    pairs = zip_longest(usage.by, row.keys, fillvalue="")
    return [(by == "session" and usage.titles.get(key)) or word(words.USAGE_KEYS, key) for by, key in pairs]


def _key_column(usage: Usage, index: int) -> Column[Group]:
    by = usage.by[index]
    width = _KEY_WIDTHS.get(by, 18)
    return Column(by, words.GROUPINGS[by], width, lambda row: [(labels(usage, row)[index], "")], grow=1)


def usage_columns(usage: Usage, currency: str, *, bar_width: int = 0) -> list[Column[Group]]:
    most = max((row.tokens.total for row in usage.rows), default=0)

    def cost(row: Group) -> Line:
        return [(money(row.cost, currency), "muted" if row.cost.known is None else "bold")]

    leading = [_key_column(usage, index) for index in range(len(usage.by))]
    if most and bar_width:
        leading.append(
            Column("bar", "", bar_width, lambda row: bar(row.tokens.total / most, bar_width, "accent"), shed=8)
        )
    return [
        *leading,
        Column("sessions", msg("Sessions"), 8, lambda row: [(f"{len(row.sessions):,}", "muted")], right=True, shed=6),
        Column("requests", msg("Requests"), 8, lambda row: [(f"{row.tokens.requests:,}", "")], right=True, shed=2),
        _tokens("input", msg("Input"), lambda row: row.tokens.input, shed=3),
        _tokens("cache_read", msg("Cache read"), lambda row: row.tokens.cache_read, shed=5),
        _tokens("cache_write", msg("Cache write"), lambda row: row.tokens.cache_write, shed=7),
        _tokens("output", msg("Output"), lambda row: row.tokens.output, shed=4),
        _tokens("total", msg("Total"), lambda row: row.tokens.total, role="bold"),
        Column("hits", msg("Hits"), 4, lambda row: [(percent(row.tokens.cache_hit), "")], right=True, shed=1),
        Column("cost", msg("Cost"), max(9, cells(say("unpriced"))), cost, right=True),
    ]


def _change(now: float | None, before: float | None) -> Line:
    if now is None or not before:
        return []
    change = now / before - 1
    amount = f"{abs(change):.0%}" if change < 9 else f"×{now / before:,.0f}"
    return [(f" {'▲' if change >= 0 else '▼'}{amount}", "poor" if change > 0 else "good")]


def headline(usage: Usage, currency: str) -> Line:
    total = usage.total
    previous = usage.previous or Group(())
    return [
        (say("{tokens} tokens", tokens=units.count(total.tokens.total)), "bold"),
        *_change(total.tokens.total, previous.tokens.total),
        (" · ", "muted"),
        (money(total.cost, currency), "bold"),
        *_change(total.cost.known, previous.cost.known),
        (" · " + say("{share} cache hits", share=percent(total.tokens.cache_hit)), "muted"),
    ]


def comparison(usage: Usage, currency: str) -> str:
    previous = usage.previous
    if previous is None or not previous.tokens.total:
        return ""
    tokens = units.count(previous.tokens.total)
    return say("The period before: {tokens} tokens, {cost}", tokens=tokens, cost=money(previous.cost, currency))


def disclaimer(usage: Usage, prices: PriceBook) -> str:
    parts: list[Text] = [msg("Estimated at prices of {date}", date=str(prices.date))]
    if unpriced := unpriced_note(usage.total.cost):
        parts.append(unpriced)
    if assumed := assumed_note(usage.total.cost):
        parts.append(assumed)
    if usage.passes_over_deleted:
        parts.append(msg("deleted sessions are left out, since a filter cannot judge them"))
    if usage.skipped:
        parts.append(msg("incomplete, as {count:,} could not be read whole", count=len(usage.skipped)))
    return say("{clauses}.", clauses=clauses(parts))
