"""A scripted model provider on 127.0.0.1."""

import contextlib
import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import wire
from .ledger import Ledger
from .prose import Prose
from .script import OVERFLOW, Json, Reply, Script


class Mock(ThreadingHTTPServer):
    """Serves each session its own queue of replies and books what it served."""

    def __init__(self, ledger: Ledger, seed: int = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ledger = ledger
        self.scripts: dict[str, Script] = {}
        self.unborn: dict[str, Script] = {}  # subagents not seen yet, by the prompt they will be given
        self.first_request: dict[str, Json] = {}
        self.last_request: dict[str, Json] = {}
        self.newcomers: list[Script] = []  # for sessions whose ids DSH will choose, in order of arrival
        self.delta_seconds = 0.0
        self.parent_idle, self.stalled = threading.Event(), threading.Event()
        self.lock = threading.Lock()
        self._rng = random.Random(seed)
        self._cached: set[int] = set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script_for(self, session_id: str, body: Json) -> Script:
        if session_id not in self.scripts:
            recent = json.dumps(body["messages"][-4:], ensure_ascii=False)
            prompt = next((prompt for prompt in self.unborn if prompt in recent), "")
            if prompt:
                self.scripts[session_id] = self.unborn.pop(prompt)
            else:
                self.scripts[session_id] = self.newcomers.pop(0) if self.newcomers else Script("unscripted", "")
            self.scripts[session_id].id = session_id
        return self.scripts[session_id]

    def answer(self, script: Script, purpose: str, body: Json, chat: bool) -> tuple[Reply, Json]:
        if purpose == "agent":
            self.first_request.setdefault(script.id, body)
            self.last_request[script.id] = body
            reply = script.replies.pop(0) if script.replies else Reply("Noted.")
        elif purpose == "compaction" and script.compaction_fails:
            reply = OVERFLOW
        else:
            reply = Reply(script.title if purpose == "title" else Prose(self._rng).answer(1200))
        prompt, hit = self._measure(body)
        if self._rng.random() > script.cache_hit:
            hit = 0
        written = 0 if chat or script.cache_hit == 1 else (prompt - hit) // 4
        output = len(reply.reasoning) + len(reply.text) + sum(len(json.dumps(call.args)) for call in reply.calls)
        usage = {"input": prompt - hit - written, "cache_read": hit, "cache_write": written, "output": output // 4 + 1}
        usage["reasoning"] = len(reply.reasoning) // 4 if chat else 0
        self.ledger.served(script, purpose, reply, usage)
        return reply, usage

    def _measure(self, body: Json) -> tuple[int, int]:
        """Prompt tokens at four characters each, and how many a prefix cache with 64-token blocks holds."""
        prefix = total = hit = 0
        for part in ([body.get("system"), body.get("tools")], *body["messages"]):
            text = json.dumps(part, ensure_ascii=False)
            prefix, total = hash((prefix, text)), total + len(text) // 4
            if prefix in self._cached:
                hit = total
            self._cached.add(prefix)
        return total, hit // 64 * 64


class _Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_POST(self) -> None:
        mock, chat = self.server, self.path.endswith("/chat/completions")
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        compacting = self.headers["x-deepseek-harness-compact"]
        purpose = "compaction" if compacting else "agent" if body.get("tools") else "title"
        with mock.lock:
            script = mock.script_for(self.headers["x-deepseek-harness-session-id"], body)
        if script.background:
            mock.parent_idle.wait(60)
        with mock.lock:
            reply, usage = mock.answer(script, purpose, body, chat)
        with contextlib.suppress(ConnectionError):  # DSH may hang up or be killed
            self._send(reply, list(wire.encode(reply, usage, chat)))

    def _send(self, reply: Reply, events: list[str]) -> None:
        self.send_response(reply.status)
        self.send_header("content-type", "text/event-stream" if reply.status == 200 else "application/json")
        self.send_header("content-length", str(sum(map(len, events))))  # so that a cut is a transport error
        self.end_headers()
        for event in events[: len(events) // 2] if reply.cut or reply.stall else events:
            self.wfile.write(event.encode("ascii"))
            if pause := self.server.delta_seconds:
                time.sleep(pause)
        if reply.cut:
            time.sleep(0.5)  # let DSH take in the first half
        if reply.stall:
            self.server.stalled.set()
            self.rfile.read(1)  # returns when the other end is gone

    def log_message(self, format: str, *args: object) -> None:
        """Keep the access log quiet."""
