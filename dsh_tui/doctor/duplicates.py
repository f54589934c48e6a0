"""Which of two sessions with one id may go. The one in the right folder is not always the one with the work."""

import contextlib
import os

from dsh_tui.catalog.session import Session
from dsh_tui.doctor.fixes import Fix
from dsh_tui.dsh.histories import contained_in
from dsh_tui.messages import counted, msg

DROP_COPY = Fix("move-out", msg("Move it out to the backups, since the other copy has all that it has"), safe=True)
PROMOTE = Fix("promote", msg("Put its log in the place of the shorter copy, which goes to the backups"), safe=True)


def _holds_all_of(keeper: Session, other: Session) -> bool:
    logs = [other.files.log, *other.files.superseded]
    with contextlib.suppress(OSError):
        return other.last_active <= keeper.last_active and contained_in(keeper.files.log, logs) == logs
    return False


def lossless_fix(misplaced: Session, fitting: Session) -> Fix | None:
    if _holds_all_of(fitting, misplaced):
        return DROP_COPY
    same_name = os.path.basename(misplaced.files.log) == os.path.basename(fitting.files.log)
    return PROMOTE if same_name and _holds_all_of(misplaced, fitting) else None


def setting_aside(session: Session) -> Fix:
    turns = session.summary.turns
    text = counted(
        "Move this copy, with its {count:,} turn, out to the backups",
        "Move this copy, with its {count:,} turns, out to the backups",
        turns,
    )
    return Fix("set-aside", text, lost_turns=turns)
