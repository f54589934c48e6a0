"""How single figures read."""

from dsh_tui import units
from dsh_tui.api import Cost, Stats
from dsh_tui.display.language import say, say_counted


def money(cost: Cost, currency: str, *, rounded: bool = False, in_cents: bool = False) -> str:
    """`≈` says that some of the prices are assumed, and `+` that some of the tokens have none."""
    if cost.known is None:
        return say("unpriced")
    sign = units.CURRENCY_SIGNS[currency]
    if rounded and (cost.amount >= 10 or float(cost.amount).is_integer()):
        amount = f"{sign}{cost.amount:,.0f}"
    elif in_cents:
        amount = f"<{sign}0.01" if 0 < cost.amount < 0.005 else f"{sign}{cost.amount:,.2f}"
    else:
        amount = units.money(cost.amount, currency)
    return f"{'≈' if cost.assumed_tokens else ''}{amount}{'+' if cost.unpriced_tokens else ''}"


def assumed_note(cost: Cost) -> str:
    if not cost.assumed_tokens:
        return ""
    return say(
        "for {tokens} the maker's price is assumed (≈)",
        tokens=units.count(cost.assumed_tokens),
    )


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
