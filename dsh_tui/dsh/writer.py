"""Write a log the way that DSH reads best: the header alone in its frame, then large frames of whole lines."""

from collections.abc import Iterable, Iterator
from itertools import islice

import zstandard

_FRAME_BYTES = 8 << 20  # agents read the same files again, so a frame's size gains more than the level does
_PARAMETERS = zstandard.ZstdCompressionParameters.from_level(9, window_log=23, write_checksum=True)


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
    if not compressed:
        return _batches(lines)
    return map(zstandard.ZstdCompressor(compression_params=_PARAMETERS).compress, _batches(lines))
