"""Ten times the corpus: about 5 GB, which should fit in the page cache."""

from collections.abc import Iterator

from benchmarks import scan, screen
from benchmarks.bench import Bench, Figure, megabytes, seconds
from benchmarks.measure import side_by_side


def run(bench: Bench) -> Iterator[Figure]:
    homes = bench.mixed, bench.cloned("mixed", 10 * bench.arguments.sessions)
    yield scan.check_figures(bench, homes[1])
    programs = [bench.ours(home, "list", "--json") for home in homes]
    once, tenfold = side_by_side(programs, bench.runs, cold=True)
    yield Figure("list --json, cold", seconds(tenfold.wall), f"{tenfold.wall / once.wall:.1f}x the corpus's")
    yield Figure("peak PSS, cold", megabytes(programs[1].peak_memory()))
    yield from scan.warm(bench, homes[1])
    yield from screen.starting(bench, homes[1])
    yield from screen.using(bench, homes[1])
