"""Who has spent tokens: live, archived and deleted sessions, each counted once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.data_dir import DataDir, Spent
from dsh_tui.catalog.periods import Period
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.dsh.home import Skipped
from dsh_tui.messages import msg
from dsh_tui.projection.spending import Bucket, Tokens


class Spender(NamedTuple):
    id: str
    cwd: str | None
    spending: Iterable[tuple[Bucket, Tokens]]
    session: Session | None = None  # None once it is deleted


def spenders(snapshot: Snapshot, since: int = 0) -> list[Spender]:
    """Of several copies of a session, the one that got furthest stands for all. Some that ended before `since` go."""
    best: dict[tuple[str, int], tuple[int, Spender]] = {}
    for spent in snapshot.spent or ():
        total = sum(tokens.total for _, tokens in spent.spending)
        best[spent.id, spent.created] = total, Spender(spent.id, spent.cwd, spent.spending)
    earliest = since - units.DAY  # a compaction can come after the last activity
    for session in snapshot.all:
        if since and session.last_active < earliest:
            continue
        key = session.id, session.header.created
        total = session.tokens.total
        if key not in best or total >= best[key][0]:
            best[key] = total, Spender(session.id, session.header.cwd, session.summary.spending.own.items(), session)
    return [spender for _, spender in best.values()]


def left_behind_by(session: Session) -> list[Spent]:
    """What keeps the totals true once the session has gone."""
    spending = [(bucket, tokens) for bucket, tokens in session.summary.spending.own.items() if tokens.requests]
    incomplete_until = max(session.written, session.last_active) if session.losses else None
    spent = Spent(session.id, session.header.created, session.header.cwd, spending, incomplete_until)
    return [spent] if spending or incomplete_until else []


def _gone_unread(snapshot: Snapshot, period: Period) -> Iterator[Skipped]:
    reason = msg("its log could not be read whole when it was deleted or set aside")
    for spent in snapshot.spent or ():
        if spent.incomplete_until is None:
            continue
        if spent.id in snapshot.families.by_id or spent.id in snapshot.archived_families.by_id:
            continue
        first, last = map(units.local_day, (spent.created, spent.incomplete_until))
        if (period.since or last) <= last and first <= (period.until or first):
            path = str(DataDir(snapshot.home).spent)
            yield Skipped(path, msg("{id}: {reason}", id=spent.id, reason=reason), spent.id)


def left_out_of(snapshot: Snapshot, period: Period) -> list[Skipped]:
    """What a total for this period lacks."""
    skipped = [*snapshot.left_out(snapshot.all), *_gone_unread(snapshot, period)]
    if snapshot.spent is None:
        skipped.append(Skipped(str(DataDir(snapshot.home).spent), msg("the tokens of deleted sessions cannot be read")))
    return skipped
