"""A digest of what a log means, which is equal before and after a correct rewrite.

It shares no step with the rewrite but parsing: streams are assembled, and references are followed.
"""

import hashlib
from array import array
from bisect import bisect_left

from dsh_tui.dsh import codec, stream_merging, streams
from dsh_tui.dsh.references import CHUNKS, Fields, NotUnderstood, cited, translate_references
from dsh_tui.dsh.rewrite import ANSWER, Parsed, Witness, parse, seqs_of
from dsh_tui.messages import msg


class Essence(Witness):
    """For a log that keeps its numbering: every byte counts, except within the streams of messages."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def observe(self, lines: list[bytes]) -> None:
        for line in lines:
            self._take(line)

    def _take(self, line: bytes) -> None:
        if line.startswith(ANSWER):
            row: Fields = codec.fields(line)
            data = codec.fields(row["data"])
            stream = codec.load(data.get("stream", b"[]"))
            line = codec.dump(row | {"data": {**data, "stream": stream_merging.meaning(stream)}})
        self._hash.update(line)

    def digest(self) -> str:
        return self._hash.hexdigest()


class RenumberedEssence(Essence):
    """For format 0: an event is named by its place among the events that are not chunks."""

    def __init__(self) -> None:
        super().__init__()
        self._header: Fields | None = None
        self._events = array("q")
        self._chunks: list[Parsed] = []

    def _place(self, seq: int) -> int:
        place = bisect_left(self._events, seq)
        if place == len(self._events) or self._events[place] != seq:
            raise NotUnderstood(msg("a reference to seq {seq} leads nowhere", seq=seq))
        return place

    def _take(self, line: bytes) -> None:
        if self._header is None:
            self._header = codec.load(line)
        else:
            self.observe_parsed(parse(line))

    def observe_parsed(self, parsed: Parsed) -> None:
        if parsed.kind in CHUNKS:
            self._chunks.append(parsed)
            return
        row = dict(parsed.row)
        sources: list[int] | None = None
        if parsed.kind == "assistant/message" and (seqs := cited(row)):
            wanted = set(seqs)
            if own := [each for each in self._chunks if each.seq in wanted]:
                if seqs_of(own) != seqs:
                    raise NotUnderstood(
                        msg("the message at seq {seq} does not cite exactly its chunks", seq=parsed.seq)
                    )
                self._hash.update(codec.dump(stream_merging.meaning([streams.item_of(each.row) for each in own])))
                self._chunks = [each for each in self._chunks if each.seq not in wanted]
                sources = []
        if parsed.kind in ("assistant/message", "step/end"):
            self._take_uncited()
        translate_references(parsed.kind, row, self._place, sources)
        del row["seq"]
        self._hash.update(row.pop("data"))
        self._hash.update(codec.dump(row))
        self._events.append(parsed.seq)

    def _take_uncited(self) -> None:
        for each in self._chunks:
            self._hash.update(codec.dump([value for key, value in each.row.items() if key not in ("seq", "seq0")]))
        self._chunks = []

    def digest(self) -> str:
        self._take_uncited()
        header = self._header or {}
        self._hash.update(codec.dump(header | {"seedLength": bisect_left(self._events, header.get("seedLength") or 0)}))
        return super().digest()
