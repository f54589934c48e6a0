"""The event types that DSH writes, and which of our events each one is."""

from dsh_tui.dsh import events as e
from dsh_tui.dsh import streams

KINDS: dict[str, type[e.Event]] = {
    "turn/start": e.TurnStart,
    "turn/end": e.TurnEnd,
    "step/start": e.StepStart,
    "step/end": e.StepEnd,
    "user/message": e.UserMessage,
    "steering/message": e.UserMessage,
    "system/message": e.SystemMessage,
    "developer/message": e.DeveloperMessage,
    "assistant/message": e.Answer,
    "assistant/attempt": e.Attempt,
    "assistant/chunk": e.Fragment,
    **dict.fromkeys(streams.RUNS, e.Fragment),
    "tool/call": e.ToolCall,
    "tool/result": e.ToolResult,
    "tool/code-dispatch-start": e.NestedCall,
    "tool/ptc-dispatch-start": e.NestedCall,
    "tool/code-dispatch": e.NestedResult,
    "tool/ptc-dispatch": e.NestedResult,
    "approval/asked": e.ApprovalAsked,
    "approval/decided": e.ApprovalDecided,
    "llm/retry": e.Retry,
    "llm/retry-started": e.RetryStarted,
    **{
        f"{family}/{name}": kind
        for family in ("compaction", "compact")
        for name, kind in (
            ("start", e.CompactionStart),
            ("summary", e.Compaction),
            ("prune", e.Prune),
            ("end", e.CompactionEnd),
        )
    },
    "session/title": e.Title,
    "session/end-seed": e.Reload,
    "request/header": e.RequestHeader,
    "request/context": e.RequestContext,
    "subagent/descriptor": e.Descriptor,
    "agent/inbox/spliced": e.QueueChange,
    "todo/write": e.Todos,
    "goal/change": e.Goal,
    "plan/mode": e.PlanMode,
    "command/run": e.Command,
    "command/done": e.Command,
    "deliverables/presented": e.Delivered,
    "working-directory/change": e.DirectoryChange,
}

# Types that DSH knows and that say nothing a monitor shows.
_UNREAD_SINCE_FORMAT_0 = """agent-preset/selected approval/policy feedback/record hook/invoked
    hook/result model/selection permission/preset sandbox/mode schedule/change session/title-llm-request
    session-log-deepseek/delivery-accepted subagent/model-selection-policy team/member team/message/delivered
    team/message/queued team/task tool-workflow/agent-end tool-workflow/agent-start tool-workflow/run-end
    tool-workflow/run-start web/deepseek-search-llm-request"""
_UNREAD_LATER = """feedback/message-delete feedback/message-put image/offload job/registered job/settled
    subagent/catalog workspace/changes workspace-root/change"""
_READ_NOT_IN_FORMAT_0 = """steering/message compact/start compact/summary compact/prune compact/end system/message
    developer/message assistant/attempt tool/ptc-dispatch tool/ptc-dispatch-start deliverables/presented
    working-directory/change"""

KNOWN = frozenset(KINDS).union(_UNREAD_SINCE_FORMAT_0.split(), _UNREAD_LATER.split())
RELEASED_FORMAT_0 = KNOWN.difference(_UNREAD_LATER.split(), _READ_NOT_IN_FORMAT_0.split())
"""The types for which we know every place that holds a seq."""
