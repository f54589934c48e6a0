"""Which release of DSH a program is, and what that release can do."""

import contextlib
import re
from pathlib import Path

from dsh_tui.dsh import codec

PACKAGE = "@deepseek-ai/dsh"

_FIRST_WITH_LOCKS = (0, 1, 5)
_FORMAT_SINCE = (((0, 2), 4), ((0, 1, 5), 3))


def _version(release: str | None) -> tuple[int, ...]:
    """An unknown release counts as the oldest."""
    return tuple(map(int, re.findall(r"\d+", release or "")[:3]))


def takes_locks(release: str | None) -> bool:
    return _version(release) >= _FIRST_WITH_LOCKS


def newest_format(release: str | None) -> int:
    """The newest log format that it surely reads."""
    return next((number for since, number in _FORMAT_SINCE if _version(release) >= since), 0)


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
