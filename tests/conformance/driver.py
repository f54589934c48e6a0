"""Run the real DSH from a test. Its SDK lives in other environments, so everything here is a subprocess."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rig.config import Setup
from rig.install import CACHE, install
from rig.ledger import Ledger
from rig.mock import Mock
from rig.runtime import environment
from rig.script import OVERFLOW, Call, Json, Reply, Script, asks, needs_approval, write

__all__ = [
    "ERROR", "OVERFLOW", "RELEASES", "STALL", "Call", "Cli", "Live", "Reply", "Web",
    "age_logs", "asks", "cli", "live", "load_all", "needs_approval", "record", "resume", "until", "web", "write",
]  # fmt: skip

RELEASES = ("0.1.1rc1", "0.1.2rc1", "0.1.5rc1", "0.2.1rc2")
ERROR = Reply(status=400)  # DSH does not retry this one
STALL = Reply("This answer never gets to its end.", stall=True)

_HERE = Path(__file__).resolve().parent


def until[T](condition: Callable[[], T | None], seconds: float = 60) -> T:
    """Poll for a true value and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s: {condition}")
        time.sleep(0.05)
    return value


@contextmanager
def _process(argv: list[str], env: dict[str, str]) -> Iterator[tuple[subprocess.Popen[bytes], Callable[[str], str]]]:
    """A child that is ended with its descendants, and a function that waits for a pattern in its output."""
    with tempfile.TemporaryDirectory(prefix="realdsh-") as scratch, Path(scratch, "output").open("w") as output:
        child = subprocess.Popen(
            argv, cwd=scratch, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )

        def expect(pattern: str) -> str:
            def search() -> re.Match[str] | None:
                return re.search(pattern, Path(output.name).read_text())

            with suppress(TimeoutError):
                until(lambda: search() or child.poll() is not None, 120)
            if not (match := search()):
                raise RuntimeError(f"{argv} never printed {pattern!r}:\n{Path(output.name).read_text()}")
            return match[1]

        try:
            yield child, expect
        finally:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(40)
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


def _realdsh(command: str, release: str, home: Path, *args: object) -> tuple[list[str], dict[str, str]]:
    install(release)
    argv = [sys.executable, _HERE / "realdsh", command, "--release", release, "--home", home.absolute(), *args]
    return list(map(str, argv)), {**os.environ, "REALDSH_CACHE": str(CACHE)}


def record(release: str, home: Path, *scenarios: str, seed: int = 1, workspaces: Path | None = None) -> dict[str, Json]:
    """Have DSH play `scenarios` into `home`, and return the ledger's sessions by id.

    The sessions' projects are shared between runs, unless `workspaces` gives them a directory of their own.
    """
    where = ("--workspaces", workspaces) if workspaces else ()
    argv, env = _realdsh("record", release, home, "--seed", seed, *where, "--scenario", *scenarios)
    subprocess.run(argv, env=env, stdout=subprocess.DEVNULL, check=True, timeout=900)
    return Ledger(home, release).sessions


def resume(release: str, home: Path, session_id: str, dump: Path | None = None) -> Json:
    """DSH's verdict on a copy of the session: `ok`, `error`, `messages_sha256`, `n_messages`, `stats` and `load`."""
    argv, env = _realdsh("resume", release, home, "--session", session_id, *(("--dump", dump) if dump else ()))
    return json.loads(subprocess.run(argv, env=env, stdout=subprocess.PIPE, check=False, timeout=300).stdout)


def load_all(release: str, home: Path) -> dict[str, Json]:
    """DSH's verdict on every session, by id: `ok`, `error`, `tokens` and `texts`. It changes the home."""
    argv, env = _realdsh("load", release, home)
    return json.loads(subprocess.run(argv, env=env, stdout=subprocess.PIPE, check=True, timeout=300).stdout)


@dataclass(frozen=True)
class Live:
    ids: list[str]
    pid: int


@contextmanager
def live(release: str, home: Path, sessions: int = 1, idle: bool = False, wait: str | None = None) -> Iterator[Live]:
    """Sessions that have had one turn and now keep working, sit `idle`, or `wait` for an approval or a question."""
    mode = ("--wait", wait) if wait else ("--idle",) if idle else ()
    with _process(*_realdsh("live", release, home, "--seconds", 1800, "--sessions", sessions, *mode)) as (_, expect):
        ids = expect(rf"((?:session-\S+\n){{{sessions}}})").split()
        yield Live(ids, int(expect(r"DSH process (\d+)")))


@dataclass(frozen=True)
class Cli:
    """A `dsh` executable and its whole environment. A request that finds no reply queued gets "Noted."."""

    dsh: Path
    env: dict[str, str]
    mock: Mock

    def queue(self, session_id: str, *replies: Reply) -> Script:
        with self.mock.lock:
            script = self.mock.scripts.setdefault(session_id, Script("test", "", session_id))
            script.replies += replies
        return script

    def queue_new(self, *replies: Reply) -> Script:
        """Replies for the next new session. The result's `id` is set once that session has asked the model."""
        script = Script("test", "", replies=list(replies))
        self.mock.newcomers.append(script)
        return script

    def headless(self, task: str, cwd: Path) -> subprocess.CompletedProcess[str]:
        argv = [self.dsh, "--profile", "headless", task]
        return subprocess.run(argv, cwd=cwd, env=self.env, input="", capture_output=True, text=True, timeout=120)


@contextmanager
def cli(release: str, home: Path) -> Iterator[Cli]:
    """Point the `acp`, `headless` and `web` profiles of `home` at a mock in this process. Needs 0.1.5 or later."""
    home = home.absolute()
    home.mkdir(parents=True, exist_ok=True)
    setup, executable = Setup(release, home, cwd=home), install(release) / "dsh"
    (home / "cordis.patch.yml").write_text(json.dumps(setup.home_patch()))
    with tempfile.TemporaryDirectory(prefix="realdsh-") as scratch, Mock(Ledger(home, release)) as mock:
        dsh = Path(scratch, "bin", "dsh")  # alone, so that the release's Python stays off PATH
        dsh.parent.mkdir()
        dsh.symlink_to(executable)
        env = environment(Path(scratch), home)
        env |= {"PATH": f"{dsh.parent}:{env['PATH']}", "DEEPSEEK_API_KEY": "not-a-key", "DEEPSEEK_BASE_URL": mock.url}
        if setup.since(0, 2):
            env["NODE_OPTIONS"] = f'--require "{_HERE / "rig" / "picker_preload.cjs"}"'
        handle = Cli(dsh, env, mock)
        for directory in home.glob("sessions/*/*"):
            handle.queue(directory.name)  # so that it is not taken for a new session
        try:
            yield handle
        finally:
            mock.shutdown()


@dataclass(frozen=True)
class Web(Cli):
    url: str  # as printed, with its token
    pid: int
    _browser: urllib.request.OpenerDirector

    def call(self, method: str, **request: object) -> Json:
        """The value of one API call; a refusal raises."""
        payload = {"args": {"_request" if method == "session/list" else "request": request}}
        body = {"type": "client-request", "rpcId": str(uuid.uuid4()), "method": method, "payload": payload}
        url = f"{self.url.partition('/?')[0]}/api/{method}"
        post = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        with self._browser.open(post, timeout=60) as response:
            result = json.load(response)["result"]
        if not result["ok"]:
            raise RuntimeError(f"{method}: {result['error']}")
        return result["value"]

    def create(self, cwd: Path) -> str:
        """A blank session in the workspace of `cwd`, as the page makes one."""
        workspace = self.call("workspace/create", path=str(cwd))["workspace"]["workspaceId"]
        return self.queue(self.call("session/create", workspaceId=workspace)["sessionId"]).id

    def prompt(self, session_id: str, text: str, *replies: Reply) -> None:
        """Queue `replies` and send a prompt, without waiting for the turn."""
        self.queue(session_id, *replies)
        content = [{"type": "text", "text": text}]
        self.call("session/prompt", requestId=str(uuid.uuid4()), sessionId=session_id, mode="queue", content=content)


@contextmanager
def web(release: str, home: Path) -> Iterator[Web]:
    """A running `dsh web` on a free port, with all that `cli` gives."""
    with (
        cli(release, home) as base,
        _process([str(base.dsh), "--profile", "web", "--no-open", "--port", "0"], base.env) as (child, expect),
    ):
        url = expect(r"dsh web: (http\S+)\s")
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        browser.open(url, timeout=60).close()  # trades the token for a cookie
        yield Web(base.dsh, base.env, base.mock, url, child.pid, browser)


def age_logs(home: Path) -> None:
    """Date every log an hour back. Until then an open turn of a DSH without locks counts as running."""
    then = time.time() - 3600
    for log in home.glob("sessions/*/*/session*.jsonl*"):
        os.utime(log, (then, then))
