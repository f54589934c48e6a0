"""The journal."""

from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from dsh_tui import units
from dsh_tui.api import JournalEntry, ReadJournal, undone
from dsh_tui.display import outcomes, words
from dsh_tui.display.lines import Line, spread, wrap
from dsh_tui.display.words import word
from dsh_tui.messages import msg
from dsh_tui.text import shorten
from dsh_tui.ui import changing
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.dialogs.dialog import Question
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import Inputs
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.body import Page
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.table import Table


def _entry_lines(entry: JournalEntry, width: int, most: int = 2000) -> list[Line]:
    facts = msg(
        "{time} · {result} · trigger: {trigger}",
        time=units.local(entry.time),
        result=word(words.RESULTS, entry.result),
        trigger=word(words.TRIGGERS, entry.trigger),
    )
    lines = wrap(facts, width, "muted")
    if entry.error or entry.undoes:
        lines += wrap(entry.reason, width, "bad" if entry.error else "")
    for each in entry.done[:most]:
        aside = f"{shorten(outcomes.detail_of(each), width // 2)} · {units.size(each.bytes)}"
        lines.append(spread([(each.title or each.id, "")], [(aside, "muted")], width))
    for skip in entry.skipped[:most]:
        lines += wrap(msg("{name}: {reason}", name=skip.title or skip.id, reason=skip.reason), width, "fair")
    return lines


class LogView(View):
    ID = "log"
    BINDINGS: ClassVar[list[BindingType]] = bind("open")

    def __init__(self, shell: Shell) -> None:
        self._table = Table[JournalEntry](
            [], key=lambda entry: entry.number, empty=lambda: msg("Nothing has been changed in this home yet.")
        )
        entries = Panel(self._table, title=lambda: title_line(msg("Log"), msg("every action, refusal and error")))
        super().__init__(shell, entries, Panel(Page(self._about), title=self._name_entry, active=False, id="about"))
        self._reader = Latest(shell.jobs, "journal", rest=2)
        self._own_changes = Inputs()
        self._journal = Inputs()

    def _name_entry(self) -> Line:
        entry = self._table.current
        return title_line(msg("Entry {number}", number=entry.number)) if entry else []

    def _about(self, width: int, height: int) -> list[Line]:
        return _entry_lines(entry, width, most=height) if (entry := self._table.current) else []

    def derive(self) -> None:
        is_own_news = self._own_changes.changed(self.state.own_changes)
        if self._journal.changed(self.state.status.journal_bytes) or is_own_news:
            self._reader.request(self._read, urgent=is_own_news)

    async def _read(self, job: Job) -> None:
        entries = await job.ask(ReadJournal())
        self._table.columns = outcomes.entry_columns(undone(entries))
        self._table.show(entries[::-1], follow=self._table.cursor > 0)

    def hints(self) -> Hints:
        return {"open": msg("details"), "undo": msg("undo this entry")} if self._table.rows else {}

    def undo(self) -> None:
        if entry := self._table.current:
            changing.undo(self.shell, entry.number)

    def action_open(self) -> None:
        if entry := self._table.current:
            title = msg("Entry {number}: {action}", number=entry.number, action=word(words.ACTIONS, entry.action))
            question = Question(title=title, content=partial(_entry_lines, entry))
            self.shell.jobs.start("Entry", lambda job: self.shell.ask(question))
