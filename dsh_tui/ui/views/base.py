"""What all views have in common."""

from textual.widget import Widget

from dsh_tui.ui.canvas import Panel
lazy from dsh_tui.ui.app import DshApp


class View(Widget):
    """An action is carried out by the first of `handlers` that has a method `do_<id>`."""

    ALLOW_SELECT = False
    BLANK = True  # its panels cover it

    def __init__(self, host: DshApp, *panels: Panel) -> None:
        super().__init__(*panels)
        self.host, self.model, self.panels = host, host.model, panels

    def handlers(self) -> list[object]:
        return [self, *(panel.body for panel in self.panels if panel.active)]

    def hints(self) -> dict[str, str]:
        """The actions for the key bar, the most useful first, each with a label if its own does not fit here."""
        return {}

    def entered(self) -> None:
        """It has come into sight, perhaps only because the user has left another."""
        self.update()

    def opened(self) -> None:
        """The user has asked for it."""

    def update(self) -> None:
        """Catch up with the model."""

    def show_own_change(self) -> None:
        """The user has changed the home, which even a paused view should show."""

    def tick(self) -> None:
        """Time has passed."""

    def back(self) -> bool:
        """Whether there was something to back out of."""
        return False

    def redraw(self) -> None:
        for panel in self.panels:
            panel.redraw()
