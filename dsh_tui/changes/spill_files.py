"""Which of DSH's spill files go with the sessions that are deleted."""

from itertools import chain
from pathlib import Path

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.dsh import spill
from dsh_tui.workers import map_in_processes

_CLOCK_SLACK = units.HOUR


def _named_in(log: tuple[str, int]) -> set[Path]:
    return spill.named_in(log[0])


def _named_by(sessions: list[Session]) -> list[set[Path]]:
    logs = [(each.files.log, each.files.stamp[1]) for each in sessions]
    return list(chain.from_iterable(map_in_processes(_named_in, logs, lambda log: log[1])))


def spill_files(snapshot: Snapshot, going: list[Session]) -> dict[str, list[Path]]:
    """By session key. A file stays while a session that remains refers to it, as a fork does to its source's."""
    owner = snapshot.home.root.stat().st_uid
    own = spill.files_of(each.id for each in going)
    last_to_name = {
        path.parent.resolve() / path.name: session.key
        for session, named in zip(going, _named_by(going), strict=True)
        for path in named | own.get(session.id, set())
        if spill.is_spill_file(path, owner)
    }
    if not last_to_name:
        return {}
    keys = {each.key for each in going}
    projects = {each.header.cwd for each in going}
    oldest = min(path.stat().st_mtime_ns for path in last_to_name) // 1_000_000 - _CLOCK_SLACK
    others = [each for each in snapshot.all if each.key not in keys]
    could_refer = [each for each in others if each.header.cwd in projects or each.written >= oldest]
    needed = {path.name for named in _named_by(could_refer) for path in named}  # each name has a random part
    files: dict[str, list[Path]] = {}
    for path, key in last_to_name.items():
        if path.name not in needed:
            files.setdefault(key, []).append(path)
    return files
