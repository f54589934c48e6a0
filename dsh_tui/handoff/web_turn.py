"""Send one prompt through `dsh web`. Being accepted only means queued, so follow the log to the end of its turn."""

import contextlib
import time

from dsh_tui import units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.session import Session
from dsh_tui.dsh import events, reader
from dsh_tui.dsh.cursor import Cursor
from dsh_tui.dsh.program import Heartbeat
from dsh_tui.dsh.rows import Row
from dsh_tui.dsh.web import Web
from dsh_tui.errors import DshFailure, Failure
from dsh_tui.messages import msg
from dsh_tui.projection.state import LIVE, StateName

_READS = frozenset({events.UserMessage, events.TurnEnd})
_POLL = 0.2
_BEGINS_WITHIN = 20 * units.SECOND  # in a session that has nothing else to do
_LAST_LOOK = 3 * units.SECOND


class TurnFailed(DshFailure):
    pass


class WebTurn:
    def __init__(self, catalog: Catalog, web: Web, session: Session) -> None:
        self._catalog = catalog
        self._web = web
        self._session = session
        self._log = ""
        self._cursor = Cursor()
        self._request_id = ""
        self._asked = 0
        self._begun = False
        self._end: events.TurnEnd | None = None

    @property
    def queued(self) -> bool:
        """Whether DSH may yet run the prompt."""
        return bool(self._request_id) and not self._begun and self._end is None

    def run(self, text: str, beat: Heartbeat) -> None:
        self._asked = units.now()
        self._request_id = self._web.prompt(self._session.id, text)
        try:
            end = self._follow(beat)
        except TurnFailed:
            raise
        except BaseException:
            with contextlib.suppress(Failure):
                self._cancel()
            raise
        if end.outcome == "blocked":
            raise TurnFailed(msg("DSH blocked the turn, as it does for a session that is hidden in its page"))
        if end.outcome != "completed" and end.message:
            raise TurnFailed(msg("the turn ended as {outcome}: {message}", outcome=end.outcome, message=end.message))
        if end.outcome != "completed":
            raise TurnFailed(msg("the turn ended as {outcome}", outcome=end.outcome))

    def _follow(self, beat: Heartbeat) -> events.TurnEnd:
        last_busy = self._asked
        while True:
            state = self._look()
            if self._end:
                return self._end
            if self._begun and state is StateName.CRASHED:
                raise TurnFailed(msg("DSH ended in the middle of the turn"))
            if state in LIVE:
                last_busy = units.now()
            elif units.now() - last_busy > _BEGINS_WITHIN:
                raise TurnFailed(msg("DSH took the prompt, but no turn began: it has ended, or it serves another home"))
            doing = msg("the agent is working") if self._begun else msg("queued in DSH")
            beat(msg("DSH waits for you in its page") if state is StateName.WAITING else doing)
            time.sleep(_POLL)

    def _cancel(self) -> None:
        """A turn that is not ours is not ours to cancel, but ours may be just about to show in the log."""
        while self.queued and units.now() - self._asked < _LAST_LOOK:
            time.sleep(_POLL)
            self._look()
        self._look()
        if self._begun and self._end is None:
            self._web.cancel(self._session.id)

    def _look(self) -> StateName:
        """Read what is new, and return the session's state as it was just before."""
        current = self._catalog.update([self._session.key]).get(self._session.key)
        if current is None:
            raise TurnFailed(msg("the session has gone"))
        log = current.files.log
        if log != self._log or not reader.continues(log, self._cursor):  # DSH may convert it on loading
            self._log = log
            self._cursor = Cursor()
            self._begun = False
        for rows in reader.read_rows(log, self._cursor, _READS):
            for row in rows:
                self._take(row)
        return current.state.name

    def _take(self, row: Row) -> None:
        match event := row.event():
            case events.UserMessage() if event.request_id == self._request_id:
                self._begun = True
            case events.TurnEnd() if self._end is None:
                blocked = event.outcome == "blocked" and row.time >= self._asked - units.SECOND  # it logs no prompt
                self._end = event if self._begun or blocked else None
