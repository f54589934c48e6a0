"""Textual's app, made to send fewer bytes, start sooner and sleep soundly."""

import asyncio
import gc
import signal
import sys
from typing import Any

from textual.app import App
from textual.screen import Screen

from dsh_tui.ui.wire import Mirror, ThinnedUpdate


class _CoveredScreen(Screen[None]):
    BLANK = True  # spares Textual painting what is always covered


def keep_collections_short() -> None:
    """Or a garbage collection would walk all that was imported and scanned, and hold up a key."""
    gc.freeze()
    gc.set_threshold(2000, 10, 100)


class LeanApp(App[str]):
    def __init__(self, ansi_color: bool | None) -> None:
        super().__init__(ansi_color=ansi_color)
        self._mirror = Mirror()

    def get_default_screen(self) -> Screen[None]:
        return _CoveredScreen(id="_default")

    def on_mount(self) -> None:
        self.call_after_refresh(keep_collections_short)
        self.app_resume_signal.subscribe(self, lambda app: self.repaint())
        if sys.platform != "win32" and not self.is_headless:
            # Once it has any handler, every signal wakes the loop. Else a quiet app would sleep through `fg` or a kill.
            asyncio.get_running_loop().add_signal_handler(signal.SIGURG, lambda: None)

    def refresh_css(self, animate: bool = True) -> None:
        if self.screen_stack:
            super().refresh_css(animate)
        else:  # the first theme would have all styles parsed twice
            self.stylesheet.set_variables(self.get_css_variables())

    def _display(self, screen: Screen[Any], renderable: Any) -> None:
        thinned: Any = renderable and ThinnedUpdate(renderable, self._mirror)
        super()._display(screen, thinned)

    def repaint(self) -> None:
        """For when something else has drawn on the terminal."""
        self._mirror.forget()
        self.screen.refresh()
