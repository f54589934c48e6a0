"""Themes: a colour for each role, from the files that we ship and those beside the user's settings."""

import re
from pathlib import Path

from dsh_tui.display.actions import Keymap
from dsh_tui.errors import BadSettings
from dsh_tui.messages import msg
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
_IN_A_WHEEL = _PACKAGE / "themes"
_IN_A_CHECKOUT = _PACKAGE.parent / "themes"


def theme_files(settings_path: Path) -> dict[str, Path]:
    shipped = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _IN_A_CHECKOUT
    return {
        path.stem: path
        for folder in (shipped, settings_path.parent / "themes")
        for path in sorted(folder.glob("*.toml"))
    }


def load_palette(name: str, settings_path: Path) -> Palette:
    files = theme_files(settings_path)
    if name not in files:
        raise BadSettings(
            msg(
                '{setting} must be one of {known}, not "{name}"',
                setting="display.theme",
                known=", ".join(files),
                name=name,
            )
        )
    palette = read_toml(files[name])
    path = str(files[name])
    for role in (*ROLES, *palette):
        if role not in ROLES:
            known = ", ".join(ROLES)
            raise BadSettings(
                msg("{path}: {role} is not a role; the roles are {known}", path=path, role=role, known=known)
            )
        if not _COLOUR.fullmatch(str(palette.get(role))):
            raise BadSettings(
                msg('{path}: {role} must be a colour such as "#80c0ff", "cyan" or "default"', path=path, role=role)
            )
    return palette


def check_appearance(settings: Settings, settings_path: Path) -> None:
    Keymap(settings.keys)
    load_palette(settings.theme, settings_path)
