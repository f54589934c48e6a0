"""What the usage view draws besides its main table: the days as columns, and the sessions of one row."""

import math
from datetime import date, timedelta
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.api import Session, Tokens, Usage
from dsh_tui.display.figures import percent
from dsh_tui.display.language import say
from dsh_tui.display.lines import Column, Line, bar
from dsh_tui.messages import msg
from dsh_tui.ui.widgets.charts import column_chart


class Part(NamedTuple):
    id: str
    session: Session | None
    tokens: Tokens
    share: float


def _name_cell(part: Part) -> Line:
    return [(part.session.title, "") if part.session else (part.id, "muted")]


def _project_cell(part: Part) -> Line:
    return [(part.session.project, "muted")] if part.session else []


def _place_cell(part: Part) -> Line:
    if part.session is None:
        return [(say("deleted"), "muted")]
    return [(say("archived"), "muted")] if part.session.archived else []


def _share_cell(part: Part) -> Line:
    return [*bar(part.share, 10, "accent"), (f"{percent(part.share):>5}", "muted")]


PART_COLUMNS: list[Column[Part]] = [
    Column("session", msg("Session"), 20, _name_cell, grow=3),
    Column("project", msg("Project"), 10, _project_cell, grow=1, shed=2),
    Column("place", "", 8, _place_cell, shed=1),
    Column("requests", msg("Requests"), 8, lambda part: [(f"{part.tokens.requests:,}", "")], right=True, shed=3),
    Column("tokens", msg("Tokens"), 6, lambda part: [(units.count(part.tokens.total), "bold")], right=True),
    Column("share", msg("Share"), 15, _share_cell),
]


def daily_chart(
    daily: Usage, today: date, chosen: date | None, currency: str | None, width: int, height: int
) -> list[Line]:
    """Of cost if there is a currency, and else of tokens."""
    known = {date.fromisoformat(group.key): group for group in daily.rows}
    last = daily.period.until or max([today, *known])
    first = daily.period.since or min([last, *known])
    count = max(1, (last - first).days + 1)
    stride = math.ceil(count / max(1, width - 10))
    values = [0.0] * math.ceil(count / stride)
    for day, group in known.items():
        values[(day - first).days // stride] += group.cost.amount if currency else group.tokens.total
    pattern = "%m-%d" if count <= 366 else "%Y-%m"
    names = [(first + timedelta(index * stride)).strftime(pattern) for index in range(len(values))]

    def show(amount: float) -> str:
        return units.money(amount, currency) if currency else units.count(amount)

    return column_chart(values, names, show, (chosen - first).days // stride if chosen else None, width, height)
