"""Today's cost and the budgets, in words."""

from dsh_tui import units
from dsh_tui.api import WARNING_SHARE, Cost, Glance, Scope, Standing
from dsh_tui.display import words
from dsh_tui.display.figures import money
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Line
from dsh_tui.settings import Settings


def _role(cost: Cost, budget: float, usual: str) -> str:
    if not budget or cost.amount < WARNING_SHARE * budget:
        return usual
    return "bold bad" if cost.amount >= budget else "bold fair"


def at_a_glance(seen: Glance, settings: Settings, now: int, *, short: bool) -> Line:
    """For the header, the most important first."""

    def rounded(cost: Cost | float) -> str:
        return money(cost if isinstance(cost, Cost) else Cost(cost), settings.currency, rounded=True)

    today = say("today {cost}", cost=money(seen.today, settings.currency))
    if settings.day_budget:
        today = say("{today} of {budget}", today=today, budget=rounded(settings.day_budget))
    spans = [(today, _role(seen.today, settings.day_budget, "bold"))]
    if seen.last_hour.amount:
        spans.append((say("{cost}/h", cost=money(seen.last_hour, settings.currency)), ""))
    if seen.month and seen.month_end and settings.month_budget:
        month = tr(words.MONTHS[int(units.local(now, "%m")) - 1])
        so_far = say(
            "{month} {cost} of {budget}", month=month, cost=rounded(seen.month), budget=rounded(settings.month_budget)
        )
        end = rounded(seen.month_end.amount)
        if seen.month.amount:
            so_far = f"{so_far} → {end}" if short else say("{so_far}, heading for {cost}", so_far=so_far, cost=end)
        is_heading_over = seen.month_end.amount > settings.month_budget
        spans.append((so_far, _role(seen.month, settings.month_budget, "fair" if is_heading_over else "")))
    return spans


def standing_line(standing: Standing, currency: str) -> Line:
    if standing.session:
        name = standing.session.title
    else:
        name = say("Today") if standing.scope is Scope.DAY else say("This month")
    text = say(
        "{name}: {cost} of {budget} ({share:.0%})",
        name=name,
        cost=money(standing.cost, currency),
        budget=units.money(standing.limit, currency),
        share=standing.share,
    )
    line = [(text, _role(standing.cost, standing.limit, ""))]
    if standing.is_exceeded:
        line.append((" · " + say("exceeded"), "bold bad"))
    if unpriced := standing.cost.unpriced_tokens:
        line.append((" · " + say("without {tokens} unpriced tokens", tokens=units.count(unpriced)), "fair"))
    return line
