"""Turns count from 1 and follow each other, and so do the steps of a turn."""

from collections.abc import Callable

from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.codec import Json


class Turns:
    def __init__(self, draft: Draft, before_step_ends: Callable[[], None]) -> None:
        self._draft = draft
        self._before_step_ends = before_step_ends
        self.turn = 0  # the open one, or the last
        self.step = 0
        self.in_turn = False
        self.in_step = False
        self.first_rows: dict[str, Json] = {}  # the first start of a turn, and of a step
        self._last_ends: dict[str, Json] = {}
        self._early_ends: dict[str, Json] = {}  # of a turn or step that went on; each moves behind the rest
        self._made_up: set[str] = set()  # which of the open turn and step we started ourselves

    @property
    def place(self) -> Json:
        return {"turn": self.turn, "step": self.step}

    def _add(self, kind: str, data: Json) -> Json:
        return self._draft.add(self._draft.new_row(kind, data))

    def _open_turn(self, row: Json) -> None:
        self.turn += 1
        self.step = 0
        self.in_turn = True
        self.first_rows.setdefault("turn/start", row)

    def _open_step(self, row: Json) -> None:
        self.step += 1
        self.in_step = True
        self.first_rows.setdefault("step/start", row)

    def _supply_end(self, kind: str, data: Json, rule: Rule) -> None:
        if early := self._early_ends.pop(kind, None):
            self._draft.remove(early)
            self._draft.add(early)
        else:
            self._draft.breach(rule)
            self._last_ends[kind] = self._add(kind, data)

    def _close_step(self) -> None:
        if self.in_step:
            self._before_step_ends()
            self._supply_end("step/end", self.place, Rule.STEPS)
            self.in_step = False

    def _close_turn(self) -> None:
        if self.in_turn:
            self._close_step()
            self._supply_end("turn/end", {"turn": self.turn, "reason": {"kind": "interrupted"}}, Rule.TURNS)
            self.in_turn = False

    def _take_end(self, row: Json) -> None:
        if early := self._early_ends.pop(row["type"], None):
            self._draft.mute(early)
        self._last_ends[row["type"]] = row

    def _refuse_second_start(self, kind: str, rule: Rule) -> None:
        was_ours = kind in self._made_up
        self._made_up.discard(kind)
        raise Unfit(rule, is_news=not was_ours)

    def need_turn(self, named: object = None) -> None:
        """For a row that must lie in a turn: the last one goes on, unless the row names another."""
        if self.in_turn:
            return
        if "turn/end" in self._last_ends and named in (None, self.turn):
            self._draft.breach(Rule.AFTER_TURN)
            self._early_ends["turn/end"] = self._last_ends["turn/end"]
            self.in_turn = True
        else:
            self._draft.breach(Rule.TURNS)
            self._start_own_turn()

    def _start_own_turn(self) -> None:
        self._open_turn(self._add("turn/start", {"turn": self.turn + 1}))
        self._made_up.add("turn/start")

    def start_step_early(self, rule: Rule) -> None:
        self._draft.breach(rule)
        if not self.in_turn:
            self._start_own_turn()
        self._open_step(self._add("step/start", {"turn": self.turn, "step": self.step + 1}))
        self._made_up.add("step/start")

    def need_step(self, data: Json) -> None:
        """For a row that must name the open step."""
        if self.in_step and data.get("turn") == self.turn and data.get("step") == self.step:
            return
        self.need_turn(data.get("turn"))
        if not self.in_step and self.step and data.get("step") == self.step:
            self._draft.breach(Rule.STEPS)
            self._early_ends["step/end"] = self._last_ends["step/end"]
            self.in_step = True
        elif not self.in_step:
            self.start_step_early(Rule.STEPS)
        self._draft.correct(data, self.place, Rule.STEPS)

    def start_turn(self, row: Json, *, follows_a_prompt: bool) -> None:
        named = row["data"].get("turn")
        if self.in_turn and named == self.turn and not self._early_ends:
            self._refuse_second_start("turn/start", Rule.TURNS)
        is_restart = follows_a_prompt and named == self.turn + 1 and not (self.in_step or self._early_ends)
        if is_restart and self._draft.is_converted:
            self._draft.needs_converter |= self.in_turn
        else:
            self._close_turn()
        self._made_up.clear()
        self._open_turn(row)
        self._draft.correct(row["data"], {"turn": self.turn}, Rule.TURNS)

    def end_turn(self, row: Json) -> None:
        if not self.in_turn:
            raise Unfit(Rule.TURNS)
        self._close_step()
        self._take_end(row)
        self.in_turn = False
        self._draft.correct(row["data"], {"turn": self.turn}, Rule.TURNS)

    def start_step(self, row: Json) -> None:
        data = row["data"]
        if self.in_step and data.get("step") == self.step and data.get("turn") == self.turn:
            self._refuse_second_start("step/start", Rule.STEPS)
        self._close_step()
        self.need_turn(data.get("turn"))
        self._open_step(row)
        self._draft.correct(data, self.place, Rule.STEPS)

    def end_step(self, row: Json) -> None:
        if not self.in_step:
            raise Unfit(Rule.STEPS)
        self._before_step_ends()
        self._take_end(row)
        self.in_step = False
        self._draft.correct(row["data"], self.place, Rule.STEPS)

    def finish(self) -> None:
        """A log that just stops is fine, but a turn that we reopened gets its end back."""
        if "turn/end" in self._early_ends:
            self._close_turn()
        elif self._early_ends:
            self._close_step()
