"""The plan that takes out of DSH's cache the records that have no session."""

import contextlib
import os
from pathlib import Path

from dsh_tui.changes.dsh_records import shared_rows
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Plan, PlanItem, Skip, Subject
from dsh_tui.dsh import storages
from dsh_tui.dsh.home import Home, decode_id, project_key
from dsh_tui.files import children
from dsh_tui.messages import msg
from dsh_tui.workers import run_in_process


def _bare_mount_point(home: Home, record: bytes) -> Path | None:
    """An empty folder that has not changed since before the session began never held it: a disk on top of it did."""
    if (origin := storages.origin_of(record)) is None:
        return None
    cwd, created = origin
    for folder in (home.sessions / project_key(cwd), home.sessions):
        with contextlib.suppress(OSError):
            if folder.stat().st_mtime * 1000 < created and not children(folder):
                return folder
    return None


def _on_absent_disks(job: tuple[Home, set[str]]) -> dict[str, Path]:
    home, session_ids = job
    shared = storages.SharedCache(home).records if storages.shared_cache_bytes(home) else {}
    records = {each: bytes(shared[each]) for each in session_ids & shared.keys()}
    for session_id, paths in storages.record_files(home.storages).items():
        if session_id in session_ids:
            with contextlib.suppress(OSError):
                records[session_id] = min(paths).read_bytes()
    return {each: folder for each, record in records.items() if (folder := _bare_mount_point(home, record))}


def _without_session(guards: Guards) -> dict[str, int]:
    """The size of the records of each id that no session has, in DSH's store or in any archive."""
    snapshot = guards.snapshot
    known = snapshot.families.by_id.keys() | snapshot.archived_families.by_id.keys()
    known |= {decode_id(part) for skip in snapshot.skipped for part in skip.path.split(os.sep)[-2:]}
    sizes = shared_rows(snapshot.home)
    for session_id, paths in storages.record_files(snapshot.home.storages).items():
        with contextlib.suppress(FileNotFoundError):
            statuses = [path.stat() for path in paths]
            sizes[session_id] = sizes.get(session_id, 0) + sum(status.st_size for status in statuses)
            # DSH writes a new session's record before its log.
            if any(guards.now - status.st_mtime * 1000 < guards.settings.live_window for status in statuses):
                known.add(session_id)
    in_sqlite = snapshot.marks.in_sqlite
    return {each: size for each, size in sizes.items() if not (each in known or storages.id_digest(each) in in_sqlite)}


def plan_drop_records(guards: Guards) -> Plan:
    home = guards.snapshot.home
    plan = Plan("drop-records")
    sizes = _without_session(guards)
    if obstacle := guards.against_dropping_records():
        plan.skipped = [Skip(each, obstacle.reason) for each in sizes]
        return plan
    absent = run_in_process(_on_absent_disks, (home, set(sizes)), storages.shared_cache_bytes(home)) if sizes else {}
    plan.skipped = [
        Skip(each, msg("{path} looks like a disk that is not mounted", path=str(folder)))
        for each, folder in absent.items()
    ]
    reason = msg("a cache record with no session")
    if subjects := [Subject(each, bytes=size, reason=reason) for each, size in sizes.items() if each not in absent]:
        plan.items.append(PlanItem(subjects))
    return plan
