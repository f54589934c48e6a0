"""Alerts outside the screen: the bell, the terminal's own notifications, and the user's command."""

import os
import subprocess
import threading
from collections.abc import Callable

from dsh_tui.api import Alert
from dsh_tui.display import contract
from dsh_tui.display.language import tr
from dsh_tui.errors import describe
from dsh_tui.messages import Text, msg
from dsh_tui.settings import Settings
from dsh_tui.text import one_line, shorten

_COMMAND_SECONDS = 30


def alert_text(alert: Alert) -> str:
    return one_line(f"{shorten(alert.session.title, 60)} {shorten(tr(alert.message), 160)}")


def terminal_codes(alert: Alert, settings: Settings) -> str:
    notification = f"\x1b]9;dsh-tui: {alert_text(alert)}\x07"
    if os.environ.get("TMUX"):
        notification = f"\x1bPtmux;\x1b{notification}\x1b\\"
    bell = "\x07" if settings.bell else ""
    return bell + notification if settings.terminal else bell


def run_command(alert: Alert, settings: Settings, failed: Callable[[Text], None]) -> None:
    """The command line is the user's alone; log text reaches it only on stdin."""

    def run() -> None:
        try:
            subprocess.run(
                settings.command,
                shell=True,
                input=contract.encode(contract.alert(alert)),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_COMMAND_SECONDS,
                check=True,
            )
        except subprocess.CalledProcessError as error:
            failed(msg("alerts.command ended with status {status}", status=error.returncode))
        except subprocess.TimeoutExpired:
            failed(msg("alerts.command did not end within {seconds} seconds", seconds=_COMMAND_SECONDS))
        except (OSError, ValueError) as error:
            failed(msg("alerts.command could not be run: {cause}", cause=describe(error)))

    if settings.command:
        threading.Thread(target=run, daemon=True).start()
