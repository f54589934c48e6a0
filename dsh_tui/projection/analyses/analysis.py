"""What an analysis is, and what all of them are told about where in the log they are."""

from collections.abc import Callable
from typing import Any, Protocol

from msgspec import Struct

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.projection.summary import Summary

type Handler = Callable[[Any, Row], None]
"""Is given an event, and the row that it came from."""
type Handlers = dict[type[e.Event], Handler]


class Analysis[R](Protocol):
    def handlers(self) -> Handlers:
        """For the events that it reads. Of a step's stream it is given only the fragments up to the first token."""

    def result(self) -> R:
        """A copy that later rows leave alone."""


class OpenStep(Struct, gc=False):
    turn: int
    step: int
    started: int
    answered: bool = False


class Position:
    """Where the pass stands. It takes each event last, so an analysis sees it as it was before that event."""

    def __init__(self) -> None:
        self.summary = Summary()  # as of the latest end of a step, including one that is being handled
        self.step: OpenStep | None = None
        self.first_token: int | None = None  # when the latest step's stream had it
        self._calls: dict[str, int] = {}  # when each open one began

    def step_answered_by(self, answer: e.Answer) -> OpenStep | None:
        """Only the first answer to the open step counts."""
        step = self.step
        if step and not step.answered and step.step == answer.step and step.turn == answer.turn:
            return step
        return None

    def start_of_call(self, result: e.ToolResult) -> int | None:
        """None if the result ends no open call, as when it is the pruned copy of an earlier one."""
        return None if result.surface == "replace" else self._calls.get(result.call_id)

    def handlers(self) -> Handlers:
        return {
            e.StepStart: self._start_step,
            e.StepEnd: self._end_step,
            e.TurnEnd: self._end_turn,
            e.Fragment: self._stream,
            e.Attempt: self._stream,
            e.Answer: self._answer,
            e.ToolCall: self._call,
            e.NestedCall: self._call,
            e.ToolResult: self._result,
            e.NestedResult: self._result,
        }

    def _start_step(self, event: e.StepStart, row: Row) -> None:
        self.step = OpenStep(event.turn, event.step, row.time)
        self.first_token = None

    def _end_step(self, event: e.StepEnd, row: Row) -> None:
        self.step = None

    def _end_turn(self, event: e.TurnEnd, row: Row) -> None:
        self.step = None
        self._calls.clear()

    def _stream(self, event: e.Fragment | e.Attempt, row: Row) -> None:
        if self.first_token is None:
            self.first_token = event.first_token

    def _answer(self, event: e.Answer, row: Row) -> None:
        if step := self.step_answered_by(event):
            step.answered = True

    def _call(self, event: e.ToolCall, row: Row) -> None:
        self._calls[event.call_id] = row.time

    def _result(self, event: e.ToolResult, row: Row) -> None:
        if event.surface != "replace":
            self._calls.pop(event.call_id, None)
