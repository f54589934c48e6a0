"""A rename that never replaces anything but a stub."""

import os
from pathlib import Path

from dsh_tui.changes.locks import holding
from dsh_tui.changes.plan import Obstacle
from dsh_tui.dsh.home import LOCK_NAME
from dsh_tui.files import children, make_directory
from dsh_tui.messages import msg


def occupied(path: Path) -> bool:
    """A directory with only a lock in it is a stub that DSH left, and counts as nothing."""
    if path.is_dir():
        return any(entry.name != LOCK_NAME for entry in children(path))
    return os.path.lexists(path)


def rename(source: Path, target: Path) -> None:
    if occupied(target):
        raise Obstacle(msg("{path} already exists", path=str(target)))
    if target.is_dir():
        with holding(target / LOCK_NAME) as free:
            if not free:
                raise Obstacle(msg("DSH is opening a session with this id"))
            (target / LOCK_NAME).unlink()
    make_directory(target.parent)
    source.rename(target)
