"""Where the time went: to the model, to its first token, and to tools."""

from msgspec import Struct, structs

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.projection.analyses.analysis import Handlers, Position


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


class LatencyAnalysis:
    def __init__(self, position: Position) -> None:
        self._position = position
        self._latency = Latency()

    def handlers(self) -> Handlers:
        return {e.Answer: self._answer, e.ToolResult: self._tool_result}  # a nested call's time is in the outer one's

    def result(self) -> Latency:
        return structs.replace(self._latency)

    def _answer(self, event: e.Answer, row: Row) -> None:
        step = self._position.step_answered_by(event)
        if step is None:
            return
        latency = self._latency
        latency.llm_ms += max(0, row.time - step.started)
        first_token = self._position.first_token
        if first_token is None and (reply := row.content()):
            first_token = reply.first_token
        if first_token is not None:
            latency.ttft_ms += max(0, first_token - step.started)
            latency.ttft_steps += 1
            if event.usage:
                latency.decode_ms += max(0, row.time - first_token)
                latency.decode_tokens += event.usage.output

    def _tool_result(self, event: e.ToolResult, row: Row) -> None:
        if (started := self._position.start_of_call(event)) is not None:
            self._latency.tool_ms += max(0, row.time - started)
