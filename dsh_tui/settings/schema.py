"""Every setting, declared once, and the check of a set of values against them."""

import os
from collections.abc import Callable
from datetime import date
from typing import NamedTuple
lazy import difflib

import msgspec
from msgspec import Struct
lazy import tomlkit

from dsh_tui import units
from dsh_tui.errors import BadSettings, describe
from dsh_tui.messages import Message, Text, msg
from dsh_tui.settings import values
from dsh_tui.settings.values import Price
from dsh_tui.text import without_token

URL_VARIABLE = "DSH_TUI_WEB_URL"


class Settings(Struct, frozen=True, kw_only=True):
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
    exchange_rate: float
    day_budget: float
    month_budget: float
    session_budget: float
    url: str
    program: str
    timeout: int
    keys: dict[str, str] = {}
    without_dsh: bool = False  # for a made-up home, which the user's own DSH must not hear of

    @property
    def web_url(self) -> str:
        return "" if self.without_dsh else os.environ.get(URL_VARIABLE, "").strip() or self.url


type Check = Callable[[Settings], None]
"""Raises `BadSettings` for what only a higher layer can judge: the names of themes, actions and keys."""


class Setting(NamedTuple):
    key: str
    default: object
    parse: Callable[[object], object]
    help: Message
    secret: bool = False

    @property
    def name(self) -> str:
        section, _, name = self.key.partition(".")
        return f"{name}_budget" if section == "budget" else name


_IDLE = values.span_or_never("0s")
SETTINGS = {
    setting.key: setting
    for setting in (
        Setting("cleanup.auto", False, values.switch, msg("Apply the rules while the app or `watch` runs")),
        Setting("cleanup.dry_run", False, values.switch, msg("Automatic cleanup only logs what it would do")),
        Setting("cleanup.one_shot_idle", "3m", _IDLE, msg("Archive a finished one-shot subagent after this long")),
        Setting("cleanup.subagent_idle", "7d", _IDLE, msg("Archive any other subagent after this long")),
        Setting("cleanup.main_idle", "7d", _IDLE, msg("Archive a family once all of it has been idle this long")),
        Setting("cleanup.max_sessions", 400, values.cap, msg("Archive the oldest beyond this many; 0 for no cap")),
        Setting(
            "cleanup.reconcile_every", "60m", values.span_or_never("1s"), msg("The full scan for what events missed")
        ),
        Setting(
            "cleanup.archive_retention",
            "never",
            values.span_or_never("1d"),
            msg("Delete what was archived this long ago"),
        ),
        Setting(
            "cleanup.live_window", "2m", values.span("0s"), msg("No rule or vacuum takes a log written this recently")
        ),
        Setting(
            "cleanup.auto_vacuum",
            False,
            values.switch,
            msg("Vacuum at start-up, and at each reconciliation in `watch`"),
        ),
        Setting("display.refresh", "30s", values.span("1s"), msg("The slowest that any figure on screen may lag")),
        Setting("display.theme", "dark", values.words, msg("dark, light, terminal, colorblind, or one of your own")),
        Setting(
            "display.glyphs",
            "auto",
            values.one_of("auto", "braille", "blocks", "ascii"),
            msg("auto, braille, blocks or ascii"),
        ),
        Setting("alerts.toast", True, values.switch, msg("Show alerts in the app")),
        Setting("alerts.bell", False, values.switch, msg("Ring the terminal's bell")),
        Setting(
            "alerts.terminal", False, values.switch, msg("Send a terminal notification, which crosses SSH and tmux")
        ),
        Setting("alerts.command", "", values.words, msg("A shell command that gets each alert as JSON on stdin")),
        Setting("alerts.long_turn", "2m", _IDLE, msg("Tell when a turn that took this long has finished")),
        Setting("cost.currency", "USD", values.one_of("USD", "CNY"), msg("USD or CNY")),
        Setting("cost.holidays", [], values.dates, msg("More Chinese public holidays, which are off-peak")),
        Setting("cost.prices", [], values.parse_prices, msg("Your own prices, which come before ours")),
        Setting("cost.exchange_rate", 0, values.exchange_rate, msg("Yuan to the dollar, for prices in the other one")),
        Setting("budget.day", 0, values.amount, msg("Alert at 80% and 100% of this cost in a day; 0 for none")),
        Setting("budget.month", 0, values.amount, msg("The same for a calendar month")),
        Setting("budget.session", 0, values.amount, msg("The same for one session with its subagents")),
        Setting(
            "dsh.url",
            "",
            values.url,
            msg("The URL that `dsh web` printed; {variable} comes first", variable=URL_VARIABLE),
            secret=True,
        ),
        Setting("dsh.program", "dsh", values.words, msg("What starts DSH: a name, a path, or a command such as npx")),
        Setting("dsh.timeout", "10m", values.span("1s"), msg("How long the agent may take to write a handoff")),
    )
}
DEFAULTS = Settings(**{setting.name: setting.parse(setting.default) for setting in SETTINGS.values()})  # type: ignore[arg-type]


def find(key: str) -> Setting:
    """By its full key, or by its name alone."""
    for setting in SETTINGS.values():
        if key in (setting.key, setting.name):
            return setting
    raise _unknown(key)


def _unknown(key: str) -> BadSettings:
    by_name = {setting.name: setting.key for setting in SETTINGS.values()}
    close = difflib.get_close_matches(key.rpartition(".")[2].lower(), by_name, n=1)
    typed = without_token(key)
    if close:
        return BadSettings(msg("{key} is not a setting; did you mean {similar}?", key=typed, similar=by_name[close[0]]))
    return BadSettings(msg("{key} is not a setting; `dsh-tui config` lists them", key=typed))


def _not_allowed(key: str, value: object, allowed: Text) -> BadSettings:
    if isinstance(value, (list, dict)) or (key in SETTINGS and SETTINGS[key].secret):
        return BadSettings(msg("{key} must be {allowed}", key=key, allowed=allowed))
    given = without_token(as_toml(value))
    return BadSettings(msg("{key} must be {allowed}, not {given}", key=key, allowed=allowed, given=given))


def parse(written: dict[str, object]) -> Settings:
    changes: dict[str, object] = {}
    keys = {}
    for key, value in written.items():
        if key not in SETTINGS and not key.startswith("keys."):
            raise _unknown(key)
        setting = SETTINGS.get(key)
        try:
            if setting:
                changes[setting.name] = setting.parse(value)
            else:
                keys[key.removeprefix("keys.")] = values.key_names(value)
        except ValueError as error:
            raise _not_allowed(key, value, describe(error)) from None
    settings = msgspec.structs.replace(DEFAULTS, keys=keys, **changes)
    _check_currencies(written, settings)
    return settings


def _check_currencies(written: dict[str, object], settings: Settings) -> None:
    for key, value in written.items():
        if key.startswith("budget.") and values.amount(value):
            try:
                units.parse_money(str(value), settings.currency)
            except ValueError as error:
                raise _not_allowed(key, value, describe(error)) from None


def as_toml(value: object) -> str:
    if isinstance(value, list):
        inline = tomlkit.array()
        inline.extend(value)
        return inline.as_string()
    return tomlkit.item(value).as_string().strip()
