"""Logs that are sound, but lie in the wrong place, under the wrong name, or twice."""

import os
from collections.abc import Iterator

from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.doctor.duplicates import PROMOTE, lossless_fix, setting_aside
from dsh_tui.doctor.findings import SET_ASIDE, Finding
from dsh_tui.doctor.fixes import Fix
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.home import SessionFiles, encode_id, log_name, project_key
from dsh_tui.dsh.logs import is_compressed
from dsh_tui.messages import counted, msg


def _rightful_place(snapshot: Snapshot, cwd: str | None, session_id: str) -> str:
    return str(snapshot.home.sessions / project_key(cwd) / encode_id(session_id))


def _is_in_place(snapshot: Snapshot, directory: str, cwd: str | None, session_id: str) -> bool:
    """Also by way of a link, and on macOS, where projects that differ only in case share a directory."""
    place = _rightful_place(snapshot, cwd, session_id)
    return place == directory or (os.path.exists(place) and os.path.samefile(place, directory))


def _about_twins(snapshot: Snapshot, session: Session) -> Iterator[Finding]:
    twins = [each for each in snapshot.live.values() if each.id == session.id and each is not session]
    fitting = [each for each in twins if _is_in_place(snapshot, each.key, each.header.cwd, each.id)]
    fits = _is_in_place(snapshot, session.key, session.header.cwd, session.id)
    if fitting and not fits and (fix := lossless_fix(session, fitting[0])):
        other = fitting[0].key
        cause = (
            msg("a longer copy of {path}", path=other) if fix is PROMOTE else msg("a second copy of {path}", path=other)
        )
        yield Finding("duplicate", session.key, cause, "dsh", fixes=[fix], target=fitting[0].files.log)
    elif rivals := [each for each in twins if each in fitting or not (fits and lossless_fix(each, session))]:
        cause = counted(
            "{path} has the same id and {count:,} turn, and nothing tells which to keep",
            "{path} has the same id and {count:,} turns, and nothing tells which to keep",
            rivals[0].summary.turns,
            path=rivals[0].key,
        )
        yield Finding("duplicate", session.key, cause, "dsh", fixes=[setting_aside(session)])


def in_the_layout(snapshot: Snapshot, files: SessionFiles, header: Json, compressed: bool) -> Iterator[Finding]:
    log = files.log
    place = _rightful_place(snapshot, header.get("cwd"), header["id"])
    session = snapshot.get(files.directory)
    if session and any(problem.code == "duplicate" for problem in session.problems):
        yield from _about_twins(snapshot, session)
    elif not _is_in_place(snapshot, files.directory, header.get("cwd"), header["id"]):
        fixes = (
            [SET_ASIDE] if os.path.exists(place) else [Fix("relocate", msg("Move it to where it belongs"), safe=True)]
        )
        yield Finding(
            "misplaced",
            files.directory,
            msg("its header puts it at {place}", place=place),
            "dsh",
            fixes=fixes,
            target=place,
        )
    if (version := header.get("version", 0)) != files.generation:
        name = os.path.join(files.directory, log_name(version, is_compressed(log)))
        fixes = [SET_ASIDE] if files.superseded else [Fix("relocate", msg("Rename it to match its header"), safe=True)]
        cause = msg(
            "its name says format {generation}, and its header format {version}",
            generation=files.generation,
            version=version,
        )
        yield Finding("misnamed", log, cause, "dsh", fixes=fixes, target=name)
    for odd in (each for each in (log, *files.superseded) if is_compressed(each) != compressed):
        cause = msg("a plain log among compressed ones") if compressed else msg("a compressed log among plain ones")
        target = odd + ".zstd" if compressed else odd.removesuffix(".zstd")
        if odd == log and not os.path.exists(target):
            fixes = [Fix("convert", msg("Store it as the others are")), SET_ASIDE]
        else:
            fixes = [Fix("move-out", msg("Move this file out to the backups"))]
        yield Finding("mixed-encoding", odd, cause, "dsh", fixes=fixes, target=target)
