"""Spread CPU-bound jobs over the cores, when there is enough work to pay for the processes."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import redirect_stderr
from itertools import chain
lazy import multiprocessing
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
lazy from multiprocessing import parent_process

from dsh_tui.errors import Failure
from dsh_tui.messages import msg

type Progress = Callable[[int, int], None]
"""Told how much is done, and of how much. It may raise `Cancelled` to stop the work."""

POOL_FROM_BYTES = 6_000_000
_BATCH_BYTES = 3_000_000
_MOST_WORKERS = 8
_HEARTBEAT_SECONDS = 0.25


def no_progress(done: int, total: int) -> None:
    """For work that nobody watches."""


def cores() -> int:
    return min(_MOST_WORKERS, os.process_cpu_count() or 1)


def _has_one_thread() -> bool:
    """Forking is safe only then. Linux is asked, since Python does not know the threads of libraries."""
    return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1


def _start_worker(behind_screen: bool) -> None:
    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if behind_screen and os.name == "posix":
        os.nice(5)  # keys come first
    gc.freeze()  # a collection would copy the pages shared with the parent
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run_batch[Job, Result](work: Callable[[Job], Result], jobs: list[Job]) -> list[Result]:
    return [work(job) for job in jobs]


def run_in_process[Job, Result](work: Callable[[Job], Result], job: Job, weight: int) -> Result:
    """One job, in another process if it is heavy and other threads must keep going."""
    (result,) = chain.from_iterable(map_in_processes(work, [job], lambda _: weight))
    return result


def _batches[Job](jobs: Sequence[Job], weights: Sequence[int]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    load = 0
    for job, weight in zip(jobs, weights, strict=True):
        batch.append(job)
        load += weight
        if load >= _BATCH_BYTES:
            yield batch
            batch = []
            load = 0
    if batch:
        yield batch


def map_in_processes[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], weight: Callable[[Job], int]
) -> Generator[list[Result]]:
    """Results in the order of the jobs, a few at a time. A job's weight is the bytes that it reads.

    While a long job runs it yields empty lists, so that the caller can give up: closing it ends the workers at once.
    """
    weights = [weight(job) + 4000 for job in jobs]  # opening a file costs as much as reading 4 kB
    batches = list(_batches(jobs, weights))
    alone = threading.active_count() == 1  # else there is a screen, which a long job would hold up
    if sum(weights) < POOL_FROM_BYTES or (alone and min(cores(), len(batches)) < 2):
        yield from ([work(job)] for job in jobs)
        return
    can_fork = alone and _has_one_thread()
    first_is_light = sum(weights[: len(batches[0])]) < POOL_FROM_BYTES
    if first_is_light and not can_fork:  # fresh interpreters are slow to start, so have something to show meanwhile
        yield from ([work(job)] for job in batches.pop(0))
    if not batches:
        return
    for is_last_try in (False, True):
        try:
            yield from _in_pool(work, batches, alone)
            return
        except BrokenExecutor:
            if is_last_try:
                raise Failure(msg("a worker process was killed twice, perhaps for lack of memory")) from None


def _in_pool[Job, Result](
    work: Callable[[Job], Result], batches: list[list[Job]], alone: bool
) -> Generator[list[Result]]:
    """Each batch leaves the list once it is done, so that another pool can take up the rest."""
    context = multiprocessing.get_context("fork" if alone and _has_one_thread() else "spawn")
    try:
        with redirect_stderr(sys.__stderr__):  # spawning needs a real descriptor, which the app's stderr lacks
            pool = ProcessPoolExecutor(min(cores(), len(batches)), context, _start_worker, (not alone,))
    except OSError, NotImplementedError:  # a sandbox without shared memory has no semaphores
        yield from ([work(job)] for batch in batches for job in batch)
        return
    try:
        with redirect_stderr(sys.__stderr__):
            futures = [pool.submit(_run_batch, work, batch) for batch in batches]
        while futures:
            if wait(futures[:1], _HEARTBEAT_SECONDS).done:
                results = futures.pop(0).result()
                del batches[0]
                yield results
            else:
                yield []
    finally:
        if batches:
            pool.kill_workers()
        pool.shutdown()
