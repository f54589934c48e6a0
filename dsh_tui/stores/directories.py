"""DSH's own store: a directory for each project, and in it one for each session."""

import math
import os
import time
from collections.abc import Container
from pathlib import Path

from msgspec import structs

from dsh_tui.dsh.home import SessionFiles, Skipped, inspect, stamp_of, walk
from dsh_tui.messages import Message
from dsh_tui.stores.store import Stored

_COARSEST_CLOCK = 2 * 10**9 if os.name == "posix" else math.inf  # on Windows, ctime is the time of creation


class Sweeper:
    """Walks sessions roots again and again at a third of the cost: an unchanged directory is not listed again."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, SessionFiles]] = {}
        self._has_swept = False

    def walk(self, root: Path | str, skipped: list[Skipped]) -> list[SessionFiles]:
        # A command that looks only once would pay for notes that it never uses.
        return walk(root, skipped, self.inspect if self._has_swept else inspect)

    def end_sweep(self, found: Container[str]) -> None:
        self._has_swept = True
        for directory in [directory for directory in self._seen if directory not in found]:
            del self._seen[directory]

    def inspect(self, directory: str) -> SessionFiles | None:
        try:
            changed = os.stat(directory).st_ctime_ns
            if (seen := self._seen.get(directory)) and seen[0] == changed:
                files = seen[1]
                if (stamp := stamp_of(files.log)) != files.stamp:
                    files = structs.replace(files, stamp=stamp, bytes=stamp[1])
                    self._seen[directory] = changed, files
                return files
        except FileNotFoundError:
            return None
        settled = time.time_ns() - changed > _COARSEST_CLOCK  # else a second change could leave the same time
        found = inspect(directory)
        if found and settled and found.alone:  # any other file could grow unseen
            self._seen[directory] = changed, found
        return found


class DirectoryStore:
    refusal: Message | None = None

    def __init__(self, root: Path) -> None:
        self._root = root
        self._sweeper = Sweeper()

    def scan(self, skipped: list[Skipped]) -> dict[str, Stored]:
        found: dict[str, Stored] = {files.directory: files for files in self._sweeper.walk(self._root, skipped)}
        self._sweeper.end_sweep(found)
        return found

    def look_at(self, key: str) -> Stored | None:
        return self._sweeper.inspect(key)
