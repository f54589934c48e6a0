"""The settings file. Each setting is declared once, in `SETTINGS`."""

import os
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from dsh_tui import units
from dsh_tui.errors import Failure, describe
from dsh_tui.files import write_atomically

URL_VARIABLE = "DSH_TUI_WEB_URL"
_LARGEST_FILE = 1 << 20
_Rate = Annotated[float, Meta(ge=0, le=1e6)]


class BadSettings(Failure):
    code = "settings"
    status = 2


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Per million tokens, as cache hit, miss and output, and optionally cache write."""

    model: str
    provider: str = "*"
    since: Any = 0  # epoch milliseconds once parsed
    usd: Annotated[tuple[_Rate, ...], Meta(min_length=3, max_length=4)] | None = None
    cny: Annotated[tuple[_Rate, ...], Meta(min_length=3, max_length=4)] | None = None
    peak: _Rate = 1  # what DeepSeek's peak hours multiply it by


class Settings(Struct, frozen=True):
    auto: bool
    dry_run: bool
    one_shot_idle: int | None
    subagent_idle: int | None
    main_idle: int | None
    max_sessions: int
    reconcile_every: int | None
    archive_retention: int | None
    live_window: int
    auto_vacuum: bool
    refresh: int
    theme: str
    glyphs: str
    toast: bool
    bell: bool
    terminal: bool
    command: str
    long_turn: int | None
    currency: str
    holidays: tuple[date, ...]
    prices: tuple[Price, ...]
    url: str
    program: str
    timeout: int
    keys: dict[str, str] = {}

    @property
    def web_url(self) -> str:
        return os.environ.get(URL_VARIABLE, "").strip() or self.url


Check = Callable[[Settings], None]
"""Raises `BadSettings` for what only a higher layer can judge: the names of themes, actions and keys."""


def _switch(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "on", "yes", "false", "off", "no"):
        raise ValueError("true or false")
    return word in ("true", "on", "yes")


def _whole_number(value: object) -> int:
    if not re.fullmatch(r"\d{1,9}", str(value).strip()):
        raise ValueError("a whole number, or 0 for no cap")
    return int(str(value))


def _span(least: str) -> Callable[[object], int]:
    def parse(value: object) -> int:
        if (span := units.parse_duration(str(value))) < units.parse_duration(least):
            raise ValueError(f'at least "{least}"')
        return span

    return parse


def _span_or_never(least: str) -> Callable[[object], int | None]:
    def parse(value: object) -> int | None:
        word = str(value).strip().lower()
        if word in ("never", "off"):
            return None
        try:
            if word == "0":  # some mean "at once" by it, and others "never"
                raise ValueError("a duration with a unit")
            return _span(least)(value)
        except ValueError as error:
            raise ValueError(f'{error}, or "never"') from None

    return parse


def _one_of(*allowed: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        for choice in allowed:
            if str(value).strip().lower() == choice.lower():
                return choice
        raise ValueError(" or ".join(f'"{choice}"' for choice in allowed))

    return parse


def _words(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip()


def _url(value: object) -> str:
    url = _words(value).removeprefix("dsh web:").strip()
    if url and not re.fullmatch(r"https?://[^\s/]+\S*", url):
        raise ValueError("the URL that `dsh web` printed")
    return url


def _dates(value: object) -> tuple[date, ...]:
    try:
        return msgspec.convert(value, tuple[date, ...])
    except msgspec.ValidationError:
        raise ValueError("a list of dates, such as [2027-02-09]") from None


def _price_start(value: object) -> int:
    moment = datetime.fromisoformat(str(value))
    start = int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    if start % (15 * units.MINUTE):
        raise ValueError("`since` must fall on a quarter of an hour")
    return start


def parse_prices(value: object) -> tuple[Price, ...]:
    try:
        prices = msgspec.convert(value, tuple[Price, ...])
        return tuple(msgspec.structs.replace(each, since=each.since and _price_start(each.since)) for each in prices)
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"tables with model, and usd or cny as [hit, miss, output] ({error})") from None


class Setting(NamedTuple):
    key: str
    default: object
    parse: Callable[[object], object]
    help: str
    secret: bool = False

    @property
    def name(self) -> str:
        return self.key.partition(".")[2]


_IDLE = _span_or_never("0s")
SETTINGS = {
    setting.key: setting
    for setting in (
        Setting("cleanup.auto", False, _switch, "Apply the rules while the app is open; `watch` always does"),
        Setting("cleanup.dry_run", False, _switch, "Automatic cleanup only logs what it would do"),
        Setting("cleanup.one_shot_idle", "3m", _IDLE, "Archive a finished one-shot subagent after this long"),
        Setting("cleanup.subagent_idle", "7d", _IDLE, "Archive any other subagent after this long"),
        Setting("cleanup.main_idle", "7d", _IDLE, "Archive a family once all of it has been idle this long"),
        Setting("cleanup.max_sessions", 400, _whole_number, "Archive the oldest beyond this many; 0 for no cap"),
        Setting("cleanup.reconcile_every", "60m", _span_or_never("1s"), "The full scan for what events missed"),
        Setting("cleanup.archive_retention", "never", _span_or_never("1s"), "Delete what was archived this long ago"),
        Setting("cleanup.live_window", "2m", _span("0s"), "No rule or vacuum takes a log written this recently"),
        Setting("cleanup.auto_vacuum", False, _switch, "Vacuum at start-up, and at each reconciliation in `watch`"),
        Setting("display.refresh", "30s", _span("1s"), "The slowest that any figure on screen may lag"),
        Setting("display.theme", "dark", _words, "dark, light, terminal, colorblind, or one of your own"),
        Setting(
            "display.glyphs", "auto", _one_of("auto", "braille", "blocks", "ascii"), "auto, braille, blocks or ascii"
        ),
        Setting("alerts.toast", True, _switch, "Show alerts in the app"),
        Setting("alerts.bell", False, _switch, "Ring the terminal's bell"),
        Setting("alerts.terminal", False, _switch, "Send a terminal notification, which crosses SSH and tmux"),
        Setting("alerts.command", "", _words, "A shell command that gets each alert as JSON on stdin"),
        Setting("alerts.long_turn", "2m", _IDLE, "Tell when a turn that took this long has finished"),
        Setting("cost.currency", "USD", _one_of("USD", "CNY"), "USD or CNY"),
        Setting("cost.holidays", [], _dates, "More Chinese public holidays, which are off-peak"),
        Setting("cost.prices", [], parse_prices, "Your own prices, which come before ours"),
        Setting("dsh.url", "", _url, f"The URL that `dsh web` printed; {URL_VARIABLE} comes first", secret=True),
        Setting("dsh.program", "dsh", _words, "The DSH program, for a handoff by the agent"),
        Setting("dsh.timeout", "10m", _span("1s"), "How long the agent may take to write a handoff"),
    )
}
DEFAULTS = Settings(**{setting.name: setting.parse(setting.default) for setting in SETTINGS.values()})  # type: ignore[arg-type]


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_config_path("dsh-tui", appauthor=False) / "config.toml"


def find(key: str) -> Setting:
    """By its full key, or by its name alone."""
    for setting in SETTINGS.values():
        if key in (setting.key, setting.name):
            return setting
    raise _unknown(key)


def _unknown(key: str) -> BadSettings:
    import difflib

    by_name = {setting.name: setting.key for setting in SETTINGS.values()}
    close = difflib.get_close_matches(key.rpartition(".")[2].lower(), by_name, 1)
    hint = f"did you mean {by_name[close[0]]}?" if close else "`dsh-tui config` lists them"
    return BadSettings(f"{key} is not a setting; {hint}")


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError("it is over the limit of 1 MiB")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeError:
        raise BadSettings(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError, RecursionError) as error:
        raise BadSettings(f"{path} cannot be read: {describe(error)}") from None


def written(path: Path) -> dict[str, object]:
    """The values in the file, by full key, as the user wrote them."""
    return _flatten(read_toml(path)) if os.path.lexists(path) else {}


def _flatten(document: dict[str, Any]) -> dict[str, object]:
    flat: dict[str, object] = {}
    for section, members in document.items():
        flat |= {f"{section}.{k}": v for k, v in members.items()} if isinstance(members, dict) else {section: members}
    return flat


def parse(values: dict[str, object]) -> Settings:
    changes: dict[str, object] = {}
    keys = {}
    for key, value in values.items():
        if key not in SETTINGS and not key.startswith("keys."):
            raise _unknown(key)
        setting = SETTINGS.get(key)
        try:
            if setting:
                changes[setting.name] = setting.parse(value)
            else:
                keys[key.removeprefix("keys.")] = _words(value)
        except ValueError as error:
            shown = "" if isinstance(value, list) or (setting and setting.secret) else f", not {as_toml(value)}"
            raise BadSettings(f"{key} must be {error}{shown}") from None
    return msgspec.structs.replace(DEFAULTS, keys=keys, **changes)


def load(path: Path) -> Settings:
    return parse(written(path))


def as_toml(value: object) -> str:
    import tomlkit

    if isinstance(value, list):
        inline = tomlkit.array()
        inline.extend(value)
        return inline.as_string()
    return tomlkit.item(value).as_string().strip()


def shown(path: Path) -> dict[str, object]:
    """Every setting's value as written or by default, with secrets hidden."""
    values = {key: setting.default for key, setting in SETTINGS.items()} | written(path)
    return {
        key: "(hidden)" if value and key in SETTINGS and SETTINGS[key].secret else value
        for key, value in values.items()
    }


def _typed_value(key: str, typed: str) -> object:
    import tomllib

    setting = SETTINGS.get(key)
    if setting is None or isinstance(setting.default, str):
        return typed
    try:
        return tomllib.loads(f"value = {typed}")["value"] if isinstance(setting.default, list) else setting.parse(typed)
    except ValueError:
        return typed  # `parse` says what is wrong with it


def save(path: Path, key: str, typed: str | None, check: Check, dry_run: bool = False) -> str:
    """Set one value, or reset it with None. The user's comments stay. Returns the full key."""
    import tomlkit

    if not key.startswith("keys.") and not (typed is None and key in written(path)):
        key = find(key).key
    section, _, name = key.partition(".")
    document = tomlkit.parse(path.read_text("utf-8-sig") if written(path) or path.exists() else "")
    if typed is None:
        (document.get(section, {}) if name else document).pop(name or section, None)
    else:
        value = _typed_value(key, typed)
        remapped = {
            name: keys for name, keys in written(path).items() if name.startswith("keys.") and section == "keys"
        }
        check(parse(remapped | {key: value}))
        document.setdefault(section, tomlkit.table())[name] = value
    if not dry_run:
        write_atomically(path.resolve(), tomlkit.dumps(document).encode())  # through a link to the user's dotfiles
    return key


class SettingsFile:
    """The settings of a long-running program: the last good ones stay in force, and `error` says why."""

    def __init__(self, path: Path, check: Check = lambda settings: None) -> None:
        self.path, self._check = path, check
        self.current, self.error = DEFAULTS, ""
        self._stamp: object = ()
        self.reload()

    def reload(self) -> bool:
        """Whether the file changed."""
        try:
            status = self.path.stat()
            stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode
        except OSError:
            stamp = None
        if stamp == self._stamp:
            return False
        try:
            loaded = load(self.path)
            self._check(loaded)
            self.current, self.error = loaded, ""
        except BadSettings as error:
            self.error = str(error)
        self._stamp = stamp
        return True
