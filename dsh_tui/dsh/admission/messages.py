"""The rules for a message, wherever in a row it lies."""

from typing import Any

from dsh_tui.dsh.admission import format_0_messages as old
from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import (
    NAME,
    POSITIVE,
    TEXT,
    Flaws,
    OrElse,
    having,
    is_name,
    list_of,
    only,
)
from dsh_tui.dsh.admission.single_rows import ROLES, conform
from dsh_tui.dsh.codec import Json

HELD_IN = {"agent/inbox/spliced": "inserted", "session/title-llm-request": "messages"}
SYSTEM_PLUGIN = "@deepseek-ai/dsh-system-prompt"
TOOL_CHANGES = ("tool-addition", "tool-removal")

_UNKNOWN_PLUGIN = "unknown"
_TYPED_BLOCKS = list_of(having(type=TEXT))
_SYSTEM_3 = only(turn=OrElse(POSITIVE, 1), step=OrElse(POSITIVE, 1), message=old.MESSAGE)
_SYSTEM_TEXT = having(text=OrElse(TEXT, ""))


def message_of(row: Json) -> Json:
    message: Json = row["data"] if row["type"] == "user/message" else row["data"]["message"]
    return message


def plugin_source(name: str, log_format: int) -> Json:
    return {"kind": f"plugin:{name}"} if log_format == 4 else {"kind": "plugin", "plugin": name}


def system_source(log_format: int) -> Json:
    return {"kind": "system-prompt"} if log_format == 4 else plugin_source(SYSTEM_PLUGIN, log_format)


def check_blocks(draft: Draft, blocks: Any, place: str) -> None:
    """Wherever blocks lie, but for a developer message."""
    if draft.reader < 4:
        return
    if draft.is_converted:
        conform(draft, _TYPED_BLOCKS, blocks, place)
    for block in blocks if type(blocks) is list else ():
        kind = block.get("type") if type(block) is dict else None
        if kind == "tool-result":
            raise Unfit(Rule.OLD_RESULT)
        if kind in TOOL_CHANGES and draft.format == 4:
            raise Unfit(Rule.TOOL_CHANGE)


def _check_free_source(draft: Draft, message: Json) -> None:
    """That of a message which anyone may have sent."""
    source = message["source"]
    if not is_name(source.get("kind")):
        draft.correct(message, {"source": plugin_source(_UNKNOWN_PLUGIN, draft.format)}, Rule.MESSAGE, "source")
    elif source["kind"] == "plugin" and draft.format == 4:
        name = source.pop("plugin", None)
        draft.breach(*((Rule.PLUGIN_SOURCE, name) if is_name(name) else (Rule.MESSAGE, "source")))
        source["kind"] = "compact-checkpoint" if name == "compact" else f"plugin:{name or _UNKNOWN_PLUGIN}"
    elif source["kind"] == "plugin" and draft.is_converted and type(source.get("plugin")) is not str:
        draft.correct(source, {"plugin": _UNKNOWN_PLUGIN}, Rule.MESSAGE, "source")


def _check_old_source(draft: Draft, message: Json) -> None:
    kind = message["source"]["kind"]
    flaws: Flaws = []
    if not old.SOURCE(message["source"], flaws):
        draft.breach(Rule.UNKNOWN_SOURCE, kind)
        message["source"] = plugin_source(kind, draft.format)
        return
    for rule, field in flaws:
        draft.breach(rule, f"source.{field}")


def _flattened(blocks: list[Any]) -> list[Any]:
    flat = []
    for block in blocks:
        is_wrapper = type(block) is dict and block.get("type") == "tool-result"
        flat += _flattened(block["content"]) if is_wrapper else [block]
    return flat


def _check_result(draft: Draft, data: Json) -> None:
    """Up to format 3 one block wraps the result, and has the fields that later belong to the message."""
    message = data["message"]
    source = message["source"]
    blocks = message["content"]
    is_wrapped = len(blocks) == 1 and type(blocks[0]) is dict and blocks[0].get("type") == "tool-result"
    if draft.format == 4:
        holder = message
        if is_wrapped:
            message |= {key: blocks[0][key] for key in ("toolCallId", "isError") if key in blocks[0]}
    else:
        if len(blocks) == 1 and type(blocks[0]) is dict and blocks[0].keys() >= {"toolCallId", "content"}:
            draft.correct(blocks[0], {"type": "tool-result"}, Rule.OLD_RESULT)
        elif not is_wrapped:
            draft.correct(message, {"content": [{"type": "tool-result", "content": blocks}]}, Rule.OLD_RESULT)
        holder = message["content"][0]
    if type(holder["content"]) is not list:
        raise Unfit(Rule.MESSAGE, "content")
    if draft.reader == 4:
        draft.correct(holder, {"content": _flattened(holder["content"])}, Rule.OLD_RESULT)
        if draft.format == 4:
            check_blocks(draft, holder["content"], "tool/result.content")
        else:
            conform(draft, _TYPED_BLOCKS, holder["content"], "tool/result.content")
    call_id = next(filter(is_name, (source.get("callId"), holder.get("toolCallId"))), "")
    if not call_id:
        draft.breach(Rule.CALL_ID)
    draft.correct(source, {"kind": "tool", "callId": call_id}, Rule.MESSAGE, "source")
    draft.correct(holder, {"toolCallId": call_id}, Rule.MESSAGE, "toolCallId")
    if draft.reader and "error" in data:
        draft.correct(holder, {"isError": True}, Rule.MESSAGE, "isError")
    elif draft.reader == 4 and type(holder.get("isError", False)) is not bool:
        draft.correct(holder, {"isError": bool(holder["isError"])}, Rule.MESSAGE, "isError")


def _check_system(draft: Draft, data: Json) -> None:
    message = data["message"]
    source = message["source"]
    right = system_source(draft.format)
    if draft.reader == 3 and is_name(source.get("plugin")):
        right["plugin"] = source["plugin"]
    draft.correct(source, right, Rule.MESSAGE, "source")
    if draft.format == 3:
        conform(draft, _SYSTEM_3, data, "system/message")
        _check_old_source(draft, message)
    for block in message["content"]:
        conform(draft, having(type=NAME), block, "system/message.content")
        if block["type"] in ("text", "reasoning"):
            conform(draft, _SYSTEM_TEXT, block, "system/message.content")


def _check_identity(draft: Draft, message: Json, role: str) -> None:
    if type(message.get("content")) is not list:
        raise Unfit(Rule.MESSAGE, "content")
    if not is_name(message.get("id")):
        draft.correct(message, {"id": draft.new_id()}, Rule.MESSAGE, "id")
    draft.correct(message, {"role": role}, Rule.MESSAGE, "role")


def _give_source(draft: Draft, message: Json) -> None:
    if type(message.get("source")) is not dict:
        draft.correct(message, {"source": {}}, Rule.MESSAGE, "source")


def check_message(draft: Draft, row: Json, route: Json) -> None:
    """For a row that is a message. `route` is the provider and the model of the last request."""
    kind = row["type"]
    message = message_of(row)
    _check_identity(draft, message, "user" if kind == "tool/result" and draft.format < 4 else ROLES[kind])
    _give_source(draft, message)
    source = message["source"]
    if kind == "tool/result":
        _check_result(draft, row["data"])
    elif kind == "system/message":
        _check_system(draft, row["data"])
    elif kind == "assistant/message":
        missing = {key: route.get(key, "unknown") for key in ("provider", "model") if not is_name(source.get(key))}
        draft.correct(source, {"kind": "model"} | missing, Rule.MESSAGE, "source")
    else:
        _check_free_source(draft, message)
    if kind not in ("tool/result", "developer/message"):
        check_blocks(draft, message["content"], f"{kind}.content")
    if draft.format == 0 and draft.is_converted:
        _check_old_source(draft, message)


def check_held_messages(draft: Draft, row: Json) -> None:
    """For those in the queue or in a request for a title, of which DSH asks less."""
    messages = row["data"][HELD_IN[row["type"]]]
    if type(messages) is not list:
        raise Unfit(Rule.BAD_FIELD, row["type"])
    is_old = draft.format == 0 and draft.is_converted
    for message in messages if is_old or draft.reader == 4 else ():
        if is_old or message.get("role") == "developer":
            _check_identity(draft, message, "user")
        _give_source(draft, message)
        _check_free_source(draft, message)
        check_blocks(draft, message.get("content"), f"{row['type']}.content")
        if is_old:
            _check_old_source(draft, message)
