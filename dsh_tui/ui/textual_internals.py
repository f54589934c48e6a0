"""Textual's app, made to send fewer bytes, start sooner and sleep soundly.

Every private name of Textual's that we use is in this module, and its tests fail if one goes.
"""

import asyncio
import signal
import sys
from typing import Any

from rich.console import Console
from textual._compositor import CompositorUpdate, LayoutUpdate
from textual.app import App
from textual.screen import Screen
from textual.worker import WorkerFailed

from dsh_tui.ui.output_diff import Mirror


class _ThinnedUpdate(CompositorUpdate):
    def __init__(self, update: CompositorUpdate, mirror: Mirror) -> None:
        self._update = update
        self._mirror = mirror

    def render_segments(self, console: Console) -> str:
        if isinstance(self._update, LayoutUpdate):  # as after a resize or a suspension, which leave anything behind
            self._mirror.forget()
        return self._mirror.changes(self._update.render_segments(console))


class _CoveredScreen(Screen[None], inherit_bindings=False):
    BLANK = True  # spares Textual painting what is always covered


class LeanApp[Result](App[Result], inherit_bindings=False):
    def __init__(self, *, ansi_color: bool | None) -> None:
        super().__init__(ansi_color=ansi_color)
        self.crash: BaseException | None = None
        self._mirror = Mirror()

    def get_default_screen(self) -> Screen[None]:
        return _CoveredScreen(id="_default")

    def on_mount(self) -> None:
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
        thinned: Any = renderable and _ThinnedUpdate(renderable, self._mirror)
        super()._display(screen, thinned)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report prints local variables, which hold conversation text."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        self.exit()

    def repaint(self) -> None:
        """For when something else has drawn on the terminal."""
        self._mirror.forget()
        if self.screen_stack:
            self.screen.refresh()

    def write_codes(self, codes: str) -> None:
        """For the terminal itself: its title, its bell, its notifications."""
        if self._driver:
            self._driver.write(codes)

    @property
    def toast_count(self) -> int:
        return len(self._notifications)
