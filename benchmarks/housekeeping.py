"""The commands that go through a whole corpus."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from benchmarks.bench import Bench, Figure, megabytes, seconds
from benchmarks.measure import side_by_side
from benchmarks.scan import against_limit

_CACHE_BYTES = 100_000_000
_CAP_ONLY = '[cleanup]\none_shot_idle = "never"\nsubagent_idle = "never"\nmain_idle = "never"\nmax_sessions = {}\n'


def _write_shared_cache(bench: Bench, home: Path) -> Path:
    """As DSH 0.1.1 keeps it: one file for all sessions."""
    sessions = bench.value(home, "list")["sessions"]
    nodes = [{"seq": 100_000 + seq, "tokens": 1000} for seq in range(_CACHE_BYTES // len(sessions) // 29)]
    records = {
        each["id"]: {
            "identity": {
                "createdAt": round(datetime.fromisoformat(each["created"]).timestamp() * 1000),
                "cwd": each["cwd"],
            },
            "rows": {
                "title": {"ver": 1, "seq": 0, "val": each["title"]},
                "surface": {"ver": 1, "seq": 0, "val": nodes},
            },
        }
        for each in sessions
    }
    path = home / "storages/session_projcache.json"
    path.parent.mkdir(exist_ok=True)
    document = {"unit": {"name": "session_projcache", "version": 3}, "global": None, "tables": {"sessions": records}}
    path.write_text(json.dumps(document, separators=(",", ":")))
    return path


def _log_bytes(bench: Bench, home: Path) -> str:
    return megabytes(sum(each["bytes"] for each in bench.value(home, "list")["sessions"]))


def run(bench: Bench) -> Iterator[Figure]:
    home = bench.copy(bench.mixed)
    before = _log_bytes(bench, home)
    search, limit = side_by_side([bench.ours(home, "search", "xylophone"), bench.limit(home)], bench.runs)
    yield against_limit("search for a rare word", search.wall, limit.wall)
    yield against_limit("vacuum --all", bench.ours(home, "vacuum", "--all").time().wall, limit.wall)
    yield Figure("the logs after it", _log_bytes(bench, home), f"{before} before")

    home = bench.copy(bench.mixed)
    cache, sessions = _write_shared_cache(bench, home), bench.value(home, "status")["active"]
    before = megabytes(cache.stat().st_size)
    bench.config.write_text(_CAP_ONLY.format(bench.arguments.sessions * 4 // 15))
    took = bench.ours(home, "prune").time().wall
    yield Figure(f"prune of {sessions:,} sessions to {bench.value(home, 'status')['active']:,}", seconds(took))
    yield Figure("DSH's single-file cache after it", megabytes(cache.stat().st_size), f"{before} before")
    yield Figure("status after it", seconds(side_by_side([bench.ours(home, "status")], bench.runs)[0].wall))
