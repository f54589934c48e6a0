"""Write a log the way that DSH reads best: the header alone in its frame, then large frames of whole lines."""

from collections.abc import Iterable, Iterator
from itertools import islice

import zstandard

_FRAME_BYTES = 8 << 20  # agents read the same files again, so a frame's size gains more than the level does
_SMALL_FRAME_BYTES = 1 << 20


def _compress(text: bytes) -> bytes:
    level = 9 if len(text) < _SMALL_FRAME_BYTES else 6  # which takes 30% less time and 4% more space
    parameters = zstandard.ZstdCompressionParameters.from_level(level, window_log=23, hash_log=20, write_checksum=True)
    return zstandard.ZstdCompressor(compression_params=parameters).compress(text)


def _batches(lines: Iterable[bytes]) -> Iterator[bytes]:
    remaining = iter(lines)
    yield from islice(remaining, 1)
    batch, size = [], 0
    for line in remaining:
        batch.append(line)
        size += len(line)
        if size >= _FRAME_BYTES:
            text, batch, size = b"".join(batch), [], 0
            yield text
    if batch:
        yield b"".join(batch)


def encode_log(lines: Iterable[bytes], compressed: bool) -> Iterator[bytes]:
    return map(_compress, _batches(lines)) if compressed else _batches(lines)
