"""Write each role's log up to the moment at which the demo opens."""

import uuid
from pathlib import Path
from random import Random
from typing import NamedTuple

from dsh_tui.demo import prose
from dsh_tui.demo.actor import Actor, Scene, schedule
from dsh_tui.demo.cast import Role, Wait
from dsh_tui.demo.writer import Call, LogWriter
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.home import Home
from dsh_tui.units import SECOND

_SUBAGENTS_TAKE = 150 * SECOND


class Staged(NamedTuple):
    actor: Actor
    loaded: bool = False
    rest: Scene | None = None  # of its open turn
    pause: int = 0  # until that goes on


def made_up_id(seed: str) -> str:
    return str(uuid.UUID(int=Random(seed).getrandbits(128), version=4))


def project_directory(home: Home, project: prose.Project) -> Path:
    return home.root / "projects" / project.name


def _play_until(scene: Scene, wait: Wait | None = None) -> int:
    return next((pause.ms for pause in scene if pause.wait == wait), 0)


class Stage:
    def __init__(self, home: Home, now: int) -> None:
        self._home = home
        self._now = now
        self.sessions: list[Staged] = []

    def add(self, role: Role, last_turn: int | None = None, parent: str = "") -> None:
        last_turn = last_turn or self._now - role.ago
        header = {"parentSession": parent or f"session-{made_up_id('gone')}", "origin": "subagent"} if role.mode else {}
        log = self._log(role, schedule(role, last_turn)[0], header)
        if role.mode:
            log.descriptor(role.mode, role.title)
        actor = Actor(role, log)
        actor.recall(last_turn, max(0, role.turns - 1))
        actor.wait_until(last_turn)
        self.sessions.append(self._last_turn(actor))
        if role.fork:
            self._add_fork(actor, role.fork)

    def _log(self, role: Role, created: int, header: Json) -> LogWriter:
        session_id = ("" if role.mode else "session-") + made_up_id(role.title)
        cwd = str(project_directory(self._home, role.project))
        return LogWriter(self._home.sessions, session_id, created, cwd, role.format, compressed=True, **header)

    def _add_fork(self, source: Actor, role: Role) -> None:
        """A role plays the same way every time, which makes the inherited copy."""
        starts = schedule(role, self._now - role.ago)
        log = self._log(role, starts[0], {"parentSession": source.log.id, "isSeeded": True})
        actor = Actor(source.role, log)
        log.clock = 0
        actor.recall(self._now - source.role.ago, source.role.turns - 2)
        actor.wait_until(starts[0])
        log.event("session/end-seed", {"inherited": True})
        log.title(role.title)
        actor.role = role._replace(turns=log.turn + role.turns)
        for start in starts:
            actor.wait_until(start)
            _play_until(actor.turn(opening=(role.prompt, role.finding) if start == starts[0] else None))
        self.sessions.append(Staged(actor))

    def _delegation(self, actor: Actor) -> Scene:
        helpers = actor.role.subagents
        each = _SUBAGENTS_TAKE // len(helpers)
        calls = [
            Call("subagent", {"description": one.title, "prompt": one.prompt}, one.finding, ms=each) for one in helpers
        ]
        for pause in actor.step(calls, "subagents"):
            for index, helper in enumerate(helpers if pause.wait == "subagents" else ()):
                begins = self._now - 2 * SECOND if helper.traits else actor.log.clock + index * SECOND
                self.add(helper, begins, actor.log.id)
            yield pause

    def _last_turn(self, actor: Actor) -> Staged:
        log = actor.log
        ending = actor.role.ending
        match ending:
            case "closed" | "idle":
                _play_until(actor.turn(self._delegation(actor) if actor.role.subagents else None))
            case "crashed":
                _play_until(actor.turn(actor.test_run()), "tool")
            case "stopped" | "errored" | "stuck":
                _play_until(actor.turn(), "thinking")
                _break_off(log, ending)
            case "compaction":
                log.event("compaction/start", {"compactionId": f"compaction-{log.seq}", "turn": None})
            case "blank":
                pass
            case _:
                interludes = {
                    "thinking": None,
                    "tool": actor.test_run(),
                    "approval": actor.approval(),
                    "question": actor.question(),
                    "retry": actor.retry(),
                    "subagents": self._delegation(actor),
                }
                turn = actor.turn(interludes[ending])
                return Staged(actor, loaded=True, rest=turn, pause=_play_until(turn, ending))
        return Staged(actor, loaded=ending in ("idle", "compaction"))


def _break_off(log: LogWriter, ending: str) -> None:
    log.clock += 4 * SECOND
    if ending == "stuck":
        log.compact(summary="", shadowed_tokens=0, spent={}, error=prose.OVERFLOW)
    log.end_step()
    if ending == "stopped":
        log.end_turn("aborted")
    elif ending == "stuck":
        log.end_turn("error", "CONTEXT_WINDOW_EXCEEDED", prose.OVERFLOW)
    else:
        log.end_turn("error", "SERVER", prose.SERVER_ERROR)
