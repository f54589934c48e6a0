"""When a session needs its user: worked out from events, once per occurrence."""

from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot, changed_since
from dsh_tui.messages import Message, msg
from dsh_tui.projection.health import HANDOFF_BELOW
from dsh_tui.projection.state import LIVE, StateName

_GRACE = 2 * units.SECOND  # an approval answered this quickly needed nobody
_LOG_DELAY = 400  # DSH writes the answer 200 ms after it came, and we read it a moment later


class AlertKind(StrEnum):
    APPROVAL = auto()
    QUESTION = auto()
    FINISHED = auto()
    ERRORED = auto()
    STUCK = auto()
    CRASHED = auto()
    HEALTH = auto()
    BUDGET = auto()


class Alert(NamedTuple):
    kind: AlertKind
    message: Message  # what is said of the session, after its title
    time: int
    session: Session


def _about_wait(session: Session) -> Alert:
    state = session.state
    if state.activity == "approval":
        return Alert(
            AlertKind.APPROVAL, msg("waits for approval to use {tool}", tool=state.reason), state.since, session
        )
    return Alert(AlertKind.QUESTION, msg("has a question"), state.since, session)


def _about_ending(session: Session, long_turn: int | None) -> Iterator[Alert]:
    ending = session.summary.ending
    if ending is None or ending.time < session.header.created:  # a fork inherits its parent's
        return
    was_long = long_turn is not None and ending.took >= long_turn
    if ending.stuck:
        yield Alert(AlertKind.STUCK, msg("is stuck: {error}", error=ending.message), ending.time, session)
    elif ending.outcome == "error":
        yield Alert(AlertKind.ERRORED, msg("ended in an error: {error}", error=ending.message), ending.time, session)
    elif was_long and ending.outcome in ("completed", "max-tokens") and not session.header.subagent:
        finished = msg("finished a turn of {duration}", duration=units.duration(ending.took))
        yield Alert(AlertKind.FINISHED, finished, ending.time, session)


class Alerts:
    def __init__(self, started: int) -> None:
        self._started = started
        self._seen: dict[str, Session] | None = None  # by key
        self._waiting: dict[str, Session] = {}
        self._told: dict[tuple[str, AlertKind], int] = {}  # the latest occurrence told of, by id and kind
        self._degraded: set[str] = set()

    def check(self, snapshot: Snapshot, now: int, long_turn: int | None) -> list[Alert]:
        """Call it for each snapshot and as time passes."""
        if snapshot.scanning:
            return []
        found: list[Alert] = []
        if snapshot.live is not self._seen:
            seen = self._seen or {}
            changed = changed_since(seen, snapshot.live)
            for session in changed:
                found += _about_ending(session, long_turn)
                found += self._about_crash(session, seen.get(session.key))
                found += self._about_health(session)
            self._seen = snapshot.live
            candidates = filter(None, map(snapshot.live.get, [*self._waiting, *(each.key for each in changed)]))
            self._waiting = {each.key: each for each in candidates if each.state.name is StateName.WAITING}
        for session in self._waiting.values():
            if now - session.state.since >= _GRACE + _LOG_DELAY:
                found.append(_about_wait(session))
        return [alert for alert in found if self._is_news(alert)]

    def _is_news(self, alert: Alert) -> bool:
        key = alert.session.id, alert.kind
        if alert.time < self._started or alert.time <= self._told.get(key, 0):
            return False
        self._told[key] = alert.time
        return True

    def _about_crash(self, new: Session, old: Session | None) -> Iterator[Alert]:
        if new.state.name is not StateName.CRASHED:
            return
        time = max(new.last_active, self._started)
        if old is None:  # it may look alive again while a cleanup holds its lock
            self._told[new.id, AlertKind.CRASHED] = time
        elif old.state.name in LIVE and not old.writer_unseen:
            yield Alert(AlertKind.CRASHED, msg("crashed: DSH ended in the middle of a turn"), time, new)

    def _about_health(self, session: Session) -> Iterator[Alert]:
        if session.health is None or session.health.score >= HANDOFF_BELOW:
            self._degraded.discard(session.id)
        elif session.id not in self._degraded:
            self._degraded.add(session.id)
            if self._seen is not None and not session.header.subagent:  # what the first look finds is no news
                fell = msg("fell to a health of {score}", score=session.health.score)
                yield Alert(AlertKind.HEALTH, fell, session.last_active, session)
