"""The surface is the messages that the model is sent. A message joins its end, or replaces a span of it."""

from itertools import pairwise
from typing import Any

from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.messages import system_source
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import is_count
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.references import NotUnderstood, expanded


def _without_content(data: Json, log_format: int) -> Json:
    message = data["message"]
    rest = None if log_format == 4 else [message["content"][0] | {"content": None}]
    return data | {"message": message | {"content": rest}}


def _sources_are_sound(row: Json) -> bool:
    items = row["sourceEventSeqs"]
    try:
        seqs = expanded(items) if type(items) is list else []
    except TypeError, LookupError, NotUnderstood:
        return False
    if not seqs or not all(is_count(seq) and seq < row["seq"] for seq in seqs):
        return False
    has_ranges = seqs is not items
    return all(first < second for first, second in pairwise(seqs)) if has_ranges else len(set(seqs)) == len(seqs)


class Surface:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.seqs: list[int] = []
        self.first_row: Json | None = None
        self._has_head = False  # whether the first message is the system prompt
        self._results: dict[int, Json] = {}  # without their content
        self._ends = ("startSeq", "endSeq") if draft.format else ("start", "end")

    def _note(self, row: Json) -> None:
        if row["type"] == "tool/result":
            self._results[row["seq"]] = _without_content(row["data"], self._draft.format)

    def append(self, row: Json) -> None:
        if not self.seqs:
            self.first_row = row
            self._has_head = row["type"] == "system/message"
        self.seqs.append(row["seq"])
        self._note(row)

    def substitute(self, old: Json, new: Json) -> None:
        self.seqs = [new["seq"] if seq == old["seq"] else seq for seq in self.seqs]
        self._note(new)

    def check_markers(self, row: Json) -> None:
        """`surfaceOp` and `sourceEventSeqs`, before anything reads them."""
        draft = self._draft
        kind = row["type"]
        if "sourceEventSeqs" in row:
            is_left_to_stream = draft.is_converted or row["sourceEventSeqs"] == []
            if kind == "assistant/message" and draft.format:
                draft.forbid(row, "sourceEventSeqs", Rule.EXTRA_FIELD, f"{kind}.sourceEventSeqs")
            elif not (kind == "assistant/message" and is_left_to_stream) and not _sources_are_sound(row):
                draft.forbid(row, "sourceEventSeqs", Rule.BAD_FIELD, f"{kind}.sourceEventSeqs")
        operation = row.get("surfaceOp")
        if operation == "append":
            return
        right: object = "append"
        if type(operation) is dict and operation:
            start, end = (operation.get(key, operation.get(key.removesuffix("Seq"))) for key in self._ends)
            right = {"op": "replace", self._ends[0]: start, self._ends[1]: end}
        draft.correct(row, {"surfaceOp": right}, Rule.BAD_FIELD, f"{kind}.surfaceOp")

    def need_head(self, first_rows: dict[str, Json]) -> None:
        """For a system message. If the first message was not one, an empty one goes before it."""
        if self._has_head or not self.first_row:
            return
        draft = self._draft
        draft.breach(Rule.SYSTEM_PROMPT)
        for start in (first_rows["turn/start"], first_rows["step/start"]):
            if start["seq"] > self.first_row["seq"]:
                draft.put_before(self.first_row, start)
        message = {"id": draft.new_id(), "role": "system", "content": [], "source": system_source(draft.format)}
        head = draft.new_row("system/message", {"turn": 1, "step": 1, "message": message}, surfaceOp="append")
        head["time"] = first_rows["step/start"]["time"]
        draft.put_after(first_rows["step/start"], head)
        self.seqs.insert(0, head["seq"])
        self._has_head = True

    def _span(self, start: Any, end: Any, *, may_be_head: bool = False) -> slice | None:
        """Short of the system prompt, which only another may replace."""
        if not (is_count(start) and is_count(end) and start in self.seqs and end in self.seqs):
            return None
        first = self.seqs.index(start)
        last = self.seqs.index(end)
        if self._has_head and first == 0 and not (may_be_head and last == 0):
            self._draft.breach(Rule.SYSTEM_PROMPT)
            first = 1
        return slice(first, last + 1) if first <= last else None

    def check_shadow(self, row: Json) -> None:
        """A prune or a summary lists the span that the next message replaces."""
        data = row["data"]
        ends = data["shadowedRange"] if type(data.get("shadowedRange")) is dict else {}
        span = self._span(ends.get("start"), ends.get("end"))
        if not span and type(listed := data.get("shadowedSeqs")) is list:
            left = [seq for seq in listed if seq in self.seqs]
            span = self._span(left[0], left[-1]) if left else None
        if not span:
            raise Unfit(Rule.REPLACEMENT)
        seqs = self.seqs[span]
        right = {"shadowedRange": ends | {"start": seqs[0], "end": seqs[-1]}, "shadowedSeqs": seqs}
        self._draft.correct(data, right, Rule.REPLACEMENT)

    def replace(self, row: Json) -> None:
        draft = self._draft
        kind = row["type"]
        operation = row["surfaceOp"]
        span = self._span(*(operation[key] for key in self._ends), may_be_head=kind == "system/message")
        if kind == "tool/result":
            self._check_shortened(row, self.seqs[span] if span else [])
        if not span or (kind == "assistant/message" and draft.format):  # which may not list what it hides
            draft.correct(row, {"surfaceOp": "append"}, Rule.REPLACEMENT)
            self.append(row)
            return
        hidden = self.seqs[span]
        draft.correct(operation, dict(zip(self._ends, (hidden[0], hidden[-1]), strict=True)), Rule.REPLACEMENT)
        cited = expanded(row.get("sourceEventSeqs", []))
        if missing := set(hidden).difference(cited):
            draft.correct(row, {"sourceEventSeqs": [*cited, *sorted(missing)]}, Rule.REPLACEMENT)
        for seq in hidden:
            self._results.pop(seq, None)
        self.seqs[span] = [row["seq"]]
        self._note(row)

    def _check_shortened(self, row: Json, hidden: list[int]) -> None:
        """It hides one result, and differs from that only in content."""
        if len(hidden) != 1 or hidden[0] not in self._results:
            raise Unfit(Rule.REPLACEMENT)
        log_format = self._draft.format
        original = self._results[hidden[0]]
        if _without_content(row["data"], log_format) != original:
            self._draft.breach(Rule.REPLACEMENT)
            content = row["data"]["message"]["content"]
            if log_format < 4:
                content = [original["message"]["content"][0] | {"content": content[0]["content"]}]
            row["data"] = original | {"message": original["message"] | {"content": content}}
