"""Exchange a family's directories for new ones, so that DSH never meets an id twice or a header in the wrong place.

All of the old ones leave before the first new one arrives. After a crash DSH may therefore have written to old ones or
to new ones, but never to both, and recovery goes towards those.
"""

import contextlib
import os
from pathlib import Path

from dsh_tui.changes.intent import Swap
from dsh_tui.changes.locks import WRITTEN
from dsh_tui.changes.plan import Obstacle
from dsh_tui.changes.renaming import rename
from dsh_tui.dsh import storages
from dsh_tui.dsh.home import LOCK_NAME, inspect, stamp_of
from dsh_tui.files import children, write_atomically


class Swapper:
    def __init__(self, root: Path) -> None:
        self._root = root

    def _has_left(self, swap: Swap) -> bool:
        return (self._root / swap.aside).exists()

    def has_arrived(self, swap: Swap) -> bool:
        """Not judged by the target, which can be the source: several directories share one project's name."""
        return self._has_left(swap) and not (self._root / swap.draft).exists()

    def check_unchanged(self, swaps: list[Swap]) -> None:
        for swap in swaps:
            files = inspect(str(self._root / swap.source))
            logs = [files.log, *files.superseded] if files else []
            if {os.path.basename(log): stamp_of(log) for log in logs} != swap.logs:
                raise Obstacle(WRITTEN)

    def perform(self, swaps: list[Swap]) -> None:
        for swap in swaps:
            # The lock that we hold then keeps DSH out of the new directory too.
            os.link(self._root / swap.source / LOCK_NAME, self._root / swap.draft / LOCK_NAME)
            rename(self._root / swap.source, self._root / swap.aside)
        self.complete(swaps)

    def complete(self, swaps: list[Swap]) -> None:
        for swap in reversed(swaps):  # parents first
            if not self.has_arrived(swap):
                rename(self._root / swap.draft, self._root / swap.target)

    def take_back(self, swaps: list[Swap]) -> None:
        for swap in filter(self.has_arrived, swaps):
            rename(self._root / swap.target, self._root / swap.draft)
        for swap in filter(self._has_left, reversed(swaps)):
            rename(self._root / swap.aside, self._root / swap.source)

    def follow_up(self, swap: Swap) -> None:
        """Bring along what lay beside the logs, and have DSH's cache records name the new directory."""
        for entry in children(self._root / swap.aside):
            if entry.name not in swap.logs and entry.name != LOCK_NAME:
                os.replace(entry.path, self._root / swap.target / entry.name)
        for record in map(self._root.joinpath, swap.records):
            with contextlib.suppress(FileNotFoundError):
                write_atomically(record, storages.with_directory(record.read_bytes(), swap.cwd))
