"""A model's stream of chunks, which DSH stores one by one or packed into runs."""

from collections.abc import Iterable
from itertools import accumulate

from dsh_tui.dsh.codec import Json

RUNS = {"text-chunks": "text-delta", "reasoning-chunks": "reasoning-delta", "tool-call-chunks": "tool-call-delta"}


def item_of(row: Json) -> Json:
    """A chunk row of format 0, in the shape that later formats give the items of `stream`."""
    data = row["data"]
    if row["type"] in RUNS:
        return {"type": row["type"], "time0": row["time0"], **data}
    return {"type": "chunk", "time": row["time"], "chunk": data["chunk"]}


def as_run(item: Json) -> Json | None:
    """Any delta as a run; None for the other chunks."""
    if item["type"] in RUNS:
        return item
    chunk = item["chunk"]
    kind = chunk["type"].replace("-delta", "-chunks")
    if kind not in RUNS:
        return None
    run = {"type": kind, "time0": item["time"], "index": chunk["index"], "dt": []}
    if kind != "tool-call-chunks":
        return run | {"texts": [chunk["text"]]}
    return run | {key: chunk[key] for key in ("id", "name") if key in chunk} | {"args": [chunk["argumentsDelta"]]}


def pieces(run: Json) -> list[str]:
    return run["args" if run["type"] == "tool-call-chunks" else "texts"]  # type: ignore[no-any-return]


def first_token_of(run: Json) -> int | None:
    if run.get("name"):
        return int(run["time0"])
    times = accumulate(run["dt"], initial=run["time0"])
    return next((int(time) for time, piece in zip(times, pieces(run), strict=False) if piece), None)


def first_token(stream: Iterable[Json]) -> int | None:
    for item in stream:
        if (run := as_run(item)) and (time := first_token_of(run)) is not None:
            return time if 0 <= time < 10**14 else None
    return None


def last_usage(stream: Iterable[Json]) -> Json | None:
    chunks = [item["chunk"] for item in stream if item["type"] == "chunk" and item["chunk"]["type"] == "usage"]
    return chunks[-1]["usage"] if chunks else None
