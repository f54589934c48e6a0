"""Run the app on a home or on the demo, and leave the terminal and the home in order however it ends."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
lazy import shutil
lazy import tempfile

lazy import tomlkit

from dsh_tui import settings, system, units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.dsh.home import Home, locate
from dsh_tui.errors import Failure
from dsh_tui.ui.app import DshApp
from dsh_tui.ui.model import Model
lazy from dsh_tui.demo.home import Demo

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
_GRACE_SECONDS = 10


def _leave(app: DshApp, number: int, frame: object) -> None:
    if number != signal.SIGTERM:  # the terminal is gone, and a write to it would fail
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    app.model.stop.set()
    app.post(app.exit)
    # Textual can wait for ever on a dead terminal. A change that this cuts short is concluded at the next start.
    last_resort = threading.Timer(_GRACE_SECONDS, os._exit, [1])
    last_resort.daemon = True
    last_resort.start()


def _run(model: Model) -> str | None:
    app = DshApp(model)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), partial(_leave, app))
    system.share_one_heap()
    sys.setswitchinterval(0.001)  # a key should not wait long for a thread that is parsing
    print(end=_SAVE_TITLE, flush=True)
    try:
        model.start()  # before the screen, so that its first paint can have the rows
        result = app.run()
    finally:
        if sys.platform != "win32":  # Textual leaves handlers behind that fail without a screen
            for number in (signal.SIGCONT, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
        model.close()
        with contextlib.suppress(OSError):
            print(end=_RESTORE_TITLE, flush=True)
    if app.crash:
        raise app.crash
    return result


@contextlib.contextmanager
def _demo_model(settings_path: Path, read_only: bool) -> Iterator[Model]:
    """It looks as the user's settings say, but can neither change them nor reach a real DSH."""
    with (
        tempfile.TemporaryDirectory(prefix="dsh-tui-demo-") as name,
        Demo(root := Path(name).resolve() / "home", units.now()) as demo,
    ):
        own = root.with_name("config.toml")
        with contextlib.suppress(Failure, OSError):
            if settings_path.exists():
                sections = settings.read_toml(settings_path)
                own.write_text(
                    tomlkit.dumps({name: sections[name] for name in ("display", "keys") if name in sections})
                )
            shutil.copytree(settings_path.with_name("themes"), root.with_name("themes"))
        model = Model(Catalog(locate(str(root)), root.with_name("cache")), own, read_only, demo=True)
        model.companions.append(partial(demo.run, model.stop))
        yield model


def launch(home: Home | None, settings_path: Path, read_only: bool) -> None:
    """With no home, it opens the demo."""
    if home is None or _run(Model(Catalog(home), settings_path, read_only)) == "demo":
        with _demo_model(settings_path, read_only) as model:
            _run(model)
