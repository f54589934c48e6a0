"""What tokens cost, each request at the price of its own time."""

from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from dsh_tui import settings
from dsh_tui.catalog.holidays import holidays_of
from dsh_tui.catalog.session import Session
from dsh_tui.projection.spending import Bucket, CacheBreak, Tokens
from dsh_tui.units import DAY, HOUR

_BEIJING = 8 * HOUR
_EPOCH = date(1970, 1, 1).toordinal()


class Cost(Struct, gc=False):
    """An estimate. Tokens that have no price are counted apart, never as free."""

    amount: float = 0
    priced_tokens: int = 0
    unpriced_tokens: int = 0

    @property
    def known(self) -> float | None:
        return None if self.unpriced_tokens and not self.priced_tokens else self.amount

    def add(self, other: Cost) -> None:
        self.amount += other.amount
        self.priced_tokens += other.priced_tokens
        self.unpriced_tokens += other.unpriced_tokens


class _Rates(Struct, frozen=True, gc=False):
    hit: float
    miss: float
    output: float
    write: float


@cache
def _table() -> dict[str, Any]:
    return settings.read_toml(Path(__file__).with_name("prices.toml"))


class PriceBook:
    def __init__(self, chosen: settings.Settings) -> None:
        table = _table()
        self.currency = chosen.currency
        self.date = table["date"]
        self._holidays = chosen.holidays
        self._own = sorted(chosen.prices, key=lambda price: (price.provider != "*", price.since))[::-1]
        self._listed = sorted(settings.parse_prices(table["prices"]), key=lambda price: -price.since)
        self._candidates = cache(self._prices_for)
        self._rates_at = cache(self._look_up)

    def _is_peak(self, time: int) -> bool:
        table = _table()
        if time // HOUR % 24 not in table["peak_hours_utc"]:
            return False
        day = date.fromordinal(_EPOCH + (time + _BEIJING) // DAY)
        if day < table["days_off_since"]:
            return True
        return day.weekday() < 5 and day not in self._holidays and day not in holidays_of(day.year)

    def _prices_for(self, provider: str, model: str) -> list[settings.Price]:
        """In order of precedence."""
        own = [each for each in self._own if each.provider in ("*", provider) and each.rates_in(self.currency)]
        listed = self._listed if provider in _table()["providers"] else []  # a gateway sets prices of its own
        return [each for each in (*own, *listed) if each.model == model]

    def _look_up(self, bucket: Bucket) -> _Rates | None:
        for price in self._candidates(bucket.provider, bucket.model):
            if price.since <= bucket.time:
                if (rates := price.rates_in(self.currency)) is None:
                    return None
                factor = (price.peak if price.peak != 1 and self._is_peak(bucket.time) else 1) / 1e6
                hit, miss, output, *write = (rate * factor for rate in rates)
                return _Rates(hit, miss, output, write=write[0] if write else miss)
        return None

    def cost(self, spending: Iterable[tuple[Bucket, Tokens]]) -> Cost:
        cost = Cost()
        for bucket, tokens in spending:
            if rates := self._rates_at(bucket):
                cost.amount += rates.hit * tokens.cache_read + rates.miss * tokens.input
                cost.amount += rates.output * tokens.output + rates.write * tokens.cache_write
                cost.priced_tokens += tokens.total
            else:
                cost.unpriced_tokens += tokens.total
        return cost

    def of(self, *sessions: Session) -> Cost:
        return self.cost([item for session in sessions for item in session.summary.spending.own.items()])

    def of_breaks(self, *breaks: CacheBreak) -> Cost:
        """What the missed tokens cost beyond what hits would have."""
        missed = self.cost((each.bucket, Tokens(input=each.tokens)) for each in breaks)
        missed.amount -= self.cost((each.bucket, Tokens(cache_read=each.tokens)) for each in breaks).amount
        return missed
