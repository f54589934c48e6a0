"""The client's end of the wire: it numbers the calls, and hands each reply to the thread that waits for it."""

import itertools
import queue
import threading
from collections.abc import Callable, Generator, Sequence
from typing import Any

from dsh_tui.api.host import Activity, Observer
from dsh_tui.api.inventory import Inventory
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.errors import Cancelled, Failure
from dsh_tui.hosts import deltas, wire
from dsh_tui.hosts.encoding import decode
from dsh_tui.hosts.peer import Peer
from dsh_tui.messages import Text, msg

type _Arrival = wire.Progressed | wire.Result | Inventory | wire.Ended

_REPEAT_ACTIVITY_SECONDS = 0.25  # so that an observer can cancel while the host is silent
_LAST_REPLIES_SECONDS = 1.0


class PendingCall:
    """Its last arrival is an `Ended`, whatever becomes of the connection."""

    def __init__(self, number: int, outbox: wire.Outbox) -> None:
        self.inbox: queue.SimpleQueue[_Arrival] = queue.SimpleQueue()
        self.is_cancelled = False
        self._number = number
        self._outbox = outbox
        self._activity: Activity | None = None

    def results(self, expected: Any, observer: Observer) -> Generator[Any]:
        """Leaving early cancels the call. That never waits, since the collector may do it, on any thread."""
        try:
            while not isinstance(arrival := self._next(observer), wire.Ended):
                yield arrival if isinstance(arrival, Inventory) else _value_in(arrival, expected)
                self._outbox.send(wire.Taken(self._number))
        except BaseException:
            self._cancel()
            raise
        if arrival.fault:
            raise arrival.fault.failure()

    def result[Result](self, expected: type[Result], observer: Observer) -> Result:
        """It waits even after the observer has cancelled, since only the host knows how far it got."""

        def observe(activity: Activity) -> None:
            try:
                if not self.is_cancelled:
                    observer(activity)
            except Cancelled:
                self._cancel()

        result: Result
        (result,) = self.results(expected, observe)
        return result

    def _cancel(self) -> None:
        self.is_cancelled = True
        self._outbox.send(wire.Cancel(self._number))

    def _next(self, observer: Observer) -> wire.Result | Inventory | wire.Ended:
        while True:
            try:
                arrival = self.inbox.get(timeout=_REPEAT_ACTIVITY_SECONDS if self._activity else None)
            except queue.Empty:
                pass
            else:
                if not isinstance(arrival, wire.Progressed):
                    return arrival
                self._activity = arrival.activity
            if self._activity:
                observer(self._activity)


def _value_in(result: wire.Result, expected: Any) -> Any:
    try:
        return decode(result.value, expected)
    except ValueError as error:
        raise Failure(msg("the host's answer cannot be read: {reason}", reason=str(error))) from error


class Connection:
    def __init__(self, argv: Sequence[str]) -> None:
        self._peer = Peer(argv)
        self._numbers = itertools.count()
        self._calls: dict[int, PendingCall] = {}
        self._fault: wire.Fault | None = None  # once the connection is over, every call ends with this
        self._calls_lock = threading.Lock()
        self._is_settled = threading.Event()  # by a greeting, or by the end
        self._was_greeted = False
        self.is_closed = False
        self._last_snapshot: Snapshot | None = None
        self._reader = threading.Thread(target=self._read, name="frames in", daemon=True)
        self._reader.start()

    @property
    def is_lost(self) -> bool:
        return self._fault is not None and not self.is_closed

    def await_greeting(self, seconds: float) -> None:
        """Nothing may be sent before, as the peer could be a shell. If it is a stranger, the first call says so."""
        if not self._is_settled.wait(seconds):
            raise self._failure(msg("it has not answered in {seconds:g} seconds", seconds=seconds))

    def start(self, frame_for: Callable[[int], wire.Hello | wire.Call]) -> PendingCall:
        number = next(self._numbers)
        call = PendingCall(number, self._peer.outbox)
        with self._calls_lock:
            if self._fault:
                call.inbox.put(wire.Ended(number, self._fault))
            else:
                self._peer.outbox.send(frame_for(number))
                self._calls[number] = call
        return call

    def close(self, patience: float) -> None:
        self.is_closed = True
        self._peer.end(patience)
        self._reader.join(_LAST_REPLIES_SECONDS)
        self._end_calls(Cancelled())

    def _read(self) -> None:
        cause: Text = msg("its replies cannot be followed")
        try:
            with self._peer.incoming as incoming:
                if self._peer.read_greeting():
                    self._was_greeted = True
                    self._is_settled.set()
                    while reply := wire.receive(incoming, wire.Reply):
                        self._deliver(reply)
            cause = self._peer.how_it_ended()
        except Failure as failure:
            cause = failure.message
        finally:
            self._peer.outbox.close()
            self._end_calls(Cancelled() if self.is_closed else self._failure(cause))
            self._is_settled.set()

    def _deliver(self, reply: wire.Reply) -> None:
        arrival: _Arrival
        if isinstance(reply, wire.Sessions):  # even if nobody waits for it, since the next delta builds on it
            self._last_snapshot = deltas.patched(self._last_snapshot, reply.delta)
            arrival = Inventory(self._last_snapshot, reply.serial)
        else:
            arrival = reply
        with self._calls_lock:
            if call := self._calls.get(reply.call):
                call.inbox.put(arrival)
                if isinstance(reply, wire.Ended):
                    del self._calls[reply.call]

    def _end_calls(self, failure: Failure) -> None:
        with self._calls_lock:
            self._fault = self._fault or wire.Fault.of(failure)
            for number, call in self._calls.items():
                call.inbox.put(wire.Ended(number, self._fault))
            self._calls.clear()

    def _failure(self, cause: Text) -> Failure:
        command = self._peer.command
        if said := self._peer.last_words():
            cause = msg("{cause}; its last words were: {said}", cause=cause, said=said)
        if self._was_greeted:
            return Failure(msg("the connection through `{command}` is lost: {cause}", command=command, cause=cause))
        return Failure(msg("there is no connection through `{command}`: {cause}", command=command, cause=cause))
