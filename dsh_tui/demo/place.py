"""A scratch place where the demo runs. It looks as the user's settings say, but cannot change them."""

import contextlib
import shutil
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import tomlkit

from dsh_tui import settings, units
from dsh_tui.demo.home import Demo
from dsh_tui.errors import Failure

_MONTH_BUDGET = 60


class Place(NamedTuple):
    home: Path
    settings: Path
    cache: Path


def _write_settings(source: Path, target: Path) -> None:
    own = {"budget": {"month": _MONTH_BUDGET}}
    with contextlib.suppress(Failure, OSError):
        if source.exists():
            own |= {
                name: section for name, section in settings.read_toml(source).items() if name in ("display", "keys")
            }
        shutil.copytree(source.with_name("themes"), target.with_name("themes"))
    target.write_text(tomlkit.dumps(own), "utf-8")


@contextlib.contextmanager
def demo_place(settings_path: Path) -> Iterator[Place]:
    """Its sessions keep working for as long as the block lasts."""
    with tempfile.TemporaryDirectory(prefix="dsh-tui-demo-") as name:
        root = Path(name).resolve()
        place = Place(home=root / "home", settings=root / "config.toml", cache=root / "cache")
        _write_settings(settings_path, place.settings)
        with Demo(place.home, units.now()) as demo:
            stop = threading.Event()
            actors = threading.Thread(target=demo.run, args=(stop,))
            actors.start()
            try:
                yield place
            finally:
                stop.set()
                actors.join()
