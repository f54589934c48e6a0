"""Every everyday command, warm, on a small home and on the corpus."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Figure, seconds
from benchmarks.measure import Program, side_by_side

# In this order, a round leaves the home as it found it.
_COMMANDS = (
    "--help", "status", "list", "list --json", "show ID", "usage", "search checkout --limit 20", "export ID",
    "handoff ID --output -", "config", "pin ID", "unpin ID", "archive ID", "list --archived", "restore ID", "log",
    "prune --dry-run", "vacuum ID", "undo",
)  # fmt: skip


def _timings(bench: Bench, original: Path) -> dict[str, float]:
    home = bench.copy(original)
    sessions = [
        each for each in bench.value(home, "list")["sessions"] if (each["kind"], each["state"]) == ("main", "closed")
    ]
    subject = max(sessions, key=lambda each: (each["format"] == 0, each["steps"]))["id"]
    bench.config.write_text('[cleanup]\nlive_window = "0s"\n')

    def program(command: str) -> Program:
        return bench.ours(home, *command.replace("ID", subject).split())

    programs = list(map(program, _COMMANDS))
    side_by_side(programs, 1)
    timings = dict(zip(_COMMANDS, side_by_side(programs, bench.runs), strict=True))
    timings["doctor"] = program("doctor")._replace(statuses=(0, 1)).time()  # the newest DSH refuses some old logs
    timings["delete ID --yes"] = program("delete ID --yes").time()
    timings["list --json, cold"] = program("list --json").time(cold=True)
    return {command: timing.wall for command, timing in timings.items()}


def run(bench: Bench) -> Iterator[Figure]:
    small, large = _timings(bench, bench.small), _timings(bench, bench.mixed)
    for command in small:
        yield Figure(f"{command}, on 15 sessions", seconds(small[command]), f"{seconds(large[command])} on the corpus")
