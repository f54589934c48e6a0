"""The kinds of value that a setting can have, as people write them. Each parser's `ValueError` says what is allowed."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import reduce
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from dsh_tui import units
from dsh_tui.errors import describe
from dsh_tui.messages import Text, msg

_YES = ("true", "on", "yes", "1")
_NO = ("false", "off", "no", "0")
_NEVER = ("never", "off", "none", "false")
type _Rate = Annotated[float, Meta(ge=0, le=1e6)]


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Rates are per million tokens: cache hit, miss and output, and optionally cache write."""

    model: str  # or provider/model, with * and ? as wildcards
    provider: str = "*"
    since: Any = 0  # epoch milliseconds once parsed
    usd: Annotated[tuple[_Rate, ...], Meta(min_length=3, max_length=4)] | None = None
    cny: Annotated[tuple[_Rate, ...], Meta(min_length=3, max_length=4)] | None = None
    peak: _Rate = 1  # what DeepSeek's peak hours multiply it by
    like: str = ""  # a model whose built-in price stands in for rates
    free: bool = False
    times: _Rate = 1

    def rates_in(self, currency: str) -> tuple[float, ...] | None:
        return self.cny if currency == "CNY" else self.usd


def _narrowed(value: object) -> str:
    """A Chinese keyboard types digits and letters at full width."""
    return unicodedata.normalize("NFKC", str(value)).strip()


def _word(value: object) -> str:
    return _narrowed(value).lower()


def switch(value: object) -> bool:
    if _word(value) not in (*_YES, *_NO):
        raise ValueError(msg("true or false"))
    return _word(value) in _YES


def cap(value: object) -> int:
    word = _word(value)
    if word in (*_NEVER, "unlimited"):
        return 0
    if not re.fullmatch(r"\d{1,9}|\d{1,3}([,_]\d{3}){1,2}", word):
        raise ValueError(msg("a whole number, or 0 for no cap"))
    return int(word.replace(",", ""))


def amount(value: object) -> float:
    """0 for none. The schema checks a currency's sign, since that depends on another setting."""
    if value is False or _word(value) in (*_NEVER, ""):
        return 0.0
    return units.split_money(str(value))[0]


def exchange_rate(value: object) -> float:
    rate = amount(value)
    if 0 < rate < 1:  # most likely dollars to the yuan
        raise ValueError(msg("yuan to the dollar, such as 7.1"))
    return rate


def key_names(value: object) -> str:
    names = value if isinstance(value, list) else [value]
    if any(type(name) not in (str, int) for name in names):
        raise ValueError(msg('keys in quotes, such as "x" or "ctrl+x f2"'))
    return " ".join(map(str, names)).strip()


def span(least: str) -> Callable[[object], int]:
    def parse(value: object) -> int:
        if (span := units.parse_duration(_narrowed(value))) < units.parse_duration(least):
            raise ValueError(msg('at least "{least}" (yours reads as {span})', least=least, span=units.spelt_out(span)))
        return span

    return parse


def span_or_never(least: str) -> Callable[[object], int | None]:
    def parse(value: object) -> int | None:
        word = _word(value)
        if word in _NEVER:
            return None
        try:
            if word == "0":  # some mean "at once" by it, and others "never"
                raise ValueError(msg("a duration with a unit"))
            return span(least)(value)
        except ValueError as error:
            raise ValueError(msg('{allowed}, or "never"', allowed=describe(error))) from None

    return parse


def one_of(*allowed: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        for choice in allowed:
            if _word(value) == choice.lower():
                return choice
        quoted: list[Text] = [f'"{choice}"' for choice in allowed]
        raise ValueError(reduce(lambda one, other: msg("{one} or {other}", one=one, other=other), quoted))

    return parse


def words(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(msg("text in quotes"))
    return value.strip()


def url(value: object) -> str:
    text = words(value).removeprefix("dsh web:").strip()
    if text and not re.fullmatch(r"https?://[^\s/]+\S*", text):
        raise ValueError(msg("the URL that `dsh web` printed"))
    return text


def dates(value: object) -> tuple[date, ...]:
    try:
        return msgspec.convert(value if isinstance(value, list) else [value], tuple[date, ...])
    except msgspec.ValidationError:
        raise ValueError(msg("a list of dates, such as [2027-02-09]")) from None


def _price_start(value: object) -> int:
    moment = datetime.fromisoformat(str(value))
    start = int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    if start % (15 * units.MINUTE):
        raise ValueError(msg("`since` must fall on a quarter of an hour"))
    return start


def parse_prices(value: object) -> tuple[Price, ...]:
    try:
        prices = msgspec.convert(value, tuple[Price, ...])
        for each in prices:
            if (kinds := [bool(each.usd or each.cny), bool(each.like), each.free].count(True)) > 1:
                raise ValueError(msg("{model} has more than one kind of price", model=each.model))
            if not kinds:
                raise ValueError(msg("{model} has no price", model=each.model))
        return tuple(msgspec.structs.replace(each, since=each.since and _price_start(each.since)) for each in prices)
    except (ValueError, msgspec.ValidationError) as error:
        allowed = msg(
            "tables with model, and usd or cny as [hit, miss, output], like or free ({cause})", cause=describe(error)
        )
        raise ValueError(allowed) from None
