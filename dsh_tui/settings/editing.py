"""Show settings to their user, and change one in the file with its comments kept."""

import contextlib
from pathlib import Path
from typing import NamedTuple
lazy import tomllib

from msgspec import structs
lazy import tomlkit

from dsh_tui import units
from dsh_tui.errors import BadSettings
from dsh_tui.files import write_atomically
from dsh_tui.messages import Message, msg
from dsh_tui.settings.file import written
from dsh_tui.settings.schema import SETTINGS, Check, Settings, find, parse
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
        if key.startswith("budget.") and units.split_money(typed)[1]:
            return typed  # so that its currency is checked
        if setting and not isinstance(setting.default, str):
            return setting.parse(typed)
    return typed


class Edit(NamedTuple):
    """One setting's change, checked and ready to be written."""

    path: Path
    key: str  # in full
    content: str | None  # None if the file stays as it is
    result: Settings | None  # None while the file has another fault

    def write(self) -> None:
        if self.content is not None:
            write_atomically(self.path.resolve(), self.content.encode())  # through a link to the user's dotfiles


def _in_force(values: dict[str, object], check: Check) -> Settings | None:
    try:
        check(settings := parse(values))
    except BadSettings:
        return None
    return settings


def edit(path: Path, key: str, typed: str | None, check: Check) -> Edit:
    """Set one value, or reset it with None, which also takes out a misspelt key."""
    before = written(path)
    if not key.startswith("keys.") and not (typed is None and key in before):
        key = find(key).key
    after = {other: value for other, value in before.items() if other != key}
    if typed is None and key not in before:
        return Edit(path, key, content=None, result=_in_force(after, check))
    section, _, name = key.partition(".")
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    if typed is None:
        del (document[section] if name else document)[name or section]
    elif section in before:
        raise BadSettings(
            msg("{name} must be a section, [{name}]; take it out with `dsh-tui config {name} --reset`", name=section)
        )
    else:
        after[key] = value = _typed_value(key, typed)
        rivals = {other: keys for other, keys in before.items() if other.startswith("keys.") and section == "keys"}
        if section == "budget":
            rivals = {other: each for other, each in before.items() if other == "cost.currency"}
        check(parse(rivals | {key: value}))  # a fault elsewhere must not stand in the way of mending this one
        document.setdefault(section, tomlkit.table())[name] = value
    return Edit(path, key, tomlkit.dumps(document), _in_force(after, check))


def reading_of(key: str, settings: Settings) -> Message | None:
    """A duration in words, since "6m" can be typed for six months."""
    setting = SETTINGS.get(key)
    value = structs.asdict(settings)[setting.name] if setting and isinstance(setting.default, str) else None
    return units.spelt_out(value) if isinstance(value, int) else None
