"""The usage table."""

from dsh_tui import units
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.usage import Group, Usage
from dsh_tui.display.figures import money, percent, unpriced_note
from dsh_tui.display.lines import Column, Line, bar


def usage_columns(by: str, currency: str, most: int = 0, room: int = 24) -> list[Column[Group]]:
    """Given the largest total, there is a column of bars, `room` cells wide."""

    def counted(title: str, field: str, shed: int, role: str = "") -> Column[Group]:
        return Column(
            title, max(6, len(title)), lambda row: [(units.count(getattr(row.tokens, field)), role)], True, shed=shed
        )

    return [
        Column(by.capitalize(), 18 if by in ("project", "model") else 10, lambda row: [(row.key, "")], grow=1),
        *[Column[Group]("", room, lambda row: bar(row.tokens.total / most, room, "accent"), shed=8)] * bool(most),
        Column("Sessions", 8, lambda row: [(f"{len(row.sessions):,}", "muted")], True, shed=6),
        Column("Requests", 8, lambda row: [(f"{row.tokens.requests:,}", "")], True, shed=2),
        counted("Input", "input", 3),
        counted("Cache read", "cache_read", 5),
        counted("Cache write", "cache_write", 7),
        counted("Output", "output", 4),
        counted("Total", "total", 0, "bold"),
        Column("Hits", 4, lambda row: [(percent(row.tokens.cache_hit), "")], True, shed=1),
        Column(
            "Cost", 9, lambda row: [(money(row.cost, currency), "muted" if row.cost.known is None else "bold")], True
        ),
    ]


def _change(now: float | None, before: float | None) -> Line:
    if now is None or not before:
        return []
    change = now / before - 1
    amount = f"{abs(change):.0%}" if change < 9 else f"×{now / before:,.0f}"
    return [(f" {'▲' if change >= 0 else '▼'}{amount}", "poor" if change > 0 else "good")]


def headline(usage: Usage, currency: str) -> Line:
    total, previous = usage.total, usage.previous or Group("")
    return [
        (f"{units.count(total.tokens.total)} tokens", "bold"),
        *_change(total.tokens.total, previous.tokens.total),
        (" · ", "muted"),
        (money(total.cost, currency), "bold"),
        *_change(total.cost.known, previous.cost.known),
        (f" · {percent(total.tokens.cache_hit)} cache hits", "muted"),
    ]


def comparison(usage: Usage, currency: str) -> str:
    previous = usage.previous
    if previous is None or not previous.tokens.total:
        return ""
    return f"The period before: {units.count(previous.tokens.total)} tokens, {money(previous.cost, currency)}"


def disclaimer(usage: Usage, prices: PriceBook) -> str:
    parts = [f"Estimated at prices of {prices.date}", unpriced_note(usage.total.cost)]
    if usage.skipped:
        parts.append(f"incomplete, as {len(usage.skipped):,} could not be read whole")
    return "; ".join(filter(None, parts)) + "."
