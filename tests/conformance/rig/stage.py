"""The vocabulary that scenarios are written in."""

import dataclasses
import os
import random
import shutil
import signal
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .config import Setup
from .mock import Mock
from .prose import Prose
from .runtime import Harness, process_id, running
from .script import Call, Reply, Script, asks, needs_approval


class Stage:
    """One scenario's randomness, workspace and DSH process."""

    harness: Harness
    drafts: Path  # where the agent may write; unique, because parallel runs share a workspace

    def __init__(self, name: str, setup: Setup, mock: Mock, seed: int, scale: float = 1) -> None:
        self.name, self.setup, self.mock, self._scale = name, setup, mock, scale
        self.rng = random.Random(f"{seed} {setup.release} {name}")
        self.prose = Prose(self.rng)
        self.sources: list[Path] = []

    def count(self, typical: int) -> int:
        return max(1, round(typical * self._scale * self.rng.uniform(0.85, 1.15)))

    @contextmanager
    def project(
        self, name: str, window: int | None = None, resume: str | None = None, user: bool = False
    ) -> Iterator[None]:
        """Run DSH in a made-up project, whose source files depend on its name alone."""
        cwd = self.setup.workspaces / name
        (cwd / "src").mkdir(parents=True, exist_ok=True)
        code = Prose(random.Random(name))
        self.sources = []
        for functions in (2, 3, 5, 6, 8, 11, 14, 18, 32, 45):
            self.sources.append(cwd / "src" / code.fill("{adj}_{noun}.py"))
            text = code.module(functions)
            if not self.sources[-1].exists():
                self.sources[-1].write_text(text)
        self.drafts = Path(tempfile.mkdtemp(prefix="draft-", dir=cwd))
        self.setup = dataclasses.replace(self.setup, cwd=cwd, window=window, resume=resume, user=user)
        try:
            with running(self.setup, self.mock) as self.harness:
                yield
        finally:
            shutil.rmtree(self.drafts)

    def session(self, title: str, cache_hit: float = 1.0) -> Script:
        session_id = f"session-{uuid.UUID(int=self.rng.getrandbits(128), version=4)}"
        if session_id in self.mock.ledger.sessions:
            raise SystemExit(f"realdsh: this home already has {session_id}; use another --seed")
        script = Script(self.name, str(self.setup.cwd), session_id, title)
        script.cache_hit, script.context_window = cache_hit, self.setup.window
        self.mock.scripts[session_id] = script
        return script

    def turn(self, session: Script, prompt: str, *replies: Reply, ends: str = "completed") -> None:
        """Send one prompt and wait until every scripted reply, the subagents' included, has been served."""
        session.replies += replies
        self.mock.parent_idle.clear()
        result = self.harness.run(prompt, session_id=session.id)
        if result.finish_reason != ends:
            raise RuntimeError(f"{self.name}: expected {ends}, got {result.events[-1:]}")
        if not session.replies:
            return
        with self.harness.client.subscribe_session_notifications(session.id) as news:
            self.mock.parent_idle.set()
            while news.next().payload != {"sessionId": session.id, "status": "idle"} or session.replies:
                pass  # the parent answers last, once DSH tells it that its subagent is done

    def fork(self, parent: Script, title: str) -> Script:
        """A user's fork of an idle session. DSH makes it at its first turn."""
        child = self.session(title)
        child.parent, child.kind = parent.id, "user-fork"
        (Path.home() / f"{child.id}.fork").write_text(parent.id)  # read by user_shim.mjs
        return child

    def leave_waiting(self, session: Script, wait: str) -> None:
        """Start a turn, and return once it is blocked on an approval or a question."""
        if not self.setup.since(0, 1, 2):
            raise SystemExit(f"realdsh: no {wait} can be scripted before 0.1.2")
        blocked = needs_approval(f"{self.drafts.name}/protected.txt") if wait == "approval" else asks()
        session.replies += [self.step(self.look()), blocked]
        with self.harness.client.subscribe_session_notifications(session.id) as news:
            self.harness.client.session_prompt(session.id, [{"type": "text", "text": self.ask()}])
            while True:
                event = news.next().payload.get("event", {"type": "", "data": {}})
                if event["type"] == "turn/end":
                    raise RuntimeError(f"{self.name}: expected to wait, got {event}")
                if event["type"] == "approval/asked" or event["data"].get("name") == "ask_user_question":
                    break
        time.sleep(1)  # DSH announces an event before it writes it

    def kill(self) -> None:
        """A clean shutdown would close the open turn."""
        os.kill(process_id(self.harness), signal.SIGKILL)

    def step(self, *calls: Call) -> Reply:
        aside = self.prose.text(40) if self.rng.random() < 0.4 else ""
        return Reply(aside, self.prose.thought(), calls)

    def done(self) -> Reply:
        return Reply(self.prose.answer(), self.prose.thought())

    def ask(self) -> str:
        return self.prose.fill("Please {verb} the {adj} {noun} and tell me what that does to the {noun}.")

    def look(self) -> Call:
        """A read-only tool call, usually a file read."""
        path = str(self.rng.choice(self.sources).relative_to(self.setup.cwd))
        others = (
            Call("grep", {"pattern": "^def ", "path": path}),
            Call("glob", {"pattern": "src/*.py"}),
            Call("bash", {"command": f"wc -l src/*.py; head -n 30 {path}", "description": "Size up the sources"}),
        )
        return Call("read", {"file_path": path}) if self.rng.random() < 0.55 else self.rng.choice(others)

    def work(self, steps: int) -> list[Reply]:
        """A whole turn of `steps` model replies: looking around, the odd write and edit, then an answer."""
        replies: list[Reply] = []
        while (left := steps - 1 - len(replies)) > 0:
            if left >= 2 and self.rng.random() < 0.15:
                path = f"{self.drafts.name}/{self.prose.fill('{verb}_{adj}_{noun}_{n}')}.py"
                edit = {"file_path": path, "old_string": "a made-up project", "new_string": self.prose.text(60)}
                replies.append(self.step(Call("write", {"file_path": path, "content": self.prose.module(4)})))
                replies.append(self.step(Call("edit", edit)))
            else:
                replies.append(self.step(*(self.look() for _ in range(self.rng.choice((1, 1, 1, 2, 3))))))
        return [*replies, self.done()]
