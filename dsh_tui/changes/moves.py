"""The renames of one unit: all of them or none, judged afterwards by what is on disk and nothing else."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from dsh_tui.changes.intent import Move, Unit
from dsh_tui.changes.locks import OTHER_DISK, WRITTEN, sessions_locked
from dsh_tui.changes.plan import Obstacle, SkipCode
from dsh_tui.changes.renaming import occupied, rename
from dsh_tui.changes.swaps import Swapper
from dsh_tui.dsh import storages
from dsh_tui.dsh.home import generation_of, inspect, stamp_of
from dsh_tui.files import (
    children,
    make_directory,
    open_private,
    remove,
    sync_directory,
    temporary_for,
    write_atomically,
)


def _carry(record: Path, target: Path) -> None:
    """A cache record, which may lie on another file system. DSH must never find half of one."""
    make_directory(target.parent)
    try:
        record.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        write_atomically(target, record.read_bytes())
        record.unlink()


def _remove_if_empty(directory: Path) -> None:
    """With the empty directories under it. It never removes a file."""
    for path, _, _ in os.walk(directory, topdown=False):
        if not os.listdir(path):
            os.rmdir(path)


class Mover:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._swapper = Swapper(root)

    def _is_done(self, move: Move) -> bool:
        return not occupied(self._root / move.source) and occupied(self._root / (move.keep or move.target))

    def happened(self, unit: Unit) -> bool:
        return all(map(self._is_done, unit.moves)) and all(map(self._swapper.has_arrived, unit.swaps))

    def _move(self, move: Move) -> None:
        source = self._root / move.source
        target = self._root / move.target
        if move.keep is None:
            rename(source, target)
            return
        keep = self._root / move.keep
        make_directory(keep.parent)
        os.link(target, keep)  # so that the session never lacks its log, and the original is never unreachable
        sync_directory(keep.parent)
        source.replace(target)

    @contextlib.contextmanager
    def secured(self, unit: Unit) -> Iterator[None]:
        """Holds the unit's locks, with its logs still as they were planned."""
        destinations = {self._root / source: self._root / target for source, target in unit.ways}
        with sessions_locked([self._root / each for each in unit.locks], destinations):
            self._check_unchanged(unit)
            self._swapper.check_unchanged(unit.swaps)
            yield

    def perform(self, unit: Unit) -> None:
        try:
            for record in map(self._root.joinpath, unit.defuse):
                with contextlib.suppress(FileNotFoundError):
                    write_atomically(record, storages.defused(record.read_bytes()))
            self._write_manifests(unit)
            for move in unit.moves:
                self._move(move)
            self._swapper.perform(unit.swaps)
        except BaseException as error:
            if not self.happened(unit):
                self.take_back(unit)
            if isinstance(error, OSError) and error.errno == errno.EXDEV:
                raise Obstacle(OTHER_DISK, SkipCode.OTHER_DISK) from None
            raise

    def discard(self, unit: Unit, by_way_of: Path) -> None:
        """Delete at once, which needs no free block. What is left of the unit has then happened."""
        for move in unit.moves:
            remove(by_way_of)
            (self._root / move.source).rename(by_way_of)  # so that DSH never finds a directory without its log
        remove(by_way_of)
        unit.moves = []
        self.follow_up(unit)

    def _check_unchanged(self, unit: Unit) -> None:
        for name, stamp in unit.unchanged.items():
            log = self._root / name
            files = inspect(str(log.parent))
            outranked = files and str(log) in files.superseded and generation_of(log.name) != files.generation
            if not log.exists() or stamp_of(log) != stamp or outranked:
                raise Obstacle(WRITTEN)

    def _write_manifests(self, unit: Unit) -> None:
        for name, content in unit.manifests.items():
            make_directory((self._root / name).parent)
            with open_private(self._root / name, "wb") as file:
                file.write(content.encode())

    def take_back(self, unit: Unit) -> None:
        self._swapper.take_back(unit.swaps)
        for move in reversed(unit.moves):
            source = self._root / move.source
            target = self._root / move.target
            if move.keep is None:
                if self._is_done(move):
                    rename(target, source)
            elif source.exists():
                (self._root / move.keep).unlink(missing_ok=True)
        for record in map(self._root.joinpath, unit.defuse):
            temporary_for(record).unlink(missing_ok=True)
        for manifest in map(self._root.joinpath, unit.manifests):
            _remove_if_empty(manifest.parent)
            # Anything else there could not go back, because DSH has made a namesake meanwhile.
            if [entry.name for entry in children(manifest.parent)] == [manifest.name]:
                manifest.unlink()
                manifest.parent.rmdir()

    def settle(self, unit: Unit, *, forward: bool) -> None:
        """Mend a unit that was cut short, always towards DSH's store: DSH may have loaded what is there."""
        if forward and any(map(self._is_done, unit.moves)):
            for move in unit.moves:
                if occupied(self._root / move.source) and not occupied(self._root / move.target):
                    self._move(move)
        elif any(map(self._swapper.has_arrived, unit.swaps)):
            self._swapper.complete(unit.swaps)
        elif not self.happened(unit):
            self.take_back(unit)

    def sync(self, units: list[Unit]) -> None:
        """Once for the batch, which the file system can then commit together."""
        for unit in units:
            for name, content in unit.manifests.items():
                path = self._root / name
                if not path.exists() or path.read_bytes() != content.encode():  # lost with the power
                    self._write_manifests(unit)
                with path.open("rb") as file:
                    os.fsync(file.fileno())
        ends = (name for unit in units for way in unit.ways for name in way)
        for directory in {os.path.dirname(name) for name in ends}:
            with contextlib.suppress(FileNotFoundError):
                sync_directory(self._root / directory)

    def follow_up(self, unit: Unit) -> None:
        for swap in unit.swaps:
            self._swapper.follow_up(swap)
        for move in unit.carry:
            if (source := self._root / move.source).exists():
                _carry(source, self._root / move.target)
        for name in unit.remove:
            remove(self._root / name)
        for file in map(Path, unit.spill):
            with contextlib.suppress(OSError):
                file.unlink(missing_ok=True)
                if file.parent.name.startswith("session-"):  # the directory above may be a running DSH's
                    file.parent.rmdir()
        for entry in map(self._root.joinpath, unit.tidy):
            _remove_if_empty(entry / "sessions")
            if not (entry / "sessions").exists():
                remove(entry)
