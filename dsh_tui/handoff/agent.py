"""The parts of a handoff that need DSH: having the agent write the file, and starting its successor."""

import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.session_reader import read_queue
from dsh_tui.dsh import program
from dsh_tui.dsh.events import text_of
from dsh_tui.dsh.home import Stamp, stamp_of
from dsh_tui.dsh.program import Heartbeat
from dsh_tui.dsh.web import Web
from dsh_tui.errors import Failure, Refused, describe
from dsh_tui.files import write_atomically
from dsh_tui.handoff import output, prompts, secrets
from dsh_tui.handoff.material import NO_TEXT
from dsh_tui.handoff.web_turn import TurnFailed, WebTurn
from dsh_tui.messages import Text, clauses, counted, msg
from dsh_tui.settings import Settings

SPENDS_TOKENS = msg("This sends a prompt to the session, which spends tokens: the model reads its whole context again.")
QUEUE_RUNS_FIRST = msg("These prompts wait in DSH's queue. The agent would carry them out first, unattended:")
UNATTENDED = msg("A headless DSH works unattended until it is done: it edits files, runs commands and spends tokens.")

_POLL = 0.2
_APPEARS_WITHIN = 10.0


class Written(NamedTuple):
    route: str
    masked: int
    kept: Path | None


def _with_deadline(beat: Heartbeat, timeout: int) -> Heartbeat:
    deadline = units.now() + timeout

    def checked(doing: Text) -> None:
        if units.now() > deadline:
            raise Failure(msg("the agent did not finish within {age} (dsh.timeout)", age=units.age(timeout)))
        beat(doing)

    return checked


def _require_dsh(settings: Settings) -> None:
    if settings.without_dsh:
        raise Refused(msg("the demo's sessions are made up, so no DSH is started for them"))


def route_for(catalog: Catalog, settings: Settings, session: Session) -> str:
    """Raises if no route can reach the session."""
    _require_dsh(settings)
    if session.archived:
        raise Refused(msg("DSH cannot see an archived session; restore it first"))
    if session.header.subagent:
        raise Refused(msg("DSH lets only its parent prompt a subagent"))
    if session.damaged:
        raise Refused(msg("DSH cannot load this session, as its log is damaged"))
    processes = catalog.snapshot.processes
    lockless = not session.files.generation and any(each.lockless for each in processes)
    if settings.web_url:
        if lockless and not all(each.lockless for each in processes):  # nothing would keep the two from both writing
            raise Refused(msg("an older DSH, which takes no locks, may have this session loaded; quit it first"))
        return "web"
    if session.holder is not None or session.writer_unseen or lockless:
        raise Refused(msg("another DSH may have this session loaded; set dsh.url to reach it there, or quit that DSH"))
    if session.header.fork:
        raise Refused(msg("DSH resumes a fork only in its web page; set dsh.url to reach it there"))
    require_directory(session.header.cwd)
    return "acp"


def _mask_file(path: Path) -> int:
    content = path.read_text("utf-8", "replace")
    if (masked := secrets.mask(content)) != content:
        write_atomically(path, masked.encode())
    return secrets.count(content, masked)


def _stamp(path: Path) -> Stamp | None:
    return stamp_of(path) if path.is_file() else None


def queued_prompts(session: Session) -> list[str]:
    """What DSH would run before it came to ours."""
    return [text_of(each.blocks) or NO_TEXT for each in read_queue(session.log)]


def _not_written(path: Path, declined: int, kept: Path | None) -> Text:
    parts = [msg("the agent finished without writing {path}", path=str(path))]
    if declined:
        parts.append(
            counted(
                "it asked for {count:,} permission, which only you can give",
                "it asked for {count:,} permissions, which only you can give",
                declined,
            )
        )
    if kept:
        parts.append(msg("the earlier file is kept as {path}", path=str(kept)))
    return clauses(parts)


def write_by_agent(
    catalog: Catalog,
    settings: Settings,
    session: Session,
    path: Path,
    beat: Heartbeat,
    *,
    accepted: Collection[str] = (),
    mask: bool = True,
) -> Written:
    """`accepted` are the queued prompts that the user has seen, and agreed to have run."""
    route = route_for(catalog, settings, session)
    text = prompts.request(path)
    if not set(queued_prompts(session)).issubset(accepted):
        raise Refused(msg("DSH's queue has a prompt that you were not shown, and it would run first"))
    turn = WebTurn(catalog, Web(settings.web_url), session) if route == "web" else None
    beat = _with_deadline(beat, settings.timeout)
    declined = 0
    before = _stamp(path)
    kept = output.keep_earlier(path)
    try:
        if turn:
            turn.run(text, beat)
        else:
            cwd = session.header.cwd or ""
            declined = program.prompt_session(settings.program, catalog.home, session.id, cwd, text, beat)
    except Failure as failure:
        if turn and turn.queued:
            raise type(failure)(
                msg("{cause}; the prompt stays in DSH's queue until you remove it there", cause=describe(failure))
            ) from None
        raise
    finally:  # a turn that fails may still have written the file
        after = _stamp(path)
        masked = _mask_file(path) if mask and after not in (None, before) else 0
        if kept and after == before and not (turn and turn.queued):
            kept.unlink()
    if after in (None, before) or not path.read_bytes().strip():
        raise TurnFailed(_not_written(path, declined, kept if after != before else None))
    return Written(route, masked, kept)


def first_prompt(session: Session, path: Path) -> str:
    return prompts.continuation(session.id, path)


def require_directory(directory: str | None) -> str:
    if not directory:
        raise Refused(msg("the session's working directory, which is unknown, does not exist here"))
    if not (os.path.isabs(directory) and os.path.isdir(directory)):
        raise Refused(msg("the session's working directory, {directory}, does not exist here", directory=directory))
    return directory


def reopen(
    catalog: Catalog, settings: Settings, session: Session, directory: str | None, path: Path, beat: Heartbeat
) -> str:
    """Through the web API if we have it, else headless, for which the caller needs a yes. Returns the new id."""
    _require_dsh(settings)
    directory = require_directory(directory)
    known = set(catalog.refresh().families.by_id)
    prompt = first_prompt(session, path)
    if settings.web_url:
        web = Web(settings.web_url)
        web.prompt(web.create(directory), prompt)
    else:
        program.run_headless(settings.program, catalog.home, directory, prompt, beat)
    deadline = time.monotonic() + _APPEARS_WITHIN
    while time.monotonic() < deadline:
        for each in catalog.refresh().live.values():
            if each.id not in known and each.continues == session.id:
                return each.id
        beat(msg("waiting for the new session"))
        time.sleep(_POLL)
    raise Failure(
        msg("DSH took the prompt, but no new session has appeared in {path}", path=str(catalog.home.sessions))
    )
