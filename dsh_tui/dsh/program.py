"""Run the `dsh` program on a home: over ACP to prompt a session, or headless to start one."""

import asyncio
import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from typing import IO, Any
lazy import logging

lazy import acp
lazy import psutil

from dsh_tui.dsh.command_line import command_for
from dsh_tui.dsh.home import Home
from dsh_tui.errors import DshFailure, Failure
from dsh_tui.messages import Text, msg
from dsh_tui.settings import URL_VARIABLE

type Heartbeat = Callable[[Text], None]
"""Called a few times a second with what is happening. It raises to stop the run."""

_BEAT = 0.1
_STOP_REASONS = {
    "max_tokens": msg("its answer reached the token limit"),
    "max_turn_requests": msg("it reached the limit of requests"),
    "refusal": msg("the model refused"),
    "cancelled": msg("it was cancelled"),
}


def _command(program: str, home: Home, profile: str) -> tuple[list[str], dict[str, str]]:
    if home.loose:
        raise DshFailure(msg("DSH cannot be started on loose or exported logs"))
    if home.bare:
        raise DshFailure(msg("DSH cannot be started on a bare sessions root"))
    command = command_for(program)
    if command is None:
        raise DshFailure(msg("DSH was not found as `{program}`; install it, or set dsh.program", program=program))
    environment = {**os.environ, "DSH_HOME": str(home.root)}
    environment.pop(URL_VARIABLE, None)  # the agent's commands inherit it
    return [*command, "--profile", profile], environment


def _last_words(errors: IO[bytes]) -> Text:
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - 20_000))
    lines = [line.strip() for line in errors.read().decode(errors="replace").splitlines() if line.strip()]
    if not lines:
        return msg("it said nothing")
    return next((line for line in lines if "rror" in line), lines[-1])[:300]


def _end(launcher: psutil.Process) -> None:
    """With its descendants, since npx may leave DSH itself running."""
    family = [launcher, *launcher.children(recursive=True)]
    for send in (psutil.Process.terminate, psutil.Process.kill):
        for each in family:
            with contextlib.suppress(psutil.Error):
                send(each)
        _, family = psutil.wait_procs(family, timeout=5)


def run_headless(program: str, home: Home, cwd: str, task: str, beat: Heartbeat) -> None:
    command, environment = _command(program, home, "headless")
    with tempfile.TemporaryFile() as errors:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen([*command, task], cwd=cwd, env=environment, stdin=quiet, stdout=quiet, stderr=errors)
        try:
            while process.poll() is None:
                beat(msg("DSH is working"))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_BEAT)
        finally:
            if process.poll() is None:
                _end(psutil.Process(process.pid))
            process.wait()
        if process.returncode:
            words = _last_words(errors)
            raise DshFailure(msg("DSH ended with status {status}: {words}", status=process.returncode, words=words))


class _Listener:
    """Our side of ACP."""

    def __init__(self) -> None:
        self.doing = msg("starting DSH")
        self.declined = 0
        self.greeted = False
        self.stop_reason = "end_turn"
        self.stopping = False  # a prompt that is not sent yet must not be

    async def request_permission(self, **request: Any) -> Any:
        """Only the user may approve anything."""
        self.declined += 1
        return acp.RequestPermissionResponse(outcome=acp.schema.DeniedOutcome(outcome="cancelled"))

    async def session_update(self, update: Any, **notification: Any) -> None:
        title = getattr(update, "title", None)
        self.doing = msg("the agent runs {tool}", tool=title) if title else msg("the agent is writing")


async def _converse(connection: Any, listener: _Listener, session_id: str, cwd: str, text: str) -> None:
    await connection.initialize(protocol_version=1)
    listener.greeted = True
    await connection.resume_session(session_id=session_id, cwd=cwd, mcp_servers=[])
    listener.doing = msg("the agent is thinking")
    if not listener.stopping:
        prompt = [acp.schema.TextContentBlock(type="text", text=text)]
        listener.stop_reason = (await connection.prompt(session_id=session_id, prompt=prompt)).stop_reason
    await connection.close_session(session_id=session_id)


def prompt_session(program: str, home: Home, session_id: str, cwd: str, text: str, beat: Heartbeat) -> int:
    """Returns how many requests for permission were declined."""
    command, environment = _command(program, home, "acp")
    logging.getLogger().addHandler(logging.NullHandler())  # the library logs tracebacks for what we report in words
    listener = _Listener()

    async def run(errors: IO[bytes]) -> None:
        options = {"stderr": errors.fileno(), "limit": 64 << 20}
        spawn = acp.spawn_agent_process(listener, *command, env=environment, cwd=cwd, transport_kwargs=options)  # type: ignore[arg-type]
        async with spawn as (connection, process):
            talk = asyncio.ensure_future(_converse(connection, listener, session_id, cwd, text))
            try:
                while not (await asyncio.wait([talk], timeout=_BEAT))[0]:
                    if process.returncode is not None:
                        raise ConnectionError
                    beat(listener.doing)
            except Failure, asyncio.CancelledError:  # the second is how Ctrl+C arrives
                listener.stopping = True
                with contextlib.suppress(OSError):
                    await connection.cancel(session_id=session_id)  # so that the turn is closed in the log
                    await asyncio.wait([talk], timeout=3)
                raise
            finally:
                talk.cancel()
            talk.result()

    with tempfile.TemporaryFile() as errors:
        try:
            asyncio.run(run(errors))
        except acp.RequestError as error:
            details = error.data.get("details") if isinstance(error.data, dict) else None
            raise DshFailure(msg("DSH refused: {reason}", reason=str(details or error))) from None
        except OSError, ValueError:
            words = _last_words(errors)
            if listener.greeted:
                ended = msg("DSH ended before it answered: {words}", words=words)
            else:
                ended = msg("DSH ended before it answered (ACP needs 0.1.5 or later): {words}", words=words)
            raise DshFailure(ended) from None
    if listener.stop_reason != "end_turn":
        why = _STOP_REASONS.get(listener.stop_reason, listener.stop_reason)
        raise DshFailure(msg("the turn ended before the agent was done: {reason}", reason=why))
    return listener.declined
