"""What all views have in common."""

from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget

from dsh_tui.api import Session
from dsh_tui.display.actions import ACTIONS
from dsh_tui.ui.bindings import MOVING, bind
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import State
from dsh_tui.ui.widgets.body import Body
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.moving import Moving
from dsh_tui.ui.widgets.panel import Panel
lazy from dsh_tui.ui import changing


class View(Moving, Widget, can_focus=True):
    """An action changes only what the user has chosen. `derive` then makes the rest from that and the state."""

    ID: ClassVar[str]  # of the action that shows it
    BINDINGS: ClassVar[list[BindingType]] = bind(*MOVING)
    ALLOW_SELECT = False
    BLANK = True  # its panels cover it

    def __init__(self, shell: Shell, *panels: Panel) -> None:
        super().__init__(*panels)
        self.shell = shell
        self._panels = panels

    @property
    def state(self) -> State:
        return self.shell.state

    @property
    def body(self) -> Body:
        return next(panel.body for panel in self._panels if panel.active)

    @property
    def session(self) -> Session | None:
        """The one that the cursor is on."""
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ACTIONS or self.state.allows(action)

    def hints(self) -> Hints:
        return {}

    def derive(self) -> None:
        """It is called before every redraw, so it does work only when an input has changed."""

    def back(self) -> bool:
        """Whether there was something to back out of."""
        return False

    def undo(self) -> None:
        changing.undo(self.shell)

    def choose_tab(self, index: int) -> None:
        pass

    def on_panel_touched(self, event: Panel.Touched) -> None:
        if event.tab is not None:
            self.choose_tab(event.tab)

    def redraw(self) -> None:
        self.derive()
        for panel in self._panels:
            panel.redraw()
