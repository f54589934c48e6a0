"""The user's settings."""

from dsh_tui.settings.file import SettingsFile, default_path, load, read_toml, written
from dsh_tui.settings.schema import (
    DEFAULTS,
    SETTINGS,
    URL_VARIABLE,
    Check,
    Setting,
    Settings,
    as_toml,
    find,
    parse,
)
from dsh_tui.settings.values import Price, parse_prices
lazy from dsh_tui.settings.editing import Edit, edit, presentable, reading_of, shown

__all__ = [
    "DEFAULTS",
    "SETTINGS",
    "URL_VARIABLE",
    "Check",
    "Edit",
    "Price",
    "Setting",
    "Settings",
    "SettingsFile",
    "as_toml",
    "default_path",
    "edit",
    "find",
    "load",
    "parse",
    "parse_prices",
    "presentable",
    "read_toml",
    "reading_of",
    "shown",
    "written",
]
