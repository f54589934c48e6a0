"""Usage as a Markdown report that is fit to hand on."""

from collections.abc import Iterator
from functools import partial

from dsh_tui import api, units
from dsh_tui.api import Group, PriceBook, Usage
from dsh_tui.display import spending, words
from dsh_tui.display.figures import money, percent
from dsh_tui.display.language import say, tr

_DEAREST = 10


def _table(titles: list[str], rows: list[list[str]], *, names: int) -> Iterator[str]:
    """The first `names` columns are text, and the others figures."""
    rule = ["---" if index < names else "--:" for index in range(len(titles))]
    for row in (titles, rule, *rows):
        yield f"| {' | '.join(cell.replace('|', '\\|') for cell in row)} |"
    yield ""


def _figures(group: Group, currency: str) -> list[str]:
    tokens = group.tokens
    cost = money(group.cost, currency, in_cents=True)
    return [f"{tokens.requests:,}", units.count(tokens.total), percent(tokens.cache_hit), cost]


def markdown(usage: Usage, by_session: Usage, prices: PriceBook, now: int) -> str:
    """Titles and names come from logs, so they are masked, and quoted as code."""
    quote = api.Quoter(mask=True).span
    figures = partial(_figures, currency=prices.currency)
    headings = [say("Requests"), say("Tokens"), say("Cache hits"), say("Cost")]
    since, until = usage.period
    period = spending.period_name(api.Period(since, until or units.local_day(now)))
    lines = [f"# {say('DSH usage, {period}', period=period)}", ""]
    if usage.filter:
        lines += [say("Only the sessions that match {filter}.", filter=quote(usage.filter)), ""]
    totals = [[say("This period"), *figures(usage.total)]]
    if usage.previous and (earlier := usage.period.before(units.local_day(now))):
        totals.append(
            [say("The period before, {period}", period=spending.period_name(earlier)), *figures(usage.previous)]
        )
    lines += _table(["", *headings], totals, names=1)

    def names(row: Group) -> list[str]:
        labels = zip(usage.by, spending.labels(usage, row), strict=True)
        return [label if by in api.CALENDAR else quote(label) for by, label in labels]

    lines += [f"## {spending.grouping_name(usage.by)}", ""]
    titles = [tr(words.GROUPINGS[by]) for by in usage.by]
    lines += _table([*titles, *headings], [[*names(row), *figures(row)] for row in usage.rows], names=len(titles))
    dearest = sorted(by_session.rows, key=lambda row: -row.cost.amount)[:_DEAREST]
    rows = [[quote(spending.labels(by_session, row)[0]), *figures(row)] for row in dearest]
    lines += [f"## {say('The dearest sessions')}", "", *_table([say("Session"), *headings], rows, names=1)]
    lines.append(spending.disclaimer(usage, prices))
    return "\n".join(lines) + "\n"
