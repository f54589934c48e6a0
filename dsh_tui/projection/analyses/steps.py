"""Each step and turn, with the figures that the charts draw."""

import sys
from itertools import pairwise

from msgspec import Struct, structs

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.projection.analyses.analysis import Handlers, Position
from dsh_tui.projection.health import health_of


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


class Timeline(Struct, frozen=True, kw_only=True):
    steps: list[Step]
    turns: list[Turn]
    turns_between_compactions: list[int]
    prunes: int


class StepAnalysis:
    def __init__(self, position: Position) -> None:
        self._position = position
        self._steps: list[Step] = []
        self._turns: list[Turn] = []
        self._turns_at_compactions: list[int] = []
        self._fresh_compactions = 0
        self._prunes = 0

    def handlers(self) -> Handlers:
        return {
            e.StepStart: self._start_step,
            e.StepEnd: self._end_step,
            e.Answer: self._answer,
            e.Retry: self._retry,
            e.ToolCall: self._call,
            e.NestedCall: self._call,
            e.ToolResult: self._tool_result,
            e.NestedResult: self._tool_result,
            e.Compaction: self._compaction,
            e.Prune: self._prune,
        }

    def result(self) -> Timeline:
        """Only the last step and turn still change, so only they are copied."""
        marks = [0, *self._turns_at_compactions, len(self._turns)]
        return Timeline(
            steps=[*self._steps[:-1], *map(structs.replace, self._steps[-1:])],
            turns=[*self._turns[:-1], *map(structs.replace, self._turns[-1:])],
            turns_between_compactions=[later - earlier for earlier, later in pairwise(marks)],
            prunes=self._prunes,
        )

    def _start_step(self, event: e.StepStart, row: Row) -> None:
        self._steps.append(Step(row.seq, event.turn, event.step, row.time, compactions=self._fresh_compactions))
        self._fresh_compactions = 0
        if not self._turns or self._turns[-1].turn != event.turn:
            self._turns.append(Turn(event.turn))
        self._turns[-1].steps += 1

    def _end_step(self, event: e.StepEnd, row: Row) -> None:
        if self._position.step:
            summary = self._position.summary
            step = self._steps[-1]
            step.ms = max(0, row.time - step.started)
            step.context = summary.context.used
            if health := health_of(summary):
                step.health = health.score

    def _answer(self, event: e.Answer, row: Row) -> None:
        if event.usage and event.usage.prompt and self._position.step_answered_by(event):
            self._steps[-1].output = event.usage.output

    def _retry(self, event: e.Retry, row: Row) -> None:
        if self._position.step:
            self._steps[-1].retries += 1

    def _call(self, event: e.ToolCall, row: Row) -> None:
        if self._position.step:
            self._steps[-1].tools += (sys.intern(event.name),)  # thousands of steps name the same few tools
            self._turns[-1].calls += 1

    def _tool_result(self, event: e.ToolResult, row: Row) -> None:
        if event.failed and self._position.step and self._position.start_of_call(event) is not None:
            self._steps[-1].errors += 1

    def _compaction(self, event: e.Compaction, row: Row) -> None:
        self._turns_at_compactions.append(len(self._turns))
        self._fresh_compactions += 1

    def _prune(self, event: e.Prune, row: Row) -> None:
        self._prunes += 1
