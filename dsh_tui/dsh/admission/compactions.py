"""A compaction is a start, a summary, a checkpoint and an end, all within one turn or all between two."""

from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.messages import plugin_source
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import is_name
from dsh_tui.dsh.admission.turns import Turns
from dsh_tui.dsh.codec import Json

_NAMES = ("compactionId", "sourceCommandId")


def is_checkpoint(source: Json) -> bool:
    kind = source["kind"]
    return bool(kind == "compact-checkpoint" or (kind == "plugin" and source.get("plugin") == "compact"))


class Compactions:
    def __init__(self, draft: Draft, turns: Turns) -> None:
        self._draft = draft
        self._turns = turns
        self._rows: list[Json] = []  # of the open one
        self._has_crossed = False  # the start or the end of a turn

    @property
    def is_open(self) -> bool:
        return bool(self._rows)

    def _has_summary(self) -> bool:
        return any(row["type"] == "compaction/summary" for row in self._rows)

    def _names(self) -> Json:
        start = self._rows[0]["data"]
        return {key: start[key] for key in _NAMES if key in start}

    def _belongs(self, holder: Json) -> None:
        names = self._names()
        if self._draft.format == 0:  # the converter gives an early log its ids
            holder.setdefault("compactionId", names["compactionId"])
        self._draft.correct(holder, names, Rule.COMPACTION)
        if "sourceCommandId" not in names:
            self._draft.forbid(holder, "sourceCommandId", Rule.COMPACTION)

    def _abandon(self) -> None:
        draft = self._draft
        draft.breach(Rule.COMPACTION)
        start = self._rows[0]
        if len(self._rows) == 1:
            draft.mute(start)
        else:
            failed = {} if self._has_summary() else {"error": "unknown"}
            end = draft.new_row("compaction/end", self._names() | {"turn": start["data"]["turn"]} | failed)
            draft.put_after(self._rows[-1], end | {"time": self._rows[-1]["time"]})
        self.void()

    def void(self) -> None:
        """A reload ends whatever was open, and excuses it."""
        self._rows = []
        self._has_crossed = False

    def cross(self) -> None:
        self._has_crossed = self.is_open

    def settle(self) -> None:
        """No reload came to excuse one that outlasted its turn."""
        if self._has_crossed:
            self._abandon()

    def start(self, row: Json) -> None:
        draft = self._draft
        data = row["data"]
        if self.is_open:
            self._abandon()
        if draft.format == 0:
            data.setdefault("compactionId", draft.new_id())
        if not is_name(data.get("compactionId")):
            draft.correct(data, {"compactionId": draft.new_id()}, Rule.COMPACTION)
        draft.correct(data, {"turn": self._turns.turn if self._turns.in_turn else None}, Rule.COMPACTION)
        self._rows = [row]

    def summarise(self, row: Json) -> None:
        draft = self._draft
        self.settle()
        if self._has_summary():
            self._abandon()
        if not self.is_open:
            draft.breach(Rule.COMPACTION)
            names = {key: row["data"][key] for key in _NAMES if key in row["data"]}
            self.start(draft.add(draft.new_row("compaction/start", names)))
        self._belongs(row["data"])
        self._rows.append(row)

    def checkpoint(self, row: Json) -> None:
        source = row["data"]["source"]
        is_replacing = row["surfaceOp"] != "append"
        if self.is_open and (is_replacing or self._draft.format == 0):
            self._belongs(source)
            self._rows.append(row)
        elif is_replacing or (self._draft.format == 0 and "compactionId" not in source):
            ordinary = plugin_source("compaction", self._draft.format)
            self._draft.correct(row["data"], {"source": ordinary}, Rule.COMPACTION)

    def end(self, row: Json) -> None:
        self.settle()
        if not self.is_open:
            raise Unfit(Rule.COMPACTION)
        data = row["data"]
        self._belongs(data)
        self._draft.correct(data, {"turn": self._rows[0]["data"]["turn"]}, Rule.COMPACTION)
        if not (self._has_summary() or "error" in data):
            self._draft.correct(data, {"error": "unknown"}, Rule.COMPACTION)
        self.void()
