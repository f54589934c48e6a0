"""What the converter of format 0 accepts in a message. Ids of tool calls are left to `calls`, which can mend them."""

from typing import Any

from dsh_tui.dsh.admission.rules import Rule
from dsh_tui.dsh.admission.shapes import (
    ANYTHING,
    COUNT,
    FLAG,
    NAME,
    POSITIVE,
    TEXT,
    TRUE,
    Field,
    Flaws,
    Maybe,
    OrElse,
    all_of,
    by,
    list_of,
    one_of,
    only,
    where,
)  # fmt: skip

UNKNOWN = OrElse(NAME, "unknown")


def _blocks(value: Any, flaws: Flaws) -> bool:
    """A function, since a result's block holds blocks."""
    return type(value) is list and all(BLOCK(each, flaws) for each in value)


_IMAGE = only(
    attachmentId=NAME,
    mediaType=one_of("image/png", "image/jpeg", "image/webp", "image/gif"),
    bytes=COUNT,
    width=POSITIVE,
    height=POSITIVE,
    name=Maybe(TEXT),
    originalDimensions=Maybe(only(width=POSITIVE, height=POSITIVE)),
)
BLOCK_FIELDS: dict[str, dict[str, Field]] = {
    "text": {"text": TEXT},
    "reasoning": {"text": TEXT},
    "image": {"attachment": _IMAGE},
    "file": {"attachment": only(attachmentId=NAME, name=TEXT, bytes=COUNT)},
    "tool-call": {"id": Maybe(ANYTHING), "name": UNKNOWN, "arguments": TEXT},
    "tool-result": {"toolCallId": Maybe(ANYTHING), "content": _blocks, "isError": Maybe(FLAG)},
}
BLOCK = by("type", BLOCK_FIELDS)
BLOCKS = _blocks

_FORMS: dict[str, dict[str, Field]] = {
    "instructions": {},
    "catalog": {},
    "relay": {},
    "recall": {},
    "notice": {"summary": TEXT},
    "snapshot": {"sections": list_of(only(name=NAME, text=TEXT))},
}
_FORM = by("form", _FORMS)


def _plugin_form(source: Any, flaws: Flaws) -> bool:
    """Without a form, neither of the fields that go with one is checked."""
    if source["kind"] != "plugin":
        return True
    if source["plugin"] != "compact":
        for key in source.keys() & {"compactionId", "sourceCommandId"}:
            flaws.append((Rule.EXTRA_FIELD, key))
            del source[key]
    if "form" in source:
        part = {key: source[key] for key in ("form", "summary", "sections") if key in source}
        found: Flaws = []
        if not _FORM(part, found) or found:
            flaws.append((Rule.BAD_FIELD, "form"))
            del source["form"]
    return True


_REFERENCE = only(
    sessionId=NAME,
    label=TEXT,
    capturedThroughSeq=ANYTHING,
    compacted=FLAG,
    originalMessages=COUNT,
    retainedMessages=COUNT,
    omittedMessages=COUNT,
    omittedBytes=COUNT,
    truncated=FLAG,
    inputIndex=COUNT,
)
_CHANGE = only(action=one_of("set", "replace", "remove"), scope=TEXT, path=TEXT, digest=Maybe(TEXT))
_RELAYED: dict[str, Field] = {"form": one_of("relay"), "senderSessionId": NAME}
_NOTICE: dict[str, Field] = {"form": one_of("notice"), "summary": TEXT}
SOURCE_FIELDS: dict[str, dict[str, Field]] = {
    "user": {"rpcId": Maybe(NAME), "clientTimeZone": Maybe(NAME)},
    "plugin": {
        "plugin": UNKNOWN,
        **dict.fromkeys(("form", "sections", "summary"), Maybe(ANYTHING)),
        **dict.fromkeys(("compactionId", "sourceCommandId"), Maybe(NAME)),
    },
    "model": {"provider": UNKNOWN, "model": UNKNOWN, "replayState": Maybe(ANYTHING)},
    "tool": {"callId": Maybe(ANYTHING)},
    "agent-instructions": {
        "form": one_of("instructions"),
        "changes": list_of(_CHANGE),
        "baseline": Maybe(TRUE),
        "baselineIdentity": Maybe(NAME),
    },
    "session-reference": {"form": one_of("recall"), "version": one_of(1), "references": list_of(_REFERENCE, least=1)},
    "team-message": {"teamId": NAME, "messageId": NAME, "senderId": NAME, "senderName": TEXT},
    "goal": {"goalId": NAME, "revision": POSITIVE, "round": COUNT, "change": Maybe(ANYTHING)},
    "skill-invocation": {"name": NAME, "form": one_of("instructions")},
    "skill-catalog": {
        "form": one_of("catalog"),
        "entries": list_of(only(name=NAME, description=TEXT)),
        "update": Maybe(TRUE),
    },
    "coordinator": _RELAYED,
    "subagent-report": _RELAYED,
    "agent-message": _RELAYED,
    "subagent-settled": _NOTICE | {"senderSessionId": NAME},
    "webhook": _NOTICE | dict.fromkeys(("provider", "source", "deliveryId", "ruleId"), NAME),
}
SOURCE = all_of(
    by("kind", SOURCE_FIELDS),
    _plugin_form,
    where(lambda source: source["kind"] != "goal" or ("change" in source) == (source["round"] == 0)),
)
MESSAGE = only(id=NAME, role=one_of("system", "user", "assistant"), content=BLOCKS, source=ANYTHING)
