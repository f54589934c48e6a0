"""China's public holidays, on which DeepSeek has no peak hours."""

from datetime import date
from functools import cache

lazy import holidays

from dsh_tui.catalog.library_cache import kept


@cache
def holidays_of(year: int) -> frozenset[date]:
    return kept(
        "holidays", f"holidays-{year}", frozenset[date], lambda: frozenset(holidays.country_holidays("CN", years=year))
    )
