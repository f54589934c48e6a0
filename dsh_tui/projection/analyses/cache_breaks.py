"""The requests that missed the prompt cache, and the likely cause of each."""

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.messages import Message, msg
from dsh_tui.projection.analyses.analysis import Handlers, Position
from dsh_tui.projection.spending import CacheBreak
from dsh_tui.units import MINUTE, age

_LONG_PAUSE = 5 * MINUTE
_LEAST_BREAK = 1024  # caches work in blocks, so a little of every prompt is missed


class CacheBreakAnalysis:
    def __init__(self, position: Position) -> None:
        self._position = position
        self._breaks: list[CacheBreak] = []
        self._request: e.RequestHeader | None = None
        self._last_prompt = 0
        self._last_answer = 0
        self._cause: Message | None = None  # what has happened since that answer

    def handlers(self) -> Handlers:
        return {
            e.Answer: self._answer,
            e.Compaction: self._compaction,
            e.Prune: self._prune,
            e.RequestHeader: self._request_header,
            e.Cut: self._cut,
        }

    def result(self) -> list[CacheBreak]:
        return list(self._breaks)

    def _answer(self, event: e.Answer, row: Row) -> None:
        step = self._position.step_answered_by(event)
        if not (step and event.usage and (prompt := event.usage.prompt)):
            return
        reusable = min(self._last_prompt, prompt)
        missed = reusable - (event.usage.cache_read or 0)
        if missed >= _LEAST_BREAK and missed >= reusable // 10:
            pause = step.started - self._last_answer
            if self._cause is None and pause >= _LONG_PAUSE:
                self._cause = msg("a pause of {span}", span=age(pause))
            bucket = self._position.summary.bucket_of(event, row.time)
            self._breaks.append(CacheBreak(step.turn, step.step, missed, self._cause, bucket))
        self._last_prompt = prompt
        self._last_answer = row.time
        self._cause = None

    def _compaction(self, event: e.Compaction, row: Row) -> None:
        self._cause = msg("compaction")

    def _prune(self, event: e.Prune, row: Row) -> None:
        self._cause = self._cause or msg("pruned tool results")

    def _request_header(self, event: e.RequestHeader, row: Row) -> None:
        if self._request and event.model != self._request.model:
            self._cause = msg("changed model")
        elif self._request and event.tools != self._request.tools:
            self._cause = msg("changed tool set")
        self._request = event

    def _cut(self, event: e.Cut, row: Row) -> None:
        self._breaks.clear()
