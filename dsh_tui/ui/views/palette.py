"""Any action that applies, by its name."""

from dsh_tui.display.actions import Action
from dsh_tui.display.lines import Column
from dsh_tui.ui.bars import TABS
from dsh_tui.ui.bodies import Table
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp


def _name(action: Action) -> str:
    return action.label.lower() + " view" * (action.id in TABS)


class PaletteView(View):
    def __init__(self, host: DshApp) -> None:
        columns: list[Column[Action]] = [
            Column("Action", 14, lambda action: [(_name(action), "bold")]),
            Column("Key", 6, lambda action: [(host.model.keymap.key(action.id), "accent")]),
            Column("Does", 20, lambda action: [(action.help, "muted")], grow=1),
        ]
        self._table: Table[Action] = Table(columns, lambda action: action.id)
        self._table.empty = lambda: "No action here has those words."
        super().__init__(host, Panel(self._table, lambda: [("Commands", "bold")]))

    def offer(self, actions: list[Action]) -> None:
        def narrow(text: str) -> None:
            words = text.lower().split()
            found = [each for each in actions if all(word in f"{_name(each)} {each.help}".lower() for word in words)]
            ranked = sorted(found, key=lambda each: (not _name(each).startswith(" ".join(words)), len(_name(each))))
            self._table.show(ranked if words else found, follow=False)
            self.host.redraw()

        def done(text: str | None) -> None:
            self.host.go_back()
            if text is not None and (action := self._table.current):
                self.host.perform(action.id)

        narrow("")
        self.host.prompt("Run", "", done, narrow, "a few letters; ↑ and ↓ choose")
