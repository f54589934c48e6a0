"""A tool call is a block of an answer, then a `tool/call`, then one result, all within a step."""

import hashlib
import re

from msgspec import Struct

from dsh_tui.dsh.admission.draft import OURS, Draft
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import is_name
from dsh_tui.dsh.admission.surface import Surface
from dsh_tui.dsh.codec import Json

STAND_IN = f"{OURS}-no-result-"
"""How the id of a result begins that we put in the place of a missing one."""

_NO_RESULT = "The log has no result for this call, so it is not known whether it ran or what it did."
_NOT_STARTED_SHA256 = "613f8e88c4324029a758e388a77c9082e93d36d39ad23d5f76c5529fe7b0b42f"  # of DSH's own sentence


class _Call(Struct, eq=False):
    block: Json
    logged_id: object  # the one that its other rows have, if we have renamed it
    place: Json
    seq: int | None = None  # of its `tool/call`
    stand_in: Json | None = None


def _holder(message: Json) -> Json:
    """Of a result's content, id and `isError`."""
    holder: Json = message if message["role"] == "tool" else message["content"][0]
    return holder


def _says_not_started(data: Json) -> bool:
    return type(data.get("error")) is dict and data["error"].get("code") == "TOOL_NOT_STARTED"


class Calls:
    def __init__(self, draft: Draft, surface: Surface) -> None:
        self._draft = draft
        self._surface = surface
        self._open: list[_Call] = []
        self._given_up: list[_Call] = []

    def take_answer(self, data: Json) -> bool:
        """Whether a call had to be renamed."""
        renamed = False
        for block in data["message"]["content"]:
            if block.get("type") != "tool-call":
                continue
            logged_id = block.get("id") or ""
            is_taken = any(call.block["id"] == logged_id for call in self._open)
            if is_taken or not is_name(logged_id):
                self._draft.breach(Rule.REPEATED_CALL if is_taken else Rule.CALL_ID)
                block["id"] = self._draft.new_id()
                renamed = True
            self._open.append(_Call(block, logged_id, {"turn": data["turn"], "step": data["step"]}))
        return renamed

    def take_call(self, row: Json) -> None:
        data = row["data"]

        def is_alike(call: _Call) -> bool:
            return all(call.block.get(key) == data.get(key) for key in ("name", "arguments"))

        waiting = [call for call in self._open if call.seq is None]
        same_id = [call for call in waiting if call.logged_id == (data.get("callId") or "")]
        nameless = [call for call in waiting if not (call.logged_id and data.get("callId"))]
        call = next(iter([*filter(is_alike, same_id), *same_id, *filter(is_alike, nameless)]), None)
        is_compared = self._draft.reader > 0  # the first releases only ask that a result has a call
        if call is None and (is_compared or not is_name(data.get("callId"))):
            raise Unfit(Rule.CALL)
        if call is None:
            place = {key: data.get(key) for key in ("turn", "step")}
            self._open.append(call := _Call({"id": data["callId"]}, data["callId"], place))
        call.seq = row["seq"]
        if call.logged_id == data.get("callId"):
            data["callId"] = call.block["id"]
        self._draft.correct(data, {"callId": call.block["id"]}, Rule.CALL)
        for key in ("name", "arguments") if is_compared else ():
            if key in call.block:
                self._draft.correct(data, {key: call.block[key]}, Rule.CALL)
            elif key in data:
                self._draft.correct(call.block, {key: data[key]}, Rule.CALL)

    def _answered_by(self, row: Json, calls: list[_Call]) -> _Call | None:
        call_id = row["data"]["message"]["source"]["callId"]
        cited = [call for call in calls if row.get("sourceEventSeqs") == [call.seq]]
        same_id = [call for call in calls if call.logged_id == call_id]
        nameless = [call for call in cited if not (call.logged_id and call_id)]
        return next(iter([*(call for call in cited if call in same_id), *same_id, *nameless]), None)

    def _name(self, row: Json, call: _Call) -> None:
        message = row["data"]["message"]
        message["source"]["callId"] = _holder(message)["toolCallId"] = call.block["id"]

    def take_late_result(self, row: Json) -> bool:
        """Whether it came after its step had ended. It then moves up, into the place of our stand-in."""
        if not self._given_up or self._answered_by(row, self._open):
            return False
        call = self._answered_by(row, self._given_up)
        if not (call and call.stand_in):
            return False
        self._draft.breach(Rule.STEPS)
        self._given_up.remove(call)
        self._name(row, call)
        row["data"] |= call.place
        row.pop("sourceEventSeqs", None)
        self._draft.put_after(call.stand_in, row)
        self._draft.remove(call.stand_in)
        self._surface.substitute(call.stand_in, row)
        return True

    def take_result(self, row: Json) -> None:
        call = self._answered_by(row, self._open)
        if call is None:
            raise Unfit(Rule.CALL)
        self._open.remove(call)
        self._name(row, call)
        if _says_not_started(row["data"]):
            self._check_made_up_id(row)
        if call.seq is None and not self._is_dsh_stand_in(row):
            self._draft.breach(Rule.CALL)
            self._start(call)

    def _check_made_up_id(self, row: Json) -> None:
        message = row["data"]["message"]
        call_id = message["source"]["callId"]
        if self._draft.format == 4 and message["id"].startswith("forked-tool-result-"):
            self._draft.correct(message, {"id": f"forked-tool-result-{call_id}-{row['seq']}"}, Rule.MESSAGE, "id")
            self._draft.forbid(row, "sourceEventSeqs", Rule.CALL)
        elif self._draft.format == 0 and self._draft.is_converted and not _has_stand_in_id(message):
            self._draft.correct(message, {"id": f"interrupted-tool-result-{call_id}-{row['seq']}"}, Rule.MESSAGE, "id")

    def _is_dsh_stand_in(self, row: Json) -> bool:
        data = row["data"]
        message = data["message"]
        if not _says_not_started(data) or data["error"].get("name") != "ToolNotStartedError":
            return False
        if self._draft.format == 4 and message["id"].startswith("forked-tool-result-"):
            return True
        match _holder(message)["content"]:
            case [{"type": "text", "text": str(text)}] if _has_stand_in_id(message) and "sourceEventSeqs" not in row:
                return hashlib.sha256(text.encode(errors="replace")).hexdigest() == _NOT_STARTED_SHA256
        return False

    def _start(self, call: _Call) -> None:
        asked = {key: call.block[key] for key in ("name", "arguments") if key in call.block}
        row = self._draft.add(self._draft.new_row("tool/call", call.place | {"callId": call.block["id"]} | asked))
        call.seq = row["seq"]

    def give_up(self) -> None:
        """At the end of a step, each call that is still open fails."""
        draft = self._draft
        for call in self._open:
            draft.breach(Rule.NO_RESULT)
            if call.seq is None:
                self._start(call)
            call_id = call.block["id"]
            result = {"toolCallId": call_id, "content": [{"type": "text", "text": _NO_RESULT}], "isError": True}
            message: Json = {"id": STAND_IN + draft.new_id(), "source": {"kind": "tool", "callId": call_id}}
            if draft.format == 4:
                message |= {"role": "tool", **result}
            else:
                message |= {"role": "user", "content": [{"type": "tool-result", **result}]}
            error = {"name": "ToolOutcomeUnknownError", "code": "TOOL_OUTCOME_UNKNOWN"}
            data = call.place | {"message": message, "error": error}
            call.stand_in = draft.add(draft.new_row("tool/result", data, surfaceOp="append"))
            self._surface.append(call.stand_in)
        self._given_up += self._open
        self._open = []


def _has_stand_in_id(message: Json) -> bool:
    call_id = re.escape(message["source"]["callId"])
    return bool(re.fullmatch(rf"interrupted-tool-result-{call_id}-(0|[1-9][0-9]*)", message["id"]))
