"""The headline: reading the mixed corpus, cold and warm."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Figure, megabytes, seconds
from benchmarks.measure import side_by_side

_COUNTS = ("input", "cache_read", "cache_write", "output")


def against_tokscale(what: str, ours: float, theirs: float) -> Figure:
    return Figure(what, seconds(ours), f"{theirs / ours:.1f}x as fast as tokscale's {seconds(theirs)}")


def against_limit(what: str, ours: float, limit: float) -> Figure:
    return Figure(what, seconds(ours), f"{ours / limit:.1f}x only decompressing, {seconds(limit)}")


def check_figures(bench: Bench, home: Path) -> Figure:
    """Speed counts only while every session's tokens equal the ledger's."""
    listed, ledger = bench.value(home, "list")["sessions"], home / "ledger.json"
    what = f"{home.name}: {len(listed):,} session{'' if len(listed) == 1 else 's'}"
    size = megabytes(sum(each["bytes"] for each in listed))
    if not ledger.exists():
        return Figure(what, size, "no ledger to check")
    served = {
        session_id: [
            sum(truth["usage"].get(why, {}).get(name, 0) for why in ("agent", "compaction")) for name in _COUNTS
        ]
        for session_id, truth in json.loads(ledger.read_text())["sessions"].items()
    }
    if {each["id"]: [each["tokens"][name] for name in _COUNTS] for each in listed if not each["problems"]} != served:
        raise SystemExit(f"the figures for {home} differ from its ledger")
    return Figure(what, size, "tokens equal the ledger")


def cold(bench: Bench, home: Path) -> Iterator[Figure]:
    yield check_figures(bench, home)
    programs = bench.ours(home, "list", "--json"), bench.tokscale(home), bench.limit(home)
    ours, tokscale, limit = side_by_side(programs, bench.runs, cold=True)
    yield against_limit("list --json, cold", ours.wall, limit.wall)
    if json.loads(bench.tokscale(home).output())["entries"]:
        yield against_tokscale("list --json, cold", ours.wall, tokscale.wall)
        yield against_tokscale("list --json, cold, CPU time", ours.cpu, tokscale.cpu)
    else:
        yield Figure("list --json, cold", seconds(ours.wall), "tokscale finds no tokens in this home")


def memory(bench: Bench, home: Path) -> Figure:
    ours, tokscale = bench.ours(home, "list", "--json").peak_memory(), bench.tokscale(home).peak_memory()
    return Figure("peak PSS, cold", megabytes(ours), f"{ours / tokscale:.2f} of tokscale's {megabytes(tokscale)}")


def warm(bench: Bench, home: Path) -> Iterator[Figure]:
    commands = ("list --json", "usage --json", "status")
    programs = [bench.tokscale(home), *(bench.ours(home, *command.split()) for command in commands)]
    side_by_side(programs, 1)
    tokscale, *ours = side_by_side(programs, 3 * bench.runs)
    for command, timing in zip(commands, ours, strict=True):
        yield against_tokscale(f"{command}, warm", timing.wall, tokscale.wall)


def run(bench: Bench) -> Iterator[Figure]:
    yield from cold(bench, bench.mixed)
    yield memory(bench, bench.mixed)
    yield from warm(bench, bench.mixed)
