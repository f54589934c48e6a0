"""The closed list of events that the converter of format 0 accepts, with the fields of each.

A field that a rule of order can work out again, such as a turn's number, is only `_WORKED_OUT` here.
"""

import re
from typing import Any

from dsh_tui.dsh.admission.format_0_messages import BLOCKS, MESSAGE, UNKNOWN
from dsh_tui.dsh.admission.rules import Rule
from dsh_tui.dsh.admission.shapes import (
    AMOUNT,
    ANYTHING,
    COUNT,
    FLAG,
    NAME,
    NUMBER,
    OBJECT,
    POSITIVE,
    TEXT,
    TRUE,
    WHOLE,
    Field,
    Flaws,
    Maybe,
    OrElse,
    Shape,
    all_of,
    by,
    is_count,
    is_name,
    list_of,
    one_of,
    only,
    where,
)  # fmt: skip

type _Fields = dict[str, Field]

_WORKED_OUT = Maybe(ANYTHING)
_PLACE: _Fields = {"turn": _WORKED_OUT, "step": _WORKED_OUT}
_ROUTE: _Fields = {"provider": UNKNOWN, "model": UNKNOWN}
_ZERO = OrElse(COUNT, 0)

USAGE = only(
    inputTokens=_ZERO,
    outputTokens=_ZERO,
    **dict.fromkeys(("totalTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens"), Maybe(COUNT)),
)
_FAILURE = only(
    message=UNKNOWN,
    code=OrElse(NAME, "UNKNOWN"),
    status=Maybe(where(lambda status: is_count(status) and 100 <= status < 600)),
    providerRetryAfterMs=Maybe(all_of(AMOUNT, where(bool))),
    requestId=Maybe(NAME),
)
_ABORTED_BY = by("kind", {"hook": {"reason": TEXT}, "user": {}, "parent": {}, "disposed": {}, "legacy": {}})
_TURN_REASON = by(
    "kind",
    {
        **{kind: {} for kind in ("completed", "blocked", "max-tokens", "interrupted")},
        "aborted": {"reason": _ABORTED_BY},
        "error": {"error": _FAILURE},
    },
    others_pass=True,
)
_CONFIG = only(
    **_ROUTE,
    reasoningEffort=Maybe(NAME),
    temperature=Maybe(NUMBER),
    maxTokens=Maybe(POSITIVE),
    stop=Maybe(list_of(TEXT)),
)
_TOOL = only(name=NAME, description=OrElse(TEXT, ""), parameters=OrElse(OBJECT, {}))
_REQUEST = only(config=_CONFIG, adapterDefaults=_WORKED_OUT, system=Maybe(TEXT), tools=Maybe(list_of(_TOOL)))

_COMPACTION: _Fields = {"compactionId": _WORKED_OUT, "sourceCommandId": Maybe(NAME)}
_SHADOW: _Fields = {
    "shadowedRange": only(start=_WORKED_OUT, end=_WORKED_OUT),
    "shadowedSeqs": _WORKED_OUT,
    "shadowedTokenCount": _ZERO,
}
_NESTED: _Fields = {"rootCallId": NAME, "parentCallId": NAME, "subCallId": NAME, "name": NAME, "arguments": ANYTHING}
_DELEGATED = Maybe(one_of("delegation"))

_GOAL: _Fields = {"id": NAME, "revision": POSITIVE, "objective": NAME, "maxGoalRounds": POSITIVE}
_GOAL_PHASES = dict.fromkeys(("active", "paused", "complete"), _GOAL)
_GOAL_CHANGE: _Fields = {"kind": one_of("goal/change"), "version": one_of(1)}
_GOAL_SET: _Fields = _GOAL_CHANGE | {
    "goal": by("phase", _GOAL_PHASES | {"blocked": _GOAL | {"blockedReason": only(code=NAME, message=NAME)}}),
    **dict.fromkeys(("roundsStarted", "createdAt", "updatedAt"), COUNT),
}
_GOAL_CLEARED: _Fields = _GOAL_CHANGE | {"cleared": only(id=NAME, revision=POSITIVE), "clearedAt": COUNT}

_INSTANT = where(lambda text: is_name(text) and bool(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", text)))
_TRIMMED = where(lambda text: is_name(text) and text == text.strip())
_REMINDER: _Fields = {"id": _TRIMMED, "prompt": NAME, "scheduledAt": _INSTANT}
_SCHEDULE = by(
    "kind",
    {
        "at": _REMINDER,
        "after": _REMINDER | {"afterSeconds": POSITIVE},
        "every": _REMINDER | {"everySeconds": where(lambda seconds: is_count(seconds) and seconds >= 300)},
    },
)

_TEAM: _Fields = {"version": one_of(1), "teamId": NAME}
_MEMBER = only(
    id=NAME,
    name=TEXT,
    description=TEXT,
    provider=TEXT,
    context=one_of("fresh", "fork"),
    phase=one_of("provisioning", "active", "failed"),
    error=Maybe(TEXT),
)
_TASK = only(
    id=NAME,
    revision=POSITIVE,
    subject=TEXT,
    description=TEXT,
    status=one_of("pending", "in_progress", "completed", "deleted"),
    blockedBy=list_of(NAME),
    writeScopes=list_of(TEXT),
    ownerId=Maybe(NAME),
)
_LETTER = only(
    id=NAME, senderId=NAME, senderName=TEXT, targetId=NAME, delivery=one_of("quiet", "wakeup"), content=BLOCKS
)
_SEARCH = only(
    model=NAME,
    max_tokens=POSITIVE,
    messages=list_of(only(role=one_of("user"), content=list_of(only(type=one_of("text"), text=TEXT), 1, 1)), 1, 1),
    tools=list_of(only(type=one_of("web_search_20250305"), name=one_of("web_search"), max_uses=POSITIVE), 1, 1),
)

_SUBAGENT: _Fields = {"version": one_of(3), "provider": UNKNOWN}
_TOOL_FILTER = all_of(only(allow=Maybe(list_of(NAME)), deny=Maybe(list_of(NAME))), where(bool))
_CONTINUABLE: _Fields = _SUBAGENT | {
    "label": UNKNOWN,
    "toolFilter": Maybe(_TOOL_FILTER),
    **dict.fromkeys(("agentProvider", "agentModel", "agentReasoningEffort", "persona"), Maybe(NAME)),
}
_RETRY: _Fields = _PLACE | {
    **dict.fromkeys(("retryId", "provider", "retry", "maxRetries"), _WORKED_OUT),
    "mode": OrElse(one_of("normal", "always"), "normal"),
    "policyKey": UNKNOWN,
    "delayMs": OrElse(all_of(AMOUNT, where(lambda delay: delay < 2**31)), 0),
    "failure": OrElse(_FAILURE, {"message": "unknown", "code": "UNKNOWN"}),
}


def _needs(needed: str, by_field: str) -> Shape:
    def fits(data: Any, flaws: Flaws) -> bool:
        if by_field in data and needed not in data:
            flaws.append((Rule.BAD_FIELD, needed))
            del data[by_field]
        return True

    return fits


EVENTS: dict[str, Shape] = {
    "turn/start": only(turn=_WORKED_OUT),
    "turn/end": only(turn=_WORKED_OUT, reason=OrElse(_TURN_REASON, {"kind": "interrupted"})),
    "step/start": only(**_PLACE),
    "step/end": only(**_PLACE),
    "user/message": MESSAGE,
    "assistant/message": only(**_PLACE, message=MESSAGE, usage=Maybe(USAGE), interrupted=Maybe(TRUE)),
    "tool/call": only(**_PLACE, callId=_WORKED_OUT, name=_WORKED_OUT, arguments=_WORKED_OUT),
    "tool/result": only(**_PLACE, message=MESSAGE, error=Maybe(only(name=UNKNOWN, code=UNKNOWN)), meta=Maybe(ANYTHING)),
    "tool/code-dispatch-start": only(**_NESTED),
    "tool/code-dispatch": only(**_NESTED, isError=OrElse(FLAG, default=False), content=BLOCKS),
    "request/header": only(header=_REQUEST, reason=_WORKED_OUT, startsSeries=_WORKED_OUT),
    "request/context": only(**_ROUTE, contextWindow=Maybe(POSITIVE)),
    "model/selection": only(provider=NAME, model=NAME, reasoningEffort=Maybe(NAME)),
    "llm/retry": only(**_RETRY),
    "llm/retry-started": only(**_PLACE, retryId=_WORKED_OUT, retry=_WORKED_OUT),
    "compaction/start": only(**_COMPACTION, turn=_WORKED_OUT),
    "compaction/end": only(**_COMPACTION, turn=_WORKED_OUT, error=Maybe(TEXT)),
    "compaction/prune": only(**_SHADOW),
    "compaction/summary": all_of(
        only(
            **_COMPACTION,
            **_SHADOW,
            **_ROUTE,
            summary=OrElse(BLOCKS, []),
            maxTokens=Maybe(COUNT),
            usage=Maybe(USAGE),
            rawOutput=Maybe(BLOCKS),
            llmStreamCall=Maybe(TRUE),
        ),
        _needs("rawOutput", by_field="llmStreamCall"),
    ),
    "agent/inbox/spliced": only(
        target=one_of("next-turn", "next-step"),
        start=_ZERO,
        inserted=list_of(MESSAGE),
        removedCount=Maybe(COUNT),
        outcome=Maybe(one_of("canceled")),
    ),
    "agent-preset/selected": only(agentPreset=TEXT),
    "approval/asked": only(id=NAME, toolName=UNKNOWN, callId=Maybe(NAME), reason=Maybe(TEXT)),
    "approval/decided": only(id=NAME, outcome=one_of("allowed-once", "rejected", "cancelled", "unavailable")),
    "approval/policy": only(policy=one_of("ask", "never"), source=_DELEGATED),
    "permission/preset": only(preset=NAME),
    "sandbox/mode": only(mode=one_of("read-only", "workspace-write", "danger-full-access"), source=_DELEGATED),
    "plan/mode": only(active=FLAG),
    "command/run": only(commandId=NAME, name=NAME, source=only(kind=one_of("user")), args=Maybe(TEXT)),
    "command/done": only(commandId=NAME, kind=one_of("success", "error"), text=Maybe(TEXT), sourceEventSeq=_WORKED_OUT),
    "feedback/record": only(text=NAME),
    "todo/write": only(todos=list_of(only(content=TEXT, status=one_of("pending", "in_progress", "completed")))),
    "goal/change": by(
        "operation",
        dict.fromkeys(("create", "edit", "pause", "resume", "complete", "block"), _GOAL_SET) | {"clear": _GOAL_CLEARED},
    ),
    "schedule/change": by(
        "operation",
        {
            "create": {"version": one_of(1), "schedule": _SCHEDULE},
            "delete": {"version": one_of(1), "id": _TRIMMED},
            "dispatch": {"version": one_of(1), "id": _TRIMMED, "acceptedAt": Maybe(_INSTANT)},
        },
    ),
    "hook/invoked": only(
        turn=COUNT, point=NAME, dialect=one_of("claude-code", "codex"), handlerId=NAME, matcher=Maybe(TEXT)
    ),
    "hook/result": only(
        turn=COUNT,
        point=NAME,
        handlerId=NAME,
        decision=NAME,
        durationMs=AMOUNT,
        exitCode=Maybe(WHOLE),
        stderrSummary=Maybe(TEXT),
    ),
    "session/end-seed": only(),
    "session/title": only(
        title=NAME,
        messageSeqs=_WORKED_OUT,
        source=by("kind", {"fallback": {}, "user": {}, "provider": {"provider": NAME, "model": Maybe(only(**_ROUTE))}}),
    ),
    "session/title-llm-request": only(
        titleProvider=NAME,
        messageSeqs=_WORKED_OUT,
        route=only(**_ROUTE),
        system=TEXT,
        messages=list_of(MESSAGE),
        maxTokens=POSITIVE,
    ),
    "session-log-deepseek/delivery-accepted": only(sessionId=NAME, throughSeq=COUNT),
    "subagent/descriptor": all_of(
        by("mode", {"one-shot": _SUBAGENT | {"label": Maybe(TEXT)}, "continuable": _CONTINUABLE}),
        _needs("agentModel", by_field="agentProvider"),
        _needs("agentProvider", by_field="agentModel"),
    ),
    "subagent/model-selection-policy": only(
        allowedModels=all_of(
            list_of(only(provider=NAME, model=NAME), least=1),
            where(lambda routes: len({(each["provider"], each["model"]) for each in routes}) == len(routes)),
        )
    ),
    "team/member": only(**_TEAM, member=_MEMBER),
    "team/task": only(**_TEAM, task=_TASK),
    "team/message/queued": only(**_TEAM, message=_LETTER),
    "team/message/delivered": only(**_TEAM, messageId=NAME, targetId=NAME),
    "tool-workflow/run-start": only(runId=NAME, name=NAME),
    "tool-workflow/run-end": only(runId=NAME, stopReason=one_of("completed", "cancelled", "error")),
    "tool-workflow/agent-start": only(runId=NAME, seq=POSITIVE, label=TEXT, childId=NAME, phase=Maybe(TEXT)),
    "tool-workflow/agent-end": only(runId=NAME, seq=POSITIVE, outcome=one_of("completed", "failed", "cancelled")),
    "web/deepseek-search-llm-request": only(endpoint=NAME, apiVersion=NAME, body=_SEARCH),
}
