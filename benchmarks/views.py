"""Every view of the app, on a small home and on the corpus: from its key to its first paint, and to its last."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import detail, screen
from benchmarks.bench import Bench, Figure, seconds
from tests.terminal import Terminal

_QUIET_SECONDS = 1.0  # with no output, after which a view counts as complete
_BACK = "1"
# What is timed, its key, and the keys that lead back to the list.
_VIEWS = (
    ("sort by another column", "s", ""),
    ("trends", "]", ""),
    ("steps", "]", ""),
    ("tools", "]", ""),
    ("transcript", "]", "]"),
    ("handoff", "h", _BACK),
    ("usage", "2", ""),
    ("usage, grouped otherwise", "b", _BACK),
    ("cleanup plan", "3", _BACK),
    ("archive", "4", _BACK),
    ("log", "5", _BACK),
    ("settings", ",", _BACK),
    ("help", "?", _BACK),
    ("doctor", "d", _BACK),
    ("search for a common word", "fplease\r", _BACK),
)


def _paints(terminal: Terminal, keys: str) -> tuple[float, float]:
    started, times = time.perf_counter(), []
    terminal.send(keys)
    while terminal.read(_QUIET_SECONDS):
        times.append(time.perf_counter() - started)
    return times[0], times[-1]


def _tour(bench: Bench, home: Path) -> Iterator[tuple[float, float]]:
    with screen.start(bench, home) as terminal:
        terminal.expect("Context and health")
        terminal.drain(2)
        for _, keys, back in _VIEWS:
            yield _paints(terminal, keys)
            terminal.send(back)
            terminal.drain(0.3)


def _medians(bench: Bench, original: Path) -> list[list[float]]:
    home = bench.overlay(original)
    bench.ours(home, "status").time()
    tours = [list(_tour(bench, home)) for _ in range(bench.runs)]
    return [list(map(median, zip(*view, strict=True))) for view in zip(*tours, strict=True)]


def _long_session(bench: Bench) -> Iterator[Figure]:
    home = bench.scratch / "long"
    detail.long_session(home / "sessions")
    with screen.start(bench, home) as terminal:
        terminal.expect("step 10000")
        terminal.send("\r]]")
        terminal.drain(1)
        yield from screen.keys(terminal, "in a table of 10,000 steps", 200, 0.03)


def run(bench: Bench) -> Iterator[Figure]:
    small, large = _medians(bench, bench.small), _medians(bench, bench.mixed)
    for (what, *_), (_, done), (first, last) in zip(_VIEWS, small, large, strict=True):
        yield Figure(f"{what}, on 15 sessions", seconds(done), f"corpus: {seconds(first)}, complete in {seconds(last)}")
    yield from _long_session(bench)
