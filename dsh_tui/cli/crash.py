"""A report of an unexpected error that is safe to share."""

import os
import platform
import time
import traceback

from dsh_tui import __version__
from dsh_tui.files import write_atomically
from dsh_tui.messages import Message, msg
from dsh_tui.system import cache_directory


def report(error: BaseException) -> Message:
    """It holds code locations and error types only: messages and variables can hold conversation text."""
    lines = [f"dsh-tui {__version__}, Python {platform.python_version()}, {platform.system()} {platform.release()}"]
    cause: BaseException | None = error
    while cause and len(lines) < 500:
        lines += ["", type(cause).__qualname__]
        for frame in traceback.extract_tb(cause.__traceback__):
            lines.append(
                f"  {os.sep.join(frame.filename.split(os.sep)[-3:])}:{frame.lineno} in {frame.name}: {frame.line}"
            )
        cause = cause.__cause__ or cause.__context__
    text = "\n".join(lines) + "\n"
    path = cache_directory() / time.strftime("crash-%Y%m%d-%H%M%S.txt")
    try:
        write_atomically(path, text.encode())
    except OSError:
        return msg("an unexpected error:\n{report}", report=text)
    return msg(
        "an unexpected {error}; a report without conversation text is in {path}",
        error=type(error).__name__,
        path=str(path),
    )
