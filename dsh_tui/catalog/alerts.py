"""When a session needs its user: worked out from events, once per occurrence."""

from collections.abc import Iterator
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot, changed_since
from dsh_tui.projection.health import HANDOFF_BELOW
from dsh_tui.projection.state import LIVE, StateName

_GRACE = 2 * units.SECOND  # an approval answered this quickly needed nobody
_LOG_DELAY = 400  # DSH writes the answer 200 ms after it came, and we read it a moment later


class Alert(NamedTuple):
    kind: str  # approval, question, finished, errored, stuck, crashed or health
    message: str
    time: int
    session: Session


class Alerts:
    def __init__(self, started: int) -> None:
        self._started = started
        self._seen: dict[str, Session] | None = None  # by key
        self._waiting: dict[str, Session] = {}
        self._told: dict[tuple[str, str], int] = {}  # the latest occurrence told of, by id and kind
        self._degraded: set[str] = set()

    def check(self, snapshot: Snapshot, now: int, long_turn: int | None) -> list[Alert]:
        """Call it for each snapshot and as time passes."""
        if snapshot.scanning:
            return []
        found: list[Alert] = []
        if snapshot.live is not self._seen:
            first, seen = self._seen is None, self._seen or {}
            changed = changed_since(seen, snapshot.live)
            for session in changed:
                found += self._occurrences(session, seen.get(session.key), first, long_turn)
            self._seen = snapshot.live
            candidates = filter(None, map(snapshot.live.get, [*self._waiting, *(each.key for each in changed)]))
            self._waiting = {each.key: each for each in candidates if each.state.name is StateName.WAITING}
        for session in self._waiting.values():
            state = session.state
            if now - state.since >= _GRACE + _LOG_DELAY:
                asks = f"waits for approval to use {state.reason}" if state.activity == "approval" else "has a question"
                found.append(Alert(state.activity, asks, state.since, session))
        return [alert for alert in found if self._is_news(alert)]

    def _is_news(self, alert: Alert) -> bool:
        key = alert.session.id, alert.kind
        if alert.time < self._started or alert.time <= self._told.get(key, 0):
            return False
        self._told[key] = alert.time
        return True

    def _occurrences(self, new: Session, old: Session | None, first: bool, long_turn: int | None) -> Iterator[Alert]:
        ending, own = new.summary.ending, not new.header.subagent
        if ending and ending.time >= new.header.created:  # else a fork inherited it
            if ending.outcome == "error":
                kind, what = ("stuck", "is stuck") if ending.stuck else ("errored", "ended in an error")
                yield Alert(kind, f"{what}: {ending.message}", ending.time, new)
            elif (
                own
                and ending.outcome in ("completed", "max-tokens")
                and long_turn is not None
                and ending.took >= long_turn
            ):
                yield Alert("finished", f"finished a turn of {units.duration(ending.took)}", ending.time, new)
        if new.state.name is StateName.CRASHED:
            crash = Alert(
                "crashed", "crashed: DSH ended in the middle of a turn", max(new.last_active, self._started), new
            )
            if old and old.state.name in LIVE and not old.writer_unseen:
                yield crash
            elif old is None:  # it may look alive again while a cleanup holds its lock
                self._told[new.id, crash.kind] = crash.time
        if new.health is None or new.health.score >= HANDOFF_BELOW:
            self._degraded.discard(new.id)
        elif new.id not in self._degraded:
            self._degraded.add(new.id)
            if own and not first:
                yield Alert("health", f"fell to a health of {new.health.score}", new.last_active, new)
