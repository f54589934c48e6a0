"""How single figures read."""

from dsh_tui import units
from dsh_tui.catalog.prices import Cost
from dsh_tui.catalog.snapshot import Stats

_SYMBOLS = {"USD": "$", "CNY": "¥"}


def money(cost: Cost, currency: str) -> str:
    """A `+` says that some of the tokens have no price."""
    if cost.known is None:
        return "unpriced"
    digits = 0 if cost.amount >= 1000 else 2 if cost.amount >= 0.1 or not cost.amount else 3
    amount = f"{_SYMBOLS[currency]}{max(cost.amount, 0.001) if cost.amount else 0:,.{digits}f}"
    return "<" * (0 < cost.amount < 0.0005) + amount + "+" * bool(cost.unpriced_tokens)


def unpriced_note(cost: Cost) -> str:
    share = cost.unpriced_tokens / ((cost.priced_tokens + cost.unpriced_tokens) or 1)
    return f"{units.count(cost.unpriced_tokens)} tokens ({share:.0%}) are unpriced" if cost.unpriced_tokens else ""


def percent(share: float | None) -> str:
    return "–" if share is None else f"{int(100 * share + 0.5)}%"


def activity(stats: Stats) -> list[tuple[str, str]]:
    return [
        (f"{stats.running:,} running", "accent" if stats.running else "muted"),
        (f"{stats.needs_you:,} need{'s' * (stats.needs_you == 1)} you", "bold poor" if stats.needs_you else "muted"),
    ]


def holdings(stats: Stats) -> list[str]:
    counts = {"active": stats.active, "archived": stats.archived, "pinned": stats.pinned, "total": stats.total}
    return [*(f"{count:,} {name}" for name, count in counts.items()), units.size(stats.bytes)]
