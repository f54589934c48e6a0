"""What the app does, for a bug report. It holds ids, templates and times, and never a value from a session."""

import logging
import os

from dsh_tui import __version__
from dsh_tui.errors import Failure, describe
from dsh_tui.messages import Message, msg

VARIABLE = "DSH_TUI_DEBUG"

debug = logging.getLogger("dsh_tui").debug


def start() -> None:
    if not (path := os.environ.get(VARIABLE)):
        return
    try:
        handler = logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise Failure(msg("{name} cannot be written: {cause}", name=VARIABLE, cause=describe(error))) from error
    handler.setFormatter(logging.Formatter("{asctime} {message}", style="{"))
    logger = logging.getLogger("dsh_tui")
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    debug("dsh-tui %s", __version__)


def failed(failure: Failure) -> None:
    template = failure.message.template if isinstance(failure.message, Message) else ""
    debug("%s: %s", type(failure).__name__, template)
