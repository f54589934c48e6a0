"""What a client and a host say to each other over a pair of pipes.

The host starts with a line of text that names its version, which any version can read. All else is frames: four bytes
of length, then msgpack. The client numbers its calls, of which the first is `Hello`. To each the host replies with any
number of `Progressed`, `Result` and `Sessions`, and then with one `Ended`. To close the host, a client stops sending
and closes its pipe, so a cut connection needs no handling of its own.
"""

import contextlib
import queue
import threading
from types import get_original_bases
from typing import IO, Any, get_args

from msgspec import Struct

from dsh_tui import __version__, errors
from dsh_tui.api.host import Activity, Trigger
from dsh_tui.api.query import Query
from dsh_tui.api.requests import Request
from dsh_tui.api.updates import Watch
from dsh_tui.errors import Failure
from dsh_tui.hosts.deltas import SnapshotDelta
from dsh_tui.hosts.encoding import decode, encode
from dsh_tui.messages import Text, msg

GREETING_START = b"dsh-tui serving, version "
GREETING = GREETING_START + __version__.encode() + b"\n"

LARGEST_FRAME = 256 << 20
"""In bytes. A first snapshot takes one or two thousand for each session."""

WINDOW = 32
"""How many results of one call a host may be ahead, so that a slow reader need not hold all of an export."""

_LENGTH_BYTES = 4


class _Frame(Struct, frozen=True, tag=True, array_like=True):
    call: int


class Hello(_Frame, frozen=True):
    trigger: Trigger
    read_only: bool


class Welcome(Struct, frozen=True):
    """The result of `Hello`."""

    read_only: bool  # the host may be, though the client did not ask for it


class Follow(_Frame, frozen=True):
    order: Watch


class Ask(_Frame, frozen=True):
    query: bytes  # encoded apart, so that an unknown one fails only its own call


class Prepare(_Frame, frozen=True):
    request: Request
    dry_run: bool


class Commit(_Frame, frozen=True):
    proposal: int
    consented: bool


class Discard(_Frame, frozen=True):
    proposal: int


class Cancel(_Frame, frozen=True):
    """The call still ends with `Ended`, and may have its result all the same."""


class Taken(_Frame, frozen=True):
    """The client is done with one result, which makes room in the window."""


type Call = Follow | Ask | Prepare | Commit | Discard
type ToHost = Hello | Call | Cancel | Taken


class Progressed(_Frame, frozen=True):
    activity: Activity


class Result(_Frame, frozen=True):
    value: bytes  # only its call knows its type


class Sessions(_Frame, frozen=True):
    """A result that is an inventory. The delta is from the last one on this connection, whichever call had that."""

    delta: SnapshotDelta
    serial: int


_FAILURES = {name: kind for name, kind in vars(errors).items() if isinstance(kind, type) and issubclass(kind, Failure)}


class Fault(Struct, frozen=True):
    """A `Failure` in transit. A class that is private to the core travels as its nearest base in `errors`."""

    kind: str
    message: Text

    @classmethod
    def of(cls, failure: Failure) -> Fault:
        kind = next(each for each in type(failure).__mro__ if each in _FAILURES.values())
        return cls(kind.__name__, failure.message)

    def failure(self) -> Failure:
        return _FAILURES.get(self.kind, Failure)(self.message)


class Ended(_Frame, frozen=True):
    fault: Fault | None = None


type Reply = Progressed | Result | Sessions | Ended


def result_type(query: type[Query[Any]]) -> Any:
    """The `R` of its base, `Query[R]`."""
    (base,) = get_original_bases(query)
    (result,) = get_args(base)
    return result


def receive(stream: IO[bytes], expected: Any) -> Any:
    """The next frame, or None once the stream has ended, even in the middle of one."""
    header = _read(stream, _LENGTH_BYTES)
    if header is None:
        return None
    length = int.from_bytes(header)
    if length > LARGEST_FRAME:
        raise Failure(msg("what came is not a frame: it starts with {start}", start=repr(header)))
    body = _read(stream, length)
    if body is None:
        return None
    try:
        return decode(body, expected)
    except ValueError as error:
        raise Failure(msg("a frame cannot be read: {reason}", reason=str(error))) from error


def _read(stream: IO[bytes], size: int) -> bytes | None:
    try:
        data = stream.read(size)
    except OSError:
        return None
    return data if len(data) == size else None


class Outbox:
    """Writes frames in order on a thread of its own, so that a peer that does not read holds up no sender."""

    def __init__(self, stream: IO[bytes], greeting: bytes = b"") -> None:
        self._stream = stream
        self._waiting: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._waiting.put(greeting)
        self._writer = threading.Thread(target=self._write, name="frames out", daemon=True)
        self._writer.start()

    def send(self, frame: ToHost | Reply) -> None:
        body = encode(frame)
        if len(body) > LARGEST_FRAME:
            raise Failure(
                msg(
                    "{size:,} bytes are too many to send at once; the limit is {limit:,}",
                    size=len(body),
                    limit=LARGEST_FRAME,
                )
            )
        self._waiting.put(len(body).to_bytes(_LENGTH_BYTES) + body)

    def close(self) -> None:
        """The stream is closed after what has been sent so far. What is sent later goes nowhere."""
        self._waiting.put(None)

    def wait(self, seconds: float) -> None:
        """Until the stream is closed."""
        self._writer.join(seconds)

    def _write(self) -> None:
        with contextlib.suppress(OSError), self._stream:  # that the peer has gone is for the reading side to notice
            while (data := self._waiting.get()) is not None:
                self._stream.write(data)
                self._stream.flush()
