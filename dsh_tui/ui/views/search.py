"""Hits from all conversations, newest first, as they are found."""

import time
from contextlib import closing
from functools import partial
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.search import Match, Query, search
from dsh_tui.catalog.session import Session
from dsh_tui.display.conversation import snippet
from dsh_tui.display.lines import Column, Line
from dsh_tui.display.omissions import left_out_lines
from dsh_tui.dsh.home import Skipped
from dsh_tui.text import plural
from dsh_tui.ui.bodies import Table
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.model import Job
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp

_MOST_HITS = 5000


class _Hit(NamedTuple):
    session: Session
    match: Match


_COLUMNS: list[Column[_Hit]] = [
    Column("When", 11, lambda hit: [(units.local(hit.match.time, "%m-%d %H:%M"), "muted")], shed=1),
    Column("Session", 14, lambda hit: [(hit.session.title, "muted" if hit.session.archived else "accent")], grow=1),
    Column("In", 6, lambda hit: [(hit.match.role, "muted")], shed=2),
    Column("Text", 36, lambda hit: snippet(hit.match, 14), grow=3),
]


class SearchView(View):
    def __init__(self, host: DshApp) -> None:
        self._table: Table[_Hit] = Table(_COLUMNS, id)
        panel = Panel(self._table, self._title)
        super().__init__(host, panel)
        panel.caption, self._table.empty = self._options, self._why_empty
        panel.head = lambda width: left_out_lines(self._skipped, self.model.snapshot, host.how_to("doctor"), width)
        self._skipped: list[Skipped] = []
        self._query = Query("")
        self._job: Job | None = None

    @property
    def _searching(self) -> bool:
        return self._job in self.model.jobs

    def _title(self) -> Line:
        count = len(self._table.rows)
        hits = f"the first {count:,} hits" if count >= _MOST_HITS else plural(count, "hit")
        return [
            ("Search", "bold"),
            *([(f" · {self._query.text}", "accent"), (f" · {hits}", "muted")] if self._query.text else []),
        ]

    def _options(self) -> Line:
        query = self._query
        scope = "prompts, answers and tools" if query.tools else "prompts and answers"
        case = "case-sensitive" if query.match_case else "case-blind"
        return [(f"{scope} · {'regex' if query.regex else 'literal'} · {case}", "muted")]

    def _why_empty(self) -> str:
        if not self._query.text:
            return "Search every conversation, archived ones too."
        wider = "" if self._query.tools else f" To search tool input and output too, {self.host.how_to('in_tools')}."
        return "Searching…" if self._searching else f"Nothing was found.{wider}"

    def _search(self, query: Query) -> None:
        if query.text:
            query.pattern()
        if self._job:
            self._job.cancelled.set()
        self._query, self._skipped = query, []
        self._table.show([], follow=False)
        self._job = self.model.run("search", partial(self._work, query)) if query.text else None

    def _work(self, query: Query, job: Job) -> None:
        catalog, progress = self.model.catalog, job.progress("Searching")
        snapshot = catalog.refresh() if catalog.snapshot.scanning else catalog.snapshot
        sessions, shown = snapshot.all, 0.0
        hits: list[_Hit] = []
        skipped = list(snapshot.skipped)
        with closing(search(sessions, query, progress)) as results:
            for found in results:
                hits += [_Hit(found.session, match) for match in found.matches]
                skipped += found.left_out
                if len(hits) >= _MOST_HITS:
                    break
                if found.matches and time.monotonic() - shown > 0.1:
                    job.post(partial(self._take, job, list(hits), list(skipped)))
                    shown = time.monotonic()
        job.post(partial(self._take, job, hits[:_MOST_HITS], skipped))

    def _take(self, job: Job, hits: list[_Hit], skipped: list[Skipped]) -> None:
        if job is self._job:
            self._skipped = skipped
            self._table.show(hits)
            self.host.redraw()

    def hints(self) -> dict[str, str]:
        return {"open": "read", "filter": "new search", "in_tools": "", "regex": "", "match_case": "", "back": ""}

    def do_filter(self) -> None:
        def done(text: str | None) -> None:
            if text and text.strip():
                self._search(self._query._replace(text=text))
            elif not self._query.text:
                self.host.perform("back")

        self.host.prompt("Search", "", done, hint=self._query.text)

    def do_in_tools(self) -> None:
        self._search(self._query._replace(tools=not self._query.tools))

    def do_regex(self) -> None:
        self._search(self._query._replace(regex=not self._query.regex))

    def do_match_case(self) -> None:
        self._search(self._query._replace(match_case=not self._query.match_case))

    def do_open(self) -> None:
        if hit := self._table.current:
            self.host.reveal(hit.session).detail.find(self._query, hit.match)
