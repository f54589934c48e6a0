"""One row of a log: its envelope, read from its first bytes, and its event, decoded only when asked for."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from dsh_tui.dsh import decoding, events
from dsh_tui.dsh.codec import ANY, Malformed, decode
from dsh_tui.messages import msg

ENVELOPE = re.compile(rb'\{"type":"([^"\\]{1,200}+)","seq0?+":([0-9]{1,15}+),"time0?+":([0-9]{1,14}+),"data":')
"""How DSH begins every event. `canonical` brings other spellings to it."""

_SHAPE_ERRORS = (
    ValueError, msgspec.ValidationError, LookupError, TypeError, AttributeError, RecursionError, OverflowError,
)  # fmt: skip
type _Moment = Annotated[float, Meta(ge=0, lt=10**14)]


class Row(Struct, gc=False):
    kind: type[events.Event]
    seq: int
    time: int
    line: bytes
    _event: Any = None
    _reply: events.Reply | None = None

    def event(self) -> Any:
        """An instance of `kind`, or None if the row is malformed."""
        if self._event is None:
            try:
                self._event = decoding.BUILDERS[self.kind](self.line)
            except _SHAPE_ERRORS:
                return None
        return self._event

    def content(self) -> Any:
        """The same, except that an answer gives its `Reply`."""
        if self.kind is not events.Answer:
            return self.event()
        if self._reply is None:
            try:
                self._reply = decoding.reply(self.line)
            except _SHAPE_ERRORS:
                return None
        return self._reply


def canonical(line: bytes) -> bytes:
    """A row that another tool re-serialised, as DSH would have written it."""
    row = decode(ANY, line)
    try:
        keys = ("seq0", "time0") if "seq0" in row else ("seq", "time")
        head = {"type": row["type"], **{key: int(row[key]) for key in keys}, "data": row.get("data", {})}
        text = msgspec.json.encode(head | {key: value for key, value in row.items() if key not in head}) + b"\n"
    except _SHAPE_ERRORS:
        text = b""
    if not ENVELOPE.match(text):
        raise Malformed(msg("not an event"))
    return text


def packed_members(line: bytes) -> int:
    """How many events a packed row of format 0 stands for: one more than its time steps."""
    start = line.find(b'"dt":[') + 6
    end = line.find(b"]", start)
    return line.count(b",", start, end) + 2 if end > start else 1


class _Header(Struct, rename="camel"):
    type: str
    id: str
    version: Annotated[int, Meta(ge=0, le=10**6)] = 0
    created_at: _Moment = 0
    cwd: str | None = None
    parent_session: str | None = None
    origin: str | None = None
    seed_length: events.Count | None = None
    is_seeded: bool | None = None


_HEADER = msgspec.json.Decoder(_Header, strict=False)


def parse_header(line: bytes) -> events.Header | None:
    try:
        row = decode(_HEADER, line)
    except Malformed:
        return None
    if row.type != "session":
        return None
    seeded = bool(row.is_seeded or row.seed_length)
    return events.Header(
        id=row.id,
        format=row.version,
        created=int(row.created_at),
        cwd=row.cwd,
        parent=row.parent_session,
        subagent=row.origin == "subagent",
        fork=row.origin is None and (seeded or row.parent_session is not None),
        seeded=seeded,
        inherited_events=row.seed_length or 0,
    )
