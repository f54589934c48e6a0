"""Check every row of a log as strictly as DSH does, and work out which rows would make a log that it loads."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from dsh_tui.dsh import codec, frames, streams
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.logs import open_log
from dsh_tui.dsh.problems import Problem, note, note_bad_line, note_gap
from dsh_tui.dsh.references import CHUNKS
from dsh_tui.dsh.rows import ENVELOPE, packed_members, parse_header
from dsh_tui.messages import msg

_OTHER, _CHUNK, _TURN_START, _TURN_END, _RELOAD, _LINEAGE, _BLANK, _BAD = range(8)
_CLASSES = {"turn/start": _TURN_START, "turn/end": _TURN_END, "subagent/descriptor": _LINEAGE}
_CLASSES |= dict.fromkeys(CHUNKS, _CHUNK)
_NO_EVENT = (_BAD, -1, 0)


class _Envelope(msgspec.Struct, gc=False):
    type: Any
    seq: Any = None
    time: Any = None
    seq0: Any = None
    time0: Any = None
    data: msgspec.Raw = msgspec.Raw()


class _Run(msgspec.Struct, gc=False):
    dt: Any


_ENVELOPE = msgspec.json.Decoder(_Envelope)
_RUN = msgspec.json.Decoder(_Run)


def _envelope(line: bytes) -> _Envelope:
    try:
        return _ENVELOPE.decode(line)
    except ValueError, RecursionError, msgspec.DecodeError:
        return codec.decode(_ENVELOPE, codec.dump(codec.fields(line)))  # half a character is no fault


def _skim(line: bytes) -> tuple[int, int, int] | None:
    """What `_read_event` gives, from the first bytes of sound JSON. None if there is more to find out."""
    if not (start := ENVELOPE.match(line)):
        return None
    name = start[1].decode()
    if name in streams.RUNS:
        return (_CHUNK, int(start[2]), packed_members(line)) if b'"dt":[' in line else None
    return None if name in ("turn/start", "session/end-seed") else (_CLASSES.get(name, _OTHER), int(start[2]), 1)


class Survey:
    """Lines are numbered from 0, the header included. It takes a few bytes of memory for each."""

    def __init__(self, path: str, witness: Callable[[list[bytes]], bool] | None = None) -> None:
        """`witness` is shown the lines first, and says whether it parsed them all. Neither then repeats the other."""
        self.path = path
        self.problems: list[Problem] = []
        self.header: Json | None = None
        self.first_time = 0
        self.last_turn = 0
        self._seqs = array("q")
        self._ends = array("q")  # the seq that should follow each line
        self._digests = array("q")
        self._classes = bytearray()
        with open_log(path) as opened:
            source = frames.LineReader(opened, self.problems)
            for lines in source:
                is_parsed = bool(witness and witness(lines))
                for line in lines:
                    self._take(line, is_parsed=is_parsed)
            self.torn = source.torn
            self._losses = source.losses
            position = 0
            while opened.compressed and position < opened.size:  # the decompressor passes over these in silence
                frame = frames.frame_at(opened.file, position, opened.size)
                if frame.fault == "skippable":
                    frames.note_fault(self.problems, frame)
                position = frame.end
        self.events = range(1 if self.header else 0, len(self._classes))
        self.sound = self._without_noise()

    def _take(self, line: bytes, *, is_parsed: bool) -> None:
        number = len(self._classes)
        kind, seq, members = _NO_EVENT
        try:
            if number == 0 and parse_header(line):
                self.header = codec.load(line)
            elif is_parsed and self.first_time and (skimmed := _skim(line)):
                kind, seq, members = skimmed
            elif line.strip():
                kind, seq, members = self._read_event(line)
            else:
                kind = _BLANK
                note(self.problems, "blank-row", msg("line {line:,} is blank", line=number + 1))
        except ValueError, LookupError, TypeError, AttributeError, OverflowError:
            note_bad_line(self.problems, number)
        self._seqs.append(seq)
        self._ends.append(seq + members)
        self._digests.append(hash(line))
        self._classes.append(kind)

    def _read_event(self, line: bytes) -> tuple[int, int, int]:
        """Its class, its seq, and how many events it stands for."""
        row = _envelope(line)
        name = row.type
        packed = name in streams.RUNS
        seq = int(row.seq0 if packed else row.seq)
        time = int(row.time0 if packed else row.time)
        members = len(codec.decode(_RUN, row.data).dt) + 1 if packed else 1
        kind = _CLASSES.get(name, _OTHER)
        self.first_time = self.first_time or time
        if kind == _TURN_START:
            self.last_turn = max(self.last_turn, int(codec.load(row.data)["turn"]))
        elif name == "session/end-seed":
            kind = _LINEAGE if codec.load(row.data).get("inherited") else _RELOAD
        if not 0 <= seq < 1 << 53:
            raise ValueError
        return kind, seq, members

    def _without_noise(self) -> list[int]:
        """All events but exact copies and stale reload markers, neither of which says anything."""
        kept: list[int] = []
        expected = 0
        seen: dict[int, int] | None = None
        for number in self.events:
            seq = self._seqs[number]
            kind = self._classes[number]
            if kind == _BLANK:
                continue
            if kind != _BAD:
                if seq < expected:
                    seen = seen or {digest: at for at, digest in reversed(list(enumerate(self._digests)))}
                    if seen[self._digests[number]] < number:
                        note(self.problems, "repeated", msg("rows are repeated exactly from seq {seq:,}", seq=seq))
                        continue
                    if kind == _RELOAD and self._is_stale(number, kept[-1]):
                        stale = msg("a second DSH left a stale reload marker at seq {seq:,}", seq=seq)
                        note(self.problems, "repeated", stale)
                        continue
                    fall = msg("seq falls back from {last:,} to {seq:,}: two histories", last=expected - 1, seq=seq)
                    note(self.problems, "seq-back", fall)
                elif seq > expected:
                    note_gap(self.problems, last=expected - 1, seq=seq)
                expected = self._ends[number]
            kept.append(number)
        return kept

    def _is_stale(self, marker: int, previous: int) -> bool:
        """Not if what follows may carry on from the marker, since dropping it would then join two histories."""
        is_last = marker == len(self._classes) - 1
        return is_last or self._ends[marker] < self._ends[previous] or self._classes[previous] == _RELOAD

    def _doubt(self) -> int | None:
        """The first line at which events may be missing unseen. Only a later event's seq can show that none are."""
        last = self.sound[-1] if self.sound else 0
        return min((loss.after_lines for loss in self._losses if loss.certain or loss.after_lines > last), default=None)

    @property
    def whole(self) -> bool:
        """Whether `sound` is a loadable history with nothing lost."""
        incomplete = any(each.code in ("long-row", "bad-row") for each in self.problems)
        return not incomplete and self._doubt() is None and self.before_fault() == self.sound

    @property
    def has_undecodable_events(self) -> bool:
        return bool(self._losses) and not self.whole

    @property
    def next_seq(self) -> int:
        return self._ends[self.sound[-1]] if self.sound else 0

    @property
    def may_have_a_parent(self) -> bool:
        """Format 0 marks a fork's cut just as it marks a reload."""
        has_chunks = _CHUNK in self._classes
        return _LINEAGE in self._classes or (has_chunks and _RELOAD in self._classes)

    def _run(self, numbers: Iterable[int], expected: int) -> list[int]:
        doubt = self._doubt()
        run = []
        for number in numbers:
            if self._seqs[number] != expected or (doubt is not None and number >= doubt):
                break
            run.append(number)
            expected = self._ends[number]
        return run

    def before_fault(self) -> list[int]:
        return self._run(self.sound, 0)

    def after_gap(self, expected: int) -> list[int] | None:
        """All that follows the first fault, if it carries on from `expected` to the end."""
        rest = self.sound[len(self.before_fault()) :]
        return rest if rest and self._run(rest, expected) == rest else None

    def later_history(self) -> list[int] | None:
        """Where seq falls back, the rows written later replace those that had their numbers."""
        kept: list[int] = []
        left_off: set[int] = set()  # the seq at which each replaced history would go on
        for number in self.sound:
            seq = self._seqs[number]
            if kept and self._classes[number] != _BAD and seq < self._ends[kept[-1]]:
                if seq in left_off:  # the writers took turns, so this would put one's rows after the other's
                    return None
                left_off.add(self._ends[kept[-1]])
                while kept and self._seqs[kept[-1]] >= seq:
                    kept.pop()
            kept.append(number)
        return kept if kept != self.sound and self._run(kept, 0) == kept else None

    def reaches_its_cut(self, kept: list[int]) -> bool:
        """DSH refuses a fork of format 0 that has fewer events than it inherited."""
        return (self._ends[kept[-1]] if kept else 0) >= ((self.header or {}).get("seedLength") or 0)

    def count_events(self, numbers: Iterable[int]) -> int:
        """Not counting stream fragments."""
        return sum(self._classes[number] != _CHUNK for number in numbers)

    def turns_lost(self, kept: list[int]) -> int:
        """The turns that go or are cut short. Those inside undecodable bytes show only by later turns' numbers."""
        bounds = [self._classes[number] for number in kept if self._classes[number] in (_TURN_START, _TURN_END)]
        dropped = set(self.sound).difference(kept)
        starts = sum(self._classes[number] == _TURN_START for number in dropped)
        starts = max(starts, self.last_turn - bounds.count(_TURN_START))
        ends_early = kept[-1:] != self.sound[-1:] or self._doubt() is not None
        ends_in_a_turn = bounds[-1:] == [_TURN_START]
        return starts + 1 if ends_early and ends_in_a_turn else starts

    def lines(self, numbers: Iterable[int]) -> Iterator[bytes]:
        wanted = set(numbers)
        every = (line for lines in frames.read_lines(self.path) for line in lines)
        return (line for number, line in enumerate(every) if number in wanted)
