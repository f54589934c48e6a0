"""A log's lines with its streams folded. From format 2 on no row goes; format 0 is renumbered."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain

from msgspec import Struct

from dsh_tui.dsh import codec, stream_merging, streams, vocabulary
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.frames import MAX_ROW_BYTES, LineReader
from dsh_tui.dsh.logs import open_log
from dsh_tui.dsh.problems import Problem
from dsh_tui.dsh.references import CHUNKS, Fields, NotUnderstood, cited, translate_references
from dsh_tui.messages import msg, remedy

FOLDABLE_FORMATS = (0, 3, 4)
ANSWER = b'{"type":"assistant/message"'

# The copy that was uploaded keeps the old numbers, so a log with that mark keeps them too.
_RENUMBERABLE = vocabulary.RELEASED_FORMAT_0 - {"session-log-deepseek/delivery-accepted"}
_ENVELOPE_KEYS = {"type", "seq", "time", "seq0", "time0", "data", "surfaceOp", "sourceEventSeqs", "ignorable"}
_ENDS_ATTEMPT = ("step/end", "turn/end", "llm/retry")


class UnknownEvents(NotUnderstood):
    """They may hold a seq that we cannot see, so the log can only be framed anew."""


class Parsed(Struct, gc=False):
    kind: str
    seq: int
    members: int
    row: Fields  # a chunk is parsed whole, and any other row one level deep


class Witness:
    """Is shown each row of the original before it is rewritten, which saves reading it twice. This one ignores them."""

    def observe(self, lines: list[bytes]) -> None:
        pass

    def observe_parsed(self, parsed: Parsed) -> None:
        pass


NOBODY = Witness()


def unchanged(path: str, witness: Witness = NOBODY) -> Iterator[bytes]:
    """Raises at the end if any bytes were passed over: a file can rot with no change that a scan would notice."""
    problems: list[Problem] = []
    with open_log(path) as opened:
        source = LineReader(opened, problems)
        for lines in source:
            witness.observe(lines)
            yield from lines
    if problems or source.torn:
        raise NotUnderstood(msg("its log is damaged; {remedy}", remedy=remedy("doctor", "dsh-tui doctor")))


def folded(path: str, format_number: int, witness: Witness = NOBODY) -> Iterator[bytes]:
    return _renumbered(path, witness) if format_number == 0 else map(_fold_embedded, unchanged(path, witness))


def _line(row: Fields) -> bytes:
    return codec.dump(row) + b"\n"


def _fold_embedded(line: bytes) -> bytes:
    if not line.startswith(ANSWER):
        return line
    row: Fields = codec.fields(line)
    data = codec.fields(row["data"])
    stream = codec.load(data.get("stream", b"[]"))
    kept = stream_merging.fold(stream)
    if kept is None or (items := list(kept.values())) == stream:
        return line
    return _line(row | {"data": {**data, "stream": items}})


def parse(line: bytes) -> Parsed:
    """A row of format 0."""
    head = line[:32]
    if not (b'-chunks"' in head or b'"assistant/chunk"' in head):
        row: Fields = codec.fields(line)
        if (kind := codec.load(row["type"])) not in CHUNKS:
            return Parsed(kind, int(bytes(row["seq"])), members=1, row=row)
    row = codec.load(line)
    if row["type"] in streams.RUNS:
        return Parsed(row["type"], row["seq0"], len(row["data"]["dt"]) + 1, row)
    if row["type"] not in CHUNKS:
        raise UnknownEvents(row["type"])
    return Parsed(row["type"], row["seq"], members=1, row=row)


def seqs_of(chunks: list[Parsed]) -> list[int]:
    return list(chain.from_iterable(range(each.seq, each.seq + each.members) for each in chunks))


def _renumbered(path: str, witness: Witness) -> Iterator[bytes]:
    lines = unchanged(path)
    header_line = next(lines)
    witness.observe([header_line])
    header = codec.load(header_line)
    cut = header.get("seedLength") or 0
    if cut:  # the header comes first, but its new count is known only after the inherited part
        rehearsal = _Renumbering(cut)
        rows = unchanged(path)
        next(rows)
        for _ in rehearsal.run(rows, NOBODY):
            if rehearsal.survivors[-1] >= cut:
                break
        header_line = _line(header | {"seedLength": bisect_left(rehearsal.survivors, cut)})
    yield header_line
    yield from _Renumbering(cut).run(lines, witness)


class _Renumbering:
    def __init__(self, cut: int) -> None:
        self._cut = cut
        self.survivors = array("q")  # old seqs, each at the index that is its new one

    def run(self, lines: Iterator[bytes], witness: Witness) -> Iterator[bytes]:
        held: list[Parsed] = []  # from an attempt's first chunk until its message; other events can lie between
        held_bytes = 0
        for line in lines:
            parsed = parse(line)
            if parsed.kind not in _RENUMBERABLE or not parsed.row.keys() <= _ENVELOPE_KEYS:
                raise UnknownEvents(parsed.kind)
            witness.observe_parsed(parsed)
            if parsed.kind == "assistant/message":
                yield from self._finish_attempt(held, parsed)
            elif parsed.kind in CHUNKS or held:
                held.append(parsed)
                held_bytes += len(line)
                if parsed.kind not in _ENDS_ATTEMPT and held_bytes < MAX_ROW_BYTES:
                    continue
                yield from map(self._emit, held)
            else:
                yield self._emit(parsed)
            held = []
            held_bytes = 0
        yield from map(self._emit, held)

    def _new_seq(self, old: int) -> int:
        new = bisect_left(self.survivors, old)
        if new == len(self.survivors) or self.survivors[new] != old:
            raise NotUnderstood(msg("an event refers to seq {seq}, which is a stream fragment or comes later", seq=old))
        return new

    def _emit(self, parsed: Parsed, sources: list[int] | None = None) -> bytes:
        row = parsed.row
        if parsed.kind not in CHUNKS:
            translate_references(parsed.kind, row, self._new_seq, sources)
        row["seq0" if parsed.kind in streams.RUNS else "seq"] = len(self.survivors)
        self.survivors.extend(range(parsed.seq, parsed.seq + parsed.members))
        return _line(row)

    def _fold_attempt(self, held: list[Parsed], message: Parsed) -> dict[int, Json | None]:
        """What becomes of each chunk of the message's attempt, by seq. Empty if they all stay as they are."""
        sources = cited(message.row)
        if not sources or sources[0] < self._cut <= message.seq:
            return {}
        chunks = [each for each in held if each.kind in CHUNKS]
        own = [each for each in chunks if each.seq >= sources[0]]
        before = chunks[: len(chunks) - len(own)]
        if (before and before[-1].row["data"].get("chunk", {}).get("type") != "finish") or seqs_of(own) != sources:
            return {}
        kept = stream_merging.fold([streams.item_of(each.row) for each in own])
        return {} if kept is None else {each.seq: kept.get(position) for position, each in enumerate(own)}

    def _finish_attempt(self, held: list[Parsed], message: Parsed) -> Iterator[bytes]:
        fates = self._fold_attempt(held, message)
        sources = []
        for each in held:
            if each.seq not in fates:
                yield self._emit(each)
            elif item := fates[each.seq]:
                time, chunk = stream_merging.as_chunk(item)
                data = {"turn": each.row["data"]["turn"], "step": each.row["data"]["step"], "chunk": chunk}
                sources.append(len(self.survivors))
                row = {"type": "assistant/chunk", "seq": 0, "time": time, "data": data}
                yield self._emit(Parsed("assistant/chunk", each.seq, members=1, row=row))
        yield self._emit(message, sources if fates else None)
