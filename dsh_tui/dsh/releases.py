"""Which release of DSH a program is, and what that release can do."""

import contextlib
import re
from pathlib import Path

from dsh_tui.dsh import codec

PACKAGE = "@deepseek-ai/dsh"
LATEST = "0.2.1"  # whose rules we know

_FIRST_WITH_LOCKS = (0, 1, 5)
_FORMAT_SINCE = (((0, 2), 4), ((0, 1, 5), 3))


def version(release: str | None) -> tuple[int, ...]:
    """An unknown release counts as the oldest."""
    return tuple(map(int, re.findall(r"\d+", release or "")[:3]))


def takes_locks(release: str | None) -> bool:
    return version(release) >= _FIRST_WITH_LOCKS


def newest_format(release: str | None) -> int:
    """The newest log format that it surely reads."""
    return next((number for since, number in _FORMAT_SINCE if version(release) >= since), 0)


def writer_of(log_format: int) -> str:
    """The first release that we know to write it, or failing that to read it."""
    if log_format == 0:
        return "0.1.1"
    return "0.1.5" if log_format <= 3 else LATEST


def checks_steps(release: str) -> bool:
    """Whether it is one of the first, whose SDK profile refuses turns and steps that are out of order."""
    return version(release) < (0, 1, 2)


def package_in(directory: Path) -> tuple[str, str] | None:
    """The name and version that its package.json gives."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        package = codec.load((directory / "package.json").read_bytes())
        return str(package["name"]), str(package.get("version", ""))
    return None


def release_beside(program: Path) -> str | None:
    for directory in program.resolve().parents[:4]:
        for place in (directory, directory / "node_modules" / PACKAGE):  # the second for npm's wrapper scripts
            if (package := package_in(place)) and package[0] == PACKAGE:
                return package[1]
        for pattern in ("", "lib/python*/site-packages/"):
            for info in directory.glob(f"{pattern}deepseek_harness_runtime*.dist-info"):
                return info.name.removesuffix(".dist-info").partition("-")[2]
    return None
