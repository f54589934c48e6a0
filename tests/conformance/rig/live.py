"""Keep real sessions open, working at a human pace or idle."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from .runtime import process_id
from .script import Script
from .stage import Stage


def live(s: Stage, seconds: float, sessions: int, idle: bool, wait: str | None) -> None:
    """Print each id once its log exists; stop `seconds` later, or at SIGINT or SIGTERM."""
    stop = threading.Event()

    def keep_busy(session: Script) -> None:
        while not stop.is_set():
            s.turn(session, s.ask(), *s.work(s.rng.randint(2, 5)))
            stop.wait(s.rng.uniform(1, 4))

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with s.project("live", user=bool(wait)), ThreadPoolExecutor(sessions) as pool:
        scripts = [s.session(s.prose.fill("Live work on the {noun}")) for _ in range(sessions)]
        for script in scripts:
            s.turn(script, s.ask(), *s.work(2))
            if wait:
                s.leave_waiting(script, wait)
        print(f"DSH process {process_id(s.harness)}", file=sys.stderr)
        print(*(script.id for script in scripts), sep="\n", flush=True)
        s.mock.delta_seconds = 0.012
        workers = [] if idle or wait else [pool.submit(keep_busy, script) for script in scripts]
        stop.wait(seconds)
        stop.set()
        s.mock.delta_seconds = 0  # finish open turns at full speed
        for worker in workers:
            worker.result()
