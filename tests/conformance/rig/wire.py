"""Encode a reply as server-sent events in either protocol that DSH releases speak."""

import json
import random
import uuid
from collections.abc import Iterator

from .script import Json, Reply


def encode(reply: Reply, usage: Json, chat: bool) -> Iterator[str]:
    """The response body, one event at a time."""
    if reply.status != 200:
        return iter([json.dumps({"error": {"message": reply.error or f"scripted failure {reply.status}"}})])
    return (chat_stream if chat else messages_stream)(reply, usage, random.Random())


def pieces(text: str, rng: random.Random) -> Iterator[str]:
    """Cut text into token-sized deltas."""
    start = 0
    while start < len(text):
        end = start + rng.randint(2, 6)
        yield text[start:end]
        start = end


def _call_id(index: int, rng: random.Random) -> str:
    return f"call_{index:02d}_{rng.getrandbits(96):024x}"


def chat_stream(reply: Reply, usage: Json, rng: random.Random) -> Iterator[str]:
    """`POST /chat/completions`, used by the 0.1 releases."""

    def chunk(delta: Json, finish: str | None = None, **extra: Json) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps({'choices': [choice], **extra})}\n\n"

    yield chunk({"role": "assistant", "content": None, "reasoning_content": ""})
    for key, text in (("reasoning_content", reply.reasoning), ("content", reply.text)):
        yield from (chunk({key: piece}) for piece in pieces(text, rng))
    for index, call in enumerate(reply.calls):
        head = {"index": index, "id": _call_id(index, rng), "type": "function"}
        yield chunk({"tool_calls": [{**head, "function": {"name": call.name, "arguments": ""}}]})
        for piece in pieces(json.dumps(call.args, ensure_ascii=False), rng):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    prompt = usage["input"] + usage["cache_read"]
    counts = {
        "prompt_tokens": prompt,
        "prompt_cache_hit_tokens": usage["cache_read"],
        "prompt_cache_miss_tokens": usage["input"],
        "completion_tokens": usage["output"],
        "completion_tokens_details": {"reasoning_tokens": usage["reasoning"]},
        "total_tokens": prompt + usage["output"],
    }
    yield chunk({"content": ""}, "tool_calls" if reply.calls else "stop", usage=counts)
    yield "data: [DONE]\n\n"


def messages_stream(reply: Reply, usage: Json, rng: random.Random) -> Iterator[str]:
    """`POST /v1/messages`, used by the 0.2 releases."""

    def event(kind: str, **fields: object) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    blocks: list[tuple[Json, str, str, str]] = []
    if reply.reasoning:
        blocks.append(({"type": "thinking", "thinking": ""}, "thinking", "thinking", reply.reasoning))
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, "text", "text", reply.text))
    for index, call in enumerate(reply.calls):
        head = {"type": "tool_use", "id": _call_id(index, rng), "name": call.name, "input": {}}
        blocks.append((head, "input_json", "partial_json", json.dumps(call.args, ensure_ascii=False)))

    message_id = str(uuid.UUID(int=rng.getrandbits(128), version=4))
    counts = {
        "input_tokens": usage["input"],
        "cache_read_input_tokens": usage["cache_read"],
        "cache_creation_input_tokens": usage["cache_write"],
    }
    yield event("message_start", message={"id": message_id, "role": "assistant", "usage": counts})
    for index, (head, kind, key, text) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=head)
        deltas = [{"type": f"{kind}_delta", key: piece} for piece in pieces(text, rng)]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": message_id})
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    stop = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
    yield event("message_delta", delta=stop, usage={"output_tokens": usage["output"]})
    yield event("message_stop")
