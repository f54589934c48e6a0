"""Find the archived sessions: ours, and those that the dsh-session-pruner plugin put aside."""

import os
from pathlib import Path

from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.session import Archived
from dsh_tui.dsh.home import Home, SessionFiles, Skipped
from dsh_tui.errors import describe
from dsh_tui.files import children
from dsh_tui.messages import msg
from dsh_tui.stores.directories import Sweeper


def _moved_at(files: SessionFiles) -> int:
    """A rename sets the directory's change time."""
    try:
        return os.stat(files.directory).st_ctime_ns // 1_000_000
    except OSError:
        return files.stamp[2] // 1_000_000


class Archive:
    def __init__(self, home: Home, data_dir: DataDir) -> None:
        self.members: dict[str, Archived] = {}  # by key, as of the last scan
        self._pruned = home.pruner_archive
        self._data_dir = data_dir
        self._sweeper = Sweeper()

    def exists(self) -> bool:
        return os.path.exists(self._data_dir.archive) or os.path.exists(self._pruned)

    def scan(self, skipped: list[Skipped]) -> dict[str, SessionFiles]:
        found: dict[str, SessionFiles] = {}
        members: dict[str, Archived] = {}
        for entry in self._entries(skipped):
            for files in self._sweeper.walk(f"{entry}{os.sep}sessions", skipped):
                found[files.directory] = files
                members[files.directory] = self.members.get(files.directory) or self._from_manifest(Path(entry), files)
        for files in self._sweeper.walk(self._pruned, skipped):
            found[files.directory] = files
            members[files.directory] = Archived(
                entry=None, time=_moved_at(files), reason=msg("archived by dsh-session-pruner")
            )
        self._sweeper.end_sweep(found)
        self.members = members
        return found

    def _entries(self, skipped: list[Skipped]) -> list[str]:
        try:
            return [entry.path for entry in children(self._data_dir.archive)]
        except OSError as error:
            skipped.append(Skipped(str(self._data_dir.archive), describe(error), unlisted=True))
            return []

    def _from_manifest(self, entry: Path, files: SessionFiles) -> Archived:
        manifest = self._data_dir.read_manifest(entry)
        if manifest is None:
            return Archived(entry, _moved_at(files), msg("its manifest cannot be read"))
        name = os.path.basename(files.directory)
        place = next((member.place for member in manifest.sessions if member.directory == name), None)
        return Archived(entry, manifest.archived, manifest.why, manifest.trigger, place)
