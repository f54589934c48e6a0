"""From a log file's bytes to its lines, in bounded memory and past any damage."""

import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

import zstandard

from dsh_tui.dsh.codec import ANY, Malformed, decode
from dsh_tui.dsh.logs import Log, OpenLog, open_log
from dsh_tui.dsh.problems import TORN, Code, Problem, note
from dsh_tui.messages import msg

MAGIC = b"\x28\xb5\x2f\xfd"
MAX_ROW_BYTES = 64 << 20

_READ_BYTES = 192 << 10
_TEXT_BYTES = 3 << 20
_SHORTEST_ROW = 32  # less than any event's envelope
_FLOOD = 2000  # lines
_POSSIBLE_ROW = re.compile(rb"^[^\n]{%d,}+\n" % _SHORTEST_ROW, re.MULTILINE)
# Decoding this frame after a run of frames proves that the run ended on a frame boundary.
_PROOF = b"\x00whole\n"
_PROOF_FRAME = zstandard.compress(_PROOF)
_spare_decompressors: list[zstandard.ZstdDecompressor] = []


class Loss(NamedTuple):
    """Bytes that could not be decoded. Between two frames they may have held nothing: seq tells."""

    after_lines: int
    certain: bool


class Frame(NamedTuple):
    start: int
    end: int
    fault: Code | None = None


def note_fault(problems: list[Problem], frame: Frame) -> None:
    match frame.fault:
        case "zeros":
            note(problems, "zeros", msg("only zeros follow the last frame, at byte {at:,}", at=frame.start))
        case "skippable":
            note(problems, "skippable", msg("a skippable frame is no frame to DSH, at byte {at:,}", at=frame.start))
        case "bad-frame":
            note(problems, "bad-frame", msg("a frame is damaged, at byte {at:,}", at=frame.start))


@contextmanager
def _decompressor() -> Iterator[zstandard.ZstdDecompressor]:
    """Borrowed, since making one costs more than reading a small log."""
    try:
        decompressor = _spare_decompressors.pop()
    except IndexError:
        decompressor = zstandard.ZstdDecompressor()
        bytes(4 * _TEXT_BYTES)  # once glibc has freed a block this large, it stops mapping each one afresh
    try:
        yield decompressor
    finally:
        _spare_decompressors.append(decompressor)


def _read(file: IO[bytes], start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def slices(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _READ_BYTES):
        yield _read(file, offset, min(_READ_BYTES, end - offset))


def _frame_end(file: IO[bytes], start: int, size: int) -> int | None:
    """Walk the block headers. The answer exceeds `size` for a torn frame, and is None for no frame at all."""
    head = _read(file, start, 18)
    if not MAGIC.startswith(head[:4]):
        return None
    if len(head) < 9:
        return size + 1
    try:
        position = start + zstandard.frame_header_size(head)
    except zstandard.ZstdError:
        return None
    while position + 3 <= size:
        block = int.from_bytes(_read(file, position, 3), "little")
        kind = block >> 1 & 3
        length = block >> 3
        if kind == 3 or length > zstandard.BLOCKSIZE_MAX:
            return None
        position += 3 + (1 if kind == 1 else length)
        if block & 1:
            return position + (4 if head[4] & 4 else 0)
    return size + 1


def _next_magic(file: IO[bytes], start: int, size: int) -> int:
    for offset in range(start, size, 8192):
        if (found := _read(file, offset, 8192 + 3).find(MAGIC)) >= 0:
            return min(size, offset + found)
    return size


def frame_at(file: IO[bytes], start: int, size: int) -> Frame:
    """The frame that starts here, or else the stretch up to the next one. Checksums are not looked at."""
    end = _frame_end(file, start, size)
    if end is not None and end <= size:
        return Frame(start, end)
    head = _read(file, start, 8)
    if head[1:4] == b"\x2a\x4d\x18" and head[0] >> 4 == 5:
        return Frame(start, min(size, start + 8 + int.from_bytes(head[4:], "little")), "skippable")
    following = _next_magic(file, start + 1, size)
    if following < size:
        return Frame(start, following, "bad-frame")
    if end is not None:
        return Frame(start, size, "torn")
    return Frame(start, size, "bad-frame" if any(part.strip(b"\0") for part in slices(file, start, size)) else "zeros")


class _Region:
    """Part of a file, as a source for the decompressor."""

    def __init__(self, file: IO[bytes], frame: Frame) -> None:
        self._slices = slices(file, frame.start, frame.end)

    def read(self, size: int) -> bytes:
        return next(self._slices, b"")


def frame_text(file: IO[bytes], frame: Frame) -> Iterator[bytes]:
    """Raises `ZstdError` for a bad frame."""
    with _decompressor() as decompressor:
        reader = decompressor.stream_reader(_Region(file, frame), _READ_BYTES, read_across_frames=True)  # type: ignore[arg-type]
        while text := reader.read(_TEXT_BYTES):
            yield text


class LineReader:
    """Yields the lines from `offset` to the file's present end, a list at a time, each with its newline."""

    def __init__(self, log: OpenLog, problems: list[Problem], offset: int = 0) -> None:
        self.offset = offset  # where a later read carries on
        self.resumable = True  # false once lines were given out from beyond `offset`
        self.torn = False
        self.losses: list[Loss] = []
        self._lines = 0
        self._file = log.file
        self._compressed = log.compressed
        self._size = log.size
        self._problems = problems
        self._partial: list[bytes] = []
        self._partial_bytes = 0

    def __iter__(self) -> Iterator[list[bytes]]:
        if self._compressed:
            yield from self._from_frames()
        else:
            yield from map(self._split, slices(self._file, self.offset, self._size))
            self.offset = self._size - self._partial_bytes
        if not self._partial_bytes:
            return
        if self._compressed and not self.torn:
            note(self._problems, "bad-row", msg("the last frame ends in the middle of a row"))
        self.torn = self.torn or not self._compressed
        self.resumable = self.resumable and not self._compressed
        if (last := b"".join(self._partial)).rstrip().endswith(b"}") and _is_json(last):
            self.resumable = False
            yield [last + b"\n"]

    def _split(self, text: bytes) -> list[bytes]:
        return self._join(self._lines_in(text))

    def _lines_in(self, text: bytes) -> list[bytes]:
        """A flood of lines too short to be events is dropped in bulk: a kilobyte can decode to millions of them."""
        stream = io.BytesIO(text)
        lines = stream.readlines(_FLOOD * _SHORTEST_ROW)
        if len(lines) <= _FLOOD:
            lines += stream.readlines()
            if len(lines) <= max(_FLOOD, len(text) // _SHORTEST_ROW):
                return lines
        # The first and the last line may be parts of longer ones.
        start = len(lines[0])
        end = text.rfind(b"\n", 0, -1) + 1
        middle = text[start:end]
        rows = _POSSIBLE_ROW.findall(middle) if (filled := len(middle.translate(None, b" \t\r\n"))) else []
        if filled == len(b"".join(rows).translate(None, b" \t\r\n")):
            note(self._problems, "blank-row", msg("it holds thousands of blank lines"))
        else:
            note(self._problems, "bad-row", msg("it holds thousands of lines that are too short to be events"))
        return [lines[0], *rows, text[end:]]

    def _join(self, lines: list[bytes]) -> list[bytes]:
        """Complete the row that the previous text began, and hold back the one that this text leaves open."""
        open_row = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        if lines and self._partial_bytes:
            if self._partial_bytes + len(lines[0]) > MAX_ROW_BYTES:
                skipped = msg("a row is over the limit of {limit} MiB, and was skipped", limit=MAX_ROW_BYTES >> 20)
                note(self._problems, "long-row", skipped)
                del lines[0]
            else:
                lines[0] = b"".join([*self._partial, lines[0]])
            self._drop_partial()
        if open_row:
            self._partial_bytes += len(open_row)
            if self._partial_bytes <= MAX_ROW_BYTES:
                self._partial.append(open_row)
        self._lines += len(lines)
        return lines

    def _drop_partial(self) -> None:
        self._partial = []
        self._partial_bytes = 0

    def _from_frames(self) -> Iterator[list[bytes]]:
        position = self.offset
        span = _READ_BYTES
        while position < self._size:
            length, lines = self._decode_run(position, span)
            if lines is not None:
                position = self.offset = position + length
                span = min(2 * span, _READ_BYTES)
                yield self._join(lines)
            elif length and span > 4096:
                span //= 4  # too much text, or damage somewhere in the run
            else:
                position = yield from self._decode_frame(frame_at(self._file, position, self._size))

    def _decode_run(self, start: int, span: int) -> tuple[int, list[bytes] | None]:
        """Many frames in one call: real logs have one every 500 bytes, too many for a Python call each."""
        run = _read(self._file, start, min(span, self._size - start))
        if start == 0:  # the header's frame goes alone, to see whether it holds one line
            length = run.find(MAGIC, 1)
        elif start + len(run) == self._size:
            length = len(run)
        else:
            length = run.rfind(MAGIC)
        if length <= 0:
            return 0, None
        source = b"".join((memoryview(run)[:length], _PROOF_FRAME))
        try:
            with _decompressor() as decompressor:
                text = decompressor.stream_reader(source, read_across_frames=True).read(_TEXT_BYTES)
        except zstandard.ZstdError:
            return length, None
        if not text.endswith(b"\n" + _PROOF):
            return length, None
        lines = self._lines_in(text)[:-1]
        if start == 0:
            self._check_first_frame(len(lines))
        return length, lines

    def _check_first_frame(self, lines: int) -> None:
        if lines > 1:
            note(self._problems, "shared-frame", msg("the header shares its frame with events"))

    def _decode_frame(self, frame: Frame) -> Generator[list[bytes], None, int]:
        """One frame that is large, torn or damaged. Returns where to go on."""
        count = 0
        if frame.fault in (None, "torn"):
            try:
                for text in frame_text(self._file, frame):
                    lines = self._split(text)
                    count += len(lines)
                    self.resumable = self.resumable and not frame.fault
                    yield lines
            except zstandard.ZstdError:
                frame = Frame(frame.start, _next_magic(self._file, frame.start + 1, self._size), "bad-frame")
        if frame.start == 0:
            self._check_first_frame(count)
        if frame.fault == "torn":
            self.torn = True
            return frame.end
        if frame.fault:
            note_fault(self._problems, frame)
            if frame.fault == "bad-frame":
                self.losses.append(Loss(self._lines - count, certain=count > 0 or frame.end == self._size))
            self._drop_partial()
            self.resumable = self.resumable and frame.end < self._size
        self.offset = frame.end
        return frame.end


def _is_json(text: bytes) -> bool:
    try:
        decode(ANY, text)
    except Malformed:
        return False
    return True


def read_lines(log: Log, problems: list[Problem] | None = None) -> Iterator[list[bytes]]:
    """A whole log, for callers that do not come back to it."""
    with open_log(log) as opened:
        source = LineReader(opened, [] if problems is None else problems)
        yield from source
    if source.torn and problems is not None:
        problems.append(TORN)
