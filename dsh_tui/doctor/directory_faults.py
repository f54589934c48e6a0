"""Sessions whose working directory is not there. `move` gives them another."""

import functools
import os
import shlex
from collections.abc import Iterator

from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.doctor.findings import Finding
from dsh_tui.doctor.fixes import ExaminedLog
from dsh_tui.messages import Message, msg, remedy


def _move_from(cwd: str) -> Message:
    how = remedy("move", f"dsh-tui move --from {shlex.quote(cwd)} --to DIR")
    return msg("If the project is now somewhere else, {move}", move=how)


def foreign_directory(examined: ExaminedLog, cwd: object) -> Iterator[Finding]:
    """DSH does not even load a log whose directory is spelt for another system."""
    if isinstance(cwd, str) and not os.path.isabs(cwd):
        cause = msg("the working directory is not a full path on this system: {cwd}", cwd=cwd)
        yield Finding("foreign-directory", examined.files.log, cause, "session", _move_from(cwd))


def _is_gone(cwd: str) -> bool:
    """Not if we are merely not allowed to look."""
    try:
        os.stat(cwd)
    except FileNotFoundError, NotADirectoryError, ValueError:
        return os.path.isabs(cwd)
    except OSError:
        return False
    return False


def missing_directories(snapshot: Snapshot, logs: list[ExaminedLog]) -> Iterator[Finding]:
    is_gone = functools.cache(_is_gone)
    for examined in logs:
        session = snapshot.live.get(examined.files.directory)
        if session and (cwd := session.header.cwd) and is_gone(cwd):
            yield Finding(
                "directory-gone",
                examined.files.log,
                msg("the working directory is gone, so no new turn can succeed: {cwd}", cwd=cwd),
                "nothing",
                _move_from(cwd),
                id=session.id,
                title=session.title,
                examined=examined,
            )
