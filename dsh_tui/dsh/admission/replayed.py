"""What DSH's own plugins need of a row. They replay the log after it is admitted, and can still fail the load."""

from typing import Any

from dsh_tui.dsh import streams
from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.shapes import (
    ANYTHING,
    COUNT,
    NAME,
    POSITIVE,
    TEXT,
    Flaws,
    Maybe,
    OrElse,
    Shape,
    having,
    list_of,
    one_of,
    only,
)  # fmt: skip
from dsh_tui.dsh.admission.single_rows import conform
from dsh_tui.dsh.codec import Json

_USAGE = having(
    inputTokens=OrElse(COUNT, 0),
    outputTokens=OrElse(COUNT, 0),
    cacheReadTokens=Maybe(COUNT),
    cacheWriteTokens=Maybe(COUNT),
)
USAGE_CHUNK = having(usage=Maybe(_USAGE))
_SPAN = having(shadowedRange=having(start=ANYTHING, end=ANYTHING), shadowedTokenCount=OrElse(COUNT, 0))
_WORDS = having(text=OrElse(TEXT, ""))
_CALL = having(name=OrElse(TEXT, "unknown"), arguments=OrElse(TEXT, ""))
_CATALOG = only(**dict.fromkeys(("version", "childId", "childCreatedAt", "mode", "label"), Maybe(ANYTHING)))


def _catalog_entry(data: Any, flaws: Flaws) -> bool:
    """We know all the fields only of the first version."""
    return type(data) is dict and (data.get("version") != 0 or _CATALOG(data, flaws))


EVERY: dict[str, Shape] = {
    "turn/end": having(reason=OrElse(having(), {"kind": "interrupted"})),
    "compaction/prune": _SPAN,
    "compaction/summary": _SPAN,
    "assistant/message": having(usage=Maybe(_USAGE)),
    "tool/call": having(),
    "subagent/catalog": _catalog_entry,
}
LAST: dict[str, Shape] = {
    "session/title": having(title=NAME),
    "request/context": having(contextWindow=Maybe(POSITIVE)),
    "todo/write": having(todos=list_of(having(content=TEXT, status=one_of("pending", "in_progress", "completed")))),
}
"""Of these only the latest is looked at."""


def check_content(draft: Draft, blocks: list[Json], place: str) -> None:
    """The size of every message is measured."""
    for block in blocks:
        kind = block.get("type")
        if kind in ("text", "reasoning") and type(block.get("text")) is not str:
            conform(draft, _WORDS, block, place)
        elif kind == "tool-call":
            conform(draft, _CALL, block, place)
        elif kind == "tool-result":
            check_content(draft, block["content"], place)


def can_replay(stream: list[Json]) -> bool:
    for item in stream:
        kind = item.get("type")
        if kind in streams.RUNS:
            if type(item.get("dt")) is not list or type(item.get("texts", item.get("args"))) is not list:
                return False
        elif type(item.get("chunk")) is not dict:
            return False
    return True
