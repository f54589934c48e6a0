"""What we take from a library of data, kept on disk: importing one takes longer than a whole warm command."""

import contextlib
import os
from collections.abc import Callable
from importlib.machinery import PathFinder

import msgspec

from dsh_tui import __version__
from dsh_tui.files import write_atomically
from dsh_tui.system import cache_directory


class _Kept(msgspec.Struct):
    edition: str
    content: msgspec.Raw


def _edition(library: str) -> str:
    """New data comes with a new release, and so with a new installation."""
    spec = PathFinder.find_spec(library)
    return f"{__version__} {os.stat(spec.origin).st_ctime_ns if spec and spec.origin else 0}"


def kept[Content](library: str, name: str, kind: type[Content], make: Callable[[], Content]) -> Content:
    edition = _edition(library)
    path = cache_directory() / f"{name}.json"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        stored = msgspec.json.decode(path.read_bytes(), type=_Kept)
        if stored.edition == edition:
            return msgspec.json.decode(stored.content, type=kind)
    content = make()
    with contextlib.suppress(OSError):
        write_atomically(path, msgspec.json.encode(_Kept(edition, msgspec.Raw(msgspec.json.encode(content)))))
    return content
