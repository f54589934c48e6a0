"""The app's memory after the cursor has rested on every session. It takes some minutes."""

from collections.abc import Iterator

from benchmarks import screen
from benchmarks.bench import Bench, Figure, megabytes


def run(bench: Bench) -> Iterator[Figure]:
    sessions = bench.value(bench.mixed, "list")["sessions"]
    with screen.start(bench, bench.mixed) as terminal:
        terminal.expect("Tokens")
        for kind in ("!kind:subagent", "kind:subagent"):
            terminal.send(f"/\x15{kind}\r")
            for _ in range(sum((each["kind"] in ("main", "fork")) == kind.startswith("!") for each in sessions)):
                terminal.drain(0.14)
                terminal.send("j")
                terminal.output.clear()
        yield Figure(
            f"the app's memory after visiting {len(sessions):,} sessions", megabytes(screen.resident(terminal))
        )
