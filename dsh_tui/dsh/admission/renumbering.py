"""Count the rows of a draft from 0 again, and make every reference follow."""

from bisect import bisect_right
from typing import Any

from dsh_tui.dsh.admission.shapes import is_whole
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.references import expanded

# By type, since the fields of other events only look alike.
_LISTS = {
    "compaction/summary": "shadowedSeqs",
    "compaction/prune": "shadowedSeqs",
    "session/title": "messageSeqs",
    "session/title-llm-request": "messageSeqs",
}
_SINGLES = {"command/done": "sourceEventSeq", "developer/message": "headerSeq"}


def _seqs_of(row: Json) -> range:
    if "seq" in row:
        return range(row["seq"], row["seq"] + 1)
    return range(row["seq0"], row["seq0"] + len(row["data"]["dt"]) + 1)


def _follow(holder: Any, keys: tuple[str, ...], moved: dict[int, int]) -> None:
    for key in keys if type(holder) is dict else ():
        if is_whole(holder.get(key)):
            holder[key] = moved.get(holder[key], -1)  # the next pass deals with what leads nowhere


def _follow_list(holder: Json, key: str, moved: dict[int, int]) -> None:
    if type(holder.get(key)) is list:
        holder[key] = [moved[seq] for seq in expanded(holder[key]) if seq in moved]


def renumber(header: Json, rows: list[Json]) -> None:
    old = [seq for row in rows for seq in _seqs_of(row)]
    if old == list(range(len(old))):
        return
    moved = {seq: place for place, seq in enumerate(old)}
    survivors = sorted(seq for seq in old if seq >= 0)

    def count_up_to(last: int) -> int:
        """How many events there now are, up to the one that had this seq."""
        at = bisect_right(survivors, last)
        return moved[survivors[at - 1]] + 1 if at else 0

    if is_whole(header.get("seedLength")):
        header["seedLength"] = count_up_to(header["seedLength"] - 1)
    for row in rows:
        kind = row["type"]
        data = row["data"]
        _follow(row, ("seq", "seq0"), moved)
        _follow(row.get("surfaceOp"), ("start", "end", "startSeq", "endSeq"), moved)
        _follow_list(row, "sourceEventSeqs", moved)
        if type(data) is not dict:
            continue
        if kind in _LISTS:
            _follow_list(data, _LISTS[kind], moved)
            _follow(data.get("shadowedRange"), ("start", "end"), moved)
        elif kind in _SINGLES:
            _follow(data, (_SINGLES[kind],), moved)
        elif kind == "image/offload":
            for target in data.get("targets", ()):
                _follow(target, ("seq",), moved)
        elif kind == "session-log-deepseek/delivery-accepted":
            is_about_this_log = data.get("sessionFormatVersion", 0) == header["version"]
            if is_about_this_log and is_whole(data.get("throughSeq")):
                data["throughSeq"] = max(0, count_up_to(data["throughSeq"]) - 1)
