"""Every place in a format 0 row that holds a seq. They go by event type and path: other keys only look alike."""

from collections.abc import Callable
from typing import Any

from msgspec import Raw

from dsh_tui.dsh import codec, streams
from dsh_tui.messages import msg

type Fields = dict[str, Any]
"""A row's members, each as its bytes until something replaces it."""

CHUNKS = frozenset({"assistant/chunk", *streams.RUNS})

_SHADOWS = ("shadowedRange", "shadowedSeqs")
_IN_DATA = {
    "compaction/summary": _SHADOWS,
    "compaction/prune": _SHADOWS,
    "session/title": ("messageSeqs",),
    "session/title-llm-request": ("messageSeqs",),
    "command/done": ("sourceEventSeq",),
}
_LONGEST_RANGE = 10_000_000


class NotUnderstood(Exception):
    """The log holds something that a rewrite could break."""


def cited(row: Fields) -> list[int]:
    """`sourceEventSeqs`, with its ranges expanded."""
    text = bytes(row.get("sourceEventSeqs", b"[]"))
    items: list[Any] = codec.load(text)
    return items if text.count(b"[") == 1 else expanded(items)


def expanded(items: list[Any]) -> list[int]:
    if list not in map(type, items):
        return items
    ranges = [range(item[0], item[1] + 1) if isinstance(item, list) else range(item, item + 1) for item in items]
    if sum(map(len, ranges)) > _LONGEST_RANGE:
        raise NotUnderstood(msg("it cites more events than a log can have"))
    return [seq for each in ranges for seq in each]


def _mapped(value: Any, translate: Callable[[int], int]) -> Any:
    if isinstance(value, list):
        return [translate(seq) for seq in value]
    if isinstance(value, dict):
        return value | {key: translate(value[key]) for key in ("start", "end")}
    return translate(value) if isinstance(value, int) else value


def translate_references(
    kind: str, row: Fields, translate: Callable[[int], int], sources: list[int] | None = None
) -> None:
    """`sources` stands in for what the row cites, already translated."""
    if "sourceEventSeqs" in row:
        row["sourceEventSeqs"] = _mapped(cited(row), translate) if sources is None else sources
    if "surfaceOp" in row:
        row["surfaceOp"] = _mapped(codec.load(row["surfaceOp"]), translate)
    if kind in _IN_DATA:
        data: Fields = codec.fields(row["data"])
        data |= {key: _mapped(codec.load(data[key]), translate) for key in _IN_DATA[kind] if key in data}
        row["data"] = Raw(codec.dump(data))
