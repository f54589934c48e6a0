"""The models in use, with their prices and where those came from."""

from collections.abc import Callable

from dsh_tui import units
from dsh_tui.api import PriceBook, Rates, Route, Source
from dsh_tui.display.figures import money
from dsh_tui.display.language import say
from dsh_tui.display.lines import UNKNOWN, Column, Line, cells
from dsh_tui.messages import Text, msg


def _source(route: Route) -> Line:
    if (quote := route.quote) is None:
        return [(say("needs an exchange rate") if route.needs_exchange_rate else say("unpriced"), "fair")]
    if quote.source is Source.OWN:
        return [(say("yours: {pattern}", pattern=quote.name), "good")]
    whose = say("DeepSeek's") if quote.source is Source.DEEPSEEK else say("list price")
    name = "" if quote.name == route.model else f": {quote.name}"
    return [("≈ " if quote.is_assumed else "", "fair"), (whose + name, "muted")]


def _rate(id: str, title: Text, pick: Callable[[Rates], float], shed: int) -> Column[Route]:
    def cell(route: Route) -> Line:
        return [(f"{pick(route.quote.rates):.4g}", "") if route.quote else UNKNOWN]

    return Column(id, title, 6, cell, right=True, shed=shed)


def route_columns(currency: str) -> list[Column[Route]]:
    return [
        Column("provider", msg("Provider"), 10, lambda route: [(route.provider, "muted")], grow=1),
        Column("model", msg("Model"), 16, lambda route: [(route.model, "bold")], grow=2),
        Column("tokens", msg("Tokens"), 6, lambda route: [(units.count(route.tokens.total), "")], right=True),
        Column(
            "cost",
            msg("Cost"),
            max(9, cells(say("unpriced"))),
            lambda route: [(money(route.cost, currency), "")],
            right=True,
            shed=1,
        ),
        _rate("input", msg("Input"), lambda rates: rates.miss, shed=0),
        _rate("cache_read", msg("Read"), lambda rates: rates.hit, shed=2),
        _rate("cache_write", msg("Write"), lambda rates: rates.write, shed=3),
        _rate("output", msg("Output"), lambda rates: rates.output, shed=0),
        Column("source", msg("Source"), 14, _source, grow=2),
    ]


def notes(used: list[Route], prices: PriceBook) -> list[Text]:
    said: list[Text] = [
        msg(
            "Rates are today's, in {currency} for a million tokens, off-peak and for a short prompt.",
            currency=prices.currency,
        )
    ]
    if any(each.quote and each.quote.is_assumed for each in used):
        said.append(msg("≈ is the maker's price, assumed for another provider."))
    if any(each.needs_exchange_rate for each in used):
        said.append(
            msg("For prices in the other currency, set yuan to the dollar: `dsh-tui config cost.exchange_rate 7.1`.")
        )
    if any(not (each.quote or each.needs_exchange_rate) for each in used):
        said.append(msg("To give a model a price, see `dsh-tui prices --help`."))
    return said
