"""A session's handoff: read it, then write, copy, edit or reopen it."""

import os
import shlex
import signal
import subprocess
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace
from textual.binding import BindingType

from dsh_tui import api, units
from dsh_tui.api import Consent, Session
from dsh_tui.display.language import say, say_counted, tr
from dsh_tui.display.lines import Line, dotted, wrap
from dsh_tui.errors import Cancelled, Failure, NoPlace, describe
from dsh_tui.messages import Text, msg
from dsh_tui.text import clean_keeping_tabs
from dsh_tui.ui import changing
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.dialogs.dialog import Question
from dsh_tui.ui.dialogs.proposal import question_about
from dsh_tui.ui.exporting import tell_written
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.body import FAR, Page, notice
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest

_COPY_PROMPT = "c"


class _Draft(Struct, kw_only=True):
    session: Session
    text: str
    masked: int
    source: Text
    path: str | None = None  # once it is written


type _Step = Callable[[_Draft, str | None, Job], Awaitable[object]]
"""Something to do with a draft at a place, where None is the session's own directory."""


def _preview(text: str, width: int) -> list[Line]:
    """Plain, with headings picked out: a Markdown widget would turn entities in log text back into controls."""
    lines: list[Line] = []
    fence = ""
    for row in text.splitlines():
        if row.startswith("```") and (not fence or row == fence):
            fence = "" if fence else row[: len(row) - len(row.lstrip("`"))]
        elif fence:
            lines += [[("▎ ", "faint"), *line] for line in wrap(row, width - 2)]
        elif row.startswith("#"):
            lines += wrap(row.lstrip("# "), width, "bold accent")
        else:
            lines += wrap(row, width, "muted")
    return lines


def _how_to_reopen(proposal: api.Proposal) -> Question:
    if proposal.consent is not Consent.REQUIRED:
        return question_about(proposal, {"y": msg("Start")})
    ways = msg("Without {setting}, paste the first prompt into a new session, or run DSH.", setting="dsh.url")
    choices: dict[str, Text] = {_COPY_PROMPT: msg("Copy the prompt"), "y": msg("Run it unattended")}
    return question_about(replace(proposal, warnings=[ways, *proposal.warnings]), choices)


def _run_editor(path: str) -> Failure | None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    earlier = signal.signal(signal.SIGINT, lambda number, frame: None)  # Ctrl+C is meant for the editor
    try:
        subprocess.run([*shlex.split(editor), path], check=False)
    except (OSError, ValueError) as error:
        return Failure(
            msg("your editor, {editor}, could not be started: {cause}", editor=editor, cause=describe(error))
        )
    finally:
        signal.signal(signal.SIGINT, earlier)
    return None


class HandoffView(View):
    ID = "handoff"
    BINDINGS: ClassVar[list[BindingType]] = bind("open", "export", "copy", "edit", "agent", "reopen")

    def __init__(self, shell: Shell) -> None:
        page = Page(self._content, inputs=lambda: self._draft.text if self._draft else self._drafter.failure)
        super().__init__(shell, Panel(page, title=self._title, caption=self._caption))
        self._draft: _Draft | None = None
        self._drafter = Latest(shell.jobs, "handoff")

    def _content(self, width: int, height: int) -> list[Line]:
        if self._draft:
            return _preview(self._draft.text, width)
        return notice(self._drafter.failure or msg("Reading the log…"), width, height)

    def _title(self) -> Line:
        return title_line(msg("Handoff"), self._draft.session.title if self._draft else "")

    def _caption(self) -> Line:
        if (draft := self._draft) is None:
            return []
        facts = [tr(draft.source), units.size(len(draft.text.encode()))]
        if draft.masked:
            facts.append(say_counted("{count:,} secret masked", "{count:,} secrets masked", draft.masked))
        place = (say("in {path}", path=draft.path), "good") if draft.path else (say("not written yet"), "fair")
        return dotted([*((fact, "muted") for fact in facts), place])

    def open(self, session: Session) -> None:
        async def draft(job: Job) -> None:
            handoff = await job.ask(api.DraftHandoff(session.key))
            if not job.is_cancelled:
                self._draft = _Draft(
                    session=session, text=handoff.text, masked=handoff.masked, source=msg("from the log")
                )

        self._draft = None
        self.move(-FAR)
        self._drafter.cancel()
        self._drafter.request(draft)

    def hints(self) -> Hints:
        write: Hints = {} if self.state.read_only else {"open": msg("write")}
        return write | {
            "reopen": "",
            "copy": msg("copy"),
            "edit": "",
            "agent": "",
            "back": "",
            "export": msg("write to"),
        }

    def _start(self, step: _Step, place: str | None = None) -> None:
        """If the session's directory is gone, the user is asked for a place."""
        self.state.require_writable()
        if (draft := self._draft) is None:
            return

        async def work(job: Job) -> None:
            try:
                await step(draft, place or draft.path, job)
            except NoPlace as failure:
                self.shell.tell(msg("Name another place, since {cause}.", cause=failure.message), "warning")
                self._ask_for_place(step)

        self.shell.jobs.start("Handoff", work, about=(step.__name__, place))

    def _ask_for_place(self, step: _Step) -> None:
        def accepted(typed: str) -> None:
            if typed.strip():
                self._start(step, typed.strip())

        self.shell.prompt(PromptRequest(label=msg("Write to"), value=api.HANDOFF_NAME, accepted=accepted))

    async def _write(self, draft: _Draft, place: str | None, job: Job) -> str:
        """Its path. What is there already is not written again, so the user's later edits stay."""
        if place is None or place != draft.path or not await self._is_still_there(place, job):
            async with job.proposing(api.WriteHandoff(draft.session.key, place, text=draft.text)) as proposal:
                outcome = await changing.confirm(self.shell, job, proposal)
            place = draft.path = str(outcome.done[0].facts["path"])
            tell_written(self.shell, outcome)
        return place

    async def _is_still_there(self, path: str, job: Job) -> bool:
        try:
            await job.ask(api.ReadHandoff(path))
        except Cancelled:
            raise
        except Failure:
            return False
        return True

    async def _reload(self, draft: _Draft, path: str, source: Text, job: Job) -> None:
        draft.text = await job.ask(api.ReadHandoff(path))
        draft.path = path
        draft.source = source

    async def _edit(self, draft: _Draft, place: str | None, job: Job) -> None:
        path = await self._write(draft, place, job)
        with self.app.suspend():
            failure = _run_editor(path)
        if failure:  # raised only once the screen is back
            raise failure
        await self._reload(draft, path, msg("edited"), job)

    async def _ask_agent(self, draft: _Draft, place: str | None, job: Job) -> None:
        try:
            async with job.proposing(api.AskAgentForHandoff(draft.session.key, place)) as proposal:
                outcome = await changing.confirm(self.shell, job, proposal, {"y": msg("Send")})
        except Cancelled, NoPlace:
            raise
        except Failure as failure:
            text = msg("{cause}.\n\nThe version from the log needs no DSH.", cause=failure.message)
            choices: dict[str, Text] = {"y": msg("Write the log's")}
            title = msg("The agent wrote no handoff")
            await self.shell.ask(Question(title=title, content=partial(wrap, text), choices=choices))
            await self._write(draft, place, job)
            return
        facts = outcome.done[0].facts
        await self._reload(draft, facts["path"], msg("by the agent"), job)
        draft.masked = facts["masked"]
        tell_written(self.shell, outcome)

    async def _reopen(self, draft: _Draft, place: str | None, job: Job) -> None:
        async with job.proposing(api.WriteHandoff(draft.session.key, place)) as writing:
            path = writing.preview.done[0].facts["path"]  # nothing is written until the user has chosen
        async with job.proposing(api.Reopen(draft.session.key, path)) as proposal:
            answer = await self.shell.ask(_how_to_reopen(proposal))
            await self._write(draft, path, job)
            if answer == _COPY_PROMPT:
                prompt = clean_keeping_tabs(proposal.preview.done[0].facts["prompt"])
                self.shell.copy(prompt, prompt)
                return
            outcome = await job.commit(proposal, consented=True)
        await self._move_on(draft.session, outcome.done[0].facts["reopened"], job)

    async def _move_on(self, old: Session, new_id: str, job: Job) -> None:
        self.shell.adopt(await job.ask(api.ListSessions()))
        self.shell.reveal(self.state.snapshot.find(new_id))
        if old.key in self.state.snapshot.live:
            text = msg("The work goes on in {id}. Archive the old session? That can be undone.", id=new_id)
            choices: dict[str, Text] = {"y": msg("Archive the old one")}
            await self.shell.ask(Question(title=msg("Reopened"), content=partial(wrap, text), choices=choices))
            await changing.carry_out(self.shell, job, api.Archive(api.Selection(keys=[old.key])))

    def action_open(self) -> None:
        self._start(self._write)

    def action_export(self) -> None:
        if self._draft:
            self._ask_for_place(self._write)

    def action_copy(self) -> None:
        if self._draft:
            self.shell.copy(clean_keeping_tabs(self._draft.text), msg("the handoff"))

    def action_edit(self) -> None:
        self._start(self._edit)

    def action_agent(self) -> None:
        self._start(self._ask_agent)

    def action_reopen(self) -> None:
        self._start(self._reopen)
