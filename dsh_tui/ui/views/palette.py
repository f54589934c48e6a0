"""Any action that applies, by its name."""

from dsh_tui.display.actions import ACTIONS, Action
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Column, widest
from dsh_tui.messages import msg
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table
from dsh_tui.ui.widgets.top_bar import TABS


def _name(action: Action) -> str:
    label = tr(action.label).lower()
    return say("{name} view", name=label) if action.id in TABS else label


def _matching(actions: list[Action], typed: str) -> list[Action]:
    if not (words := typed.lower().split()):
        return actions
    found = [each for each in actions if all(word in f"{_name(each)} {tr(each.help)}".lower() for word in words)]
    return sorted(found, key=lambda each: (not _name(each).startswith(" ".join(words)), len(_name(each))))


class PaletteView(View):
    ID = "palette"

    def __init__(self, shell: Shell) -> None:
        columns: list[Column[Action]] = [
            Column(
                "action", msg("Action"), widest(map(_name, ACTIONS.values())), lambda action: [(_name(action), "bold")]
            ),
            Column("key", msg("Key"), 6, lambda action: [(self.state.keymap.key(action.id), "accent")]),
            Column("help", msg("Does"), 20, lambda action: [(tr(action.help), "muted")], grow=1),
        ]
        self._table = Table(
            columns,
            key=lambda action: action.id,
            empty=lambda: msg("No action here has those words."),
            inputs=lambda: self.state.keymap,
        )
        super().__init__(shell, Panel(self._table, title=lambda: title_line(msg("Commands"))))

    def offer(self, actions: list[Action]) -> None:
        def accepted(typed: str) -> None:
            self.shell.go_back()
            if action := self._table.current:
                self.shell.perform(action.id)

        self._table.show(actions, follow=False)
        self.shell.prompt(
            PromptRequest(
                label=msg("Run"),
                hint=msg("a few letters; ↑ and ↓ choose"),
                changed=lambda typed: self._table.show(_matching(actions, typed), follow=False),
                accepted=accepted,
                cancelled=self.shell.go_back,
                moved=self.move,
            )
        )
