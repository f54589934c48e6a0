"""Write a session's log as DSH would, in format 0, 3 or 4. The demo and the tests are built on it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import zstandard

from dsh_tui.dsh import codec
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.home import LOCK_NAME, encode_id, log_name, project_key
from dsh_tui.dsh.stream_merging import as_chunk
from dsh_tui.files import make_directory, open_private

PROVIDER = "deepseek-official"
_DELTA_CHARACTERS = 5


class Call(NamedTuple):
    name: str
    arguments: Json
    result: str = "ok"
    failed: bool = False
    ms: int = 40


def usage(uncached: int, cached: int, output: int, reasoning: int | None = None) -> Json:
    counts = {"inputTokens": uncached, "outputTokens": output, "cacheReadTokens": cached}
    return counts if reasoning is None else counts | {"reasoningTokens": reasoning}


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


class LogWriter:
    """Rows gather until `flush` writes them as one frame. `clock` is the time of the next event."""

    def __init__(
        self,
        sessions: Path,
        session_id: str,
        clock: int,
        cwd: str | None = "/home/dev/webshop",
        format: int = 4,
        compressed: bool = True,
        **header: object,
    ) -> None:
        self.id = session_id
        self.clock = clock
        self.cwd = cwd
        self.format = format
        self.created = clock
        self.directory = sessions / project_key(cwd) / encode_id(session_id)
        self.path = self.directory / log_name(format, compressed)
        self.model = "deepseek-flash"
        self.provider = PROVIDER
        self.window = 1_000_000
        self.seq = self.turn = self.step = 0
        self.rows: list[Json] = []
        self._surface: list[int] = []
        self._announced: tuple[str, str, int] | None = None
        self._calls: list[tuple[str, int, Call]] = []
        self._compress = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress
        make_directory(self.directory)
        if format >= 3:
            open_private(self.directory / LOCK_NAME, "ab").close()
        fixed = {"type": "session", "version": format, "id": session_id, "createdAt": clock}
        fixed |= ({"cwd": cwd} if cwd else {}) | ({"isSeeded": False} if format >= 2 else {})
        self.rows.append(fixed | {"delegationDepth": 1 if header.get("origin") == "subagent" else 0} | header)
        self.flush()

    def flush(self) -> None:
        text = b"".join(codec.dump(row) + b"\n" for row in self.rows)
        self.rows = []
        if text:
            with open_private(self.path, "ab") as file:
                file.write(self._compress(text) if self.path.suffix == ".zstd" else text)

    def backdate(self) -> None:
        """Make the file as old as its last event."""
        self.flush()
        os.utime(self.path, ns=(self.clock * 1_000_000,) * 2)

    def event(self, kind: str, data: Json, **envelope: object) -> int:
        self.rows.append({"type": kind, "seq": self.seq, "time": self.clock, "data": data, **envelope})
        if envelope.get("surfaceOp") == "append":
            self._surface.append(self.seq)
        self.seq += 1
        return self.seq - 1

    def _at(self) -> Json:
        return {"turn": self.turn, "step": self.step}

    def _message(self, role: str, content: list[Json], source: Json) -> Json:
        return {"role": role, "content": content, "source": source, "id": f"{self.id[-12:]}-{self.seq}"}

    def title(self, title: str) -> None:
        self.event("session/title", {"title": title, "messageSeqs": [], "source": {"kind": "user"}})

    def descriptor(self, mode: str, label: str) -> None:
        self.event("subagent/descriptor", {"version": 3, "mode": mode, "provider": "spawn", "label": label})

    def say(self, text: str, kind: str = "user") -> None:
        self.event("user/message", self._message("user", _text(text), {"kind": kind}), surfaceOp="append")

    def start_turn(self, prompt: str) -> None:
        """It opens the first step too, since the prompt lands inside that."""
        self.turn = self.turn + 1
        self.step = 0
        self.event("turn/start", {"turn": self.turn})
        self.start_step()
        self.say(prompt)

    def start_step(self) -> None:
        self.step += 1
        self.event("step/start", self._at())
        if self._announced != (route := (self.provider, self.model, self.window)):
            self._announced = route
            config = {"provider": self.provider, "model": self.model}
            self.event(
                "request/header", {"header": {"config": config}, "reason": "change" if self.turn > 1 else "initial"}
            )
            self.event("request/context", config | ({"contextWindow": self.window} if self.window else {}))

    def _stream(self, blocks: list[Json], spent: Json, first_token: int) -> list[Json]:
        items: list[Json] = []

        def chunk(time: int, **fields: object) -> None:
            items.append({"type": "chunk", "time": time, "chunk": fields})

        for index, block in enumerate(blocks):
            text = block.get("text") or block["arguments"]
            parts = [text[at : at + _DELTA_CHARACTERS] for at in range(0, len(text), _DELTA_CHARACTERS)]
            run = {
                "type": f"{block['type']}-chunks",
                "time0": first_token,
                "index": index,
                "dt": [0] * (len(parts) - 1),
            }
            chunk(first_token, type="block-start", index=index, blockType=block["type"])
            items.append(
                run
                | ({"texts": parts} if "text" in block else {"id": block["id"], "name": block["name"], "args": parts})
            )
            chunk(first_token, type="block-end", index=index, block=block)
        chunk(self.clock, type="usage", usage=spent)
        has_calls = any(block["type"] == "tool-call" for block in blocks)
        chunk(self.clock, type="finish", reason={"kind": "tool-calls" if has_calls else "stop"})
        return items

    def _chunk_rows(self, stream: list[Json]) -> None:
        for item in stream:
            if item.get("dt"):
                data = self._at() | {key: value for key, value in item.items() if key not in ("type", "time0")}
                self.rows.append({"type": item["type"], "seq0": self.seq, "time0": item["time0"], "data": data})
                self.seq += len(item["dt"]) + 1
            else:
                time, chunk = as_chunk(item)
                self.event("assistant/chunk", self._at() | {"chunk": chunk}, time=time)

    def answer(
        self, spent: Json, text: str = "", reasoning: str = "", calls: Sequence[Call] = (), ms: int = 1000
    ) -> None:
        """The model's reply, `ms` after the step began, and the start of its tool calls."""
        ids = [f"call_{self.seq}_{index}" for index in range(len(calls))]
        arguments = [codec.dump(call.arguments).decode() for call in calls]
        blocks = [{"type": kind, "text": said} for kind, said in (("reasoning", reasoning), ("text", text)) if said]
        for call_id, call, encoded in zip(ids, calls, arguments, strict=True):
            blocks.append({"type": "tool-call", "id": call_id, "name": call.name, "arguments": encoded})
        first_token = self.clock + ms // 4
        self.clock = self.clock + ms
        stream = self._stream(blocks, spent, first_token)
        first_seq = self.seq
        message = self._message("assistant", blocks, {"kind": "model", "provider": self.provider, "model": self.model})
        data = self._at() | {"message": message, "usage": spent}
        if self.format >= 2:
            self.event("assistant/message", data | {"stream": stream}, surfaceOp="append")
        else:
            self._chunk_rows(stream)
            self.event("assistant/message", data, sourceEventSeqs=list(range(first_seq, self.seq)), surfaceOp="append")
        self._calls = []
        for call_id, call, encoded in zip(ids, calls, arguments, strict=True):
            seq = self.event("tool/call", self._at() | {"callId": call_id, "name": call.name, "arguments": encoded})
            self._calls.append((call_id, seq, call))

    def end_step(self) -> None:
        """With the results of its calls."""
        for call_id, seq, call in self._calls:
            self.clock += call.ms
            source = {"kind": "tool", "callId": call_id}
            if self.format >= 4:
                message = self._message("tool", _text(call.result), source) | {
                    "toolCallId": call_id,
                    "isError": call.failed,
                }
            else:
                block = {
                    "type": "tool-result",
                    "toolCallId": call_id,
                    "content": _text(call.result),
                    "isError": call.failed,
                }
                message = self._message("user", [block], source)
            self.event("tool/result", self._at() | {"message": message}, sourceEventSeqs=[seq], surfaceOp="append")
        self._calls = []
        self.event("step/end", self._at())

    def end_turn(self, outcome: str = "completed", code: str = "", message: str = "") -> None:
        error = {"error": {"code": code, "message": message}} if outcome == "error" else {}
        self.event("turn/end", {"turn": self.turn, "reason": {"kind": outcome, **error}})
        self.flush()

    def ask_approval(self) -> str:
        call_id, _, call = self._calls[0]
        self.event("approval/asked", {"id": f"approval-{self.seq}", "toolName": call.name, "callId": call_id})
        return f"approval-{self.seq - 1}"

    def compact(self, summary: str, shadowed_tokens: int, spent: Json, error: str | None = None) -> None:
        about = {"compactionId": f"compaction-{self.seq}", "turn": self.turn}
        self.event("compaction/start", about)
        if error is None:
            seqs = self._surface
            self._surface = [self.seq + 1]
            shadow = {
                "shadowedRange": {"start": seqs[0], "end": seqs[-1]},
                "shadowedSeqs": seqs,
                "shadowedTokenCount": shadowed_tokens,
            }
            route = {"provider": self.provider, "model": self.model, "usage": spent}
            self.event(
                "compaction/summary",
                {"compactionId": about["compactionId"], "summary": _text(summary)} | shadow | route,
            )
            ends = ("startSeq", "endSeq") if self.format >= 3 else ("start", "end")
            source = {"kind": "compact-checkpoint"} if self.format >= 4 else {"kind": "plugin", "plugin": "compact"}
            source["compactionId"] = str(about["compactionId"])
            operation = {"op": "replace", ends[0]: seqs[0], ends[1]: seqs[-1]}
            self.event(
                "user/message", self._message("user", _text(summary), source), sourceEventSeqs=seqs, surfaceOp=operation
            )
        self.event("compaction/end", about | ({"error": error} if error else {}))

    def exchange(self, prompt: str, reply: str, spent: Json, calls: Sequence[Call] = ()) -> None:
        """A whole turn: one step, or with calls two, each of which spends `spent`."""
        self.start_turn(prompt)
        if calls:
            self.answer(spent, calls=calls)
            self.end_step()
            self.flush()
            self.start_step()
        self.answer(spent, reply)
        self.end_step()
        self.end_turn()
