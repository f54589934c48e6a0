"""What an answer leaves out, in words."""

import os
from collections.abc import Sequence

from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.display.lines import Line, fit
from dsh_tui.dsh.home import Skipped

_MOST_NAMED = 2


def _name(entry: Skipped, snapshot: Snapshot) -> str:
    session = snapshot.families.by_id.get(entry.id or "") or snapshot.archived_families.by_id.get(entry.id or "")
    return session.title if session else entry.path.removeprefix(f"{snapshot.home.sessions}{os.sep}")


def left_out_lines(skipped: Sequence[Skipped], snapshot: Snapshot, how_to_see_all: str, width: int) -> list[Line]:
    named = skipped if len(skipped) <= _MOST_NAMED + 1 else skipped[:_MOST_NAMED]
    lines = [[(f"Not read whole: {_name(each, snapshot)}", "fair"), (f" · {each.reason}", "muted")] for each in named]
    if more := len(skipped) - len(named):
        lines.append([(f"And {more:,} more. For all of them, {how_to_see_all}.", "fair")])
    return [fit(line, width) for line in lines]
