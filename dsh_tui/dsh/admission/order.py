"""Hands each row to the rules about what may follow what."""

from collections.abc import Callable

from dsh_tui.dsh.admission import answers, messages
from dsh_tui.dsh.admission.calls import Calls
from dsh_tui.dsh.admission.compactions import Compactions, is_checkpoint
from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.retries import Retries
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.side_rows import ChildFacts, SideRows
from dsh_tui.dsh.admission.surface import Surface
from dsh_tui.dsh.admission.turns import Turns
from dsh_tui.dsh.codec import Json


class Order:
    def __init__(self, draft: Draft, surface: Surface, child_facts: ChildFacts) -> None:
        self.draft = draft
        self.surface = surface
        self._is_old = draft.format == 0 and draft.is_converted
        self._calls = Calls(draft, surface)
        self.turns = Turns(draft, self._calls.give_up)
        self.compactions = Compactions(draft, self.turns)
        self.side = SideRows(draft, child_facts)
        self._retries = Retries(draft, self.turns)
        self._attempts = answers.Attempts(draft)
        self._system_prompt = ""
        self.route: Json = {}  # the provider and the model of the last request
        self.previous: Json = {}
        self._by_type = self._order_rules()

    def _order_rules(self) -> dict[str, Callable[[Json], None]]:
        nested = ("code-dispatch", "code-dispatch-start", "ptc-dispatch", "ptc-dispatch-start")
        return {
            "turn/start": self._turn_start,
            "turn/end": self._turn_end,
            "step/start": self.turns.start_step,
            "step/end": self.turns.end_step,
            "assistant/attempt": lambda row: self.turns.need_step(row["data"]),
            "tool/call": self._calls_in_step,
            "request/header": self._request,
            "request/context": self._context,
            "llm/retry": self._retry,
            "llm/retry-started": self._retry,
            "compaction/start": self.compactions.start,
            "compaction/summary": self._summary,
            "compaction/prune": self.surface.check_shadow,
            "compaction/end": self.compactions.end,
            "session/title": self.side.title,
            "session/title-llm-request": self.side.title,
            "command/run": self.side.command,
            "command/done": self.side.command,
            "subagent/catalog": self.side.defer,
            "session-log-deepseek/delivery-accepted": self.side.defer,
            **{f"tool/{name}": self._nested_call for name in nested},
        }

    def take_event(self, row: Json) -> None:
        if rule := self._by_type.get(row["type"]):
            rule(row)

    def take_late_result(self, row: Json) -> bool:
        return row["type"] == "tool/result" and row["surfaceOp"] == "append" and self._calls.take_late_result(row)

    def take_message(self, row: Json) -> None:
        kind = row["type"]
        data = row["data"]
        if kind == "user/message":
            if self._is_old and "step/start" not in self.turns.first_rows:
                self.turns.start_step_early(Rule.BEFORE_STEP)
            if data["source"]["kind"] == "user":
                self.side.prompts.add(row["seq"])
            elif is_checkpoint(data["source"]):
                self.compactions.checkpoint(row)
            return
        if kind == "tool/result" and row["surfaceOp"] != "append":
            self.turns.need_turn()
            return
        self.turns.need_step(data)
        if kind == "tool/result":
            self._calls.take_result(row)
        elif kind == "assistant/message":
            self._answer(row)
        elif kind == "system/message":
            self.surface.need_head(self.turns.first_rows)
        else:
            self.side.tool_change(row)

    def _answer(self, row: Json) -> None:
        data = row["data"]
        if self._is_old:
            self._attempts.take_answer(row)
        if self._calls.take_answer(data):
            pieces = answers.pieces_in(data["stream"]) if self.draft.format else self._attempts.pieces
            answers.align(pieces, data["message"]["content"])
        self._attempts.end()

    def take_chunk(self, row: Json) -> None:
        data = row["data"]
        turns = self.turns
        is_just_early = turns.in_turn and not turns.in_step and data.get("step") == turns.step + 1
        if is_just_early and self._is_old and data.get("turn") == turns.turn:  # it joins its answer anyway
            self.draft.needs_converter = True
        else:
            turns.need_step(data)
        if self._is_old:
            self._attempts.take_chunk(row)

    def _turn_start(self, row: Json) -> None:
        match self.previous:
            case {"type": "agent/inbox/spliced", "data": {"target": "next-turn", "inserted": [_, *_]}}:
                self.turns.start_turn(row, follows_a_prompt=True)
            case _:
                self.turns.start_turn(row, follows_a_prompt=False)
        self.compactions.cross()

    def _turn_end(self, row: Json) -> None:
        self.turns.end_turn(row)
        self.compactions.cross()

    def _calls_in_step(self, row: Json) -> None:
        self._calls.take_call(row)
        self.turns.need_step(row["data"])

    def _request(self, row: Json) -> None:
        header = row["data"]["header"]
        if self._is_old and header.get("system", "") != self._system_prompt:
            self._system_prompt = header.get("system", "")
            if not self.turns.in_step:
                self.turns.start_step_early(Rule.BEFORE_STEP)
        self.turns.need_turn()
        if self.draft.format == 4:
            self.side.requests[row["seq"]] = header.get("tools", [])

    def _context(self, row: Json) -> None:
        if type(row["data"]) is not dict or not self.turns.turn:
            raise Unfit(Rule.TURNS)
        self.turns.need_turn()

    def _retry(self, row: Json) -> None:
        if row["type"] == "llm/retry":
            self._retries.schedule(row["data"], self.route.get("provider"))
        else:
            self._retries.start(row["data"])
        self._attempts.end()

    def _summary(self, row: Json) -> None:
        data = row["data"]
        if self.draft.format == 3 and self.draft.is_converted and "summary" not in data:
            self.draft.correct(data, {"summary": []}, Rule.BAD_FIELD, "compaction/summary.summary")
        for key in data.keys() & {"summary", "rawOutput"}:
            messages.check_blocks(self.draft, data[key], f"compaction/summary.{key}")
        self.surface.check_shadow(row)
        self.compactions.summarise(row)

    def _nested_call(self, row: Json) -> None:
        if row["type"] == "tool/ptc-dispatch":
            messages.check_blocks(self.draft, row["data"].get("content"), "tool/ptc-dispatch.content")
        self.side.nested_call(row)
        self.turns.need_turn()
