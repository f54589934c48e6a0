"""The journal."""

from functools import partial

from dsh_tui import units
from dsh_tui.changes.journal import Entry, undone
from dsh_tui.display import outcomes
from dsh_tui.display.lines import Line, spread, wrap
from dsh_tui.text import shorten
from dsh_tui.ui.bodies import Page, Table
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.dialog import Question
from dsh_tui.ui.model import Latest
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp


def _entry_lines(entry: Entry, width: int, most: int = 2000) -> list[Line]:
    lines = wrap(f"{units.local(entry.time)} · {entry.result} · trigger: {entry.trigger}", width, "muted")
    lines += wrap(entry.reason, width, "bad" if entry.error else "") if entry.error or entry.undoes else []
    lines += [
        spread(
            [(each.title or each.id, "")],
            [(f"{shorten(outcomes.detail_of(each), width // 2)} · {units.size(each.bytes)}", "muted")],
            width,
        )
        for each in entry.done[:most]
    ]
    return lines + [
        line for each in entry.skipped[:most] for line in wrap(f"{each.title or each.id}: {each.reason}", width, "fair")
    ]


class LogView(View):
    def __init__(self, host: DshApp) -> None:
        self._table: Table[Entry] = Table([], lambda entry: entry.number)
        entries = Panel(self._table, lambda: [("Log", "bold"), (" · every action, refusal and error", "muted")])
        about = Panel(
            Page(self._about),
            lambda: [(f"Entry {each.number}", "bold")] if (each := self._table.current) else [],
            "about",
        )
        about.active = False
        super().__init__(host, entries, about)
        self._table.empty = lambda: "Nothing has been changed in this home yet."
        self._worker = Latest(self.model, "journal", rest=2)
        self._jobs = -1

    def _about(self, width: int, height: int) -> list[Line]:
        return _entry_lines(entry, width, height) if (entry := self._table.current) else []

    def entered(self) -> None:
        self._jobs = -1
        self.update()

    def update(self) -> None:
        self._worker.request(self.model.executor.journal.entries, self._take, urgent=self._jobs != 0)
        self._jobs = len(self.model.jobs)

    def _take(self, entries: list[Entry]) -> None:
        self._table.columns = outcomes.entry_columns(undone(entries))
        self._table.show(entries[::-1], follow=self._table.cursor > 0)
        self.host.redraw()

    def hints(self) -> dict[str, str]:
        return {"open": "details", "undo": "undo this entry"} if self._table.rows else {}

    def do_open(self) -> None:
        if entry := self._table.current:
            self.host.dialog.ask(Question(f"Entry {entry.number}: {entry.action}", partial(_entry_lines, entry), {}))

    def do_undo(self) -> None:
        if entry := self._table.current:
            self.host.changes.undo(entry.number)
            self._jobs = -1
