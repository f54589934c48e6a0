"""What the open step is waiting for."""

from msgspec import Struct

from dsh_tui.dsh import events as e
lazy from dsh_tui.dsh.rows import Row

_BOUNDARIES = frozenset({e.TurnStart, e.TurnEnd, e.StepStart, e.StepEnd})
_WAITS = frozenset(
    {
        e.ToolCall,
        e.ToolResult,
        e.NestedCall,
        e.NestedResult,
        e.ApprovalAsked,
        e.ApprovalDecided,
        e.Retry,
        e.RetryStarted,
    }
)
READS = _BOUNDARIES | _WAITS


class Wait(Struct, frozen=True, array_like=True, gc=False):
    name: str
    since: int


class Pending(Struct, array_like=True, gc=False):
    since: int = 0  # when the step began
    calls: dict[str, Wait] = {}
    approvals: dict[str, Wait] = {}
    retry: Wait | None = None

    def feed(self, rows: list[Row]) -> None:
        """A boundary ends every wait, so only the rows after the last one are decoded."""
        start = 0
        for index in range(len(rows) - 1, -1, -1):
            if rows[index].kind in _BOUNDARIES:
                start = index
                self.since = rows[index].time
                self.calls = {}
                self.approvals = {}
                self.retry = None
                break
        for row in rows[start:]:
            match row.event() if row.kind in _WAITS else None:
                case e.ToolCall(call_id=call_id, name=name):
                    self.calls[call_id] = Wait(name, row.time)
                case e.ToolResult(call_id=call_id, surface="append" | "none"):
                    self.calls.pop(call_id, None)
                case e.ApprovalAsked(id=approval, tool_name=name):
                    self.approvals[approval] = Wait(name, row.time)
                case e.ApprovalDecided(id=approval):
                    self.approvals.pop(approval, None)
                case e.Retry(message=message):
                    self.retry = Wait(message[:200], row.time)
                case e.RetryStarted():
                    self.retry = None
