"""How often each tool was called, and what that cost in tokens and time."""

from msgspec import Struct, structs

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.projection.analyses.analysis import Handlers
from dsh_tui.projection.context import block_price
from dsh_tui.projection.state import QUESTIONS


class ToolUse(Struct, gc=False):
    name: str
    calls: int = 0
    errors: int = 0
    tokens: int = 0  # an estimate
    ms: int = 0


class _Call(Struct, gc=False):
    tool: ToolUse
    time: int
    waited: int = 0  # for the user, which is not the tool's doing


class ToolAnalysis:
    def __init__(self) -> None:
        self._tools: dict[str, ToolUse] = {}
        self._calls: dict[str, _Call] = {}
        self._approvals: dict[str, tuple[str | None, int]] = {}  # the call that each is for, and when it was asked

    def handlers(self) -> Handlers:
        return {
            e.ToolCall: self._call,
            e.NestedCall: self._call,
            e.ToolResult: self._tool_result,
            e.NestedResult: self._tool_result,
            e.ApprovalAsked: self._asked,
            e.ApprovalDecided: self._decided,
            e.TurnEnd: self._end_turn,
        }

    def result(self) -> list[ToolUse]:
        return sorted(map(structs.replace, self._tools.values()), key=lambda tool: -tool.tokens)

    def _call(self, event: e.ToolCall, row: Row) -> None:
        tool = self._tools.get(event.name) or self._tools.setdefault(event.name, ToolUse(event.name))
        tool.calls += 1
        self._calls[event.call_id] = _Call(tool, row.time)
        if row.kind is e.ToolCall:  # the model never sees a nested one
            tool.tokens += block_price(e.Block("tool-call", event.arguments, event.name))

    def _tool_result(self, event: e.ToolResult, row: Row) -> None:
        call = None if event.surface == "replace" else self._calls.pop(event.call_id, None)
        if call is None:
            return
        took = max(0, row.time - call.time)
        if row.kind is e.ToolResult:
            call.tool.tokens += sum(map(block_price, event.blocks))
        if call.tool.name in QUESTIONS:
            self._wait(event.call_id, took)
        elif not event.made_up:
            call.tool.ms += max(0, took - call.waited)
        if event.failed:
            call.tool.errors += 1

    def _end_turn(self, event: e.TurnEnd, row: Row) -> None:
        self._calls.clear()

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
