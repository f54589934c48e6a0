"""What it costs to follow a home with no screen: idle, with sessions at work, and over an hour's writes."""

import fcntl
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Figure, megabytes
from benchmarks.measure import cpu_share, memory_of
from dsh_tui.demo.writer import Call, LogWriter, usage
from dsh_tui.units import now

_SESSIONS = 20
_STEP_SECONDS = 3.0
_READ = Call("read", {"file_path": "cart.py"}, "a line of source code\n" * 200)


def _work(writer: LogWriter) -> Iterator[None]:
    """Pauses after each write, of which a step has two."""
    while True:
        writer.start_turn("Go on.")
        for last in [False] * 9 + [True]:
            writer.flush()
            yield
            writer.clock = now()
            writer.answer(usage(400, 60_000, 200), "On to the next file. " * 10, calls=[_READ], ms=0)
            writer.flush()
            yield
            writer.end_step()
            (writer.end_turn if last else writer.start_step)()


@contextmanager
def working(home: Path, sessions: int = _SESSIONS, step_seconds: float = _STEP_SECONDS) -> Iterator[list[LogWriter]]:
    """New sessions that hold their locks and keep working."""
    writers = [LogWriter(home / "sessions", f"session-{uuid.uuid4()}", now(), "/work/live") for _ in range(sessions)]
    stop = threading.Event()

    def keep_writing() -> None:
        turns = cycle(map(_work, writers))
        while not stop.wait(step_seconds / 2 / sessions):
            next(next(turns))

    thread = threading.Thread(target=keep_writing)
    with ExitStack() as locks:
        for writer in writers:
            fcntl.flock(locks.enter_context((writer.directory / "session.lock").open()), fcntl.LOCK_EX)
        thread.start()
        try:
            yield writers
        finally:
            stop.set()
            thread.join()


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
            with working(home, step_seconds=_STEP_SECONDS * span / 3600):
                time.sleep(3)
                memory, files = memory_of(watch.pid), psutil.Process(watch.pid).num_fds()
                time.sleep(span)
                what = f"after an hour's writes in {span:.0f} s"
                yield Figure(f"watch: PSS {what}", megabytes(memory_of(watch.pid)), f"{megabytes(memory)} before")
                yield Figure(f"watch: open files {what}", str(psutil.Process(watch.pid).num_fds()), f"{files} before")
        finally:
            watch.terminate()


def run(bench: Bench) -> Iterator[Figure]:
    return follow(bench, bench.mixed)
