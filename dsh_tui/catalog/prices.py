"""What tokens cost, each request at the price of its own time: the user's, DeepSeek's, or else its maker's."""

from collections.abc import Iterable
from datetime import date
from enum import StrEnum, auto
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui import settings
from dsh_tui.catalog.holidays import holidays_of
from dsh_tui.catalog.list_prices import Rates, list_price_of
from dsh_tui.catalog.model_names import folded, plainer_names
from dsh_tui.catalog.session import Session
from dsh_tui.projection.spending import Bucket, CacheBreak, Tokens
from dsh_tui.settings import Price
from dsh_tui.units import DAY, HOUR

_BEIJING = 8 * HOUR
_EPOCH = date(1970, 1, 1).toordinal()
_FREE = Rates(0, 0, 0, 0)


class Cost(Struct, gc=False):
    """An estimate. Tokens that have no price are counted apart, never as free."""

    amount: float = 0
    priced_tokens: int = 0
    unpriced_tokens: int = 0
    assumed_tokens: int = 0  # of the priced ones: at the maker's price, though another provider served them
    peak_extra: float = 0  # of the amount: what peak hours added

    @property
    def known(self) -> float | None:
        return None if self.unpriced_tokens and not self.priced_tokens else self.amount

    def add(self, other: Cost) -> None:
        self.amount += other.amount
        self.priced_tokens += other.priced_tokens
        self.unpriced_tokens += other.unpriced_tokens
        self.assumed_tokens += other.assumed_tokens
        self.peak_extra += other.peak_extra

    def times(self, factor: float) -> Cost:
        return replace(self, amount=self.amount * factor, peak_extra=self.peak_extra * factor)


class Source(StrEnum):
    OWN = auto()
    DEEPSEEK = auto()
    LIST = auto()


class Quote(Struct, frozen=True, kw_only=True, gc=False):
    """The price of one model at one time, in the user's currency."""

    rates: Rates  # off-peak
    source: Source
    name: str  # of the model, or the user's pattern, that it is the price of
    peak: float = 1
    is_assumed: bool = False


@cache
def _table() -> dict[str, Any]:
    return settings.read_toml(Path(__file__).with_name("prices.toml"))


def _fits(pattern: str, name: str) -> bool:
    """Only `*` and `?` are wild, since brackets occur in names."""
    return fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))


def applies(price: Price, provider: str, model: str) -> bool:
    return _fits(price.provider, provider) and (_fits(price.model, model) or _fits(price.model, f"{provider}/{model}"))


def _precedence(price: Price) -> tuple[bool, int, int]:
    """The more a price spells out, the sooner it applies."""
    return price.provider != "*", len(price.model.replace("*", "")), price.since


class PriceBook:
    def __init__(self, chosen: settings.Settings) -> None:
        table = _table()
        self.currency = chosen.currency
        self.date = table["date"]
        self.own = chosen.prices
        self._yuan_per_dollar = chosen.exchange_rate
        self.converts = bool(chosen.exchange_rate)
        self._holidays = chosen.holidays
        self._deepseek = sorted(settings.parse_prices(table["prices"]), key=lambda price: -price.since)
        self._own_for = cache(self._find_own)
        self._deepseek_for = cache(self._find_deepseek)
        self._list_price_of = cache(list_price_of)
        self._terms_at = cache(self._terms)

    def is_peak(self, time: int) -> bool:
        table = _table()
        if time // HOUR % 24 not in table["peak_hours_utc"]:
            return False
        day = date.fromordinal(_EPOCH + (time + _BEIJING) // DAY)
        if day < table["days_off_since"]:
            return True
        return day.weekday() < 5 and day not in self._holidays and day not in holidays_of(day.year)

    def is_usually_peak(self, time: int) -> bool:
        """In a week without holidays."""
        weekday = date.fromordinal(_EPOCH + (time + _BEIJING) // DAY).weekday()
        return time // HOUR % 24 in _table()["peak_hours_utc"] and weekday < 5

    def _find_own(self, provider: str, model: str) -> list[Price]:
        return sorted((each for each in self.own if applies(each, provider, model)), key=_precedence)[::-1]

    def _find_deepseek(self, model: str) -> list[Price]:
        for name in plainer_names(model):
            name = _table()["aliases"].get(name, name)
            if prices := [each for each in self._deepseek if folded(each.model) == name]:
                return prices
        return []

    def _from_dollars(self, rates: Rates) -> Rates | None:
        if self.currency == "USD":
            return rates
        return rates.times(self._yuan_per_dollar) if self._yuan_per_dollar else None

    def _rates_of(self, price: Price) -> Rates | None:
        def rates(given: tuple[float, ...]) -> Rates:
            hit, miss, output, *write = given
            return Rates(hit, miss, output, write[0] if write else miss)

        if price.free:
            return _FREE
        if given := price.rates_in(self.currency):
            return rates(given)
        if price.usd:
            return self._from_dollars(rates(price.usd))
        return rates(price.cny).times(1 / self._yuan_per_dollar) if price.cny and self._yuan_per_dollar else None

    def _own_quote(self, price: Price, bucket: Bucket) -> Quote | None:
        if price.like and (like := self._built_in(replace(bucket, model=price.like))):
            return Quote(rates=like.rates.times(price.times), source=Source.OWN, name=price.model, peak=like.peak)
        if rates := self._rates_of(price):
            return Quote(rates=rates.times(price.times), source=Source.OWN, name=price.model, peak=price.peak)
        return None

    def _built_in(self, bucket: Bucket) -> Quote | None:
        provider = "deepseek" if bucket.provider in _table()["providers"] else bucket.provider.lower()
        if price := next((each for each in self._deepseek_for(bucket.model) if each.since <= bucket.time), None):
            if rates := self._rates_of(price):
                is_assumed = provider != "deepseek"
                return Quote(
                    rates=rates, source=Source.DEEPSEEK, name=price.model, peak=price.peak, is_assumed=is_assumed
                )
            return None
        listed = self._list_price_of(bucket.model)
        if listed and (rates := self._from_dollars(listed.rates_at(bucket.time, bucket.longer_than))):
            is_assumed = provider.replace("-", "") != listed.maker.replace("-", "")
            return Quote(rates=rates, source=Source.LIST, name=listed.model, is_assumed=is_assumed)
        return None

    def knows(self, model: str) -> bool:
        """Whether it has a price without the user's help, in any currency."""
        return bool(self._deepseek_for(model) or self._list_price_of(model))

    def quote(self, bucket: Bucket) -> Quote | None:
        for price in self._own_for(bucket.provider, bucket.model):
            if price.since <= bucket.time and (quote := self._own_quote(price, bucket)):
                return quote
        return self._built_in(bucket)

    def _terms(self, bucket: Bucket) -> tuple[Rates, float, bool] | None:
        """The rates for one token, the share of them that is owed to a peak hour, and whether they are assumed."""
        if (quote := self.quote(bucket)) is None:
            return None
        factor = quote.peak if quote.peak != 1 and self.is_peak(bucket.time) else 1
        return quote.rates.times(factor / 1e6), 1 - 1 / factor if factor else 0, quote.is_assumed

    def cost(self, spending: Iterable[tuple[Bucket, Tokens]]) -> Cost:
        cost = Cost()
        for bucket, tokens in spending:
            if (terms := self._terms_at(bucket)) is None:
                cost.unpriced_tokens += tokens.total
                continue
            rates, peak_share, is_assumed = terms
            amount = rates.hit * tokens.cache_read + rates.miss * tokens.input
            amount += rates.output * tokens.output + rates.write * tokens.cache_write
            cost.amount += amount
            cost.peak_extra += amount * peak_share
            cost.priced_tokens += tokens.total
            if is_assumed:
                cost.assumed_tokens += tokens.total
        return cost

    def of(self, *sessions: Session) -> Cost:
        return self.cost([item for session in sessions for item in session.summary.spending.own.items()])

    def of_breaks(self, *breaks: CacheBreak) -> Cost:
        """What the missed tokens cost beyond what hits would have."""
        missed = self.cost((each.bucket, Tokens(input=each.tokens)) for each in breaks)
        missed.amount -= self.cost((each.bucket, Tokens(cache_read=each.tokens)) for each in breaks).amount
        return missed
