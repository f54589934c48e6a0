"""What it costs to follow a home with no screen: idle, with sessions at work, and over an hour's writes."""

import fcntl
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Figure, megabytes
from benchmarks.measure import cpu_share, memory_of
from dsh_tui.demo.writer import Call, LogWriter, usage
from dsh_tui.units import now

_SESSIONS = 20
_STEP_SECONDS, _FRAGMENTS = 3.0, 13
_FRAGMENT = {"type": "reasoning-delta", "index": 0, "text": "Let me see what else reads the cart. "}
_READ = Call("read", {"file_path": "cart.py"}, "a line of source code\n" * 200)


def _work(writer: LogWriter, fragments: int) -> Iterator[None]:
    """Pauses after each write: a step has two, and one for each fragment of its stream."""
    while True:
        writer.start_turn("Go on.")
        for last in [False] * 9 + [True]:
            for _ in range(1 + fragments):
                writer.flush()
                yield
                writer.clock = now()
                if fragments:
                    writer.event("assistant/chunk", {"turn": writer.turn, "step": writer.step, "chunk": _FRAGMENT})
            writer.answer(usage(400, 60_000, 200), "On to the next file. " * 10, calls=[_READ], ms=0)
            writer.flush()
            yield
            writer.end_step()
            (writer.end_turn if last else writer.start_step)()


@contextmanager
def working(home: Path, step_seconds: float = _STEP_SECONDS, streaming: bool = False) -> Iterator[None]:
    """New sessions that hold their locks and keep working. Format 0 streams, and so writes five times a second."""
    names, fragments = [f"session-{uuid.uuid4()}" for _ in range(_SESSIONS)], _FRAGMENTS if streaming else 0
    writers = [LogWriter(home / "sessions", name, now(), "/work/live", format=0 if streaming else 4) for name in names]
    stop = threading.Event()

    def keep_writing() -> None:
        turns, due = cycle([_work(writer, fragments) for writer in writers]), time.monotonic()
        while not stop.wait(max(0, due - time.monotonic())):
            next(next(turns))
            due += step_seconds / (2 + fragments) / _SESSIONS

    thread = threading.Thread(target=keep_writing)
    with ExitStack() as locks:
        for writer in writers:
            fcntl.flock(locks.enter_context((writer.directory / "session.lock").open("ab")), fcntl.LOCK_EX)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


def an_hour(who: str, home: Path, pid: int, span: float, wait: Callable[[float], object]) -> Iterator[Figure]:
    """An hour's writes within `span` seconds, after a tenth of that to warm up."""

    def open_files() -> int:
        """Without those that happen to be in use."""
        counts = []
        for _ in range(9):
            wait(0.03)
            counts.append(psutil.Process(pid).num_fds())
        return min(counts)

    with working(home, _STEP_SECONDS * span / 3600):
        wait(span / 10)
        memory, files = memory_of(pid), open_files()
        wait(span)
        what = f"after an hour's writes in {span:.0f} s"
        yield Figure(f"{who}: PSS {what}", megabytes(memory_of(pid)), f"{megabytes(memory)} before")
        yield Figure(f"{who}: open files {what}", str(open_files()), f"{files} before")


def follow(bench: Bench, original: Path) -> Iterator[Figure]:
    home, span = bench.overlay(original), bench.arguments.seconds
    settling = 2 + bench.ours(home, "status").time().wall / 2
    with bench.ours(home, "watch", "--no-cleanup").started() as watch:
        try:
            time.sleep(settling)
            yield Figure("watch: CPU with no session working", f"{cpu_share(watch.pid, span):.2%}")
            with working(home):
                time.sleep(3)
                yield Figure(f"watch: CPU with {_SESSIONS} sessions working", f"{cpu_share(watch.pid, span):.2%}")
            yield from an_hour("watch", home, watch.pid, span, time.sleep)
        finally:
            watch.terminate()


def run(bench: Bench) -> Iterator[Figure]:
    return follow(bench, bench.mixed)
