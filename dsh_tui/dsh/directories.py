"""Working directories as logs name them, which may be in the manner of another operating system."""

import os
import re
import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

from dsh_tui.files import children

_WINDOWS = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\")


def is_windows_path(path: str) -> bool:
    return bool(_WINDOWS.match(path))


def _parts(path: str) -> tuple[str, ...]:
    if not is_windows_path(path):
        return PurePosixPath(path).parts
    plain = PureWindowsPath(path.replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\"))
    return (plain.drive, *plain.parts[1:])


def _comparable(parts: tuple[str, ...], *, ignore_case: bool) -> list[str]:
    """macOS spells an accent apart from its letter, and a keyboard does not."""
    return [unicodedata.normalize("NFC", part.lower() if ignore_case else part) for part in parts]


def below(path: str | None, top: str | None) -> tuple[str, ...] | None:
    """The names that lead from `top` down to `path`. None if it is neither `top` nor under it."""
    if not (path and top):
        return None
    parts = _parts(path)
    start = _parts(top)
    ignore_case = is_windows_path(top)
    if _comparable(parts[: len(start)], ignore_case=ignore_case) != _comparable(start, ignore_case=ignore_case):
        return None
    return parts[len(start) :]


def _spelling_in(directory: str, name: str) -> str:
    """Windows takes a name in any case, so a log may not spell it as the disk does."""
    if os.path.exists(os.path.join(directory, name)):
        return name
    alike = [entry.name for entry in children(directory) if entry.name.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else name


def rebased(path: str | None, old: str | None, new: str) -> str | None:
    """Where `path` is now that `old` has become `new`. None if it was not under `old`."""
    if (names := below(path, old)) is None:
        return None
    for name in names:
        new = os.path.join(new, _spelling_in(new, name) if is_windows_path(old or "") else name)
    return new
