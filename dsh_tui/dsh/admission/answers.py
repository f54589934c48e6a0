"""An answer and the stream that it came in. A conversion builds the answer anew from the stream, and compares."""

from typing import Any

from dsh_tui.dsh import streams
from dsh_tui.dsh.admission import format_0_messages as old
from dsh_tui.dsh.admission.draft import OURS, Draft
from dsh_tui.dsh.admission.format_0_events import USAGE
from dsh_tui.dsh.admission.messages import plugin_source
from dsh_tui.dsh.admission.replayed import can_replay
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import (
    ANYTHING,
    COUNT,
    NAME,
    OBJECT,
    TEXT,
    WHOLE,
    Field,
    Maybe,
    OrElse,
    Shape,
    having,
    is_count,
    is_name,
    one_of,
    only,
    where,
)  # fmt: skip
from dsh_tui.dsh.admission.single_rows import conform
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.references import NotUnderstood, expanded

type Piece = tuple[str, Json]
"""The type of a chunk or of a run of them, with the very object that holds its fields."""

_BLOCK_OF = {kind: delta.removesuffix("-delta") for run, delta in streams.RUNS.items() for kind in (run, delta)}
_WORDS = ("text", "reasoning")


def _are_pieces(value: Any) -> bool:
    """A log has millions, and joining them is the quickest way to see that all are text."""
    try:
        "".join(value)
    except TypeError:
        return False
    return type(value) is list and value != []


def _are_gaps(value: Any, count: int) -> bool:
    try:
        return type(value) is list and len(value) == count and type(sum(value)) is int
    except TypeError:
        return False


def _run_shapes(**own: Field) -> dict[str, Shape]:
    pieces = where(_are_pieces)
    common: dict[str, Field] = own | {"index": COUNT, "dt": Maybe(ANYTHING)}
    call = only(**common, id=OrElse(NAME, "unknown"), name=Maybe(TEXT), args=pieces)
    return dict.fromkeys(streams.RUNS, only(**common, texts=pieces)) | {"tool-call-chunks": call}


_RUN_ROWS = _run_shapes(turn=OrElse(COUNT, 0), step=OrElse(COUNT, 0))
_RUN_ITEMS = _run_shapes(type=ANYTHING, time0=OrElse(WHOLE, 0))
_RUN_ENVELOPE = only(type=ANYTHING, seq0=COUNT, time0=WHOLE, data=OBJECT)
_CHUNK_ITEM = only(type=one_of("chunk"), time=OrElse(WHOLE, 0), chunk=OBJECT)
_DELTA = having(index=COUNT, text=OrElse(TEXT, ""))
_CHUNKS: dict[str, Shape] = {
    "block-start": having(blockType=TEXT),
    "block-end": having(block=having(type=TEXT)),
    "text-delta": _DELTA,
    "reasoning-delta": _DELTA,
    "tool-call-delta": having(index=COUNT, id=OrElse(TEXT, ""), name=Maybe(TEXT), argumentsDelta=OrElse(TEXT, "")),
    "usage": ANYTHING,
    "finish": ANYTHING,
}


def _check_run(draft: Draft, shapes: dict[str, Shape], kind: str, run: Json) -> None:
    conform(draft, shapes[kind], run, kind)
    gaps = len(run["args" if kind == "tool-call-chunks" else "texts"]) - 1
    if not _are_gaps(run.get("dt"), gaps):
        draft.correct(run, {"dt": [0] * gaps}, Rule.BAD_FIELD, f"{kind}.dt")
    if draft.is_converted and run.get("name") == "":
        draft.forbid(run, "name", Rule.BAD_FIELD, f"{kind}.name")


def check_run_row(draft: Draft, row: Json) -> None:
    conform(draft, _RUN_ENVELOPE, row, row["type"])
    _check_run(draft, _RUN_ROWS, row["type"], row["data"])


def _checked_chunk(draft: Draft, chunk: Json) -> Piece:
    kind = chunk["type"]
    conform(draft, _CHUNKS[kind], chunk, kind)
    if draft.format == 0 and kind == "block-end":
        conform(draft, old.BLOCK, chunk["block"], kind)
        if chunk["block"]["type"] == "tool-call" and not is_name(chunk["block"].get("id")):
            draft.correct(chunk["block"], {"id": "unknown"}, Rule.CALL_ID)
    elif draft.format == 0 and kind == "block-start" and chunk["blockType"] not in old.BLOCK_FIELDS:
        raise Unfit(Rule.BAD_FIELD, "block-start.blockType")
    return kind, chunk


def _by_block(pieces: list[Piece]) -> list[list[Piece]]:
    blocks: dict[object, list[Piece]] = {}
    for piece in pieces:
        if piece[0] not in ("usage", "finish"):
            blocks.setdefault(piece[1].get("index"), []).append(piece)
    return list(blocks.values())


def _block(pieces: list[Piece]) -> Json:
    """What the closing chunk says, or without one what the deltas add up to."""
    for kind, piece in pieces:
        if kind == "block-end":
            return dict(piece["block"])
    first_kind, first = pieces[0]
    block_type = _BLOCK_OF.get(first_kind) or first["blockType"]
    deltas = [piece for kind, piece in pieces if _BLOCK_OF.get(kind) in _WORDS]
    if block_type in _WORDS:
        return {"type": block_type, "text": "".join("".join(each.get("texts") or each["text"]) for each in deltas)}
    deltas = [piece for kind, piece in pieces if _BLOCK_OF.get(kind) == "tool-call"]
    return {
        "type": block_type,
        "id": deltas[-1]["id"] if deltas else f"call-{first.get('index')}",
        "name": next((each["name"] for each in reversed(deltas) if each.get("name")), ""),
        "arguments": "".join("".join(each.get("args") or each["argumentsDelta"]) for each in deltas),
    }


def _last(pieces: list[Piece], wanted: str) -> Json:
    return next((piece for kind, piece in reversed(pieces) if kind == wanted), {})


def _rebuilt(pieces: list[Piece], *, interrupted: bool) -> tuple[list[Json], Any]:
    """The blocks of the answer, and the provider's state for replaying them."""
    blocks = [_block(each) for each in _by_block(pieces)]
    finish = _last(pieces, "finish")
    was_cut = type(finish.get("reason")) is dict and finish["reason"].get("kind") == "max-tokens"
    kept = [at for at, block in enumerate(blocks) if not (was_cut and block["type"] == "tool-call")]
    replay = finish.get("replayState")
    if type(replay) is dict and "blocks" in replay:
        if len(replay["blocks"]) != len(blocks):
            replay = None
        elif len(kept) < len(blocks):
            replay = {"response": replay.get("response"), "blocks": [replay["blocks"][at] for at in kept]}
    if interrupted:
        return [block for block in blocks if block["type"] in _WORDS and block["text"].strip()], replay
    return [blocks[at] for at in kept], replay


def align(pieces: list[Piece], blocks: list[Json]) -> None:
    """Make the stream end in these blocks, if it has as many. The deltas keep their text."""
    streamed = _by_block(pieces)
    for block, own in zip(blocks, streamed, strict=True) if len(blocks) == len(streamed) else ():
        for kind, piece in own:
            if kind == "block-end":
                piece["block"] = dict(block)
            elif _BLOCK_OF.get(kind) == "tool-call" and is_name(block.get("id")):
                piece["id"] = block["id"]


def _agrees(draft: Draft, data: Json, pieces: list[Piece]) -> bool:
    """After what edits can do. The answer is what the model is sent, so the stream gives way to it."""
    message = data["message"]
    interrupted = data.get("interrupted") is True
    blocks, replay = _rebuilt(pieces, interrupted=interrupted)
    if blocks != message["content"]:
        draft.breach(Rule.STREAM)
        align(pieces, message["content"])
        blocks, replay = _rebuilt(pieces, interrupted=interrupted)
    if replay is None:
        draft.forbid(message["source"], "replayState", Rule.STREAM)
    else:
        draft.correct(message["source"], {"replayState": replay}, Rule.STREAM)
    counts = _last(pieces, "usage")
    if data.get("usage") and counts:
        draft.correct(counts, {"usage": data["usage"]}, Rule.STREAM)
    elif "usage" in counts and (draft.format or USAGE(dict(counts["usage"]), [])):
        draft.correct(data, {"usage": counts["usage"]}, Rule.STREAM)
    return bool(blocks == message["content"] and data.get("usage") == counts.get("usage"))


def pieces_in(stream: list[Any]) -> list[Piece]:
    """Of a stream that nobody checks, so whatever cannot be read is passed over."""
    items = [item.get("chunk", item) for item in stream if type(item) is dict]
    return [(item["type"], item) for item in items if type(item) is dict and is_name(item.get("type"))]


def check_stream(draft: Draft, row: Json) -> None:
    """From format 3 on, an answer or a failed attempt holds its stream."""
    data = row["data"]
    if type(data.get("stream")) is not list:
        draft.correct(data, {"stream": []}, Rule.BAD_FIELD, f"{row['type']}.stream")
    if not draft.is_converted:
        if not can_replay(data["stream"]):
            draft.correct(data, {"stream": []}, Rule.STREAM)
        return
    if not data["stream"]:
        return
    try:
        pieces = []
        for item in data["stream"]:
            if item["type"] in streams.RUNS:
                _check_run(draft, _RUN_ITEMS, item["type"], item)
                pieces.append((item["type"], item))
            else:
                conform(draft, _CHUNK_ITEM, item, "stream")
                pieces.append(_checked_chunk(draft, item["chunk"]))
        is_sound = row["type"] == "assistant/attempt" or _agrees(draft, data, pieces)
    except Unfit, LookupError, TypeError:
        is_sound = False
    if not is_sound:
        draft.correct(data, {"stream": []}, Rule.STREAM)


class Attempts:
    """In format 0 each chunk is a row, and the answer lists those of its attempt."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.pieces: list[Piece] = []
        self._seqs: list[int] = []
        self._place: tuple[int, int] | None = None
        self._is_finished = False

    def end(self) -> None:
        self.pieces = []
        self._seqs = []
        self._is_finished = False

    def _check_cut(self, last: int) -> None:
        header = self._draft.header
        if self._seqs[0] < header.get("seedLength", 0) <= last:
            self._draft.correct(header, {"seedLength": self._seqs[0]}, Rule.FORK)

    def take_chunk(self, row: Json) -> None:
        data = row["data"]
        if row["type"] in streams.RUNS:
            piece = (row["type"], data)
            seqs = range(row["seq0"], row["seq0"] + len(data["dt"]) + 1)
        else:
            piece = _checked_chunk(self._draft, data["chunk"])
            seqs = range(row["seq"], row["seq"] + 1)
        place = (data["turn"], data["step"])
        if self._is_finished or place != self._place:
            self.end()
        self._place = place
        self.pieces.append(piece)
        self._seqs += seqs
        self._is_finished = piece[0] == "finish"
        self._check_cut(seqs[-1])

    def take_answer(self, row: Json) -> None:
        draft = self._draft
        data = row["data"]
        if self.pieces and self._place != (data["turn"], data["step"]):
            self.end()
        cited = row.get("sourceEventSeqs")
        try:
            if "sourceEventSeqs" in row and cited != self._seqs:
                cited = expanded(row["sourceEventSeqs"])
        except TypeError, LookupError, NotUnderstood:
            cited = [-1]
        if cited == [] or not (cited or self.pieces):
            self.end()
            return
        if cited != self._seqs:
            draft.correct(row, {"sourceEventSeqs": self._seqs}, Rule.STREAM)
        if self.pieces:
            self._check_cut(row["seq"])
            if not _agrees(draft, data, self.pieces):
                draft.correct(row, {"sourceEventSeqs": []}, Rule.STREAM)


def convert_rewind(draft: Draft, row: Json) -> None:
    """An answer of format 0 can cite only its chunks, so it cannot also cite what it replaces."""
    message = row["data"]["message"]
    if message["content"] or not is_count(row["surfaceOp"].get("start")):
        raise Unfit(Rule.REPLACEMENT)
    draft.breach(Rule.REWIND)
    content = [{"type": "text", "text": "(Some messages were taken back here.)"}]
    source = plugin_source(OURS, draft.format)
    row.update(type="user/message", data={"id": message["id"], "role": "user", "content": content, "source": source})
