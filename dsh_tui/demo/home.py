"""The demo: a home, the locks of its loaded sessions, and the few that keep working."""

import contextlib
import heapq
import os
import threading
from pathlib import Path
from typing import Self
lazy import fcntl

from dsh_tui import units
from dsh_tui.demo import furnishing
from dsh_tui.demo.actor import Actor, Pause, Scene
from dsh_tui.demo.cast import CAST
from dsh_tui.demo.staging import Stage
from dsh_tui.dsh.home import LOCK_NAME, Home

_LIVE_TURNS = 400  # some hours of work, after which a session rests and the home stops growing
_APPROVAL_EVERY = 9  # turns
_USER_READS = 5 * units.SECOND


def _working_on(actor: Actor, rest_of_turn: Scene) -> Scene:
    yield from rest_of_turn
    for _ in range(_LIVE_TURNS):
        yield Pause("question", _USER_READS)
        actor.log.clock += _USER_READS
        asks = not actor.role.mode and actor.log.turn % _APPROVAL_EVERY == 0
        yield from actor.turn(actor.approval() if asks else None)


class Demo:
    """`root` becomes the home. Nothing is written outside it."""

    def __init__(self, root: Path, now: int) -> None:
        root = root.resolve()
        self.home = Home(root, root / "sessions")
        self._locks = contextlib.ExitStack()
        stage = Stage(self.home, now)
        for role in CAST:
            stage.add(role)
        self._sessions = stage.sessions
        actors = [each.actor for each in self._sessions]
        for log in furnishing.having("plugin", actors):
            furnishing.add_plugin_event(log)
        for log in furnishing.having("misframed", actors):
            furnishing.misframe(log)
        for actor in actors:
            actor.log.backdate()
        furnishing.write_projects(self.home)
        furnishing.write_records(self.home, actors, now)
        furnishing.pin_and_archive(self.home, actors)

    def __enter__(self) -> Self:
        if os.name == "posix":
            for each in self._sessions:
                if each.loaded:
                    lock = self._locks.enter_context((each.actor.log.directory / LOCK_NAME).open("rb"))
                    fcntl.flock(lock, fcntl.LOCK_EX)
        return self

    def __exit__(self, *_: object) -> None:
        self._locks.close()

    def run(self, stop: threading.Event) -> None:
        """Keep the working sessions going until `stop` is set."""
        working = [
            (each.actor.log, _working_on(each.actor, each.rest), each.pause)
            for each in self._sessions
            if each.rest and "working" in each.actor.role.traits
        ]
        queue = sorted((log.clock + ms, ms, index) for index, (log, _, ms) in enumerate(working))
        while queue and not stop.wait(max(0, queue[0][0] - units.now()) / 1000):
            _, ms, index = heapq.heappop(queue)
            log, scene, _ = working[index]
            log.clock = units.now() - ms  # the scene adds the pause that was just slept through
            pause = next(scene, None)
            log.flush()
            if pause:
                heapq.heappush(queue, (log.clock + pause.ms, pause.ms, index))
        stop.wait()
