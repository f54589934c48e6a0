"""A session's handoff: read it, then write, copy, edit or reopen it."""

import os
import shlex
import subprocess
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.cleanup import by_hand
from dsh_tui.display.lines import Line, wrap
from dsh_tui.errors import Cancelled, Failure, describe
from dsh_tui.handoff import agent, document, output
from dsh_tui.text import clean_keeping_tabs, plural, shorten
from dsh_tui.ui.bodies import Page, notice
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.dialog import Question
from dsh_tui.ui.model import Job, Latest
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp


@lru_cache(1)
def _preview(text: str, width: int) -> list[Line]:
    """Plain, with headings picked out: a Markdown widget would turn entities in log text back into controls."""
    lines, fence = [], ""
    for row in text.splitlines():
        if row.startswith("```") and (not fence or row == fence):
            fence = "" if fence else row[: len(row) - len(row.lstrip("`"))]
        elif fence:
            lines += [[("▎ ", "faint"), *line] for line in wrap(row, width - 2)]
        else:
            lines += wrap(row.lstrip("# "), width, "bold accent") if row.startswith("#") else wrap(row, width, "muted")
    return lines


def _before_sending(queued: list[str], width: int) -> list[Line]:
    lines = wrap(agent.SPENDS_TOKENS, width)
    if queued:
        lines += [[], *wrap(agent.QUEUE_RUNS_FIRST, width, "bold poor")]
    return lines + [line for prompt in queued for line in wrap(f"❯ {shorten(prompt, 2000)}", width)]


class _Draft:
    def __init__(self, session: Session, handoff: document.Handoff) -> None:
        self.session, self.text, self.masked, self.directory = session, handoff.text, handoff.masked, handoff.directory
        self.source, self.skipped = "from the log", handoff.skipped
        self.path: Path | None = None  # once it is written


class HandoffView(View):
    def __init__(self, host: DshApp) -> None:
        self._page = Page(
            lambda width, height: (
                _preview(self._draft.text, width) if self._draft else notice("Reading the log…", width, height)
            )
        )
        panel = Panel(
            self._page,
            lambda: [("Handoff", "bold"), (f" · {self._draft.session.title}" if self._draft else "", "muted")],
        )
        super().__init__(host, panel)
        panel.caption = self._caption
        self._draft: _Draft | None = None
        self._wanted: Session | None = None
        self._worker = Latest(self.model, "handoff")

    def _caption(self) -> Line:
        if (draft := self._draft) is None:
            return []
        facts = [
            draft.source,
            units.size(len(draft.text.encode())),
            *[f"{plural(draft.masked, 'secret')} masked"] * bool(draft.masked),
        ]
        return [
            (" · ".join(facts) + " · ", "muted"),
            (f"in {draft.path}", "good") if draft.path else ("not written yet", "fair"),
        ]

    def open(self, session: Session) -> None:
        def take(draft: _Draft) -> None:
            if draft.session is self._wanted:
                self._draft = draft
                self.host.redraw()

        self._draft, self._wanted, self._page.top = None, session, 0
        self._worker.request(lambda: _Draft(session, document.build(session)), take)

    def hints(self) -> dict[str, str]:
        write = {} if self.model.read_only else {"open": "write"}
        return write | {"reopen": "", "copy": "copy", "edit": "", "agent": "", "back": "", "export": "write to"}

    def _with_place(self, work: Callable[[_Draft, Path, Job], None], ask: bool = False) -> None:
        """Asks for a file when told to, or when the session's directory is gone."""
        self.host.require_writable()
        if (draft := self._draft) is None:
            return
        home = self.model.catalog.home

        def chosen(name: str | None) -> None:
            if name and name.strip():
                self.model.run("handoff", partial(work, draft, output.destination(home, None, name.strip())))

        if not ask and (draft.path or (os.path.isabs(place := draft.directory or "") and os.path.isdir(place))):
            self.model.run(
                "handoff", partial(work, draft, draft.path or output.destination(home, draft.directory, None))
            )
            return
        if not ask:
            self.host.tell(
                f"Its working directory, {draft.directory}, does not exist here. Name another place.", "warning"
            )
        self.host.prompt("Write to", output.HANDOFF_NAME, chosen)

    def _write(self, draft: _Draft, path: Path, job: Job) -> None:
        if draft.path != path or not path.exists():
            kept, draft.path = output.write(path, [draft.text.encode()]), path
            job.post(partial(self.host.tell, output.written_note(path, kept, draft.masked, draft.skipped)))

    def _reload(self, draft: _Draft, path: Path, source: str) -> None:
        draft.text, draft.path, draft.source = path.read_text("utf-8", "replace"), path, source

    def do_open(self) -> None:
        self._with_place(self._write)

    def do_export(self) -> None:
        self._with_place(self._write, ask=True)

    def do_copy(self) -> None:
        if self._draft:
            self.host.copy(clean_keeping_tabs(self._draft.text), "the handoff")

    def do_edit(self) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")

        def edit(draft: _Draft, path: Path) -> None:
            failure = None
            with self.host.suspend():
                try:
                    subprocess.run([*shlex.split(editor), str(path)], check=False)
                except (OSError, ValueError) as error:  # raised only once the screen is back
                    failure = Failure(f"your editor, {editor}, could not be started: {describe(error)}")
            if failure:
                raise failure
            self._reload(draft, path, "edited")
            self.host.redraw()

        def work(draft: _Draft, path: Path, job: Job) -> None:
            self._write(draft, path, job)
            job.post(partial(edit, draft, path))

        self._with_place(work)

    def do_agent(self) -> None:
        def work(draft: _Draft, path: Path, job: Job) -> None:
            catalog, settings = self.model.catalog, self.model.settings.current
            session = catalog.snapshot.get(draft.session.key) or draft.session
            try:
                agent.route_for(catalog, settings, session)
                queued = agent.queued_prompts(session)
                question = Question("Ask the agent?", partial(_before_sending, queued), {"y": "Send"}, bool(queued))
                self.host.changes.ask(job, question)
                written = agent.write_by_agent(catalog, settings, session, path, job.tell, accepted=queued)
            except Cancelled:
                raise
            except Failure as failure:
                text = f"{failure}.\n\nThe version from the log needs no DSH."
                self.host.changes.ask(
                    job, Question("The agent wrote no handoff", partial(wrap, text), {"y": "Write the log's"})
                )
                self._write(draft, path, job)
                return
            self._reload(draft, path, "by the agent")
            draft.masked = written.masked
            job.post(partial(self.host.tell, output.written_note(path, written.kept, written.masked)))

        self._with_place(work)

    def do_reopen(self) -> None:
        def work(draft: _Draft, path: Path, job: Job) -> None:
            changes, catalog, settings = self.host.changes, self.model.catalog, self.model.settings.current
            text, choices = (
                f"Start a fresh session in {draft.directory} through dsh web? It spends tokens.",
                {"y": "Start"},
            )
            if not settings.web_url:
                text = f"Without dsh.url, paste the first prompt into a new session, or run DSH. {agent.UNATTENDED}"
                choices = {"c": "Copy the prompt", "y": "Run it unattended"}
            answer = changes.ask(job, Question("Reopen", partial(wrap, text), choices))
            self._write(draft, path, job)
            if answer == "c":
                prompt = clean_keeping_tabs(agent.first_prompt(draft.session, path))
                job.post(partial(self.host.copy, prompt, prompt))
                return
            new_id = agent.reopen(catalog, settings, draft.session, draft.directory, path, job.tell)
            job.post(lambda: self.host.reveal(catalog.snapshot.find(new_id)))
            if old := catalog.snapshot.live.get(draft.session.key):
                text = f"The work goes on in {new_id}. Archive the old session? That can be undone."
                changes.ask(job, Question("Reopened", partial(wrap, text), {"y": "Archive the old one"}))
                changes.execute(job, by_hand.plan_archive(self.model.executor.guards(), [old]), confirm=False)

        self._with_place(work)
