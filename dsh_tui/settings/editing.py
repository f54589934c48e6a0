"""Show settings to their user, and change one in the file with its comments kept."""

import contextlib
from pathlib import Path
lazy import tomllib

lazy import tomlkit

from dsh_tui.files import write_atomically
from dsh_tui.settings.file import written
from dsh_tui.settings.schema import SETTINGS, BadSettings, Check, find, parse
from dsh_tui.text import HIDDEN, without_token


def presentable(key: str, value: object) -> object:
    if value and key in SETTINGS and SETTINGS[key].secret:
        return HIDDEN
    return without_token(value) if isinstance(value, str) else value


def shown(path: Path) -> dict[str, object]:
    """Every setting's value as written or by default, with secrets hidden."""
    values = {key: setting.default for key, setting in SETTINGS.items()} | written(path)
    return {key: presentable(key, value) for key, value in values.items()}


def _typed_value(key: str, typed: str) -> object:
    """What cannot be understood stays text, and `parse` then says what is wrong with it."""
    setting = SETTINGS.get(key)
    with contextlib.suppress(ValueError):
        if setting and isinstance(setting.default, list):
            value = tomllib.loads(f"value = {typed}")["value"]
            return value if isinstance(value, list) else [value]
        if setting and not isinstance(setting.default, str):
            return setting.parse(typed)
    return typed


def save(path: Path, key: str, typed: str | None, check: Check, dry_run: bool = False) -> str:
    """Set one value, or reset it with None, which also takes out a misspelt key. Returns the full key."""
    before = written(path)
    if not key.startswith("keys.") and not (typed is None and key in before):
        key = find(key).key
    if typed is None and key not in before:
        return key
    section, _, name = key.partition(".")
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    if typed is None:
        del (document[section] if name else document)[name or section]
    elif section in before:
        raise BadSettings(
            f"{section} must be a section, [{section}]; take it out with `dsh-tui config {section} --reset`"
        )
    else:
        value = _typed_value(key, typed)
        rivals = {other: keys for other, keys in before.items() if other.startswith("keys.") and section == "keys"}
        check(parse(rivals | {key: value}))  # a fault elsewhere must not stand in the way of mending this one
        document.setdefault(section, tomlkit.table())[name] = value
    if not dry_run:
        write_atomically(path.resolve(), tomlkit.dumps(document).encode())  # through a link to the user's dotfiles
    return key
