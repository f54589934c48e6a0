"""A week of hours, shaded by what was spent in each."""

import math
from datetime import datetime, timedelta

from dsh_tui import units
from dsh_tui.api import Cost, PriceBook, Usage
from dsh_tui.display import words
from dsh_tui.display.figures import money
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Line, fit, padded, widest

_SHADES = "·░▒▓█"
_WIDEST_CELL = 6


def peak_hours(prices: PriceBook, now: int) -> set[tuple[int, int]]:
    """By local weekday and hour. An hour counts if a peak covers its middle."""
    today = datetime.fromtimestamp(now // units.SECOND).replace(hour=0, minute=30, second=0)
    hours = (today + timedelta(hours=count) for count in range(7 * 24))
    return {
        (each.weekday(), each.hour) for each in hours if prices.is_usually_peak(int(each.timestamp() * units.SECOND))
    }


def peak_note(cost: Cost, currency: str) -> str:
    if not cost.peak_extra:
        return say("DeepSeek's peak hours cost nothing extra here.")
    extra = money(Cost(cost.peak_extra), currency)
    return say(
        "DeepSeek's peak hours cost {extra} extra, {share:.0%} of all.",
        extra=extra,
        share=cost.peak_extra / cost.amount,
    )


def heat_map(usage: Usage, prices: PriceBook, now: int, width: int, *, in_money: bool) -> list[Line]:
    """`usage` is grouped by `WEEK_HOURS`."""
    amounts = {
        (int(row.keys[0]), int(row.keys[1])): row.cost.amount if in_money else row.tokens.total for row in usage.rows
    }
    most = max(amounts.values(), default=0) or 1
    peaks = peak_hours(prices, now)
    gutter = widest(words.WEEKDAYS) + 1
    cell = max(1, min(_WIDEST_CELL, (width - gutter) // 24))
    filled = cell - 1 if cell > 2 else cell

    def row(day: int) -> Line:
        line = [(padded(tr(words.WEEKDAYS[day]), gutter), "muted")]
        for hour in range(24):
            level = math.ceil((len(_SHADES) - 1) * amounts.get((day, hour), 0) / most)
            shade = _SHADES[level] * filled if level else _SHADES[0].center(filled)
            line.append((shade.ljust(cell), "poor" if (day, hour) in peaks else "accent" if level else "faint"))
        return line

    step = math.ceil(3 / cell)
    hours = "".join(f"{hour:<{cell * step}}" for hour in range(0, 24, step))
    marked = {hour for _, hour in peaks}
    marks = "".join(("▲" if hour in marked else "").center(filled).ljust(cell) for hour in range(24))
    lines = [
        [(" " * gutter + hours, "muted")],
        *map(row, range(7)),
        [(" " * gutter + marks, "poor")],
        [("▲ ", "poor"), (peak_note(usage.total.cost, prices.currency), "muted")],
    ]
    return [fit(line, width) for line in lines]
