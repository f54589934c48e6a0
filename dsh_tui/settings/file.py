"""Read the settings file, once or whenever it changes."""

import time
from pathlib import Path
from typing import Any
lazy import tomllib

from msgspec.structs import replace
lazy import platformdirs

from dsh_tui.errors import BadSettings, describe
from dsh_tui.messages import Text, msg
from dsh_tui.settings.schema import DEFAULTS, Check, Settings, parse

_LARGEST_FILE = 1 << 20
_EDITOR_SAVES_WITHIN = 0.1  # seconds


def default_path() -> Path:
    return platformdirs.user_config_path("dsh-tui", appauthor=False) / "config.toml"


def _unreadable(path: Path, error: Exception) -> BadSettings:
    return BadSettings(msg("{path} cannot be read: {cause}", path=str(path), cause=describe(error)))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError(msg("it is over the limit of 1 MiB"))
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeError:
        raise BadSettings(msg("{path} is not UTF-8 text; save it as UTF-8", path=str(path))) from None
    except (OSError, ValueError, RecursionError) as error:
        raise _unreadable(path, error) from None


def written(path: Path) -> dict[str, object]:
    """The values in the file, by full key, as the user wrote them. Only a file that is surely absent has none."""
    try:
        path.lstat()
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise _unreadable(path, error) from None
    flat: dict[str, object] = {}
    for section, members in read_toml(path).items():
        if isinstance(members, dict):
            flat |= {f"{section}.{name}": value for name, value in members.items()}
        else:
            flat[section] = members
    return flat


def load(path: Path) -> Settings:
    return parse(written(path))


def _stamp(path: Path) -> tuple[int, ...] | None:
    """None for a file that is missing or empty."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode) if status.st_size else None


class SettingsFile:
    """The settings of a long-running program: the last good ones stay in force, and `error` says why."""

    def __init__(self, path: Path, check: Check = lambda settings: None, without_dsh: bool = False) -> None:
        self.path = path
        self.current = replace(DEFAULTS, without_dsh=without_dsh)
        self.error: Text = ""
        self.check = check
        self._stamp: object = ()
        self.reload()

    def reload(self) -> bool:
        """Whether the file changed, or what is wrong with it."""
        before = (self._stamp, self.error)
        stamp = _stamp(self.path)
        if stamp == self._stamp and not self.error:  # an error may lie elsewhere, as in a theme's file
            return False
        if self._stamp and not stamp:  # halfway through an editor's save, the default rules must not come into force
            time.sleep(_EDITOR_SAVES_WITHIN)
            stamp = _stamp(self.path)
        try:
            loaded = load(self.path)
            self.check(loaded)
            self.current = replace(loaded, without_dsh=self.current.without_dsh)
            self.error = ""
        except BadSettings as error:
            self.error = error.message
        self._stamp = stamp
        return (stamp, self.error) != before
