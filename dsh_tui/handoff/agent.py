"""The parts of a handoff that need DSH: having the agent write the file, and starting its successor."""

import contextlib
import os
import time
from pathlib import Path
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.session import Session
from dsh_tui.dsh import events, program, reader
from dsh_tui.dsh.home import stamp_of
from dsh_tui.dsh.program import Heartbeat
from dsh_tui.dsh.web import Web
from dsh_tui.errors import Failure, Refused
from dsh_tui.files import write_atomically
from dsh_tui.handoff import output, secrets
from dsh_tui.projection.summary import HANDOFF_MARK
from dsh_tui.settings import Settings
from dsh_tui.text import plural

SPENDS_TOKENS = "This sends a prompt to the session, which spends tokens: the model reads its whole context again."
UNATTENDED = "A headless DSH works unattended until it is done: it edits files, runs commands and spends tokens."

_REQUEST = """Write a handoff for another agent, who will carry on this work in a fresh session with no memory of it. \
Put it in the file {path}. If that file exists, read it first and then replace it. Cover the task and the user's \
instructions in their own words, what is done, what was tried and failed, decisions and their reasons, the files that \
matter, and the exact next steps. Leave out keys and tokens. Change no other file, and do none of the work itself."""
_POLL = 0.2
_APPEARS_WITHIN = 10.0


class _TurnFailed(Failure):
    code = "dsh"


class Written(NamedTuple):
    route: str
    masked: int
    kept: Path | None


def _with_deadline(beat: Heartbeat, timeout: int) -> Heartbeat:
    deadline = units.now() + timeout

    def checked(doing: str) -> None:
        if units.now() > deadline:
            raise Failure(f"the agent did not finish within {units.age(timeout)} (dsh.timeout)")
        beat(doing)

    return checked


def route_for(catalog: Catalog, settings: Settings, session: Session) -> str:
    """Raises if no route can reach the session."""
    if session.shelved:
        raise Refused("DSH cannot see an archived session; restore it first")
    if session.header.subagent:
        raise Refused("DSH lets only its parent prompt a subagent")
    if session.damaged:
        raise Refused("DSH cannot load this session, as its log is damaged")
    if settings.web_url:
        return "web"
    lockless = not session.files.generation and any(each.lockless for each in catalog.snapshot.processes)
    if session.holder is not None or session.writer_unseen or lockless:
        raise Refused("another DSH may have this session loaded; set dsh.url to reach it there, or quit that DSH")
    if not os.path.isdir(session.header.cwd or ""):
        raise Refused(f"its working directory, {session.header.cwd}, does not exist here")
    return "acp"


def _ask_over_web(catalog: Catalog, web: Web, session: Session, text: str, beat: Heartbeat) -> None:
    """Being accepted only means queued, so follow the log to our prompt and on to the end of its turn."""
    request_id = web.prompt(session.id, text)
    asked, log, cursor, begun = units.now(), "", reader.Cursor(), False
    try:
        while current := catalog.update([session.key]).get(session.key):
            if current.files.log != log or not reader.continues(log, cursor):  # DSH may convert it on loading
                log, cursor = current.files.log, reader.Cursor()
            for rows in reader.read_rows(log, cursor, frozenset({events.UserMessage, events.TurnEnd})):
                for row in rows:
                    match row.event():
                        case events.UserMessage(request_id=seen) if seen == request_id:
                            begun = True
                        case events.TurnEnd(outcome="completed") if begun:
                            return
                        case events.TurnEnd(outcome="blocked") if row.time >= asked - units.SECOND:
                            raise _TurnFailed(
                                "DSH blocked the turn, as it does for a session that is hidden in its page"
                            )
                        case events.TurnEnd(outcome=outcome, message=message) if begun:
                            raise _TurnFailed(f"the turn ended as {outcome}: {message}".removesuffix(": "))
            if begun and current.state.name == "crashed":
                raise _TurnFailed("DSH ended in the middle of the turn")
            waiting = current.state.name == "waiting"
            beat("DSH waits for you in its page" if waiting else "the agent is working" if begun else "queued in DSH")
            time.sleep(_POLL)
        raise _TurnFailed("the session has gone")
    except _TurnFailed:
        raise
    except BaseException:
        if begun:  # a turn that is not ours is not ours to cancel
            with contextlib.suppress(Failure):
                web.cancel(session.id)
        raise


def write_by_agent(
    catalog: Catalog, settings: Settings, session: Session, path: Path, beat: Heartbeat, mask: bool = True
) -> Written:
    route, text = route_for(catalog, settings, session), _REQUEST.format(path=path)
    before, declined = stamp_of(path) if path.exists() else None, 0
    kept = output.keep_earlier(path)
    try:
        beat = _with_deadline(beat, settings.timeout)
        if route == "web":
            _ask_over_web(catalog, Web(settings.web_url), session, text, beat)
        else:
            declined = program.prompt_session(
                settings.program, catalog.home, session.id, session.header.cwd or "", text, beat
            )
    finally:
        untouched = (stamp_of(path) if path.exists() else None) == before
        if kept and untouched and route == "acp":  # a prompt that is queued in the web server may still run
            kept.unlink()
    if untouched or not path.is_file() or not (content := path.read_text("utf-8", "replace")).strip():
        why = f"; it asked for {plural(declined, 'permission')}, which only you can give" if declined else ""
        raise _TurnFailed(f"the agent finished without writing {path}{why}")
    masked = secrets.mask(content) if mask else content
    if masked != content:
        write_atomically(path, masked.encode())
    return Written(route, masked.count(secrets.MASK) - content.count(secrets.MASK), kept)


def first_prompt(session: Session, path: Path) -> str:
    return f"Read {path} and continue the work that it describes. {HANDOFF_MARK}{session.id}."


def reopen(
    catalog: Catalog, settings: Settings, session: Session, directory: str | None, path: Path, beat: Heartbeat
) -> str:
    """Through the web API if we have it, else headless, for which the caller needs a yes. Returns the new id."""
    if not directory or not os.path.isdir(directory):
        raise Failure(f"a fresh session needs the working directory, {directory}, which does not exist here")
    known, prompt = set(catalog.refresh().families.by_id), first_prompt(session, path)
    if settings.web_url:
        web = Web(settings.web_url)
        web.prompt(new_id := web.create(directory), prompt)
    else:
        new_id = ""
        program.run_headless(settings.program, catalog.home, directory, prompt, beat)
    deadline = time.monotonic() + _APPEARS_WITHIN
    while time.monotonic() < deadline:
        for each in catalog.refresh().live.values():
            if each.id not in known and each.continues == session.id:
                return each.id
        beat("waiting for the new session")
        time.sleep(_POLL)
    raise Failure(f"DSH took the prompt, but no new session {new_id} has appeared in {catalog.home.sessions}")
