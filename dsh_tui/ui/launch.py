"""Run the app on a home or on the demo, and leave the terminal and the home in order however it ends."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from dsh_tui import system
from dsh_tui.api import Host, Trigger, Watch
from dsh_tui.display.appearance import check_appearance
from dsh_tui.display.language import remedies_by_key
from dsh_tui.hosts.local import LocalHost
from dsh_tui.settings import SettingsFile
from dsh_tui.ui import debug_log
from dsh_tui.ui.app import DshApp, Next
lazy from dsh_tui.demo.place import demo_place

_SAVE_TITLE = "\x1b[22;0t"
_RESTORE_TITLE = "\x1b[23;0t"
_GRACE_SECONDS = 10


def settings_at(path: Path, *, without_dsh: bool = False) -> SettingsFile:
    return SettingsFile(path, partial(check_appearance, settings_path=path), without_dsh=without_dsh)


@contextlib.contextmanager
def opened(host: Host, settings: SettingsFile, **options: Any) -> Iterator[DshApp]:
    """An app that is ready to run. The options are those of its window."""
    with contextlib.closing(host.watch(Watch())) as updates, contextlib.closing(host):
        app = DshApp(host, updates, settings, **options)
        with remedies_by_key(lambda action_id: app.state.how_to(action_id)):
            yield app
    if app.crash:
        raise app.crash


@contextlib.contextmanager
def opened_demo(settings_path: Path, *, read_only: bool) -> Iterator[DshApp]:
    with demo_place(settings_path) as place:
        settings = settings_at(place.settings, without_dsh=True)
        host = LocalHost(str(place.home), settings, Trigger.KEY, read_only=read_only, cache_directory=place.cache)
        with opened(host, settings, is_demo=True) as app:
            yield app


def _leave(app: DshApp, number: int, frame: object) -> None:
    if number != signal.SIGTERM:  # the terminal is gone, and a write to it would fail
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    app.call_later(app.exit)
    # Textual can wait for ever on a dead terminal. A change that this cuts short is concluded at the next start.
    last_resort = threading.Timer(_GRACE_SECONDS, os._exit, [1])
    last_resort.daemon = True
    last_resort.start()


def _run(app: DshApp) -> Next | None:
    signal.signal(signal.SIGTERM, partial(_leave, app))
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, partial(_leave, app))
    print(end=_SAVE_TITLE, flush=True)
    try:
        return app.run()
    finally:
        if sys.platform != "win32":  # Textual leaves handlers behind that fail without a screen
            for number in (signal.SIGCONT, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
        with contextlib.suppress(OSError):
            print(end=_RESTORE_TITLE, flush=True)


def launch(home: str | None, settings_path: Path, *, read_only: bool, demo: bool) -> None:
    """`home` is as the user gave it, if they did."""
    debug_log.start()
    system.share_one_heap()
    sys.setswitchinterval(0.001)  # a key should not wait long for a thread that is parsing
    if not demo:
        settings = settings_at(settings_path)
        with opened(LocalHost(home, settings, Trigger.KEY, read_only=read_only), settings) as app:
            demo = _run(app) is Next.DEMO
    if demo:
        with opened_demo(settings_path, read_only=read_only) as app:
            _run(app)
