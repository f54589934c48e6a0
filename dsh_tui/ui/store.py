"""The one place where a new state is made."""

import contextlib
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from dsh_tui.api import Inventory, PriceBook, Status
from dsh_tui.display import glyphs
from dsh_tui.display.actions import Keymap
from dsh_tui.display.appearance import load_palette
from dsh_tui.errors import BadSettings
from dsh_tui.settings import SettingsFile
from dsh_tui.ui.state import State
from dsh_tui.ui.styles import Colours, Look


class Store:
    def __init__(
        self,
        settings: SettingsFile,
        first: Inventory,
        *,
        colours: Colours,
        clock: Callable[[], int],
        read_only: bool,
        is_demo: bool,
    ) -> None:
        self._file = settings
        self._colours = colours
        self._clock = clock
        self._theme_on_trial = ""  # chosen by key, and not yet in the settings
        self.state = State(
            snapshot=first.snapshot,
            serial=first.serial,
            status=Status(),
            now=clock(),
            settings_path=settings.path,
            look=self._look(""),
            read_only=read_only,
            is_demo=is_demo,
            **self._from_settings(),
        )

    def _from_settings(self) -> dict[str, Any]:
        settings = self._file.current
        return {"settings": settings, "keymap": Keymap(settings.keys), "prices": PriceBook(settings)}

    def _look(self, theme_on_trial: str) -> Look:
        settings = self._file.current
        theme = theme_on_trial or settings.theme
        palette = load_palette(theme if self._colours is Colours.MANY else "terminal", self._file.path)
        return Look(theme, palette, glyphs.chosen(settings.glyphs), colourless=self._colours is Colours.NONE)

    def update(self, **changes: object) -> None:
        """The time and the settings are brought up to date too."""
        if self._file.current is not self.state.settings:
            changes |= self._from_settings()
            with contextlib.suppress(BadSettings):  # its theme's file has gone since
                changes["look"] = self._look(self._theme_on_trial)
        self.state = replace(self.state, now=self._clock(), **changes)

    def take(self, inventory: Inventory) -> None:
        if inventory.serial > self.state.serial:  # else it was overtaken on its way
            self.update(snapshot=inventory.snapshot, serial=inventory.serial)

    def try_theme(self, name: str) -> None:
        """With no name, the settings decide again."""
        self.update(look=self._look(name))
        self._theme_on_trial = name
