"""The plan that takes out of DSH's cache the records that have no session."""

import contextlib
import os

from dsh_tui.cleanup.guards import Guards
from dsh_tui.cleanup.plan import Item, Plan, Subject
from dsh_tui.cleanup.records import shared_rows
from dsh_tui.dsh import storages
from dsh_tui.dsh.home import decode_id


def plan_drop_records(guards: Guards) -> Plan:
    """The cache records that no session has, in DSH's store or in any archive."""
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
    subjects = [
        Subject(session_id, "", size, "a cache record with no session")
        for session_id, size in sizes.items()
        if session_id not in known and storages.id_digest(session_id) not in snapshot.marks.in_sqlite
    ]
    return Plan("drop-records", [Item(subjects)] if subjects else [])
