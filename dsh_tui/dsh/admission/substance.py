"""What a repair must keep. It is read from the rows alone, and shares no step with the rules that edit them."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dsh_tui.dsh import codec
from dsh_tui.dsh.admission.calls import STAND_IN
from dsh_tui.dsh.admission.draft import OURS
from dsh_tui.dsh.admission.early_forms import modernise
from dsh_tui.dsh.admission.surrogates import whole_characters
from dsh_tui.dsh.codec import Json

_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens")
_SAID_IN = {"text": "text", "reasoning": "text", "tool-call": "arguments", "image": "attachment", "file": "attachment"}


class Loss(NamedTuple):
    prompts: int = 0
    answers: int = 0
    results: int = 0
    alters_tokens: bool = False

    @property
    def is_none(self) -> bool:
        return self == Loss()


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return value


def _items(value: Any) -> list[Any]:
    return value if type(value) is list else []


def _said(blocks: Any) -> Iterator[object]:
    """Without ids, wrappers and labels, which a repair may change."""
    for block in blocks if type(blocks) is list else filter(None, [blocks]):
        kind = _at(block, "type")
        if kind == "tool-result" or (type(block) is dict and "toolCallId" in block):
            yield from _said(block.get("content"))
        elif type(kind) is str and kind in _SAID_IN:
            said = block.get(_SAID_IN[kind])
            yield _at(said, "attachmentId") or said
        else:
            yield block


def _digest(blocks: Any) -> bytes:
    """Empty if they say nothing."""
    said = list(_said(blocks))
    return hashlib.sha256(codec.dump(whole_characters(said))).digest() if said else b""


class Substance:
    def __init__(self, rows: Iterable[Json]) -> None:
        self.prompts: list[bytes] = []
        self.answers: list[bytes] = []
        self.queued: set[bytes] = set()
        self._results: dict[tuple[object, bytes], None] = {}  # an exact copy says nothing new
        self._called: set[str] = set()
        self._surface: list[tuple[object, bytes]] = []  # the digest is empty for all but prompts and answers
        self._spent: list[list[int]] = []
        self._unsettled: Any = None  # the counts of an attempt that no answer has repeated yet
        for row in rows:
            if row["type"] != "assistant/chunk" and "seq" in row:
                modernise(row, "")
            self._take(row)
        self._settle()

    def _settle(self, counts: Any = None) -> None:
        numbers = [_at(counts or self._unsettled, key) for key in _TOKENS]
        self._unsettled = None
        if any(numbers):
            self._spent.append([number or 0 for number in numbers])

    def _take(self, row: Json) -> None:
        kind = row["type"]
        data = row.get("data")
        if kind in ("assistant/chunk", "assistant/message", "assistant/attempt"):
            chunks = [_at(item, "chunk") for item in _items(_at(data, "stream"))]
            for chunk in [*chunks, _at(data, "chunk")]:
                if counts := _at(chunk, "usage"):
                    self._settle()
                    self._unsettled = counts
        if kind == "user/message":
            source = (_at(data, "source", "kind"), _at(data, "source", "plugin"))
            self._show(row, self.prompts, b"" if source == ("plugin", OURS) else _digest(_at(data, "content")))
        elif kind == "assistant/message":
            self._settle(_at(data, "usage"))
            self._show(row, self.answers, _digest(_at(data, "message", "content")))
        elif kind == "tool/result":
            self._take_result(row, _at(data, "message"))
        elif kind in ("system/message", "developer/message"):
            self._show(row, [], b"")
        elif kind == "agent/inbox/spliced":
            self.queued.update(_digest(_at(message, "content")) for message in _items(_at(data, "inserted")))
        elif kind == "compaction/summary" and _at(data, "usage"):
            self._settle()
            self._settle(_at(data, "usage"))
        elif kind == "llm/retry-started":  # only then does DSH count a failed attempt apart from the next
            self._settle()

    def _take_result(self, row: Json, message: Any) -> None:
        call_id = str(_at(message, "source", "callId"))
        is_shortened_copy = type(row.get("surfaceOp")) is dict and call_id in self._called
        self._called.add(call_id)
        is_no_result = _at(message, "content") is None
        if not (is_shortened_copy or is_no_result or str(_at(message, "id")).startswith(STAND_IN)):
            name = _at(message, "id") if type(_at(message, "id")) is str else row["seq"]
            self._results[name, _digest(_at(message, "content"))] = None
        self._show(row, [], b"")

    def _show(self, row: Json, said: list[bytes], digest: bytes) -> None:
        if digest:
            said.append(digest)
        operation = row.get("surfaceOp")
        span = slice(len(self._surface), None)
        if type(operation) is dict:
            seqs = [seq for seq, _ in self._surface]
            start, end = (operation.get(f"{key}Seq", operation.get(key)) for key in ("start", "end"))
            if start in seqs and end in seqs and seqs.index(start) <= seqs.index(end):
                span = slice(seqs.index(start), seqs.index(end) + 1)
        self._surface[span] = [(row["seq"], digest)]

    @property
    def results(self) -> list[bytes]:
        return [digest for _, digest in self._results]

    @property
    def sent(self) -> list[bytes]:
        """The prompts and answers that the model would be sent."""
        return [digest for _, digest in self._surface if digest]

    def lost_in(self, later: Substance) -> Loss:
        def missing(before: Iterable[bytes], after: Iterable[bytes]) -> Counter[bytes]:
            return Counter(before) - Counter(after)

        def differing(before: list[bytes], after: list[bytes]) -> int:
            unsent = missing(self.sent, later.sent).keys() & set(before)
            return 0 if before == after and not unsent else max(1, len(unsent), missing(before, after).total())

        unqueued = self.queued - later.queued - set(later.prompts) - {b""}
        return Loss(
            prompts=differing(self.prompts, later.prompts) + len(unqueued),
            answers=differing(self.answers, later.answers),
            results=missing(self.results, later.results).total(),
            alters_tokens=self._spent != later._spent,
        )
