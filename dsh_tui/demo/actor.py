"""Play one role into a log. The same turns make a session's past and its present."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from dsh_tui.demo import prose
from dsh_tui.demo.cast import Role, Wait
from dsh_tui.demo.writer import Call, LogWriter, usage
from dsh_tui.dsh.codec import Json
from dsh_tui.units import HOUR, MINUTE, SECOND

_SYSTEM_PROMPT = 7_400  # tokens
_SUMMARY = 1_900
_COMPACTS_AT = 0.68  # of the window
_CACHE_BLOCK = 64
_CACHE_LASTS = 12 * HOUR
_STEPS_PER_TURN = (2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 10)


class Pause(NamedTuple):
    """The time that the next write takes. The past skips it, and the present sleeps through it."""

    wait: Wait
    ms: int


Scene = Iterator[Pause]


class Actor:
    def __init__(self, role: Role, log: LogWriter) -> None:
        self.role = role
        self.log = log
        self._random = Random(role.title)
        self._context = _SYSTEM_PROMPT
        self._cached = 0
        self._growth = 0
        self._follow_ups: list[tuple[str, str]] = []
        log.provider, log.model, log.window = role.model

    def recall(self, last_turn: int, turns: int) -> None:
        """Play the role's first turns, with breaks between them, the last of them at `last_turn`."""
        for start in schedule(self.role, last_turn)[:turns]:
            self.wait_until(start)
            for _ in self.turn():
                pass

    def wait_until(self, time: int) -> None:
        if time - self.log.clock > _CACHE_LASTS:
            self._cached = 0
        self.log.clock = max(self.log.clock, time)

    def turn(self, interlude: Scene | None = None, opening: tuple[str, str] | None = None) -> Scene:
        """`interlude` plays in the first step."""
        log = self.log
        role = self.role
        prompt, answer = opening or (self._follow_up() if log.turn else (role.prompt, role.finding))
        steps = self._random.choice(_STEPS_PER_TURN)
        if log.turn + 1 in role.compactions or self._context > log.window * (_COMPACTS_AT + 0.05):
            yield from self.compaction()
        self._growth = self._growth_this_turn() // steps
        log.start_turn(prompt)
        if log.turn == 1 and not role.mode:
            log.title(role.title)
        if interlude:
            yield from interlude
            log.start_step()
        for step in range(1, steps):
            planning = step == 1 and role.turns > 5 and log.turn % 4 == 0
            count = self._random.choice((1, 1, 1, 2, 2, 4))
            yield from self.step([self._todos()] if planning else [self._call() for _ in range(count)])
            log.start_step()
        yield from self._reply(answer)
        log.end_step()
        log.end_turn()

    def step(self, calls: Sequence[Call], wait: Wait = "tool") -> Scene:
        yield from self._reply(self._say(self.role.project.voice.remarks), calls)
        yield Pause(wait, sum(call.ms for call in calls))
        self.log.end_step()

    def test_run(self) -> Scene:
        return self.step([self._test()._replace(ms=25 * SECOND)])

    def question(self) -> Scene:
        return self.step([Call("ask_user_question", {"questions": [{"question": prose.QUESTION}]})], "question")

    def approval(self) -> Scene:
        yield from self._reply("", [Call("bash", {"command": prose.APPROVAL_COMMAND}, "Deployed to staging.")])
        approval = self.log.ask_approval()
        yield from self._wait("approval", 12 * SECOND)
        self.log.event("approval/decided", {"id": approval, "outcome": "allowed-once"})
        self.log.end_step()

    def retry(self) -> Scene:
        attempt = {"turn": self.log.turn, "step": self.log.step, "retry": 1}
        failure = {"code": "RATE_LIMIT", "message": prose.RATE_LIMITED}
        self.log.event("llm/retry", attempt | {"delayMs": MINUTE, "failure": failure})
        yield from self._wait("retry", MINUTE)
        self.log.event("llm/retry-started", attempt)
        yield from self.step([self._call()])

    def compaction(self) -> Scene:
        role = self.role
        project = self.role.project
        files = "\n".join(f"- `{name}`" for name in project.files)
        summary = self._fill(project.voice.summary, prompt=role.prompt, finding=role.finding, files=files)
        yield from self._wait("compaction", 9 * SECOND)
        self.log.compact(summary, self._context - _SYSTEM_PROMPT, self._request(_SUMMARY))
        self._context = _SYSTEM_PROMPT + _SUMMARY
        self._cached = _SYSTEM_PROMPT

    def _wait(self, wait: Wait, ms: int) -> Scene:
        yield Pause(wait, ms)
        self.log.clock += ms

    def _growth_this_turn(self) -> int:
        """Head for the next compaction, or for the role's fill. Past its script a session grows slowly."""
        role = self.role
        turn = self.log.turn + 1
        upcoming = [each for each in role.compactions if each > turn]
        share, turns = (_COMPACTS_AT, upcoming[0] - turn) if upcoming else (role.fill, role.turns - turn + 1)
        unfinished = not upcoming and role.turns > 1 and role.ending not in ("closed", "idle")
        if unfinished:
            turns -= 1
        return max(0, int(share * self.log.window) - self._context) // turns if turns > 0 else 0

    def _request(self, output: int) -> Json:
        missed = self._random.random() < self.role.misses
        cached = 0 if missed else self._cached - self._cached % _CACHE_BLOCK
        reasoning = output // 3 if self.log.format < 4 else None  # the DSH that writes format 4 does not report it
        return usage(self._context - cached, cached, output, reasoning)

    def _reply(self, text: str, calls: Sequence[Call] = ()) -> Scene:
        output = self._random.randint(90, 520)
        ms = self._random.randint(600, 1500) + output * 14
        yield Pause("thinking", ms)
        self._context += int(self._growth * self._random.uniform(0.6, 1.25))
        self.log.answer(self._request(output), text, self._say(self.role.project.voice.thoughts), calls, ms)
        self._cached = self._context
        self._context += output + sum(len(call.result) for call in calls) // 4

    def _fill(self, text: str, **more: str) -> str:
        project = self.role.project
        return text.format(file=self._random.choice(list(project.files)), test=project.test, **more)

    def _say(self, choices: Sequence[str]) -> str:
        return self._fill(self._random.choice(choices))

    def _follow_up(self) -> tuple[str, str]:
        if not self._follow_ups:
            choices = self.role.project.voice.follow_ups
            self._follow_ups = self._random.sample(choices, len(choices))
        prompt, answer = self._follow_ups.pop()
        return prompt, self._fill(answer)

    def _todos(self) -> Call:
        items = self.role.project.voice.todos
        done = min(len(items) - 2, len(items) * self.log.turn // (self.role.turns + 10))
        statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(items)
        todos = {"todos": [{"content": item, "status": status} for item, status in zip(items, statuses, strict=False)]}
        self.log.event("todo/write", todos)
        return Call("todo_write", todos, "Updated the todo list.", ms=4)

    def _test(self) -> Call:
        project = self.role.project
        count = self._random.randint(12, 90)
        lines = [project.passing.format(n=n + 1) for n in range(count)]
        lines.append(f"{project.failure}\n[exit code: 1]" if self._random.random() < 0.25 else f"{count} passed")
        return Call("bash", {"command": project.test}, "\n".join(lines), ms=count * 110)

    def _call(self) -> Call:
        project = self.role.project
        random = self._random
        name, content = random.choice(list(project.files.items()))
        first, *_, last = content.splitlines()
        match random.choices(("read", "grep", "glob", "edit", "test", "command"), (7, 3, 1, 5, 3, 2))[0]:
            case "read":
                numbered = "\n".join(f"{number}: {line}" for number, line in enumerate(content.splitlines(), 1))
                return Call("read", {"file_path": name}, numbered, ms=random.randint(8, 40))
            case "grep":
                word = max(first.replace("(", " ").split(), key=len)
                return Call("grep", {"pattern": word}, f"{name}:1: {first}", ms=random.randint(60, 400))
            case "glob":
                return Call("glob", {"pattern": "**/*"}, "\n".join(project.files), ms=random.randint(30, 120))
            case "edit":
                arguments = {"file_path": name, "old_string": first, "new_string": f"{first}\n{last}"}
                missed = random.random() < 0.12
                return Call("edit", arguments, prose.MISSED_EDIT if missed else f"Updated {name}.", failed=missed)
            case "test":
                return self._test()
        command, output = random.choice(project.commands)
        return Call("bash", {"command": command}, output, ms=random.randint(200, 2500))


def schedule(role: Role, last_turn: int) -> list[int]:
    """When each of the role's turns begins."""
    random = Random(role.prompt)
    starts = [last_turn]
    for _ in range(role.turns - 1):
        overnight = random.random() < 0.13
        pause = random.randint(14 * HOUR, 30 * HOUR) if overnight else random.randint(4 * MINUTE, 25 * MINUTE)
        starts.append(starts[-1] - pause)
    return starts[::-1]
