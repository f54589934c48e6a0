"""Cold scans of homes that are all of one kind: tiny frames, large tool results, tiny sessions, one giant."""

from collections.abc import Iterator

from benchmarks import scan
from benchmarks.bench import Bench, Figure

_SHARE_OF_SESSIONS = {"paced": 1, "bulk": 1 / 5, "tiny": 10 / 3, "giant": 0.072}  # 1,500 makes the giant 2 GB of text


def run(bench: Bench) -> Iterator[Figure]:
    for shape, share in _SHARE_OF_SESSIONS.items():
        home = bench.cloned(shape, max(1, round(bench.arguments.sessions * share)))
        yield from scan.cold(bench, home)
        if shape == "giant":
            yield scan.memory(bench, home)
