"""The fold behind a session's full report: latency, steps, tools and the series of the charts."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from msgspec import Struct, structs

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.projection import summary
from dsh_tui.projection.context import block_price
from dsh_tui.projection.health import health_of
from dsh_tui.projection.spending import CacheBreak
from dsh_tui.projection.state import QUESTIONS
from dsh_tui.units import MINUTE, age

READS = summary.READS | {e.Fragment}

_LONG_PAUSE = 5 * MINUTE
_LEAST_BREAK = 1024  # caches work in blocks, so a little of every prompt is missed


class Latency(Struct, gc=False):
    llm_ms: int = 0
    tool_ms: int = 0
    ttft_ms: int = 0
    ttft_steps: int = 0
    decode_ms: int = 0
    decode_tokens: int = 0

    @property
    def first_token_ms(self) -> float | None:
        return self.ttft_ms / self.ttft_steps if self.ttft_steps else None

    @property
    def tokens_per_second(self) -> float | None:
        return 1000 * self.decode_tokens / self.decode_ms if self.decode_ms else None


class ToolUse(Struct, gc=False):
    name: str
    calls: int = 0
    errors: int = 0
    tokens: int = 0  # an estimate
    ms: int = 0


class Step(Struct, gc=False):
    seq: int
    turn: int
    step: int
    started: int
    ms: int | None = None  # None while it is open
    output: int | None = None
    tools: tuple[str, ...] = ()
    errors: int = 0
    retries: int = 0
    context: int | None = None
    health: int | None = None
    compactions: int = 0  # since the step before


class Turn(Struct, gc=False):
    turn: int
    steps: int = 0
    calls: int = 0


class Report(Struct, frozen=True):
    latency: Latency
    tools: list[ToolUse]
    steps: list[Step]
    turns: list[Turn]
    turns_between_compactions: list[int]  # the last is the turns since the latest
    cache_breaks: list[CacheBreak]
    prunes: int


class _Call(Struct, gc=False):
    tool: ToolUse
    time: int
    waited: int = 0  # for the user, which is not the tool's doing


class Detail:
    def __init__(self) -> None:
        self.summary = summary.Summary()
        self._latency = Latency()
        self._tools: dict[str, ToolUse] = {}
        self._steps: list[Step] = []
        self._turns: list[Turn] = []
        self._turns_at_compactions: list[int] = []
        self._breaks: list[CacheBreak] = []
        self._prunes = self._fresh_compactions = 0
        self._open: Step | None = None
        self._answered = False
        self._first_token: int | None = None
        self._calls: dict[str, _Call] = {}
        self._approvals: dict[str, tuple[str | None, int]] = {}
        self._request: e.RequestHeader | None = None
        self._last_prompt, self._last_answer = 0, 0
        self._cause: str | None = None

    def report(self) -> Report:
        """A copy that later rows leave alone. Only the last step and turn still change."""
        marks = [0, *self._turns_at_compactions, len(self._turns)]
        return Report(
            structs.replace(self._latency),
            sorted(map(structs.replace, self._tools.values()), key=lambda tool: -tool.tokens),
            [*self._steps[:-1], *map(structs.replace, self._steps[-1:])],
            [*self._turns[:-1], *map(structs.replace, self._turns[-1:])],
            [later - earlier for earlier, later in pairwise(marks)],
            list(self._breaks),
            self._prunes,
        )

    def feed(self, rows: list[Row]) -> None:
        fed = 0
        for index, row in enumerate(rows, 1):
            if row.kind is e.Fragment and self._first_token is not None:
                continue
            if row.kind is e.StepEnd:  # the charts read the same figures as the list, as they stood here
                self.summary.feed(rows[fed:index])
                fed = index
            if (handler := _HANDLERS.get(row.kind)) and (event := row.event()) is not None:
                handler(self, event, row)
        self.summary.feed(rows[fed:])

    def _fragment(self, event: e.Fragment | e.Attempt, row: Row) -> None:
        self._saw_token(event.first_token)

    def _end_step(self, event: e.StepEnd, row: Row) -> None:
        if step := self._open:
            health = health_of(self.summary)
            step.ms, step.context = max(0, row.time - step.started), self.summary.context.used
            step.health, self._open = health.score if health else None, None

    def _end_turn(self, event: e.TurnEnd, row: Row) -> None:
        self._calls.clear()
        self._open = None

    def _retry(self, event: e.Retry, row: Row) -> None:
        if self._open:
            self._open.retries += 1

    def _asked(self, event: e.ApprovalAsked, row: Row) -> None:
        of_that_tool = (call_id for call_id, call in self._calls.items() if call.tool.name == event.tool_name)
        self._approvals[event.id] = event.call_id or next(of_that_tool, None), row.time

    def _decided(self, event: e.ApprovalDecided, row: Row) -> None:
        call_id, asked = self._approvals.pop(event.id, (None, 0))
        if call_id:
            self._wait(call_id, max(0, row.time - asked))

    def _wait(self, call_id: str, span: int) -> None:
        """A call from code mode holds up the one that it is nested in, with whose id its own begins."""
        for open_id, call in self._calls.items():
            if call_id == open_id or call_id.startswith(f"{open_id}:"):
                call.waited += span

    def _compaction(self, event: e.Compaction, row: Row) -> None:
        self._turns_at_compactions.append(len(self._turns))
        self._fresh_compactions += 1
        self._cause = "compaction"

    def _prune(self, event: e.Prune, row: Row) -> None:
        self._prunes += 1
        self._cause = self._cause or "pruned tool results"

    def _request_header(self, event: e.RequestHeader, row: Row) -> None:
        if self._request and (event.model, event.tools) != (self._request.model, self._request.tools):
            self._cause = "changed model" if event.model != self._request.model else "changed tool set"
        self._request = event

    def _cut(self, event: e.Cut, row: Row) -> None:
        self._breaks.clear()

    def _start_step(self, event: e.StepStart, row: Row) -> None:
        self._open = Step(row.seq, event.turn, event.step, row.time, compactions=self._fresh_compactions)
        self._steps.append(self._open)
        self._fresh_compactions, self._first_token, self._answered = 0, None, False
        if not self._turns or self._turns[-1].turn != event.turn:
            self._turns.append(Turn(event.turn))
        self._turns[-1].steps += 1

    def _saw_token(self, time: int | None) -> None:
        if self._first_token is None:
            self._first_token = time

    def _answer(self, event: e.Answer, row: Row) -> None:
        step, latency = self._open, self._latency
        if step is None or self._answered or (step.turn, step.step) != (event.turn, event.step):
            return
        self._answered = True
        latency.llm_ms += max(0, row.time - step.started)
        if reply := row.content():
            self._saw_token(reply.first_token)
        if self._first_token is not None:
            latency.ttft_ms += max(0, self._first_token - step.started)
            latency.ttft_steps += 1
            if event.usage:
                latency.decode_ms += max(0, row.time - self._first_token)
                latency.decode_tokens += event.usage.output
        if event.usage and event.usage.prompt:
            step.output = event.usage.output
            self._look_for_break(event, event.usage, step, row.time)

    def _look_for_break(self, event: e.Answer, usage: e.Usage, step: Step, time: int) -> None:
        reusable = min(self._last_prompt, usage.prompt)
        missed = reusable - (usage.cache_read or 0)
        if missed >= max(_LEAST_BREAK, reusable // 10):
            pause = step.started - self._last_answer
            cause = self._cause or (f"a pause of {age(pause)}" if pause >= _LONG_PAUSE else None)
            bucket = self.summary.bucket_of(event, time)
            self._breaks.append(CacheBreak(step.turn, step.step, missed, cause, bucket))
        self._last_prompt, self._last_answer, self._cause = usage.prompt, time, None

    def _call(self, event: e.ToolCall, row: Row) -> None:
        tool = self._tools.get(event.name) or self._tools.setdefault(event.name, ToolUse(event.name))
        tool.calls += 1
        self._calls[event.call_id] = _Call(tool, row.time)
        if not isinstance(event, e.NestedCall):
            tool.tokens += block_price(e.Block("tool-call", event.arguments, event.name))
        if self._open:
            self._open.tools += (tool.name,)
            self._turns[-1].calls += 1

    def _result(self, event: e.ToolResult, row: Row) -> None:
        call = None if event.surface == "replace" else self._calls.pop(event.call_id, None)
        if call is None:
            return
        took = max(0, row.time - call.time)
        if not isinstance(event, e.NestedResult):
            self._latency.tool_ms += took
            call.tool.tokens += sum(map(block_price, event.blocks))
        if call.tool.name in QUESTIONS:
            self._wait(event.call_id, took)
        elif not event.made_up:
            call.tool.ms += max(0, took - call.waited)
        call.tool.errors += event.failed
        if self._open:
            self._open.errors += event.failed


_HANDLERS: dict[type[e.Event], Callable[[Detail, Any, Row], None]] = {
    e.Fragment: Detail._fragment,
    e.Attempt: Detail._fragment,
    e.Answer: Detail._answer,
    e.ToolCall: Detail._call,
    e.NestedCall: Detail._call,
    e.ToolResult: Detail._result,
    e.NestedResult: Detail._result,
    e.StepStart: Detail._start_step,
    e.StepEnd: Detail._end_step,
    e.TurnEnd: Detail._end_turn,
    e.Retry: Detail._retry,
    e.ApprovalAsked: Detail._asked,
    e.ApprovalDecided: Detail._decided,
    e.Compaction: Detail._compaction,
    e.Prune: Detail._prune,
    e.RequestHeader: Detail._request_header,
    e.Cut: Detail._cut,
}
