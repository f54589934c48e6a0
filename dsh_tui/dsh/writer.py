"""Write a log the way that DSH reads best: the header alone in its frame, then large frames of whole lines."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import zstandard

_FRAME_BYTES = 8 << 20  # agents read the same files again, so a frame's size gains more than the level does
_SMALL_FRAME_BYTES = 1 << 20
_LEAST_FRAME_BYTES = 8 << 10
_MOST_PARTS = 16
_MOST_GROWTH = 1.099
# A log that repeats itself shrinks so far that a tenth of it pays for no second frame. It is allowed more.
_SLACK_SHARE_OF_TEXT = 1 / 24
_MOST_SLACK_BYTES = 64 << 10
_TOLERABLE_SHARE = 0.3  # of the text in one frame; no slack is spent on going below it
_FIRST_CUTS = (0.5, 0.25, 0.1)  # the earlier a cut, the less of what came before must be spelt out again


class _Frame(NamedTuple):
    text: bytes
    compressed: bytes


def _frame(text: bytes, level: int) -> _Frame:
    parameters = zstandard.ZstdCompressionParameters.from_level(level, window_log=23, hash_log=20, write_checksum=True)
    return _Frame(text, zstandard.ZstdCompressor(compression_params=parameters).compress(text))


def _split(frame: _Frame, share: float) -> list[_Frame]:
    """In two, at the line end nearest that share of its text; not at all if a part would be too small."""
    text = frame.text
    wanted = int(len(text) * share)
    cut = 1 + min(text.rfind(b"\n", 0, wanted), text.find(b"\n", wanted), key=lambda at: abs(at - wanted))
    if min(cut, len(text) - cut) < _LEAST_FRAME_BYTES:
        return []
    return [_frame(text[:cut], level=9), _frame(text[cut:], level=9)]


def _compress(text: bytes) -> list[bytes]:
    """One bad byte spoils a whole frame, so the largest is split for as long as that costs under a tenth in size."""
    frames = [_frame(text, 9 if len(text) < _SMALL_FRAME_BYTES else 6)]  # 6 takes 30% less time and 4% more space
    spare = (_MOST_GROWTH - 1) * len(frames[0].compressed)
    slack = min(_MOST_SLACK_BYTES, len(text) * _SLACK_SHARE_OF_TEXT) if len(text) < _FRAME_BYTES else 0
    while len(frames) < _MOST_PARTS:
        at = max(range(len(frames)), key=lambda at: len(frames[at].text))
        allowed = spare + slack if len(frames[at].text) > _TOLERABLE_SHARE * len(text) else spare
        for share in _FIRST_CUTS if len(frames) == 1 else _FIRST_CUTS[:1]:
            parts = _split(frames[at], share)
            growth = sum(len(part.compressed) for part in parts) - len(frames[at].compressed)
            if parts and growth <= allowed:
                break
        else:
            break
        frames[at : at + 1] = parts
        spare -= growth
    return [frame.compressed for frame in frames]


def _batches(lines: Iterable[bytes]) -> Iterator[bytes]:
    remaining = iter(lines)
    yield from islice(remaining, 1)
    batch = []
    size = 0
    for line in remaining:
        batch.append(line)
        size += len(line)
        if size >= _FRAME_BYTES:
            text = b"".join(batch)
            batch = []  # let go before the text is compressed
            size = 0
            yield text
    if batch:
        yield b"".join(batch)


def encode_log(lines: Iterable[bytes], compressed: bool) -> Iterator[bytes]:
    return chain.from_iterable(map(_compress, _batches(lines))) if compressed else _batches(lines)
