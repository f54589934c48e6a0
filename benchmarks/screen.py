"""The app on a pseudo-terminal of 160x48 in true colour, timed by the bytes that it sends."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import mean, median, quantiles

import psutil

from benchmarks.bench import Bench, Figure, megabytes, seconds
from benchmarks.following import an_hour, working
from dsh_tui.demo.writer import LogWriter
from dsh_tui.units import now
from tests.terminal import Terminal

_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Tokens")
Empty().run()
"""
_TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
_ROWS = b"Tokens"  # a column's title, which shows only above rows
_CURSOR = b"48;2;38;50;72"  # the dark theme's selection


def start(bench: Bench, home: Path | None, cold: bool = False) -> Terminal:
    program = bench.ours(home or Path())
    if cold:
        program.forget()
    (bench.scratch / "user/cache/dsh-tui/layout-sessions.json").unlink(missing_ok=True)  # an earlier run's sort
    command = program.command if home else [sys.executable, "-c", _EMPTY_APP]
    return Terminal(command, (160, 48), env=program.environment | _TERMINAL)


def time_to(terminal: Terminal, marker: bytes, act: Callable[[], object] = lambda: None) -> float:
    seen, started = len(terminal.output), time.perf_counter()
    act()
    terminal.until(lambda: terminal.output.find(marker, seen) >= 0, 120)
    return time.perf_counter() - started


def _start_time(bench: Bench, home: Path | None, cold: bool = False) -> float:
    with start(bench, home, cold) as terminal:
        time_to(terminal, _ROWS)
        return time.perf_counter() - terminal.started


def keys(terminal: Terminal, what: str, count: int, pause: float) -> Iterator[Figure]:
    """A key that rests lets the detail follow; a held one does not."""
    times, sizes = [], []
    for _ in range(count):
        before = len(terminal.output)
        times.append(time_to(terminal, _CURSOR, lambda: terminal.send("j")))
        terminal.drain(pause)
        sizes.append(len(terminal.output) - before)
    terminal.send("g")
    terminal.drain(0.5)
    yield _percentile(f"key to paint, {what}", times)
    if "during" not in what:
        yield Figure(
            f"bytes for a cursor move, {what}", f"{mean(sizes) / 1000:.1f} kB", f"at most {max(sizes) / 1000:.1f} kB"
        )


def _load(terminal: Terminal, span: float) -> tuple[float, int]:
    process = psutil.Process(terminal.process.pid)
    before = sum(process.cpu_times()[:2])
    sent = terminal.drain(span)
    return (sum(process.cpu_times()[:2]) - before) / span, sent


def _typing(terminal: Terminal) -> Figure:
    """The list's own caption shows the filter, in the same paint as its rows."""
    times = []
    for text in ("please sort", "state:closed size>1k the", "!kind:subagent crawler"):
        terminal.send("/")
        for typed in accumulate(text):
            terminal.drain(0.15)
            if typed.endswith(" "):
                terminal.send(" ")
            else:
                times.append(time_to(terminal, f"/{typed}".encode(), partial(terminal.send, typed[-1])))
        terminal.send("\x1b")
        terminal.drain(0.5)
    return _percentile("a key of a filter to its list", times)


def _percentile(what: str, times: list[float]) -> Figure:
    spread = f"95th percentile; median {seconds(median(times))}, worst {seconds(max(times))}"
    return Figure(what, seconds(quantiles(times, n=20, method="inclusive")[-1]), spread)


def _write_to_screen(terminal: Terminal, home: Path) -> Figure:
    writer, times = LogWriter(home / "sessions", "marker", now(), "/work/live"), []
    writer.start_turn("Go on.")
    for number in range(40):
        terminal.drain(0.3 + number * 0.618 % 0.25)  # at all phases of the app's own rhythm
        writer.title(title := f"marker{number:02}")
        times.append(time_to(terminal, title.encode(), writer.flush))
    return _percentile("a write to the screen, 20 sessions working", times)


def resident(terminal: Terminal) -> int:
    return psutil.Process(terminal.process.pid).memory_info().rss


def starting(bench: Bench, home: Path) -> Iterator[Figure]:
    bench.ours(home, "status").time()
    rounds = [(_start_time(bench, home), _start_time(bench, None)) for _ in range(2 * bench.runs)][1:]
    ours, empty = map(median, zip(*rounds, strict=True))
    yield Figure(
        "start to a usable list, warm", seconds(ours), f"{ours / empty:.2f}x an empty Textual app's {seconds(empty)}"
    )


def using(bench: Bench, original: Path) -> Iterator[Figure]:
    home, span = bench.overlay(original), bench.arguments.seconds
    bench.ours(home, "status").time()
    with start(bench, home) as terminal:
        time_to(terminal, _ROWS)
        terminal.drain(2)
        yield from keys(terminal, "resting", 60, 0.25)
        yield from keys(terminal, "held", 200, 0.03)
        yield _typing(terminal)
        terminal.drain(6)
        share, sent = _load(terminal, span)
        yield Figure("CPU with no session working", f"{share:.2%}", f"{sent:,} bytes sent in {span:.0f} s")
        with working(home):
            terminal.drain(3)
            yield Figure("CPU with 20 sessions working", f"{_load(terminal, span)[0]:.2%}")
            yield _write_to_screen(terminal, home)
            yield from keys(terminal, "during that work", 100, 0.04)
        with working(home, streaming=True):
            terminal.drain(3)
            yield Figure("CPU with 20 sessions streaming", f"{_load(terminal, span)[0]:.2%}", "100 writes a second")
        yield Figure("the app's memory", megabytes(resident(terminal)))
        yield from an_hour("the app", home, terminal.process.pid, span, terminal.drain)


def _longest_detail(bench: Bench) -> float:
    """In a fresh app, since it keeps the last few that it read."""
    home = bench.recorded("bulk-0.2.1rc2")
    last_label = b"step %d" % max(each["steps"] for each in bench.value(home, "list")["sessions"])
    with start(bench, home) as terminal:
        terminal.expect("Context and health")
        while "by tokens" not in terminal.text:
            terminal.send("s")
            terminal.drain(0.2)
        for key in "Gkkkkk":
            terminal.send(key)
            terminal.drain(0.4)
        return time_to(terminal, last_label, lambda: terminal.send("g"))


def run(bench: Bench) -> Iterator[Figure]:
    yield from starting(bench, bench.mixed)
    yield Figure(
        "start to the first rows, cold",
        seconds(median(_start_time(bench, bench.mixed, cold=True) for _ in range(bench.runs))),
    )
    with start(bench, bench.mixed, cold=True) as terminal:
        time_to(terminal, _ROWS)
        terminal.drain(0.4)
        yield from keys(terminal, "during a cold scan", 30, 0.04)
    home = bench.copy(bench.mixed)
    bench.ours(home, "status").time()
    with start(bench, home) as terminal:
        time_to(terminal, _ROWS)
        time_to(terminal, b"Folding", lambda: terminal.send("V"))
        yield from keys(terminal, "during a vacuum", 100, 0.04)
    longest = median(_longest_detail(bench) for _ in range(bench.runs))
    yield Figure("selecting the longest bulk session to its charts", seconds(longest))
    yield from using(bench, bench.mixed)
