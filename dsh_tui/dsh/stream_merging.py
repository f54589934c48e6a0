"""Fold a stream's fragments into one delta for each block, keeping all that DSH reads from it."""

from collections.abc import Iterable

from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.streams import RUNS, as_run, first_token, first_token_of, pieces

_PLAIN_KEYS = {"type", "index", "blockType", "block", "text", "id", "name", "argumentsDelta"}


class _Block:
    """Gathers a block the way DSH's assembler does."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.parts: list[str] = []
        self.call: Json = {}
        self.closed: Json | None = None
        self.runs: list[tuple[int, Json]] = []
        self.bounds: list[int] = []  # the positions of its start and end

    def text(self) -> str:
        if len(self.parts) != 1:
            joined = "".join(self.parts)
            if not joined.isascii():  # a pair that was split over two deltas must become one character again
                joined = joined.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            self.parts = [joined]
        return self.parts[0]

    def from_deltas(self) -> Json:
        if self.kind == "tool-call":
            return {
                "type": self.kind,
                "id": self.call.get("id"),
                "name": self.call.get("name", ""),
                "arguments": self.text(),
            }
        return {"type": self.kind, "text": self.text()}


def _gather(stream: list[Json]) -> tuple[dict[int, _Block], list[int]]:
    """The blocks in order, and the positions of all other chunks."""
    blocks: dict[int, _Block] = {}
    others = []
    for position, item in enumerate(stream):
        if run := as_run(item):
            if (block := blocks.get(run["index"])) is None:
                block = blocks[run["index"]] = _Block(run["type"].removesuffix("-chunks"))
            block.runs.append((position, run))
            if block.closed is None:
                block.parts += pieces(run)
                if "args" in run:
                    block.call |= {key: run[key] for key in ("id", "name") if run.get(key)}
        elif (chunk := item["chunk"])["type"] in ("block-start", "block-end"):
            if (block := blocks.get(chunk["index"])) is None:
                block = blocks[chunk["index"]] = _Block(chunk.get("blockType") or chunk["block"]["type"])
            block.closed = block.closed or chunk.get("block")
            block.bounds.append(position)
        else:
            others.append(position)
    return blocks, others


def _meaning(stream: list[Json], blocks: dict[int, _Block], others: list[int]) -> list[object]:
    assembled = [sorted((block.closed or block.from_deltas()).items()) for block in blocks.values()]
    texts = [block.text() for block in blocks.values()]
    return [assembled, texts, first_token(stream), [(stream[at]["time"], stream[at]["chunk"]) for at in others]]


def meaning(stream: list[Json]) -> list[object]:
    """All that DSH takes from a stream: its blocks and their text, the first token's time, usage and finish."""
    return _meaning(stream, *_gather(stream))


def _is_plain(stream: list[Json], positions: Iterable[int]) -> bool:
    return all(stream[at].get("chunk", {}).keys() <= _PLAIN_KEYS for at in positions)


def _joined(block: _Block) -> tuple[int, Json]:
    tokens = ((at, time) for at, run in block.runs if (time := first_token_of(run)) is not None)
    first_at, first_run = block.runs[0]
    position, time = next(tokens, (first_at, first_run["time0"]))
    run = {"type": first_run["type"], "time0": time, "index": first_run["index"], "dt": []}
    return position, run | (block.call | {"args": [block.text()]} if "args" in first_run else {"texts": [block.text()]})


def fold(stream: list[Json]) -> dict[int, Json] | None:
    """The items that remain, by their positions, or None if the stream must be left alone."""
    if not stream or stream[-1].get("chunk", {}).get("type") != "finish":
        return None
    blocks, others = _gather(stream)
    kept = {position: stream[position] for position in others}
    for block in blocks.values():
        uniform = all(run["type"] == f"{block.kind}-chunks" for _, run in block.runs)
        nameless = block.kind == "tool-call" and block.runs and "id" not in block.call
        if not uniform or nameless or not _is_plain(stream, (at for at, _ in block.runs)):
            return None
        if block.runs:
            kept.update([_joined(block)])
        if not (block.runs and block.closed == block.from_deltas() and _is_plain(stream, block.bounds)):
            kept |= {position: stream[position] for position in block.bounds}
    kept = dict(sorted(kept.items()))
    return kept if meaning(list(kept.values())) == _meaning(stream, blocks, others) else None


def as_chunk(item: Json) -> tuple[int, Json]:
    """An item of a folded stream as the time and the chunk of a format 0 event."""
    if item["type"] not in RUNS:
        return item["time"], item["chunk"]
    chunk = {"type": RUNS[item["type"]], "index": item["index"]} | {
        key: item[key] for key in ("id", "name") if key in item
    }
    return item["time0"], chunk | {"argumentsDelta" if "args" in item else "text": pieces(item)[0]}
