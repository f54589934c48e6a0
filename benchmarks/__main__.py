"""Measure dsh-tui, tokscale and the decompress-only limit side by side."""

import argparse
import os
import platform
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench, Figure

# Each is a module here, whose `run(bench)` yields `Figure`s.
SECTIONS = ("scan", "shapes", "detail", "commands", "housekeeping", "following", "screen", "views")
ON_REQUEST = ("visiting", "scale")
_CHECKOUT = Path(__file__).parent.parent


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"by default {' '.join(SECTIONS)}; also {' '.join(ON_REQUEST)}")
    add("--runs", type=int, default=3, help="each time is the median of this many (default 3)")
    add("--sessions", type=int, default=1500, help="the size of the corpus (default 1500)")
    add("--seed", type=int, default=1)
    add("--seconds", type=float, default=60, help="how long a CPU load is watched (default 60)")
    add("--cache", type=Path, default=_CHECKOUT / ".cache/benchmarks", help="for all that is made")
    add("--homes", type=Path, help="recorded homes to clone, named as in templates.py; else the real DSH records them")
    add("--corpus", type=Path, help="a home to use as the mixed corpus; it is never changed")
    add("--tokscale", type=Path, help="the program; else npm fetches it")
    add("--against", type=Path, metavar="CHECKOUT", help="also time the dsh-tui of another checkout")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections).difference(SECTIONS, ON_REQUEST):
        parser.error(f"no such section: {', '.join(unknown)}")
    return arguments


def _figures(name: str, arguments: argparse.Namespace, checkout: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=arguments.cache, prefix="scratch-") as scratch:
        yield from import_module(f"benchmarks.{name}").run(Bench(arguments, Path(scratch).resolve(), checkout))


def _compared(name: str, arguments: argparse.Namespace) -> Iterator[Figure]:
    """One after the other, since a section may leave an app running between two of its figures."""
    earlier = list(_figures(name, arguments, arguments.against.resolve()))
    for ours, theirs in zip(_figures(name, arguments, _CHECKOUT), earlier, strict=True):
        yield ours._replace(against=f"{theirs.ours} in the other checkout")


def main() -> None:
    arguments = _arguments()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in arguments.sections or SECTIONS:
        print(f"\n| {name:<52} | {'Ours':>10} | {'Against':<42} |\n|{'-' * 54}|{'-' * 11}:|{'-' * 44}|", flush=True)
        for figure in _compared(name, arguments) if arguments.against else _figures(name, arguments, _CHECKOUT):
            print(f"| {figure.what:<52} | {figure.ours:>10} | {figure.against:<42} |", flush=True)


if __name__ == "__main__":
    main()
