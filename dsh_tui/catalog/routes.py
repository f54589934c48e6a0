"""Each provider and model in use, with its price; and the user's prices that are of no use."""

from msgspec import Struct, field
from msgspec.structs import replace

from dsh_tui.catalog.prices import Cost, PriceBook, Quote, applies
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.catalog.spenders import spenders
from dsh_tui.messages import Message, msg
from dsh_tui.projection.spending import Bucket, Tokens
from dsh_tui.settings import Price


class Route(Struct, kw_only=True):
    provider: str
    model: str
    tokens: Tokens = field(default_factory=Tokens)
    cost: Cost = field(default_factory=Cost)
    quote: Quote | None = None  # today's, for a short prompt
    needs_exchange_rate: bool = False


def routes(snapshot: Snapshot, prices: PriceBook, now: int) -> list[Route]:
    """The one with the most tokens first."""
    found: dict[tuple[str, str], Route] = {}
    for spender in spenders(snapshot):
        for bucket, tokens in spender.spending:
            if tokens.requests:
                key = bucket.provider, bucket.model
                route = found.get(key) or found.setdefault(key, Route(provider=bucket.provider, model=bucket.model))
                route.tokens.add(tokens)
                route.cost.add(prices.cost([(bucket, tokens)]))
    return [_quoted(each, prices, now) for each in sorted(found.values(), key=lambda each: -each.tokens.total)]


def _quoted(route: Route, prices: PriceBook, now: int) -> Route:
    quote = prices.quote(Bucket(now, route.provider, route.model))
    has_own = any(applies(each, route.provider, route.model) and not each.like for each in prices.own)
    is_in_other_currency = not prices.converts and (has_own or prices.knows(route.model))
    return replace(route, quote=quote, needs_exchange_rate=quote is None and is_in_other_currency)


def _fault_of(price: Price, used: list[Route], prices: PriceBook) -> Message | None:
    if not any(applies(price, each.provider, each.model) for each in used):
        return msg('Your price for "{pattern}" matches no model in use.', pattern=price.model)
    if price.like and not prices.knows(price.like):
        return msg(
            'Your price for "{pattern}" is like "{model}", which has none.', pattern=price.model, model=price.like
        )
    return None


def idle_prices(used: list[Route], prices: PriceBook) -> dict[str, Message]:
    """Why each is of no use, by its pattern."""
    return {each.model: fault for each in prices.own if (fault := _fault_of(each, used, prices))}
