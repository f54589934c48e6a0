"""Spellings from before DSH's first release. It brings them up to date itself, so they break no rule."""

from dsh_tui.dsh.codec import Json

_RENAMED = {f"compact/{name}": f"compaction/{name}" for name in ("start", "summary", "prune", "end")}


def _turn_reason(reason: Json) -> Json:
    match reason:
        case {"kind": "aborted", **rest} if not rest:
            return {"kind": "aborted", "reason": {"kind": "legacy"}}
        case {"kind": "disposed", **rest} if not rest:
            return {"kind": "aborted", "reason": {"kind": "disposed"}}
        case {"kind": "error", "step": int(), "failure": failure} if "error" not in reason:
            return {"kind": "error", "error": failure}
        case {"kind": "error", "step": int(), "message": words} if "error" not in reason:
            return {"kind": "error", "error": {"message": words, "code": reason.get("code", "UNKNOWN")}}
    return reason


def modernise(row: Json, session_id: str) -> None:
    """For a row of format 0. Missing ids of retries and compactions are left to their own rules."""
    data = row.get("data")
    if type(data) is not dict:
        return
    kind = row["type"] = _RENAMED.get(row["type"], row["type"])
    if kind == "turn/start":
        data.pop("trigger", None)
    elif kind == "turn/end" and type(data.get("reason")) is dict:
        data["reason"] = _turn_reason(data["reason"])
    elif kind == "request/header" and type(data.get("header")) is dict:
        data["header"].pop("messagePrefix", None)
    elif kind == "steering/message" and "message" in data:
        row.update(type="user/message", data=data["message"])
    elif "content" in data and not data.keys() & {"message", "id", "role"}:
        _wrap_flat_message(row, f"legacy-message:{session_id}:")


def _wrap_flat_message(row: Json, id_prefix: str) -> None:
    kind = row["type"]
    data = row["data"]
    message_id = f"{id_prefix}{row['seq']}"
    if kind in ("user/message", "steering/message"):
        if kind == "steering/message":
            data.pop("turn", None)
        row["type"] = "user/message"
        data.update(id=message_id, role="user")
    elif kind == "assistant/message" and type(data.get("provenance")) is dict:
        source = data.pop("provenance") | {"kind": "model"}
        data["message"] = {"id": message_id, "role": "assistant", "content": data.pop("content"), "source": source}
    elif kind == "tool/result" and data.keys() >= {"callId", "isError"}:
        if type(row.get("surfaceOp")) is dict:  # a shortened result keeps the id of the long one
            message_id = f"{id_prefix}{row['surfaceOp'].get('start')}"
        call_id = data.pop("callId")
        block = {"type": "tool-result", "toolCallId": call_id, "content": data.pop("content")}
        block["isError"] = data.pop("isError")
        source = {"kind": "tool", "callId": call_id}
        data["message"] = {"id": message_id, "role": "user", "content": [block], "source": source}
