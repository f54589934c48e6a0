"""China's public holidays, on which DeepSeek has no peak hours."""

import contextlib
import os
from datetime import date
from functools import cache
from importlib.machinery import PathFinder

import msgspec
lazy import holidays

from dsh_tui.files import write_atomically
from dsh_tui.system import cache_directory


class _Kept(msgspec.Struct):
    installed: int  # when the library was, since each year's days come with a new release of it
    days: frozenset[date]


@cache
def holidays_of(year: int) -> frozenset[date]:
    """Kept on disk, because importing the library takes half as long as a whole warm command."""
    library = PathFinder.find_spec("holidays")
    installed = os.stat(library.origin).st_ctime_ns if library and library.origin else 0
    path = cache_directory() / f"holidays-{year}.json"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        kept = msgspec.json.decode(path.read_bytes(), type=_Kept)
        if kept.installed == installed:
            return kept.days
    days = frozenset(holidays.country_holidays("CN", years=year))
    with contextlib.suppress(OSError):
        write_atomically(path, msgspec.json.encode(_Kept(installed, days)))
    return days
