"""The truth about each session, counted where the mock serves it and never read from a log."""

import json
from pathlib import Path

from .script import Json, Reply, Script


def _add(counts: Json, key: str, amount: int = 1) -> None:
    counts[key] = counts.get(key, 0) + amount


class Ledger:
    """`ledger.json` in a home; a later run adds to what is already there."""

    def __init__(self, home: Path, release: str) -> None:
        self._path, self._release = home / "ledger.json", release
        self.sessions: dict[str, Json] = self._read()

    def _read(self) -> Json:
        return json.loads(self._path.read_text())["sessions"] if self._path.exists() else {}

    def _entry(self, script: Script) -> Json:
        facts = {key: getattr(script, key) for key in ("scenario", "cwd", "kind", "parent", "context_window")}
        counts = dict.fromkeys(
            ("turns", "steps", "compactions", "failed_compactions", "failed_requests", "last_prompt_tokens"), 0
        )
        tables: Json = {"model_title": None, "releases": [], "requests": {}, "usage": {}, "tool_calls": {}}
        return self.sessions.setdefault(script.id, {**facts, **counts, **tables})

    def served(self, script: Script, purpose: str, reply: Reply, usage: Json) -> None:
        entry = self._entry(script)
        if self._release not in entry["releases"]:
            entry["releases"].append(self._release)
        _add(entry["requests"], purpose)
        _add(entry, "turns", purpose == "agent" and reply.ends_turn)
        if purpose == "agent":
            entry["waiting"] = reply.waits
        if not reply.complete:
            _add(entry, "failed_requests")
            _add(entry, "failed_compactions", purpose == "compaction")
            return
        for name, tokens in usage.items():
            _add(entry["usage"].setdefault(purpose, {}), name, tokens)
        for call in reply.calls:
            _add(entry["tool_calls"], call.name)
        if purpose == "agent":
            _add(entry, "steps")
            entry["last_prompt_tokens"] = usage["input"] + usage["cache_read"] + usage["cache_write"]
        elif purpose == "compaction":
            _add(entry, "compactions")
        else:
            entry["model_title"] = reply.text

    def save(self) -> None:
        self._path.write_text(json.dumps({"sessions": self._read() | self.sessions}, indent=1) + "\n")
