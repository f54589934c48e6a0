"""Read a log's rows from where the last read stopped, checking their order on the way."""

import zlib
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, compress
from typing import IO

from dsh_tui.dsh import events, streams, vocabulary
from dsh_tui.dsh.codec import ANY, Malformed, decode
from dsh_tui.dsh.cursor import Cursor
from dsh_tui.dsh.events import Kinds
from dsh_tui.dsh.frames import LineReader, read_lines
from dsh_tui.dsh.logs import Log, open_log
from dsh_tui.dsh.problems import Problem, note, note_bad_line, note_gap
from dsh_tui.dsh.rows import ENVELOPE, Row, canonical, packed_members, parse_header
from dsh_tui.dsh.skimming import skim
from dsh_tui.messages import msg

_MOST_UNKNOWN_NAMES = 64
_LATEST_HEADER = 4  # an editor may have left a blank line or a comment above it
_CLOSING_BRACE = ord("}")
_SKIP, _PACKED, _CHUNK, _SEED = object(), object(), object(), object()


def _fingerprint(file: IO[bytes], offset: int) -> int:
    file.seek(max(0, offset - 4096))
    return zlib.crc32(file.read(min(offset, 4096)))


def continues(log: Log, cursor: Cursor) -> bool:
    """Whether the file is still the one that the cursor was in, with at most more at its end."""
    with open_log(log) as opened:
        same = cursor.resumable and opened.identity == cursor.identity and opened.size >= cursor.offset
        return same and _fingerprint(opened.file, cursor.offset) == cursor.fingerprint


def read_rows(
    log: Log, cursor: Cursor, wanted: Kinds, observe: Callable[[list[bytes]], None] | None = None
) -> Iterator[list[Row]]:
    """Yield the new rows of the wanted kinds. The cursor is valid again only after the last list."""
    parser = _Parser(log, cursor, wanted)
    with open_log(log) as opened:
        source = LineReader(opened, cursor.faults, cursor.offset)
        for lines in source:
            if observe:
                observe(lines)
            if rows := parser.parse(lines):
                yield rows
        cursor.offset = source.offset
        cursor.resumable = source.resumable
        cursor.torn = source.torn
        cursor.identity = opened.identity
        cursor.fingerprint = _fingerprint(opened.file, source.offset)


@cache
def _routes(wanted: Kinds) -> dict[bytes, object]:
    routes: dict[str, object] = dict.fromkeys(vocabulary.KNOWN, _SKIP)
    routes |= {name: kind for name, kind in vocabulary.KINDS.items() if kind in wanted}
    routes |= dict.fromkeys(streams.RUNS, _PACKED) | {"assistant/chunk": _CHUNK, "session/end-seed": _SEED}
    return {name.encode(): route for name, route in routes.items()}


def _repeated_lines(log: Log) -> set[int]:
    """The numbers of the lines that are exact copies of earlier ones. Only a log whose seq falls pays for this."""
    seen: set[int] = set()
    repeats = set()
    for number, line in enumerate(chain.from_iterable(read_lines(log))):
        if (digest := hash(line)) in seen:
            repeats.add(number)
        seen.add(digest)
    return repeats


class _Parser:
    def __init__(self, log: Log, cursor: Cursor, wanted: Kinds) -> None:
        self._log = log
        self._cursor = cursor
        self._wanted = wanted
        self._repeats: set[int] | None = None

    def parse(self, lines: list[bytes]) -> list[Row]:
        """The hot loop of every scan: no row is decoded here."""
        cursor = self._cursor
        if lines and not cursor.lines:
            self._take_header(lines)
        rows: list[Row] = []
        keep = rows.append
        match = ENVELOPE.match
        route_of = _routes(self._wanted).get
        fragments = events.Fragment in self._wanted
        samples = events.Sample in self._wanted
        expected = cursor.next_seq
        highest = cursor.highest_seq
        streamed_at = None
        has_streams = cursor.header and cursor.header.format < 2
        skimmed = skim(lines, expected) if has_streams and not fragments and expected > highest else None
        numbered = enumerate(lines, cursor.lines)
        for number, line in compress(numbered, skimmed) if skimmed else numbered:
            found = match(line)
            if found is None or line[-2] != _CLOSING_BRACE:
                line = self._respell(line, number)
                if (found := match(line)) is None:
                    continue
            name, digits, time = found.groups()
            seq = int(digits)
            if not skimmed and (seq != expected or seq <= highest):
                if self._is_repeat(seq, expected, number):
                    continue
                highest = cursor.highest_seq
            expected = seq + 1
            route = route_of(name)
            if route is _PACKED:
                expected = seq + packed_members(line)
                streamed_at = time
                if fragments:
                    keep(Row(events.Fragment, seq, int(time), line))
            elif route is _CHUNK:
                streamed_at = time
                if line.find(b'"usage":') > 0:  # quicker than `in`
                    if samples:
                        keep(Row(events.Sample, seq, int(time), line))
                elif fragments:
                    keep(Row(events.Fragment, seq, int(time), line))
            elif route is _SEED:
                rows += self._seed_rows(seq, int(time), line)
            elif route is None:
                self._note_unknown(name, line)
            elif route is not _SKIP:
                keep(Row(route, seq, int(time), line))  # type: ignore[arg-type]
        cursor.lines += len(lines)
        cursor.next_seq = expected
        if streamed_at:
            cursor.streamed_at = int(streamed_at)
        if cursor.cut:
            self._mark_cut(rows)
        return rows

    def _take_header(self, lines: list[bytes]) -> None:
        cursor = self._cursor
        if self._adopt_header(lines[0]):
            cursor.lines = 1
            del lines[0]
        else:
            cursor.faults[:] = [fault for fault in cursor.faults if fault.code != "shared-frame"]
            note(cursor.faults, "no-header", msg("the log has no header on its first line"))

    def _adopt_header(self, line: bytes) -> bool:
        if header := parse_header(line):
            self._cursor.header = header
            self._cursor.cut = header.inherited_events
        return header is not None

    def _respell(self, line: bytes, number: int) -> bytes:
        if self._cursor.header is None and number < _LATEST_HEADER and self._adopt_header(line):
            return b""
        try:
            return canonical(line) if line.strip() else b""
        except Malformed:
            note_bad_line(self._cursor.faults, number)
            return b""

    def _is_repeat(self, seq: int, expected: int, number: int) -> bool:
        cursor = self._cursor
        cursor.highest_seq = max(cursor.highest_seq, expected - 1 if seq < expected else -1)
        if seq <= cursor.highest_seq:
            if self._repeats is None:
                self._repeats = _repeated_lines(self._log)
            if number in self._repeats:
                repeated = msg("rows are repeated exactly from seq {seq:,}, and count once", seq=seq)
                note(cursor.faults, "repeated", repeated)
                return True
        if seq < expected:
            fall = msg("seq falls back from {last:,} to {seq:,}: two writers", last=expected - 1, seq=seq)
            note(cursor.faults, "seq-back", fall)
        elif seq > expected:
            note_gap(cursor.faults, last=expected - 1, seq=seq)
        return False

    def _seed_rows(self, seq: int, time: int, line: bytes) -> list[Row]:
        header = self._cursor.header
        try:
            is_cut = bool(header and header.seeded and decode(ANY, line)["data"]["inherited"])
        except Malformed, LookupError, TypeError:
            is_cut = False
        kinds = (events.Cut, events.Reload) if is_cut else (events.Reload,)
        return [Row(kind, seq, time, line) for kind in kinds if kind in self._wanted]

    def _mark_cut(self, rows: list[Row]) -> None:
        """Format 0 has no event for the cut. It is passed once: a seq that falls below it later inherits nothing."""
        cursor = self._cursor
        if events.Cut in self._wanted:
            own = next((index for index, row in enumerate(rows) if row.seq >= cursor.cut), len(rows))
            rows.insert(own, Row(events.Cut, seq=cursor.cut, time=0, line=b""))
        if max(cursor.next_seq, cursor.highest_seq + 1) >= cursor.cut:
            cursor.cut = 0

    def _note_unknown(self, name: bytes, line: bytes) -> None:
        unknown = self._cursor.unknown
        text = name.decode(errors="replace")
        if text not in unknown and len(unknown) < _MOST_UNKNOWN_NAMES and b'"ignorable":true' not in line:
            unknown.append(text)


def sift_rows(log: Log, wanted: Kinds, probe: bytes, problems: list[Problem]) -> Iterator[Row]:
    """The rows that may hold `probe`, which is lower-case, with no check of order. For searching."""
    kinds = {name.encode(): kind for name, kind in vocabulary.KINDS.items() if kind in wanted}
    starts = tuple(b'{"type":"%b"' % name for name in kinds)
    may_be_escaped = not probe.isascii()
    for lines in read_lines(log, problems):
        for line in [line for line in lines if line.startswith(starts) or line[:9] != b'{"type":"']:
            may_be_plain = not (may_be_escaped and line.isascii())
            if (may_be_plain and probe in line.lower()) or (may_be_escaped and b"\\u" in line):
                try:
                    text = line if ENVELOPE.match(line) else canonical(line)
                except Malformed:
                    if line.strip() and not parse_header(line):
                        note(problems, "bad-row", msg("a line is not an event"))
                    continue
                if (found := ENVELOPE.match(text)) and found[1] in kinds:
                    yield Row(kinds[found[1]], int(found[2]), int(found[3]), text)
