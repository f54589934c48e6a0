"""How the rows that we read become typed events."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from msgspec import Raw, Struct

from dsh_tui.dsh import events as e
from dsh_tui.dsh import sources, streams
from dsh_tui.dsh.codec import ANY, Json, decode
from dsh_tui.dsh.vocabulary import KINDS

type Builder = Callable[[bytes], Any]

_EMPTY_LIST = Raw(b"[]")
_MADE_UP = ("TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED")


class _Route(Struct, gc=False):
    provider: str = ""
    model: str = ""


class _Authored(Struct, gc=False):
    source: _Route | None = None


class _AnswerData(Struct, gc=False):
    turn: e.Count = 0
    step: e.Count = 0
    usage: e.Usage | None = None
    message: _Authored | None = None
    stream: Raw = _EMPTY_LIST


class _UsageChunk(Struct, gc=False):
    type: str = ""
    usage: e.Usage | None = None


class _ChunkData(Struct, gc=False):
    chunk: _UsageChunk
    turn: e.Count = 0
    step: e.Count = 0


class _MessageData(Struct, rename="camel"):
    """Leaves out `meta`, which is most of a tool result's bytes. The earliest logs have no `message`."""

    message: Json | None = None
    content: list[Json] | str = ""
    source: Json | None = None
    error: Any = None
    call_id: str = ""
    sub_call_id: str = ""
    is_error: bool | None = None
    stream: list[Raw] = []  # left unread item by item, since the first token is nearly always in the second


class _Request(Struct):
    config: _Route
    tools: Raw = _EMPTY_LIST


class _RequestData(Struct):
    header: _Request


@cache
def _decoder(data: type) -> msgspec.json.Decoder[Any]:
    """Made on first use, since a warm start decodes no row."""
    envelope = msgspec.defstruct("Envelope", [("data", data), ("surfaceOp", Any, None)], gc=False)
    return msgspec.json.Decoder(envelope, strict=False)


def _plain(kind: type[e.Event]) -> Builder:
    return lambda line: decode(_decoder(kind), line).data


def _from_data(build: Callable[[Json], e.Event]) -> Builder:
    return lambda line: build(decode(_decoder(dict), line).data)


def _text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _usage(value: Json | None) -> e.Usage | None:
    return None if value is None else msgspec.convert(value, e.Usage, strict=False)


def _block(block: Json) -> e.Block:
    kind = _text(block.get("type"))
    if kind in ("text", "reasoning"):
        return e.Block(kind, _text(block.get("text")))
    if kind == "tool-call":
        return e.Block(kind, _text(block.get("arguments")), _text(block.get("name")))
    if kind == "tool-result":
        return e.Block(kind, inner=_blocks(block.get("content")))
    return e.Block(kind, _text(block))


def _blocks(content: list[Json] | str | None) -> tuple[e.Block, ...]:
    if isinstance(content, str):
        return (e.Block("text", content),) if content else ()
    return tuple(map(_block, content or ()))


def _message(line: bytes) -> tuple[_MessageData, tuple[e.Block, ...], e.Surface]:
    row = decode(_decoder(_MessageData), line)
    data = row.data
    operation = row.surfaceOp
    blocks = _blocks(data.message.get("content") if data.message else data.content)
    return data, blocks, "append" if operation == "append" else "replace" if operation else "none"


def _withdrawn(line: bytes, source: str, blocks: tuple[e.Block, ...]) -> range | None:
    """What a replacing message takes back."""
    operation = decode(_decoder(Raw), line).surfaceOp
    if not (isinstance(operation, dict) and sources.takes_back(source, e.text_of(blocks))):
        return None
    ends = [operation[key] for key in ("start", "end", "startSeq", "endSeq") if key in operation]
    return range(min(ends), max(ends) + 1) if ends else None


def _author(source: Json | None) -> str:
    if not source:
        return sources.PERSON
    return sources.author(_text(source.get("plugin") or source.get("kind")), has_form="form" in source)


def _answer_head(line: bytes) -> _AnswerData | None:
    """Most of an answer is its stream, or the seqs of its chunks. DSH writes those last, after the usage."""
    end = line.find(b"}", line.find(b',"usage":{')) + 1
    try:
        data: _AnswerData = _decoder(_AnswerData).decode(line[:end] + b"}}").data
    except ValueError, RecursionError, msgspec.DecodeError:
        return None
    return data if data.usage and data.message and data.turn and data.step else None


def _answer(line: bytes) -> e.Answer:
    data = _answer_head(line) or decode(_decoder(_AnswerData), line).data
    usage = data.usage or _usage(streams.last_usage(decode(ANY, data.stream)))
    route = (data.message and data.message.source) or _Route()
    return e.Answer(data.turn, data.step, usage, route.provider, route.model)


def reply(line: bytes) -> e.Reply:
    data, blocks, surface = _message(line)
    withdraws = _withdrawn(line, "model", blocks) if surface == "replace" else None
    return e.Reply(blocks, surface, streams.first_token(decode(ANY, item) for item in data.stream), withdraws)


def _attempt(line: bytes) -> e.Attempt:
    data = decode(_decoder(_AnswerData), line).data
    stream = decode(ANY, data.stream)
    return e.Attempt(data.turn, data.step, _usage(streams.last_usage(stream)), streams.first_token(stream))


def _sample(line: bytes) -> e.Sample:
    data = decode(_decoder(_ChunkData), line).data
    return e.Sample(data.turn, data.step, data.chunk.usage if data.chunk.type == "usage" else None)


def _fragment(line: bytes) -> e.Fragment:
    return e.Fragment(streams.first_token([streams.item_of(decode(ANY, line))]))


def _user_message(line: bytes) -> e.UserMessage:
    data, blocks, surface = _message(line)
    source = data.source or (data.message or {}).get("source") or {}
    author = _author(source)
    withdraws = _withdrawn(line, author, blocks) if surface == "replace" else None
    return e.UserMessage(blocks, surface, author, _text(source.get("rpcId")), withdraws)


def _queue_change(data: Json) -> e.QueueChange:
    inserted = [e.Queued(_author(each.get("source")), _blocks(each.get("content"))) for each in data["inserted"]]
    return e.QueueChange(_text(data["target"]), int(data["start"]), int(data.get("removedCount", 0)), tuple(inserted))


def _tool_result(line: bytes) -> e.ToolResult:
    data, blocks, surface = _message(line)
    message = data.message or {}
    wrapper = message["content"][0] if blocks and blocks[0].kind == "tool-result" and message else {}
    call_id = (message.get("source") or {}).get("callId") or message.get("toolCallId") or data.call_id
    failed = message.get("isError") or wrapper.get("isError") or data.is_error
    made_up = isinstance(data.error, dict) and data.error.get("code") in _MADE_UP
    return e.ToolResult(blocks, surface, _text(call_id), bool(failed), made_up)


def _nested_result(line: bytes) -> e.NestedResult:
    data, blocks, _ = _message(line)
    return e.NestedResult(blocks, "none", data.sub_call_id, failed=bool(data.is_error), made_up=False)


def _call(kind: type[e.ToolCall], id_key: str) -> Builder:
    return _from_data(lambda data: kind(*(_text(data.get(key)) for key in (id_key, "name", "arguments"))))


def _turn_end(data: Json) -> e.TurnEnd:
    reason = data.get("reason") or {}
    error = reason.get("error") or {}
    status = error["status"] if isinstance(error.get("status"), int) else None
    return e.TurnEnd(_text(reason.get("kind")), _text(error.get("code")), _text(error.get("message")), status)


def _compaction(data: Json) -> e.Compaction:
    shadowed = msgspec.convert(data, e.Prune, strict=False).shadowed_token_count
    provider = _text(data.get("provider"))
    model = _text(data.get("model"))
    return e.Compaction(shadowed, e.text_of(_blocks(data.get("summary"))), provider, model, _usage(data.get("usage")))


def _request_header(line: bytes) -> e.RequestHeader:
    header = decode(_decoder(_RequestData), line).data.header
    return e.RequestHeader(header.config.provider, header.config.model, zlib.crc32(header.tools))


def _goal(data: Json) -> e.Goal:
    goal = data.get("goal") or {}
    return e.Goal(_text(goal.get("objective")), _text(goal.get("phase")))


BUILDERS: dict[type[e.Event], Builder] = {
    e.Answer: _answer,
    e.Attempt: _attempt,
    e.Sample: _sample,
    e.Fragment: _fragment,
    e.UserMessage: _user_message,
    e.SystemMessage: lambda line: e.SystemMessage(*_message(line)[1:]),
    e.DeveloperMessage: lambda line: e.DeveloperMessage(*_message(line)[1:]),
    e.ToolCall: _call(e.ToolCall, "callId"),
    e.ToolResult: _tool_result,
    e.NestedCall: _call(e.NestedCall, "subCallId"),
    e.NestedResult: _nested_result,
    e.TurnEnd: _from_data(_turn_end),
    e.Retry: _from_data(lambda data: e.Retry(_text((data.get("failure") or {}).get("message")))),
    e.Compaction: _from_data(_compaction),
    e.RequestHeader: _request_header,
    e.Goal: _from_data(_goal),
    e.QueueChange: _from_data(_queue_change),
    e.Delivered: _from_data(lambda data: e.Delivered(tuple(_text(file.get("path")) for file in data["files"]))),
    e.Cut: lambda line: e.Cut(),
    e.Reload: lambda line: e.Reload(),
}
BUILDERS |= {kind: _plain(kind) for kind in KINDS.values() if kind not in BUILDERS}
