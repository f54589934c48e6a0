"""The one place where a new state is made."""

import contextlib
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from dsh_tui import units
from dsh_tui.api import Glance, Inventory, PriceBook, Snapshot, Status, glance
from dsh_tui.display import glyphs
from dsh_tui.display.actions import Keymap
from dsh_tui.display.appearance import load_palette
from dsh_tui.errors import BadSettings
from dsh_tui.settings import Settings, SettingsFile
from dsh_tui.ui.state import Inputs, State
from dsh_tui.ui.styles import Colours, Look

_GLANCE_EVERY = 3 * units.SECOND


def _glance(snapshot: Snapshot, prices: PriceBook, settings: Settings, now: int) -> Glance:
    return glance(snapshot, prices, now, with_month=bool(settings.month_budget))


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
        self._glanced_at = now = clock()
        self._glanced_from = Inputs()
        chosen = self._from_settings()
        self.state = State(
            snapshot=first.snapshot,
            serial=first.serial,
            status=Status(),
            now=now,
            glance=_glance(first.snapshot, chosen["prices"], chosen["settings"], now),
            settings_path=settings.path,
            look=self._look(""),
            read_only=read_only,
            is_demo=is_demo,
            **chosen,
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
        was_scanning = bool(self.state.snapshot.scanning)
        if self._file.current is not self.state.settings:
            changes |= self._from_settings()
            with contextlib.suppress(BadSettings):  # its theme's file has gone since
                changes["look"] = self._look(self._theme_on_trial)
        self.state = replace(self.state, now=self._clock(), **changes)
        self._refresh_glance(at_once=was_scanning or "prices" in changes)

    def _refresh_glance(self, *, at_once: bool) -> None:
        """While sessions work there is a tick each second, so it can pass over most of their writes."""
        state = self.state
        if state.snapshot.scanning:  # and the header shows no cost
            return
        is_resting = state.snapshot.stats.any_live and 0 <= state.now - self._glanced_at < _GLANCE_EVERY
        if (at_once or not is_resting) and self._glanced_from.changed(
            state.serial, state.prices, state.now // units.MINUTE
        ):
            self._glanced_at = state.now
            self.state = replace(state, glance=_glance(state.snapshot, state.prices, state.settings, state.now))

    def take(self, inventory: Inventory) -> None:
        if inventory.serial > self.state.serial:  # else it was overtaken on its way
            self.update(snapshot=inventory.snapshot, serial=inventory.serial)

    def try_theme(self, name: str) -> None:
        """With no name, the settings decide again."""
        self.update(look=self._look(name))
        self._theme_on_trial = name
