"""Hits from all conversations, newest first, as they are found."""

import asyncio
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from dsh_tui import units
from dsh_tui.api import Match, Search, SearchWords, Session, Skipped
from dsh_tui.display import words
from dsh_tui.display.conversation import snippet
from dsh_tui.display.language import say
from dsh_tui.display.lines import Column, Line, dotted
from dsh_tui.display.omissions import left_out_lines
from dsh_tui.messages import Text, counted, msg
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.jobs import End, Job
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table

_MOST_HITS = 5000
_SHOW_EVERY = 0.1  # seconds


class _Hit(NamedTuple):
    session: Session
    match: Match


def _session_cell(hit: _Hit) -> Line:
    return [(hit.session.title, "muted" if hit.session.archived else "accent")]


_COLUMNS: list[Column[_Hit]] = [
    Column("when", msg("When"), 11, lambda hit: [(units.local(hit.match.time, "%m-%d %H:%M"), "muted")], shed=1),
    Column("session", msg("Session"), 14, _session_cell, grow=1),
    Column("role", msg("In"), 6, lambda hit: [(words.word(words.ROLES, hit.match.role), "muted")], shed=2),
    Column("text", msg("Text"), 36, lambda hit: snippet(hit.match, lead=14), grow=3),
]


class SearchView(View):
    ID = "search"
    BINDINGS: ClassVar[list[BindingType]] = bind("open", "filter", "in_tools", "regex", "match_case")

    def __init__(self, shell: Shell) -> None:
        self._table = Table(_COLUMNS, key=id, empty=self._why_empty)
        super().__init__(shell, Panel(self._table, title=self._title, caption=self._options, head=self._omissions))
        self._words = SearchWords("")
        self._left_out: list[Skipped] = []
        self._job: Job | None = None

    @property
    def _was_cut_short(self) -> bool:
        return self._job is not None and self._job.end in (End.CANCELLED, End.FAILED)

    def _title(self) -> Line:
        title = [(say("Search"), "bold")]
        if not self._words.text:
            return title
        count = len(self._table.rows)
        hits = counted("{count:,} hit", "{count:,} hits", count)
        if count >= _MOST_HITS:
            hits = msg("the first {count:,} hits", count=count)
        elif self._was_cut_short:
            hits = msg("{hits} before it was stopped", hits=hits)
        return [*title, (f" · {self._words.text}", "accent"), (say(" · {hits}", hits=hits), "muted")]

    def _options(self) -> Line:
        options = [
            say("prompts, answers and tools") if self._words.tools else say("prompts and answers"),
            say("regex") if self._words.regex else say("literal"),
            say("case-sensitive") if self._words.match_case else say("case-blind"),
        ]
        return dotted([(each, "muted") for each in options])

    def _omissions(self, width: int) -> list[Line]:
        return left_out_lines(self._left_out, self.state.snapshot, self.state.how_to("doctor"), width)

    def _why_empty(self) -> Text:
        if not self._words.text:
            return msg("Search every conversation, archived ones too.")
        if self._was_cut_short:
            return (self._job and self._job.failure) or msg("The search was stopped before it had found anything.")
        if self._job and self._job.end is None:
            return msg("Searching…")
        if self._words.tools:
            return msg("Nothing was found.")
        return msg("Nothing was found. To search tool input and output too, {how}.", how=self.state.how_to("in_tools"))

    def _search(self, wanted: SearchWords) -> None:
        if wanted.text:
            wanted.pattern()  # a bad one is refused at once, and stays in the prompt
        if self._job:
            self._job.cancel()
        self._words = wanted
        self._left_out = []
        self._table.show([], follow=False)
        self._job = self.shell.jobs.start("Search", partial(self._collect, wanted)) if wanted.text else None

    async def _collect(self, wanted: SearchWords, job: Job) -> None:
        hits: list[_Hit] = []
        async for batch in job.follow(Search(wanted, limit=_MOST_HITS)):
            for found in batch:
                self._left_out += found.left_out
                hits += [_Hit(found.session, match) for match in found.matches if found.session]
            self._table.show(hits)
            self.shell.redraw()
            await asyncio.sleep(_SHOW_EVERY)

    def hints(self) -> Hints:
        options = dict.fromkeys(["in_tools", "regex", "match_case", "back"], "")
        return {"open": msg("read"), "filter": msg("new search"), **options}

    def action_filter(self) -> None:
        def leave_if_unused() -> None:
            if not self._words.text:
                self.shell.go_back()

        def accepted(typed: str) -> None:
            if typed.strip():
                self._search(self._words._replace(text=typed))
            leave_if_unused()

        request = PromptRequest(
            label=msg("Search"), hint=self._words.text, accepted=accepted, cancelled=leave_if_unused, moved=self.move
        )
        self.shell.prompt(request)

    def action_in_tools(self) -> None:
        self._search(self._words._replace(tools=not self._words.tools))

    def action_regex(self) -> None:
        self._search(self._words._replace(regex=not self._words.regex))

    def action_match_case(self) -> None:
        self._search(self._words._replace(match_case=not self._words.match_case))

    def action_open(self) -> None:
        if hit := self._table.current:
            self.shell.reveal(hit.session, hit=(self._words, hit.match))
