"""DSH configuration that leaves it nothing to talk to but the mock. JSON is valid YAML."""

import re
from dataclasses import dataclass
from pathlib import Path

from .script import GRANTED, Json

WORKSPACES = Path("/tmp/demo")  # fixed, because logs record it and DSH resumes a session only where it began

# Stock profile rows that can open a connection or attach data to a model request.
_OUTBOUND = (
    "session-telemetry-otel session-log-deepseek plugin-package-inventory-deepseek command-feedback "
    "web web-search-deepseek web-fetch-http tool-web llm-pi-ai"
)
_OUTBOUND_SINCE_0_2 = "otel plugin-manager deepseek-account llm-deepseek-account web-deepseek-api"


def _plugin(package: str, row: str = "", **config: object) -> Json:
    return {"id": row or package, "name": f"@deepseek-ai/dsh-{package}", "config": config}


def _shim(name: str, **config: object) -> Json:
    return {"id": name, "name": Path(__file__).with_name(f"{name}.mjs").as_uri(), "config": config}


@dataclass(frozen=True)
class Setup:
    """How one DSH process is to be configured."""

    release: str
    home: Path  # holds `sessions` and `storages`, wherever DSH_HOME points
    cwd: Path
    window: int | None = None  # a small context window, to force compaction
    resume: str | None = None
    batch: tuple[str, ...] = ()  # sessions to load, one after the other
    user: bool = False  # with someone to ask, and to fork sessions
    workspaces: Path = WORKSPACES

    def since(self, *version: int) -> bool:
        return tuple(map(int, re.findall(r"\d+", self.release)[:3])) >= version

    @property
    def model(self) -> str:
        return "deepseek-flash" if self.since(0, 1, 5) else "deepseek-v4-flash"

    @property
    def outbound(self) -> list[str]:
        return _OUTBOUND.split() + (_OUTBOUND_SINCE_0_2.split() if self.since(0, 2) else [])

    def rows(self, url: str) -> list[Json]:
        """A whole plugin tree for 0.1.1, a patch over the stock `sdk` profile for later releases."""
        plain = any(self.home.glob("sessions/*/*/session*.jsonl"))
        logs: Json = {"root": str(self.home / "sessions"), "compression": "none" if plain else "zstd"}
        llm: Json = {"baseURL": url}
        compaction: Json = {}
        if self.window:
            llm |= {"maxTokens": 2048, "models": [{"id": self.model, "contextWindow": self.window}]}
            compaction = {"maxTokens": 2048} | ({"headroomTokens": 2048} if self.since(0, 2) else {})
        extra: list[Json] = []
        if self.resume:
            extra.append(_shim("inspect_shim"))
            if not self.since(0, 2):
                extra.append(_shim("resume_shim", id=self.resume))
        if self.batch:
            extra += [_shim("inspect_shim"), _shim("batch_shim", ids=self.batch)]
        if self.user:
            extra.append(_shim("user_shim", grant=GRANTED))
            if self.since(0, 1, 2):
                extra.append(_plugin("tool-ask-user"))
        if not self.since(0, 1, 2):
            return self._tree(logs, llm, compaction) + extra
        return [
            *({"id": row, "disabled": True} for row in self.outbound),
            {"id": "llm-deepseek", "config": llm},
            {"id": "compaction-basic", "config": compaction},
            {"id": "session-persistence-jsonl", "config": logs},
            {"id": "storage-json", "config": {"root": str(self.home / "storages")}},
            {"id": "session-title-llm", "disabled": not self.since(0, 2)},  # incomplete in the 0.1.5 wheel
            {"insert": [_plugin("session-stats"), *extra]},
        ]

    def home_patch(self) -> list[Json]:
        """A patch for every stock profile. The web presets need the `web` row, whose providers stay off."""
        rows: list[Json] = [
            {"id": row, "disabled": True} for row in (*self.outbound, "session-title-llm") if row != "web"
        ]
        return rows if self.since(0, 2) else [*rows, {"insert": [_shim("presets_shim")]}]

    def _tree(self, logs: Json, llm: Json, compaction: Json) -> list[Json]:
        bare = (
            "sdk-jsonrpc-server session-checkpoint-policy session-projection subprocess-local fs-observation-policy "
            "tool-fs token-meter compaction-tool-result-pruner subagent tool-subagent-control"
        )
        return [
            _plugin("agent-spine-demo", workspaceContext={"maxBytes": 65536}),
            _plugin("session-persistence-jsonl", **logs),
            _plugin("llm-deepseek", **llm),
            _plugin("compaction-basic", **compaction),
            _plugin("bash-local", cwd=str(self.cwd)),
            _plugin("fs-local", cwd=str(self.cwd)),
            _plugin("tool-fs-search", sampleOverCapGlobResults=False),
            _plugin("tool-todo", allowParallelInProgress=True),
            _plugin("subagent-spawn-in-process", providerName="spawn"),
            _plugin("subagent-fork-in-process", providerName="fork"),
            _plugin("tool-subagent", provider="spawn", toolName="subagent", backgroundMode="continuable"),
            _plugin("tool-subagent", "tool-fork", provider="fork", toolName="subagent_fork", backgroundMode="one-shot"),
            *map(_plugin, bare.split()),
        ]
