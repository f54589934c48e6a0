"""The selected session: its tabs, and the reading of its log that feeds them."""

from functools import partial

from dsh_tui.api import LIVE, Session, Step
from dsh_tui.display import report
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Line
from dsh_tui.errors import Cancelled, Failure
from dsh_tui.messages import Text, msg
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.views.detail import pages
from dsh_tui.ui.views.detail.finder import Finder
from dsh_tui.ui.views.detail.plotter import Plotter
from dsh_tui.ui.widgets.body import Body, Page, notice
from dsh_tui.ui.widgets.canvas import tab_line
from dsh_tui.ui.widgets.charts import Chart
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table
from dsh_tui.ui.widgets.transcript import Transcript
lazy from dsh_tui import api

_TABS = (msg("Overview"), msg("Trends"), msg("Steps"), msg("Tools"), msg("Transcript"))
_FOLLOW_EVERY = 0.3  # seconds


class Detail(Panel):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._session: Session | None = None
        self._view: api.View | None = None
        self._error: Text = ""
        self._charts: list[Chart] = []
        self._follower = Latest(shell.jobs, "detail", rest=_FOLLOW_EVERY)
        self._plotter = Plotter(shell)
        self._steps = Table[Step](
            pages.step_columns(lambda: self.state.now, self._is_live),
            key=lambda step: (step.seq, step.started),
            empty=self._why_empty,
            inputs=lambda: self.state.second,
        )
        self.transcript = Transcript(self._why_empty)
        self.finder = Finder(shell, self.transcript)
        self._bodies: list[Body] = [
            Page(self._overview, inputs=self._page_inputs),
            Page(self._trends, inputs=self._page_inputs),
            self._steps,
            Page(self._tools, inputs=self._page_inputs),
            self.transcript,
        ]
        super().__init__(
            self._bodies[0],
            title=self._name_session,
            caption=self._tell_progress,
            tabs=lambda width: tab_line(_TABS, self.tab),
            head=lambda width: [[]] if self.size.height > 24 else [],
            active=False,
        )

    @property
    def tab(self) -> int:
        return self._bodies.index(self.body)

    @property
    def _report(self) -> api.Report | None:
        return self._view.report if self._view and self._view.complete else None

    def _name_session(self) -> Line:
        return title_line(self._session.title, self._session.project) if self._session else []

    def _tell_progress(self) -> Line:
        if self._error:
            return [(tr(self._error), "bad")]
        if self._view and not self._view.complete:
            return [(say("reading the log…"), "muted")]
        if self.body is not self.transcript or not self._session:
            return []
        if self.transcript.pattern:
            return [(self.finder.position(), "fair")]
        is_following = self.transcript.following and self._session.state.name in LIVE
        return [(say("following"), "accent")] if is_following else []

    def _why_empty(self) -> Text:
        if self._session is None:
            return ""
        return self._error or (msg("Nothing has happened yet.") if self._view else msg("Reading the log…"))

    def _is_live(self, step: Step) -> bool:
        return bool(self._session and self._session.state.name in LIVE and step is self._steps.rows[0])

    def _subject(self, session: Session) -> report.Subject:
        state = self.state
        return report.Subject(session, state.snapshot, state.prices, self._report, state.now)

    def _page_inputs(self) -> object:
        session, state = self._session, self.state
        family = state.snapshot.families_of(session).tree(session) if session else []
        shown = self._view, self._error, self._plotter.deliveries
        return family, shown, state.settings, state.look, state.second, state.snapshot.scanning

    def _overview(self, width: int, height: int) -> list[Line]:
        if self._session is None:
            return []
        return pages.overview(self._subject(self._session), self._charts, self._plotter, width, height)

    def _trends(self, width: int, height: int) -> list[Line]:
        if self._session and self._charts:
            return pages.trends(self._charts, self._plotter, width, height)
        return notice(self._why_empty(), width, height)

    def _tools(self, width: int, height: int) -> list[Line]:
        if self._session and self._report:
            return pages.tools(self._subject(self._session), width)
        return notice(self._why_empty(), width, height)

    def show(self, session: Session | None) -> None:
        earlier, self._session = self._session, session
        is_another = (session and session.path) != (earlier and earlier.path)
        if is_another:
            # The charts stay for the moment that the new ones take, which spares the terminal a blank in between.
            self._follower.cancel()
            self._view = None
            self._error = ""
            self._steps.show([], follow=False)
            self.transcript.reset()
            self.finder.turn_to(session)
        if session and (is_another or (earlier and session.stamp != earlier.stamp)):
            self._follower.request(partial(self._read, session), urgent=is_another)
        if self._report:
            self.finder.arrive()

    async def _read(self, session: Session, job: Job) -> None:
        try:
            async for views in job.follow(api.ReadSession(session.key)):
                await self._take(session, views[-1], job)
        except Cancelled:
            raise
        except Failure as failure:
            if not job.is_cancelled:
                self._error = failure.message
                self._charts = []

    async def _take(self, session: Session, view: api.View, job: Job) -> None:
        charts = await job.call(lambda observer: pages.charts_of(session, view.report)) if view.complete else []
        await self._plotter.turn_to(session.path, charts, job)
        if job.is_cancelled:
            return
        self._view = view
        self._error = ""
        self._charts = charts
        self.transcript.entries = view.entries
        self._steps.show(view.report.steps[::-1], follow=self._steps.cursor > 0)
        if not view.complete:
            self.redraw()

    def hints(self) -> Hints:
        if self.body is self._steps:
            return {"open": msg("go to step")}
        if self.body is not self.transcript:
            return {}
        onward: Hints = {"next_match": msg("next")} if self.finder.has_matches else {"bottom": msg("follow")}
        return {"open": msg("unfold"), "filter": msg("find"), **onward}

    def choose_tab(self, index: int) -> None:
        self.body = self._bodies[index % len(self._bodies)]

    def show_transcript(self) -> None:
        self.body = self.transcript

    def open(self) -> None:
        if self.body is self.transcript:
            self.finder.toggle_fold()
        elif self.body is self._steps and (step := self._steps.current):
            self.show_transcript()
            if entries := self.transcript.entries:
                later = (at for at, entry in enumerate(entries) if entry.seq >= step.seq and entry.time >= step.started)
                self.transcript.go_to(next(later, len(entries) - 1))

    def find(self, words: api.SearchWords, start: api.Match | None = None) -> None:
        self.finder.find(words, start)
        self.show_transcript()

    def ask_what_to_find(self) -> None:
        def accepted(typed: str) -> None:
            if typed.strip():
                self.find(api.SearchWords(typed, everything=True))

        self._shell.prompt(PromptRequest(label=msg("Find"), accepted=accepted))

    def stop_finding(self) -> bool:
        """Whether the user could see that."""
        was_finding = self.transcript.pattern is not None and self.body is self.transcript
        self.finder.stop()
        return was_finding
