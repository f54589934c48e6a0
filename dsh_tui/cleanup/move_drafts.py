"""Write a session's logs for another working directory, in the scratch directory."""

import os
from pathlib import Path

from dsh_tui.catalog.session import Session
from dsh_tui.changes.backups import digest
from dsh_tui.changes.drafts import write_parts
from dsh_tui.changes.locks import MOVED
from dsh_tui.changes.plan import FormerHome, Obstacle, Relocation, Seam
from dsh_tui.dsh.home import stamp_of
from dsh_tui.dsh.references import NotUnderstood
from dsh_tui.dsh.relocation import Splice, head_of, splice_for
from dsh_tui.errors import describe
from dsh_tui.files import make_directory, sync_directory

_A_MOMENT = 1000  # ns. Inodes are used again, and an equal size and time would pass a new log off as an earlier one.


def _unpicked(log: str, seam: Seam | None) -> Splice | None:
    """The log as it was before a move, if nothing has written to it since."""
    if seam is None or digest(log) != seam.digest:
        return None
    return Splice(head=seam.head, start=len(head_of(log)), end=os.path.getsize(log) - seam.added)


def _draft_log(log: str, relocation: Relocation, former: FormerHome | None) -> None:
    name = os.path.basename(log)
    relocation.logs[name] = stamp_of(log)
    original = _unpicked(log, former.seams.get(name)) if former else None
    splice = original or splice_for(log, relocation.cwd)
    if relocation.draft:
        checksum = write_parts(splice.parts(log), os.path.join(relocation.draft, name), log, later_by=_A_MOMENT).digest
        if not original:
            relocation.seams[name] = Seam(head=head_of(log), added=len(splice.tail), digest=checksum)


def drafted(session: Session, cwd: str | None, directory: Path | None, former: FormerHome | None) -> Relocation:
    """With no directory, only find out whether it can be done. `former` is what the move that this undoes has noted."""
    relocation = Relocation(
        cwd=cwd, draft=str(directory) if directory else None, place=former.place if former else None
    )
    if directory:
        make_directory(directory)
    try:
        for log in (session.files.log, *session.files.superseded):
            _draft_log(log, relocation, former)
    except FileNotFoundError:
        raise Obstacle(MOVED) from None
    except NotUnderstood as error:
        raise Obstacle(describe(error)) from None
    if directory:
        sync_directory(directory)
    return relocation
