"""Durations, sizes and counts, as people type and read them. Times are epoch milliseconds throughout."""

import re
import time
import unicodedata
from datetime import date
from functools import reduce

from dsh_tui.messages import Message, counted, msg

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_TIME_UNITS = {
    name: length
    for names, length in (
        ("ms", 1),
        ("s sec secs second seconds 秒", SECOND),
        ("m min mins minute minutes 分 分钟", MINUTE),
        ("h hr hrs hour hours 小时", HOUR),
        ("d day days 天", DAY),
        ("w wk wks week weeks 周", 7 * DAY),
        ("mo month months 个月", 30 * DAY),
        ("y yr yrs year years 年", 365 * DAY),
    )
    for name in names.split()
}
_SIZE_UNITS = {"": 1, "b": 1} | {
    prefix + suffix: (1024 if suffix == "ib" else 1000) ** power
    for power, prefix in enumerate("kmgt", 1)
    for suffix in ("", "b", "ib")
}
_TERM = r"(\d{1,12}(?:\.\d{1,12})?|\.\d{1,12}) *([^\W\d]*)"

CURRENCY_SIGNS = {"USD": "$", "CNY": "¥"}
_CURRENCY_NAMES = dict.fromkeys(("$", "USD", "US$", "美元"), "USD") | dict.fromkeys(("¥", "CNY", "RMB", "元"), "CNY")


def now() -> int:
    return time.time_ns() // 1_000_000


def parse_duration(text: str) -> int:
    """A number with no unit is refused: "7" could mean seconds or days."""
    typed = " ".join(text.lower().replace(", ", " ").replace(" and ", " ").split())
    if typed == "0":
        return 0
    terms = re.findall(_TERM, typed)
    if not terms or re.sub(_TERM, "", typed).strip() or any(unit not in _TIME_UNITS for _, unit in terms):
        raise ValueError(msg('a duration with a unit, such as "90s", "3m", "1h30m" or "7 days"'))
    lengths = {_TIME_UNITS[unit] for _, unit in terms}
    spells_m_large = any(unit == "M" for _, unit in re.findall(_TERM, text))
    may_mean_months = spells_m_large or (365 * DAY in lengths and any(unit == "m" for _, unit in terms))
    if may_mean_months and lengths.isdisjoint((HOUR, SECOND)):
        raise ValueError(msg('a unit that tells months from minutes: "mo" or "min"'))
    return round(sum(float(number) * _TIME_UNITS[unit] for number, unit in terms))


def parse_size(text: str) -> int:
    term = re.fullmatch(_TERM, text.strip().lower())
    if not term or term[2] not in _SIZE_UNITS:
        raise ValueError(msg('an amount such as "500k" or "1.5MB"'))
    return round(float(term[1]) * _SIZE_UNITS[term[2]])


def _scaled(amount: float, suffixes: tuple[str, ...]) -> str:
    power = 0
    while amount >= 999.5 and power < len(suffixes) - 1:
        amount /= 1000
        power += 1
    return f"{amount:.{1 if power and amount < 9.95 else 0}f}{suffixes[power]}"


def count(amount: float) -> str:
    return _scaled(amount, ("", "k", "M", "B", "T"))


def size(amount: int) -> str:
    return _scaled(amount, (" B", " kB", " MB", " GB", " TB"))


def age(span: int) -> str:
    """One unit, rounded down."""
    for suffix, length in (("d", DAY), ("h", HOUR), ("m", MINUTE)):
        if span >= length:
            return f"{span // length}{suffix}"
    return f"{max(span, 0) // SECOND}s"


def spelt_out(span: int) -> Message:
    """Exactly, and in words that leave no doubt: "1 hour 30 minutes"."""
    amounts = (
        counted("{count:,} day", "{count:,} days", span // DAY),
        counted("{count:,} hour", "{count:,} hours", span % DAY // HOUR),
        counted("{count:,} minute", "{count:,} minutes", span % HOUR // MINUTE),
        counted("{count:,} second", "{count:,} seconds", span % MINUTE // SECOND),
        counted("{count:,} millisecond", "{count:,} milliseconds", span % SECOND),
    )
    parts = [amount for amount in amounts if amount.count] or [msg("0 seconds")]
    return reduce(lambda larger, smaller: msg("{larger} {smaller}", larger=larger, smaller=smaller), parts)


def duration(span: float) -> str:
    if span < SECOND - 0.5:
        return f"{span:.0f}ms"
    if span < MINUTE - 50:
        return f"{span / SECOND:.1f}s"
    minutes, seconds = divmod(max(MINUTE, int(span)) // SECOND, 60)
    return f"{minutes}m {seconds:02}s" if span < HOUR else f"{minutes // 60}h {minutes % 60:02}m"


def iso(moment: int) -> str:
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(moment // 1000))}.{moment % 1000:03}Z"


def local(moment: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(pattern, time.localtime(moment // 1000))


def local_day(moment: int) -> date:
    return date.fromtimestamp(moment // SECOND)


def money(amount: float, currency: str) -> str:
    sign = CURRENCY_SIGNS[currency]
    if 0 < amount < 0.0005:
        return f"<{sign}0.001"
    if 0 < amount < 0.1:
        return f"{sign}{max(amount, 0.001):.3f}"
    return f"{sign}{amount:,.{0 if amount >= 1000 else 2}f}"


def split_money(text: str) -> tuple[float, str | None]:
    """The amount, and the currency if it names one. A comma groups thousands, so that "1,5" is refused."""
    typed = unicodedata.normalize("NFKC", text).strip().upper()
    found = re.fullmatch(r"([^\d.+-]*?) *(\d{1,9}(?:\.\d*)?|\.\d+|[1-9]\d{0,2}(?:,\d{3}){1,2}(?:\.\d*)?) *(\D*)", typed)
    name = found and found[1] + found[3]
    if found is None or (name and name not in _CURRENCY_NAMES):
        raise ValueError(msg("an amount such as 150 or 0.4"))
    return float(found[2].replace(",", "")), _CURRENCY_NAMES.get(name or "")


def parse_money(text: str, currency: str) -> float:
    amount, named = split_money(text)
    if named not in (None, currency):
        raise ValueError(msg("an amount in {currency}, which is `cost.currency`", currency=currency))
    return amount
