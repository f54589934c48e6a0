"""Measure dsh-tui, tokscale and the decompress-only limit side by side."""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench

# Each is a module here, whose `run(bench)` yields `Figure`s.
SECTIONS = ("scan", "shapes", "detail", "commands", "housekeeping", "following", "screen", "views")
ON_REQUEST = ("visiting", "scale")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"by default {' '.join(SECTIONS)}; also {' '.join(ON_REQUEST)}")
    add("--runs", type=int, default=3, help="each time is the median of this many (default 3)")
    add("--sessions", type=int, default=1500, help="the size of the corpus (default 1500)")
    add("--seed", type=int, default=1)
    add("--seconds", type=float, default=60, help="how long a CPU load is watched (default 60)")
    add("--cache", type=Path, default=Path(__file__).parent.parent / ".cache/benchmarks", help="for all that is made")
    add("--homes", type=Path, help="recorded homes to clone, named as in templates.py; else the real DSH records them")
    add("--corpus", type=Path, help="a home to use as the mixed corpus; it is never changed")
    add("--tokscale", type=Path, help="the program; else npm fetches it")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections).difference(SECTIONS, ON_REQUEST):
        parser.error(f"no such section: {', '.join(unknown)}")
    return arguments


def main() -> None:
    arguments = _arguments()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in arguments.sections or SECTIONS:
        print(f"\n| {name:<52} | {'Ours':>10} | {'Against':<42} |\n|{'-' * 54}|{'-' * 11}:|{'-' * 44}|", flush=True)
        with tempfile.TemporaryDirectory(dir=arguments.cache, prefix="scratch-") as scratch:
            for figure in import_module(f"benchmarks.{name}").run(Bench(arguments, Path(scratch).resolve())):
                print(f"| {figure.what:<52} | {figure.ours:>10} | {figure.against:<42} |", flush=True)


if __name__ == "__main__":
    main()
