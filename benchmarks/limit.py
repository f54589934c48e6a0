"""The limit for any reader: decompress every log of a home on all cores, and do nothing with the text."""

import glob
import sys
from multiprocessing import Pool

import zstandard

_DECOMPRESSOR = zstandard.ZstdDecompressor()
_TEXT = bytearray(1 << 18)


def decompress(path: str) -> None:
    with open(path, "rb", buffering=0) as file:
        reader = _DECOMPRESSOR.stream_reader(file, read_across_frames=True)
        while reader.readinto(_TEXT):
            pass


if __name__ == "__main__":
    with Pool() as pool:
        pool.map(decompress, glob.glob(f"{glob.escape(sys.argv[1])}/sessions/*/*/*.zstd"), chunksize=8)
