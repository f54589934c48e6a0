"""The files in which DSH keeps tool output that was too long for the log."""

import contextlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from dsh_tui.dsh import events
from dsh_tui.dsh.reader import sift_rows
from dsh_tui.dsh.storages import id_digest
from dsh_tui.files import children

_RESULTS = frozenset({events.ToolResult, events.NestedResult, events.UserMessage})  # a job's notice is the last
_NAMED = re.compile(
    r"(?:full output: |result stored at: |(?<=\.log), )"
    r"([^\n]{1,1000}?[/\\]dsh-(?:subprocess-[\w-]+[/\\]dsh-subprocess-[\w-]+\.log"
    r"|spill-[\w-]+[/\\]session-[0-9a-f]{12}[/\\][\w~-]+(?:\.[\w~-]+)*))"
)


def _temporary_directories() -> set[Path]:
    """Where Node would look. `tempfile` would write a file to find out, which fails on a full disk."""
    named = (os.environ.get(name) for name in ("TMPDIR", "TMP", "TEMP"))
    return {Path(each).resolve() for each in (*named, "/tmp") if each}


def named_in(log: str) -> set[Path]:
    """The paths that a log gives for spilled output. They are only claims until `is_spill_file` agrees."""
    named: set[Path] = set()
    with contextlib.suppress(OSError):
        for row in sift_rows(log, _RESULTS, b"dsh-s", []):
            if message := row.event():
                named.update(map(Path, _NAMED.findall(events.text_of(message.blocks))))
    return named


def _is_own_directory(path: Path, owner: int) -> bool:
    status = path.lstat()
    return stat.S_ISDIR(status.st_mode) and status.st_uid in (owner, os.getuid())


def is_spill_file(path: Path, owner: int) -> bool:
    """A plain file of DSH's, with no link on the way: in our temporary directory, or as private as DSH makes them."""
    inner = path.parents[:2] if path.parent.name.startswith("session-") else path.parents[:1]
    try:
        root = inner[-1]
        in_place = root.parent.resolve() in _temporary_directories() or stat.S_IMODE(root.lstat().st_mode) == 0o700
        is_plain = stat.S_ISREG(path.lstat().st_mode) and all(_is_own_directory(each, owner) for each in inner)
    except OSError, ValueError:
        return False
    return path.is_absolute() and ".." not in path.parts and in_place and is_plain


def files_of(session_ids: Iterable[str]) -> dict[str, set[Path]]:
    """What lies in each session's own spill directories, whether or not its log can still name it."""
    ids = {f"session-{id_digest(each)[:12]}": each for each in session_ids}
    found: dict[str, set[Path]] = {}
    for root in (root for each in _temporary_directories() for root in each.glob("dsh-spill-*")):
        with contextlib.suppress(OSError):
            for directory in (entry for entry in children(root) if entry.name in ids):
                found.setdefault(ids[directory.name], set()).update(Path(directory.path).iterdir())
    return found
