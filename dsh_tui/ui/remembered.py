"""How the user last had the session list. It lies in the cache, and nothing is lost with it."""

import contextlib
from pathlib import Path
from typing import Literal

import msgspec

from dsh_tui.files import write_atomically
from dsh_tui.system import cache_directory


class Layout(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    sort: str = ""  # a column's id; else the list's usual order
    reverse: bool = False
    is_zoomed: bool = False


def _path(view_id: str) -> Path:
    return cache_directory() / f"layout-{view_id}.json"


def recall(view_id: str) -> Layout | None:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_path(view_id).read_bytes(), type=Layout)
    return None


def remember(view_id: str, layout: Layout) -> None:
    with contextlib.suppress(OSError):
        write_atomically(_path(view_id), msgspec.json.encode(layout))
