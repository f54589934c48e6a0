"""The selected session: its tabs, and the reading of its log that feeds them."""

import time
from collections.abc import Callable
from functools import lru_cache, partial

from dsh_tui.catalog import search, session_reader
from dsh_tui.catalog.session import Session
from dsh_tui.display import report
from dsh_tui.display.lines import Line
from dsh_tui.errors import Cancelled, describe
from dsh_tui.projection.detail import Step
from dsh_tui.projection.state import LIVE
from dsh_tui.ui import pages
from dsh_tui.ui.bodies import Body, Page, Table, notice
from dsh_tui.ui.canvas import Panel, span_at, tab_line
from dsh_tui.ui.charts import Chart, Plots, Plotter
from dsh_tui.ui.model import Latest
from dsh_tui.ui.reader import Reader
lazy from dsh_tui.ui.app import DshApp

TABS = ("Overview", "Trends", "Steps", "Tools", "Transcript")
_READINGS_KEPT = 4
_SHOW_PART_EVERY = _FOLLOW_EVERY = 0.3  # seconds


class Detail(Panel):
    def __init__(self, app: DshApp) -> None:
        self._model = model = app.model
        self.session: Session | None = None
        self._reading: session_reader.Reading | None = None
        self._reading_of = lru_cache(_READINGS_KEPT)(session_reader.Reading)  # going back costs only what is new
        self._view: session_reader.View | None = None
        self._error, self._ticks = "", 0
        self._charts: list[Chart] = []
        self._arrival: Callable[[], None] | None = None  # what to do once the log has been read
        self._found: set[tuple[int, int, str]] = set()
        self._follower = Latest(model, "detail", rest=_FOLLOW_EVERY)
        self._finder, self._unfolder = Latest(model, "find"), Latest(model, "unfold")
        self._plotter = Plotter(model, lambda: app.glyphs, self.redraw)
        self._steps: Table[Step] = Table(
            pages.step_columns(lambda: model.clock(), self._is_live), lambda step: (step.seq, step.started)
        )
        self.reader = Reader()
        self._steps.empty = self.reader.empty = self._why_empty
        overview, trends, tools = (Page(each, self._inputs) for each in (self._overview, self._trends, self._tools))
        self._bodies: list[Body] = [overview, trends, self._steps, tools, self.reader]
        super().__init__(self._bodies[0], self._title, "detail")
        self.head = lambda width: [tab_line(TABS, self.tab)] + [[]] * (self.size.height > 24)
        self.caption, self.active = self._caption, False
        self.on_head_click = lambda x, y: self.choose(span_at(tab_line(TABS, 0), x) if y == 0 else None)

    @property
    def tab(self) -> int:
        return self._bodies.index(self.body)

    def choose(self, tab: int | None) -> None:
        if tab is not None:
            self.body = self._bodies[tab % len(TABS)]

    def _title(self) -> Line:
        session = self.session
        return [(session.title, "bold"), (f" · {session.project}" * bool(session.project), "muted")] if session else []

    def _caption(self) -> Line:
        if self._error or (self._view and not self._view.complete):
            return [(self._error, "bad") if self._error else ("reading the log…", "muted")]
        if self.body is not self.reader or not self.session:
            return []
        if self.reader.pattern:
            matches = self._matches
            return [(f"{sum(at <= self.reader.index for at in matches)} of {len(matches):,} matching entries", "fair")]
        return [("following", "accent")] if self.reader.following and self.session.state.name in LIVE else []

    def _why_empty(self) -> str:
        return (
            ""
            if self.session is None
            else self._error or ("Nothing has happened yet." if self._view else "Reading the log…")
        )

    def _is_live(self, step: Step) -> bool:
        return bool(self.session and self.session.state.name in LIVE and step is self._steps.rows[0])

    def _subject(self, session: Session) -> report.Subject:
        model, details = self._model, self._view.report if self._view and self._view.complete else None
        return report.Subject(session, model.snapshot, model.prices, details, model.clock(), self.host.how_to)

    def _inputs(self) -> object:
        session, model = self.session, self._model
        family = model.snapshot.families_of(session).tree(session) if session else []
        return [
            family,
            self._view,
            model.settings.current,
            self._error,
            self._ticks,
            self._plotter.deliveries,
            model.snapshot.scanning,
        ]

    def tick(self) -> None:
        self._ticks += 1
        self._steps.invalidate()

    def _overview(self, width: int, height: int) -> list[Line]:
        if self.session is None:
            return []
        return pages.overview(self._subject(self.session), self._charts, self._plotter, width, height)

    def _trends(self, width: int, height: int) -> list[Line]:
        ready = self._charts and self.session
        return (
            pages.trends(self._charts, self._plotter, width, height)
            if ready
            else notice(self._why_empty(), width, height)
        )

    def _tools(self, width: int, height: int) -> list[Line]:
        ready = self.session and self._view and self._view.complete
        return (
            pages.tools(self._subject(self.session), width)
            if ready and self.session
            else notice(self._why_empty(), width, height)
        )

    def show(self, session: Session | None) -> None:
        earlier, self.session = self.session, session
        if another := (session and session.files.log) != (earlier and earlier.files.log):
            self._reading = self._reading_of(session.files.log) if session else None
            self._view, self._error, self._arrival, self._found = None, "", None, set()
            # The charts stay for the moment that the new ones take, which spares the terminal a blank in between.
            self._steps.show([], follow=False)
            self.reader.reset()
        elif session and earlier and session.stamp == earlier.stamp:
            return
        if session and self._reading:
            self._follower.request(partial(self._read, self._reading, session), lambda deliver: deliver(), another)

    def _read(self, source: session_reader.Reading, session: Session) -> Callable[[], None]:
        """On the follower's thread, which gives up as soon as another session is selected."""
        shown = time.monotonic()
        try:
            for _ in source.advance():
                if source is not self._reading or self._model.stop.is_set():
                    raise Cancelled
                if time.monotonic() - shown > _SHOW_PART_EVERY:
                    self._model.listener.post(partial(self._take, source, source.view(), [], []))
                    shown = time.monotonic()
        except OSError as error:
            return partial(self._fail, source, describe(error))
        view = source.view()
        charts = pages.charts_of(session, view.report)
        return partial(self._take, source, view, charts, self._plotter.plot_ahead(charts, source.log))

    def _fail(self, source: session_reader.Reading, error: str) -> None:
        if source is self._reading:
            self._error, self._charts = error, []
            self.redraw()

    def _take(
        self, source: session_reader.Reading, view: session_reader.View, charts: list[Chart], plots: Plots
    ) -> None:
        if source is self._reading:
            self._view, self._error, self._charts, self.reader.entries = view, "", charts, view.entries
            self._plotter.turn_to(source.log, plots)
            self._steps.show(view.report.steps[::-1], follow=self._steps.cursor > 0)
            if view.complete and self._arrival:
                arrive, self._arrival = self._arrival, None
                arrive()
            self.redraw()

    def _when_read(self, action: Callable[[], None]) -> None:
        if self._view and self._view.complete:
            action()
        else:
            self._arrival = action

    def read_from(self, seq: int, moment: int) -> None:
        entries = self.reader.entries
        later = (index for index, entry in enumerate(entries) if entry.seq >= seq and entry.time >= moment)
        self.body = self.reader
        if entries:
            self.reader.go_to(next(later, len(entries) - 1))

    @property
    def _matches(self) -> list[int]:
        """Where the entries that were found stand now, since a repair or a vacuum can change the log under us."""
        entries = enumerate(self.reader.entries) if self._found else ()
        return [index for index, entry in entries if (entry.seq, entry.time, entry.role) in self._found]

    def find(self, query: search.Query, start: search.Match | None = None) -> None:
        """It searches the log itself, since the transcript holds only the start of long texts."""
        query.pattern()
        self.body, source, session = self.reader, self._reading, self.session

        def look(session: Session) -> list[search.Match]:
            def give_up_if_left(done: int, total: int) -> None:
                if source is not self._reading or self._model.stop.is_set():
                    raise Cancelled

            return [match for found in search.search([session], query, give_up_if_left) for match in found.matches]

        def arrive(matches: list[search.Match]) -> None:
            self._found = {(each.seq, each.time, each.role) for each in matches}
            self.reader.pattern = search.as_literals(query, matches)
            indices, entries = self._matches, self.reader.entries
            wanted = [at for at in indices if start and (entries[at].seq, entries[at].role) == (start.seq, start.role)]
            onward = [at for at in indices if at >= self.reader.index and not self.reader.following]
            if indices:
                self._go_to_match((wanted or onward or indices[-1:])[0])
            self.host.redraw()

        def deliver(matches: list[search.Match]) -> None:
            if source is self._reading:
                self._when_read(partial(arrive, matches))

        if session:
            self._finder.request(partial(look, session), deliver)

    def _go_to_match(self, index: int) -> None:
        self.reader.go_to(index)
        self._unfold(index, self.reader.go_to)

    def _unfold(self, index: int, then: Callable[[int], None]) -> None:
        source, entry = self._reading, self.reader.entries[index]

        def deliver(text: str) -> None:
            if source is self._reading and self.reader.entries[index : index + 1] == [entry]:
                self.reader.unfold(entry, text)
                then(index)
                self.redraw()

        if entry.cut_lines and source:
            self._unfolder.request(partial(session_reader.whole_text, source.log, entry), deliver)
        else:
            deliver(entry.text)

    def _step_match(self, step: int) -> None:
        if (matches := self._matches[::step]) and self.body is self.reader:
            beyond = [index for index in matches if (index - self.reader.index) * step > 0]
            self._go_to_match((beyond or matches)[0])

    def hints(self) -> dict[str, str]:
        if self.body is self.reader:
            return {"open": "unfold", "filter": "find"} | (
                {"next_match": "next"} if self._found else {"bottom": "follow"}
            )
        return {"open": "go to step"} if self.body is self._steps else {}

    def do_open(self) -> None:
        if self.body is self._steps and (step := self._steps.current):
            self.read_from(step.seq, step.started)
        elif self.body is self.reader and self.reader.entries:
            entry = self.reader.entries[self.reader.index]
            if self.reader.is_unfolded(entry):
                self.reader.unfold(entry, None)
            else:
                self._unfold(self.reader.index, self.reader.bring_into_view)

    def do_filter(self) -> None:
        def done(text: str | None) -> None:
            if text and text.strip():
                self.find(search.Query(text, everything=True))

        self.host.prompt("Find", "", done)

    def do_next_match(self) -> None:
        self._step_match(1)

    def do_previous_match(self) -> None:
        self._step_match(-1)

    def stop_finding(self) -> bool:
        found, self.reader.pattern, self._found = self.reader.pattern, None, set()
        return found is not None and self.body is self.reader
