"""From a log to everything that the detail pane shows, the transcript included."""

import timeit
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, Figure, seconds
from dsh_tui.catalog.session_reader import Reading
from dsh_tui.demo.writer import Call, LogWriter, usage
from dsh_tui.units import DAY, now


def _figure(bench: Bench, what: str, log: str) -> Figure:
    def read() -> int:
        reading = Reading(log)
        list(reading.advance())
        return len(reading.view().report.steps)

    return Figure(f"{what}, {read():,} steps", seconds(median(timeit.repeat(read, number=1, repeat=bench.runs))))


def long_session(sessions: Path) -> Path:
    writer, call = LogWriter(sessions, "long", now() - DAY), Call("read", {"file_path": "a.py"}, "a line\n" * 100)
    for _ in range(5000):
        writer.exchange("Go on.", "An answer. " * 30, usage(100, 900, 50), [call])
    return writer.path


def run(bench: Bench) -> Iterator[Figure]:
    for name in ("bulk-0.1.1rc1", "bulk-0.2.1rc2"):
        longest = max(bench.recorded(name).glob("sessions/*/*/*.zstd"), key=lambda log: log.stat().st_size)
        yield _figure(bench, f"the longest session of {name}", str(longest))
    yield _figure(bench, "a made-up session", str(long_session(bench.scratch)))
