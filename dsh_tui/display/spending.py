"""The usage table."""

from collections.abc import Callable

from dsh_tui import units
from dsh_tui.api import Group, PriceBook, Usage
from dsh_tui.display import words
from dsh_tui.display.figures import money, percent, unpriced_note
from dsh_tui.display.language import say
from dsh_tui.display.lines import Column, Line, bar, cells
from dsh_tui.display.words import word
from dsh_tui.messages import Text, clauses, msg


def _tokens(id: str, title: Text, count: Callable[[Group], int], *, shed: int = 0, role: str = "") -> Column[Group]:
    return Column(id, title, 6, lambda row: [(units.count(count(row)), role)], right=True, shed=shed)


def usage_columns(by: str, currency: str, most: int = 0, room: int = 24) -> list[Column[Group]]:
    """Given the largest total, there is a column of bars, `room` cells wide."""

    def cost(row: Group) -> Line:
        return [(money(row.cost, currency), "muted" if row.cost.known is None else "bold")]

    key_width = 18 if by in ("project", "model") else 10
    leading: list[Column[Group]] = [
        Column("key", words.GROUPINGS[by], key_width, lambda row: [(word(words.USAGE_KEYS, row.key), "")], grow=1)
    ]
    if most:
        leading.append(Column("bar", "", room, lambda row: bar(row.tokens.total / most, room, "accent"), shed=8))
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
    previous = usage.previous or Group("")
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
    if usage.skipped:
        parts.append(msg("incomplete, as {count:,} could not be read whole", count=len(usage.skipped)))
    return say("{clauses}.", clauses=clauses(parts))
