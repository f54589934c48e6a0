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


def sizes(stats: Stats, backup_bytes: int) -> list[str]:
    """What the sessions take on disk, wherever they are."""
    parts = [f"{stats.active:,} in DSH, {units.size(stats.live_bytes)}"]
    if stats.archived:
        parts.append(f"{stats.archived:,} archived, {units.size(stats.archived_bytes)}")
    if backup_bytes:
        parts.append(f"backups {units.size(backup_bytes)}")
    return parts


def holdings(stats: Stats, backup_bytes: int) -> list[str]:
    return [*sizes(stats, backup_bytes), f"{stats.pinned:,} pinned", f"{stats.total:,} total"]
