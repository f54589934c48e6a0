import asyncio
import contextlib
import fcntl
import time

import pytest
from textual._context import visible_screen_stack

from dsh_tui import units
from dsh_tui.api import Trigger
from dsh_tui.hosts.local import LocalHost
from dsh_tui.ui import launch


class User:
    """Someone at the app: they press keys, and read the screen."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        visible_screen_stack.set(self.app._background_screens)  # or a dialog would be drawn over nothing
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.lines)

    @property
    def words(self):
        """The screen without frames or line breaks, for a sentence that may have been wrapped."""
        return " ".join(self.text.translate(dict.fromkeys(map(ord, "│┃"), " ")).split())

    def line(self, part):
        return next(line for line in self.text.splitlines() if part in line)

    def order_of(self, *parts):
        return sorted(parts, key=self.text.rindex)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.pilot.press(*("space" if key == " " else key for key in text))

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert self.app.crash is None and time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)

    async def see(self, *parts):
        await self.until(lambda: all(part in self.words for part in parts))

    async def lose_sight_of(self, part):
        await self.until(lambda: part not in self.words)

    async def answer(self, key):
        await self.until(lambda: self.app.dialog)
        await asyncio.sleep(0.3)
        await self.press(key)

    async def finish(self):
        await self.until(lambda: not self.app.jobs.awaited)


@pytest.fixture
def app_on(home):
    """`app_on(journey)` runs `await journey(user)` on the home, once the first scan is complete."""

    def run(journey, size=(80, 24), read_only=False, clock=units.now, root=None):
        async def main(app):
            async with app.run_test(size=size, notifications=True) as pilot:
                user = User(app, pilot)
                await user.until(lambda: app.state.is_painted)
                await pilot.pause()
                await journey(user)

        settings = launch.settings_at(home.config)
        host = LocalHost(str(root or home.root), settings, Trigger.KEY, read_only=read_only)
        with launch.opened(host, settings, clock=clock) as app:
            asyncio.run(main(app))

    return run


@pytest.fixture
def hold():
    """Hold a session's lock as DSH does. Closing what it returns lets go."""
    with contextlib.ExitStack() as stack:

        def take(writer):
            lock = stack.enter_context((writer.directory / "session.lock").open("ab"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            return lock

        yield take
