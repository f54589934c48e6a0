"""How single figures read."""

from dsh_tui import units
from dsh_tui.api import Cost, Stats
from dsh_tui.display.language import say, say_counted

_SYMBOLS = {"USD": "$", "CNY": "¥"}


def money(cost: Cost, currency: str) -> str:
    """A `+` says that some of the tokens have no price."""
    if cost.known is None:
        return say("unpriced")
    symbol = _SYMBOLS[currency]
    more = "+" if cost.unpriced_tokens else ""
    if 0 < cost.amount < 0.0005:
        return f"<{symbol}0.001{more}"
    if 0 < cost.amount < 0.1:
        return f"{symbol}{max(cost.amount, 0.001):.3f}{more}"
    digits = 0 if cost.amount >= 1000 else 2
    return f"{symbol}{cost.amount:,.{digits}f}{more}"


def unpriced_note(cost: Cost) -> str:
    if not cost.unpriced_tokens:
        return ""
    share = cost.unpriced_tokens / (cost.priced_tokens + cost.unpriced_tokens)
    return say("{tokens} tokens ({share:.0%}) are unpriced", tokens=units.count(cost.unpriced_tokens), share=share)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{int(100 * share + 0.5)}%"


def activity(stats: Stats) -> list[tuple[str, str]]:
    running = say("{count:,} running", count=stats.running)
    waiting = say_counted("{count:,} needs you", "{count:,} need you", stats.needs_you)
    return [
        (running, "accent" if stats.running else "muted"),
        (waiting, "bold poor" if stats.needs_you else "muted"),
    ]


def sizes(stats: Stats, backup_bytes: int) -> list[str]:
    """What the sessions take on disk, wherever they are."""
    parts = [say("{count:,} in DSH, {size}", count=stats.active, size=units.size(stats.live_bytes))]
    if stats.archived:
        parts.append(say("{count:,} archived, {size}", count=stats.archived, size=units.size(stats.archived_bytes)))
    if backup_bytes:
        parts.append(say("backups {size}", size=units.size(backup_bytes)))
    return parts


def holdings(stats: Stats, backup_bytes: int) -> list[str]:
    pinned = say("{count:,} pinned", count=stats.pinned)
    total = say("{count:,} total", count=stats.total)
    return [*sizes(stats, backup_bytes), pinned, total]
