"""Time and memory of whole processes."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil


class Timing(NamedTuple):
    wall: float
    cpu: float  # with its workers


class Program(NamedTuple):
    command: list[str]
    environment: dict[str, str]
    cache: Path | None = None
    statuses: tuple[int, ...] = (0,)

    def forget(self) -> None:
        """Cold means without the program's own cache. The logs stay in the page cache."""
        if self.cache:
            shutil.rmtree(self.cache, ignore_errors=True)

    @contextlib.contextmanager
    def started(self) -> Iterator[subprocess.Popen[bytes]]:
        with tempfile.TemporaryFile() as errors:
            quiet = subprocess.DEVNULL
            with subprocess.Popen(
                self.command, env=self.environment, stdin=quiet, stdout=quiet, stderr=errors
            ) as child:
                yield child
            if child.returncode not in self.statuses:
                errors.seek(0)
                raise RuntimeError(f"{self.command} ended with {child.returncode}: {errors.read().decode()}")

    def output(self) -> bytes:
        return subprocess.run(self.command, env=self.environment, capture_output=True, check=True).stdout

    def time(self, cold: bool = False) -> Timing:
        if cold:
            self.forget()
        before, started = os.times(), time.perf_counter()
        with self.started():
            pass
        wall, after = time.perf_counter() - started, os.times()
        return Timing(wall, after.children_user + after.children_system - before.children_user - before.children_system)

    def peak_memory(self) -> int:
        """In a cold run of its own, as looking costs time."""
        self.forget()
        peak = 0
        with self.started() as child:
            while child.poll() is None:
                peak = max(peak, memory_of(child.pid))
                time.sleep(0.02)
        return peak


def memory_of(pid: int) -> int:
    """The PSS of a process and its descendants together."""
    try:
        process = psutil.Process(pid)
        return sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True)))
    except psutil.Error:  # one of them has just ended
        return 0


def cpu_share(pid: int, seconds: float) -> float:
    """Of one core, over the coming seconds."""
    process = psutil.Process(pid)
    before = sum(process.cpu_times()[:4])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:4]) - before) / seconds


def side_by_side(programs: Sequence[Program], runs: int, cold: bool = False) -> list[Timing]:
    """Medians. The programs take turns, so that a change in the machine's load falls on all."""
    rounds = [[program.time(cold) for program in programs] for _ in range(runs)]
    return [Timing(*map(median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)]
