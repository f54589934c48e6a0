"""One pass over a log that puts each row to every rule that a release has for it."""

from typing import NamedTuple

from dsh_tui.dsh import streams
from dsh_tui.dsh.admission import answers, messages, replayed, single_rows
from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.early_forms import modernise
from dsh_tui.dsh.admission.order import Order
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.side_rows import ChildFacts
from dsh_tui.dsh.admission.surface import Surface
from dsh_tui.dsh.codec import Json

FORMATS = frozenset(single_rows.TYPES)
"""Those whose rules we have. No release that can be installed writes 1 or 2."""

# A row of any other shape than the rules expect makes DSH throw as well.
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


class Judge(NamedTuple):
    """A release of DSH, as far as the rules tell releases apart."""

    reader: int  # its newest format
    knows_more: bool = False  # it is later than the rules, so an event that we do not know may be its own
    checks_steps: bool = False  # though it has no other rule of order
    child_facts: ChildFacts = lambda _: {}


class Walk:
    def __init__(self, header: Json, judge: Judge, *, keeps_rows: bool, in_order: bool = False) -> None:
        """`in_order` applies the rules of order even for a release that has none."""
        self.draft = draft = Draft(header, judge.reader, keeps_rows=keeps_rows)
        self._judge = judge
        self._is_ordered = in_order or judge.checks_steps or judge.reader == 4 or draft.is_converted
        self._is_old = draft.format == 0 and draft.is_converted
        self._types = single_rows.TYPES[draft.format]
        self.surface = Surface(draft)
        self._order = Order(draft, self.surface, judge.child_facts)
        self._latest: dict[str, Json] = {}  # by type
        self._next_seq = 0
        self._is_inherited = bool(header.get("seedLength"))
        self._has_fork_marker = False
        self.last_reason: object = None  # with which a turn ended
        single_rows.check_header(draft, may_have_more=judge.knows_more and draft.format == 4)

    def take(self, row: Json) -> None:
        draft = self.draft
        is_run = "seq0" in row and row["type"] in streams.RUNS
        seq = draft.seq = row["seq0" if is_run else "seq"]
        if self._is_inherited and seq >= draft.header.get("seedLength", 0):
            self._is_inherited = False
            self._order.side.cut()
        try:
            if is_run:
                self._run(row)
            elif row["type"] == "assistant/chunk" and draft.format == 0:
                self._single_chunk(row)
            else:
                self._event(row)
        except Unfit as unfit:
            if unfit.is_news:
                draft.breach(unfit.rule, unfit.detail)
            self._set_aside(row)
        except _MALFORMED:
            draft.breach(Rule.BAD_FIELD, str(row["type"]))
            self._set_aside(row)
        self._order.previous = row

    def _set_aside(self, row: Json) -> None:
        """In format 0 a bare reload marker can hold its seq, where that means nothing."""
        draft = self.draft
        is_quiet = not (
            self._order.turns.in_step or self._order.compactions.is_open or draft.seq == draft.header.get("seedLength")
        )
        if draft.format:
            draft.mute(draft.add(row))
        elif is_quiet and "seq" in row:
            draft.add({"type": "session/end-seed", "seq": row["seq"], "time": draft.time, "data": {}})

    def _run(self, row: Json) -> None:
        answers.check_run_row(self.draft, row)
        self._next_seq = row["seq0"] + len(row["data"]["dt"]) + 1
        if self._is_ordered:
            self._order.take_chunk(row)
        self.draft.add(row)

    def _single_chunk(self, row: Json) -> None:
        """Most rows of format 0 are these, so they take a short way."""
        self._next_seq = row["seq"] + 1
        single_rows.check_envelope(self.draft, row)
        self.draft.time = row["time"]
        if "usage" in row["data"]["chunk"]:
            single_rows.conform(self.draft, replayed.USAGE_CHUNK, row["data"]["chunk"], "usage")
        if self._is_ordered:
            self._order.take_chunk(row)
        self.draft.add(row)

    def _event(self, row: Json) -> None:
        draft = self.draft
        self._next_seq = row["seq"] + 1
        if draft.format == 0:
            modernise(row, draft.header["id"])
        single_rows.check_envelope(draft, row)
        draft.time = row["time"]
        kind = row["type"]
        if kind in streams.RUNS:
            raise Unfit(Rule.BAD_FIELD, kind)
        if kind in replayed.LAST:
            self._latest[kind] = row
        elif kind in replayed.EVERY and kind in self._types:
            single_rows.conform(draft, replayed.EVERY[kind], row["data"], kind)
        if kind not in self._types:
            self._unknown(row)
        elif kind in single_rows.ROLES:
            if self._message(row):
                return
        else:
            self._check_alone(row)
            if self._is_ordered:
                self._order.take_event(row)
        draft.add(row)

    def _unknown(self, row: Json) -> None:
        if self._is_old or type(row["type"]) is not str:
            raise Unfit(Rule.UNKNOWN_TYPE, str(row["type"]))
        if not (self._judge.knows_more and self.draft.format == 4):
            self.draft.correct(row, {"ignorable": True}, Rule.UNKNOWN_TYPE, row["type"])
        if self.draft.format == 0:
            for key in ("surfaceOp", "sourceEventSeqs"):
                self.draft.forbid(row, key, Rule.UNKNOWN_TYPE, row["type"])

    def _check_alone(self, row: Json) -> None:
        """What every release asks of a row that is no message."""
        draft = self.draft
        kind = row["type"]
        data = row["data"]
        if kind in messages.HELD_IN:
            messages.check_held_messages(draft, row)
        elif kind == "request/header":
            single_rows.check_request(draft, data)
            self._order.route = data["header"]["config"]
        if self._is_old:
            single_rows.check_for_conversion(draft, row)
        if kind == "agent/inbox/spliced":
            if not (self._is_inherited and draft.reader == 0):  # whose fork starts with an empty queue
                self._order.side.splice(row)
        elif kind == "assistant/attempt":
            answers.check_stream(draft, row)
        elif kind == "turn/end":
            if draft.format == 0:
                single_rows.check_old_turn_end(draft, data, self._order.turns.turn)
            self.last_reason = data["reason"]
        elif kind == "session/end-seed":
            self._order.compactions.void()
            if data.get("inherited") is True:
                self._has_fork_marker = True
                self._order.side.cut()

    def _message(self, row: Json) -> bool:
        """Whether it has been given a place further up."""
        draft = self.draft
        self.surface.check_markers(row)
        messages.check_message(draft, row, self._order.route)
        replayed.check_content(draft, messages.message_of(row)["content"], f"{row['type']}.content")
        if self._is_old:
            if row["type"] == "assistant/message" and row["surfaceOp"] != "append":
                answers.convert_rewind(draft, row)
            single_rows.check_for_conversion(draft, row)
        if draft.format and row["type"] == "assistant/message":
            answers.check_stream(draft, row)
        if self._is_ordered:
            if self._order.take_late_result(row):
                return True
            self._order.take_message(row)
        if row["surfaceOp"] == "append":
            self.surface.append(row)
        else:
            self.surface.replace(row)
        return False

    def finish(self) -> Draft:
        draft = self.draft
        header = draft.header
        if self._is_inherited:
            self._order.side.cut()
        self._order.compactions.settle()
        self._order.turns.finish()
        self._order.side.finish()
        for kind, row in self._latest.items():
            draft.seq = row["seq"]
            try:
                single_rows.conform(draft, replayed.LAST[kind], row["data"], kind)
            except Unfit as unfit:
                if row["type"] == kind:  # or another rule has muted it
                    draft.breach(unfit.rule, unfit.detail)
                    draft.mute(row)
        draft.seq = None
        if draft.format:
            draft.correct(header, {"isSeeded": self._has_fork_marker}, Rule.FORK)
        elif header.get("seedLength", 0) > self._next_seq:
            draft.correct(header, {"seedLength": self._next_seq}, Rule.FORK)
        return draft
