"""The ways in which logs get damaged. Each takes a healthy compressed log of at least three turns."""

import json
import shutil

import zstandard

from tests.cleanup.furnishing import text_of

compress = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress


def frames_of(log):
    rest, frames = log.read_bytes(), []
    while rest:
        reader = zstandard.ZstdDecompressor().decompressobj()
        reader.decompress(rest)
        frames.append(rest[: len(rest) - len(reader.unused_data)])
        rest = reader.unused_data
    return frames


def _write(log, *frames):
    log.write_bytes(b"".join(frames))


def _start_of_turn(frames, index):
    return [at for at, frame in enumerate(frames) if b'{"type":"turn/start"' in text_of(frame)][index]


def split_before_last_turn(log):
    frames = frames_of(log)
    at = _start_of_turn(frames, -1)
    return b"".join(frames[:at]), b"".join(frames[at:])


def spoiled(frame):
    middle = len(frame) // 2
    return frame[:middle] + bytes(8) + frame[middle + 8 :]


def later(frame):
    """The same events, as a second writer would have written them a moment later."""
    rows = [json.loads(line) for line in text_of(frame).split(b"\n")[:-1]]
    shifted = [row | {key: row[key] + 1 for key in ("time", "time0") if key in row} for row in rows]
    return compress("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in shifted).encode())


def torn_tail(log):
    _write(log, log.read_bytes()[:-9])


def zeros_after(log):
    _write(log, log.read_bytes(), bytes(4096))


def zeros_inside(log):
    *frames, last = frames_of(log)
    _write(log, *frames, spoiled(last))


def bad_frame(log):
    frames = frames_of(log)
    at = _start_of_turn(frames, -2)
    _write(log, *frames[:at], spoiled(frames[at]), *frames[at + 1 :])


def missing_events(log):
    frames = frames_of(log)
    del frames[_start_of_turn(frames, -2)]
    _write(log, *frames)


def repeated_frame(log):
    frames = frames_of(log)
    at = _start_of_turn(frames, -2)
    _write(log, *frames[: at + 1], *frames[at:])


def two_histories(log):
    frames = frames_of(log)
    _write(log, *frames, *map(later, frames[_start_of_turn(frames, -1) :]))


def stale_marker(log):
    _write(log, log.read_bytes(), compress(b'{"type":"session/end-seed","seq":5,"time":1,"data":{}}\n'))


def skippable_frame(log):
    header, *frames = frames_of(log)
    _write(log, header, b"\x50\x2a\x4d\x18\x04\0\0\0note", *frames)


def one_frame(log):
    _write(log, compress(text_of(log.read_bytes())))


def no_header(log):
    _write(log, *frames_of(log)[1:])


def empty_top_generation(log):
    log.with_name("session.v4.jsonl.zstd").touch()


def all_zeros(log):
    _write(log, bytes(log.stat().st_size))


def stray_file(log):
    shutil.copy(log, log.parent.parent / "stray.jsonl.zstd")


def duplicate(log):
    shutil.copytree(log.parent, log.parents[2] / "--elsewhere--" / log.parent.name)


def misplaced(log):
    duplicate(log)
    shutil.rmtree(log.parent)


def misnamed(log):
    log.rename(log.with_name("session.v2.jsonl.zstd"))


def plain_among_compressed(log):
    log.with_suffix("").write_bytes(text_of(log.read_bytes()))
    log.unlink()
