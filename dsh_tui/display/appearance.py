"""Themes: a colour for each role, from the files that we ship and those beside the user's settings."""

import re
from pathlib import Path

from dsh_tui.display.actions import Keymap
from dsh_tui.errors import BadSettings
from dsh_tui.settings import Settings, read_toml

type Palette = dict[str, str]

ROLES = (
    "background",
    "surface",
    "selection",
    "text",
    "muted",
    "faint",
    "accent",
    "second",
    "good",
    "fair",
    "poor",
    "bad",
)
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}|default|(?:bright_)?(?:black|red|green|yellow|blue|magenta|cyan|white)")
_PACKAGE = Path(__file__).parent.parent
_SHIPPED = (_PACKAGE.parent / "themes", _PACKAGE / "themes")  # in a checkout, and in a wheel


def theme_files(settings_path: Path) -> dict[str, Path]:
    shipped = _SHIPPED[1] if _SHIPPED[1].is_dir() else _SHIPPED[0]
    return {
        path.stem: path
        for folder in (shipped, settings_path.parent / "themes")
        for path in sorted(folder.glob("*.toml"))
    }


def load_palette(name: str, settings_path: Path) -> Palette:
    files = theme_files(settings_path)
    if name not in files:
        raise BadSettings(f'display.theme must be one of {", ".join(files)}, not "{name}"')
    palette = read_toml(files[name])
    for role in (*ROLES, *palette):
        if role not in ROLES:
            raise BadSettings(f"{files[name]}: {role} is not a role; the roles are {', '.join(ROLES)}")
        if not _COLOUR.fullmatch(str(palette.get(role))):
            raise BadSettings(f'{files[name]}: {role} must be a colour such as "#80c0ff", "cyan" or "default"')
    return palette


def check_appearance(settings: Settings, settings_path: Path) -> None:
    Keymap(settings.keys)
    load_palette(settings.theme, settings_path)
