"""What an answer leaves out, in words."""

import os
from collections.abc import Sequence

from dsh_tui.api import Skipped, Snapshot
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Line, fit
from dsh_tui.messages import Text, msg

_MOST_NAMED = 2


def _name(entry: Skipped, snapshot: Snapshot) -> str:
    session = snapshot.families.by_id.get(entry.id or "") or snapshot.archived_families.by_id.get(entry.id or "")
    return session.title if session else entry.path.removeprefix(f"{snapshot.home.sessions}{os.sep}")


def left_out_lines(skipped: Sequence[Skipped], snapshot: Snapshot, how_to_see_all: Text, width: int) -> list[Line]:
    named = skipped if len(skipped) <= _MOST_NAMED + 1 else skipped[:_MOST_NAMED]
    lines: list[Line] = []
    for each in named:
        what = say("Not read whole: {name}", name=_name(each, snapshot))
        lines.append([(what, "fair"), (f" · {tr(each.reason)}", "muted")])
    if more := len(skipped) - len(named):
        rest = say("And {count:,} more. For all of them, {remedy}.", count=more, remedy=how_to_see_all)
        lines.append([(rest, "fair")])
    return [fit(line, width) for line in lines]


def left_out_notes(skipped: Sequence[Skipped], how_to_see_all: Text) -> list[Text]:
    """For a change that chose its sessions for itself."""
    if not skipped:
        return []
    return [msg("{count:,} not read whole, and so passed over: {how}.", count=len(skipped), how=how_to_see_all)]


def incomplete_notes(skipped: Sequence[Skipped]) -> list[Text]:
    """For a file that was made from one session."""
    return [msg("It is incomplete: {reason}.", reason=each.reason) for each in skipped]
