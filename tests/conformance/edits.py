"""Random edits of recorded logs. They share no code with the product, whose verdict they are to test."""

import copy
import json
import random
from collections.abc import Iterator
from compression import zstd
from itertools import accumulate
from pathlib import Path
from typing import Any

type Row = dict[str, Any]

_SEQ_LISTS = ("sourceEventSeqs", "shadowedSeqs", "messageSeqs")
_SEQ_PAIRS = ("surfaceOp", "shadowedRange")


def read(log: Path) -> list[Row]:
    return [json.loads(line) for line in zstd.decompress(log.read_bytes()).splitlines()]


def write(log: Path, rows: list[Row]) -> None:
    header, *events = (json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in rows)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(zstd.compress(header, 1) + zstd.compress(b"".join(events), 1))


def _width(row: Row) -> int:
    return len(row["data"]["dt"]) + 1 if "seq0" in row else 1


def _spelt_out(seqs: list[Any]) -> list[int]:
    return [seq for item in seqs for seq in (range(item[0], item[1] + 1) if isinstance(item, list) else [item])]


def renumbered(header: Row, events: list[Row]) -> list[Row]:
    """Without this, every edit would only be a gap in the numbering."""
    starts = list(accumulate(map(_width, events), initial=0))
    moved: dict[int, int] = {}
    for row, start in zip(events, starts, strict=False):
        for offset in range(_width(row)):
            moved.setdefault(row.get("seq0", row.get("seq")) + offset, start + offset)

    def follow(holder: Row) -> Row:
        holder = dict(holder)
        for key in holder.keys() & _SEQ_LISTS:
            holder[key] = [moved[seq] for seq in _spelt_out(holder[key]) if seq in moved]
        for key in holder.keys() & _SEQ_PAIRS:
            if isinstance(holder[key], dict):
                holder[key] = {name: moved.get(value, value) for name, value in holder[key].items()}
        return holder

    if "seedLength" in header:
        header = header | {"seedLength": moved.get(header["seedLength"], header["seedLength"])}
    rows = [header]
    for row, start in zip(events, starts, strict=False):
        rows.append(follow(row) | {"seq0" if "seq0" in row else "seq": start, "data": follow(row["data"])})
    return rows


def _fields(holder: Any, path: str = "") -> Iterator[tuple[str, Row, str]]:
    """Every field with its path, down to where the content is some tool's own."""
    if isinstance(holder, list):
        for item in holder[:2] + holder[2:][-3:]:
            yield from _fields(item, path)
    elif isinstance(holder, dict):
        for key, value in holder.items():
            if path or key not in ("type", "seq", "seq0"):
                yield f"{path}.{key}", holder, key
            if key not in ("parameters", "meta"):
                yield from _fields(value, f"{path}.{key}")


def _edit_field(row: Row, how: str, rng: random.Random) -> str:
    path, holder, key = rng.choice(list(_fields(row)))
    if how == "remove":
        del holder[key]
    elif how == "empty":
        holder[key] = type(holder[key])()
    else:
        holder["note"] = "added"
        return path.rpartition(".")[0]
    return path


def edited(rows: list[Row], rng: random.Random) -> tuple[str, list[Row]]:
    """What was done, and the log after it. Each type of row is as likely to be hit as any other."""
    header, *events = rows
    kinds = sorted({row["type"] for row in events})
    kind = rng.choice(kinds)
    at = rng.choice([index for index, row in enumerate(events) if row["type"] == kind])
    how = rng.choice(("drop", "repeat", "swap", "retype", "remove", "remove", "add", "empty", "empty"))
    detail = ""
    if how == "drop":
        del events[at]
    elif how == "repeat":
        events.insert(at, events[at])
    elif how == "swap":
        other = max(0, min(len(events) - 1, at + rng.choice((-1, 1))))
        detail = events[other]["type"]
        events[at], events[other] = events[other], events[at]
    elif how == "retype":
        detail = rng.choice([*kinds, "notebook/saved"])
        events[at] = events[at] | {"type": detail}
    else:
        events[at] = copy.deepcopy(events[at])
        detail = _edit_field(events[at], how, rng)
    result = renumbered(header, events) if how in ("drop", "repeat", "swap") else [header, *events]
    return f"format {header['version']}: {how} {kind} {detail}".strip(), result
