"""Faults that belong to no session: what cannot be listed, stray logs, and DSH's own records."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.dsh_records import shared_rows
from dsh_tui.doctor.findings import MOVE_OUT, Finding
from dsh_tui.dsh import storages
from dsh_tui.dsh.frames import read_lines
from dsh_tui.dsh.rows import parse_header
from dsh_tui.errors import Failure, describe
from dsh_tui.messages import msg


def _id_in(log: str) -> str | None:
    with contextlib.suppress(OSError):
        for lines in read_lines(log):
            if lines:
                return header.id if (header := parse_header(lines[0])) else None
    return None


def in_the_home(snapshot: Snapshot) -> Iterator[Finding]:
    home = snapshot.home
    for skip in snapshot.skipped:
        path = Path(skip.path)
        is_live = path.is_relative_to(home.sessions)
        if os.path.islink(path) and not os.path.exists(path):
            advice = msg("Mount the disk that it leads to, or remove the link")
            yield Finding("unreadable", skip.path, msg("a link that leads nowhere"), "nothing", advice)
        elif skip.unlisted or (os.path.isdir(path) and not os.access(path, os.R_OK | os.X_OK)):
            advice = msg("Give it back its owner and mode 0700")
            yield Finding("unreadable", skip.path, skip.reason, "dsh" if is_live else "nothing", advice)
        elif os.path.isdir(path):
            yield Finding("not-read", skip.path, skip.reason, "nothing", msg("None: it is left as it is"))
        elif is_live and len(path.relative_to(home.sessions).parts) == 2:
            cause = msg("a log lies directly in a project directory")
            yield Finding("stray", skip.path, cause, "dsh", fixes=[MOVE_OUT], id=_id_in(skip.path))
    if snapshot.marks.error:
        advice = msg("With DSH stopped, mend the file or move it away")
        yield Finding("bad-record", str(home.storages), snapshot.marks.error, "dsh", advice)
    elif twice := storages.listed_twice(home):
        cause = msg("{id} is listed twice", id=twice[0])
        advice = msg("With DSH stopped, take one of the two out of the file")
        yield Finding("bad-record", str(storages.workspace_file(home)), cause, "dsh", advice)
    try:
        shared_rows(home)
    except Failure as error:
        advice = msg("With DSH stopped, move the file away; titles come back as sessions are opened")
        yield Finding("bad-record", str(storages.shared_cache_file(home)), describe(error), "dsh", advice)
