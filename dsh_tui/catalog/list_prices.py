"""The makers' list prices in USD, from the data that comes with genai-prices. Nothing is fetched."""

from collections.abc import Iterator
from datetime import UTC, datetime, time
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct
lazy from genai_prices import data_snapshot, types

from dsh_tui.catalog.library_cache import kept
from dsh_tui.catalog.model_names import folded, plainer_names
from dsh_tui.units import DAY, MINUTE


class Rates(Struct, frozen=True, array_like=True, gc=False):
    """Per million tokens."""

    hit: float
    miss: float
    output: float
    write: float

    def times(self, factor: float) -> Rates:
        return Rates(self.hit * factor, self.miss * factor, self.output * factor, self.write * factor)


class _Period(Struct, frozen=True, array_like=True):
    since: int
    minutes: tuple[int, int] | None  # of the day in UTC, if it holds only then
    tiers: list[tuple[int, Rates]]  # each for prompts that are longer than its number of tokens

    def holds(self, moment: int) -> bool:
        if self.minutes is None:
            return self.since <= moment
        start, end = self.minutes
        minute = moment % DAY // MINUTE
        return start <= minute < end if start <= end else not end <= minute < start


class ListPrice(Struct, frozen=True, array_like=True):
    maker: str
    model: str
    periods: list[_Period]  # the last one that holds is in force

    def rates_at(self, moment: int, longer_than: int) -> Rates:
        period = next((each for each in reversed(self.periods) if each.holds(moment)), self.periods[0])
        return next(rates for start, rates in reversed(period.tiers) if start <= longer_than)


def _rate(price: Any, longer_than: int) -> float | None:
    if isinstance(price, types.TieredPrices):
        price = next((tier.price for tier in reversed(price.tiers) if tier.start <= longer_than), price.base)
    return None if price is None else float(price)


def _tiers(prices: types.ModelPrice) -> Iterator[tuple[int, Rates]]:
    """None if it is not sold by the token."""
    parts = prices.cache_read_mtok, prices.input_mtok, prices.output_mtok, prices.cache_write_mtok
    starts = {tier.start for part in parts if isinstance(part, types.TieredPrices) for tier in part.tiers}
    for start in sorted({0, *starts}):
        hit, miss, output, write = (_rate(part, start) for part in parts)
        if miss is not None and output is not None:
            yield start, Rates(miss if hit is None else hit, miss, output, miss if write is None else write)


def _minute(moment: time) -> int:
    in_utc = datetime.combine(datetime(2000, 1, 2), moment, moment.tzinfo or UTC).astimezone(UTC)
    return in_utc.hour * 60 + in_utc.minute


def _period(price: types.ConditionalPrice) -> _Period:
    tiers = list(_tiers(price.prices))
    match price.constraint:
        case types.StartDateConstraint(start_date=day):
            return _Period(int(datetime.combine(day, time(), UTC).timestamp()) * 1000, None, tiers)
        case types.TimeOfDateConstraint(start_time=start, end_time=end):
            return _Period(0, (_minute(start), _minute(end)), tiers)
    return _Period(0, None, tiers)


def _names_in(clause: Any) -> Iterator[str]:
    """The library also takes any name that only begins alike. That is a guess, so we take its names as they stand."""
    match clause:
        case types.ClauseOr(or_=clauses):
            for each in clauses:
                yield from _names_in(each)
        case types.ClauseEquals(equals=name) | types.ClauseStartsWith(starts_with=name):
            yield name
        case types.ClauseContains(contains=name):
            yield name


def _from_library() -> dict[str, msgspec.Raw]:
    found: dict[str, list[ListPrice]] = {}
    for maker in data_snapshot.get_snapshot().providers:
        for model in maker.models if maker.model_match else ():
            prices = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
            price = ListPrice(maker.id, model.id, [_period(each) for each in prices])
            if not (price.periods and all(each.tiers for each in price.periods)):
                continue
            for name in {model.id.lower(), *map(str.lower, _names_in(model.match))}:
                if maker.model_match and maker.model_match.is_match(name) and maker.find_model(name) is model:
                    found.setdefault(folded(name), []).append(price)
    unambiguous = {name: prices[0] for name, prices in found.items() if all(each == prices[0] for each in prices)}
    return {name: msgspec.Raw(msgspec.json.encode(price)) for name, price in unambiguous.items()}


@cache
def _by_name() -> dict[str, msgspec.Raw]:
    """Each is decoded only if it is asked for."""
    return kept("genai_prices", "list-prices", dict[str, msgspec.Raw], _from_library)


def list_price_of(model: str) -> ListPrice | None:
    known = _by_name()
    name = next((each for each in plainer_names(model) if each in known), None)
    return None if name is None else msgspec.json.decode(known[name], type=ListPrice)
