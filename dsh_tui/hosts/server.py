"""Serve this machine's host to one client, on a pair of streams."""

import contextlib
import operator
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from functools import reduce
from typing import IO, Any

from dsh_tui.api import queries  # noqa: F401 (which defines most subclasses of `Query`)
from dsh_tui.api.host import Activity
from dsh_tui.api.inventory import Inventory
from dsh_tui.api.query import Query
from dsh_tui.api.updates import SessionsChanged
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.errors import BadUsage, Cancelled, Failure, describe
from dsh_tui.hosts import deltas, wire
from dsh_tui.hosts.encoding import decode, encode
from dsh_tui.hosts.local import LocalHost
from dsh_tui.messages import msg

type OpenHost = Callable[[wire.Hello], LocalHost]

_ANY_QUERY: Any = reduce(operator.or_, Query.__subclasses__())
_PROGRESS_EVERY = 0.05  # seconds; the core tells of every single session
_LAST_FRAMES_SECONDS = 5.0


def serve_stdio(open_host: OpenHost) -> None:
    with _private_stdio() as (incoming, outgoing):
        serve(open_host, incoming, outgoing)


def serve(open_host: OpenHost, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    """Until the input ends. That cancels what runs, discards what is prepared, and closes the output."""
    outbox = wire.Outbox(outgoing, wire.GREETING)
    try:
        if (hello := wire.receive(incoming, wire.Hello)) is None:
            return
        try:
            host = open_host(hello)
        except Failure as failure:
            outbox.send(wire.Ended(hello.call, wire.Fault.of(failure)))
            return
        with contextlib.closing(_Server(host, outbox)) as server:
            outbox.send(wire.Result(hello.call, encode(wire.Welcome(host.read_only))))
            outbox.send(wire.Ended(hello.call))
            while frame := wire.receive(incoming, wire.Call | wire.Cancel | wire.Taken):
                server.take(frame)
    finally:
        outbox.close()
        outbox.wait(_LAST_FRAMES_SECONDS)


@contextlib.contextmanager
def _private_stdio() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """From now on a stray print goes to stderr, and no child process can read or write a frame."""
    sys.stdout.flush()
    with open(os.dup(0), "rb") as incoming:
        outgoing = open(os.dup(1), "wb")  # noqa: SIM115 (the outbox closes it)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        yield incoming, outgoing


class _RunningCall:
    def __init__(self, number: int, outbox: wire.Outbox) -> None:
        self.number = number
        self.room = threading.Semaphore(wire.WINDOW)
        self._outbox = outbox
        self._is_cancelled = False
        self._interrupt: Callable[[], None] = lambda: None
        self._told: Activity | None = None
        self._told_at = 0.0

    def cancel(self) -> None:
        self._is_cancelled = True
        self.room.release()
        self._interrupt()

    def on_cancel(self, interrupt: Callable[[], None]) -> None:
        """For work that waits without telling its observer."""
        self._interrupt = interrupt
        self.stop_if_cancelled()

    def observe(self, activity: Activity) -> None:
        self.stop_if_cancelled()
        is_new_step = self._told is None or self._told.doing != activity.doing
        if is_new_step or time.monotonic() - self._told_at >= _PROGRESS_EVERY:
            self._told = activity
            self._told_at = time.monotonic()
            self._outbox.send(wire.Progressed(self.number, activity))

    def wait_for_room(self) -> None:
        self.room.acquire()
        self.stop_if_cancelled()

    def stop_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise Cancelled


class _Server:
    def __init__(self, host: LocalHost, outbox: wire.Outbox) -> None:
        self._host = host
        self._outbox = outbox
        self._running: dict[int, tuple[_RunningCall, threading.Thread]] = {}
        self._last_snapshot: Snapshot | None = None
        self._snapshot_order = threading.Lock()

    def take(self, frame: wire.Call | wire.Cancel | wire.Taken) -> None:
        if not isinstance(frame, wire.Cancel | wire.Taken):
            self._start(frame)
        elif running := self._running.get(frame.call):  # else it has just ended
            call, _ = running
            if isinstance(frame, wire.Cancel):
                call.cancel()
            else:
                call.room.release()

    def close(self) -> None:
        running = list(self._running.values())
        for call, _ in running:
            call.cancel()
        self._host.close()
        for _, thread in running:
            thread.join()

    def _start(self, frame: wire.Call) -> None:
        call = _RunningCall(frame.call, self._outbox)
        thread = threading.Thread(target=self._run, args=(frame, call), name=f"call {frame.call}")
        self._running[frame.call] = call, thread
        thread.start()

    def _run(self, frame: wire.Call, call: _RunningCall) -> None:
        fault = None
        try:
            self._answer(frame, call)
        except Failure as failure:
            fault = wire.Fault.of(failure)
        except Exception as error:  # a bug, for which the client must not wait for ever
            traceback.print_exc()
            said = msg("the host met a bug: {kind}: {error}", kind=type(error).__name__, error=describe(error))
            fault = wire.Fault.of(Failure(said))
        self._outbox.send(wire.Ended(call.number, fault))
        del self._running[call.number]

    def _answer(self, frame: wire.Call, call: _RunningCall) -> None:
        host = self._host
        match frame:
            case wire.Follow():
                watcher = host.watcher(frame.order)
                call.on_cancel(watcher.stop)
                self._stream(call, host.follow(watcher))
                call.stop_if_cancelled()  # a watcher that is stopped just ends
            case wire.Ask():
                self._stream(call, host.query(_query_in(frame), call.observe))
            case wire.Prepare():
                self._send(call, host.prepare(frame.request, call.observe, dry_run=frame.dry_run))
            case wire.Commit():
                self._send(call, host.commit(frame.proposal, call.observe, consented=frame.consented))
            case wire.Discard():
                host.discard(frame.proposal)
                self._send(call, result=None)

    def _stream(self, call: _RunningCall, results: Generator[Any]) -> None:
        with contextlib.closing(results):
            for result in results:
                call.wait_for_room()
                self._send(call, result)

    def _send(self, call: _RunningCall, result: object) -> None:
        match result:
            case SessionsChanged(inventory) | (Inventory() as inventory):
                with self._snapshot_order:
                    delta = deltas.difference(self._last_snapshot, inventory.snapshot)
                    self._outbox.send(wire.Sessions(call.number, delta, inventory.serial))
                    self._last_snapshot = inventory.snapshot
            case _:
                self._outbox.send(wire.Result(call.number, encode(result)))


def _query_in(frame: wire.Ask) -> Query[Any]:
    try:
        query: Query[Any] = decode(frame.query, _ANY_QUERY)
    except ValueError as error:
        raise BadUsage(msg("this host does not understand the question: {reason}", reason=str(error))) from error
    return query
