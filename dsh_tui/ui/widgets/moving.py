"""The actions that move through a body, for views and dialogs alike."""

from dsh_tui.ui.widgets.body import FAR, Body


class Moving:
    @property
    def body(self) -> Body:
        raise NotImplementedError

    def move(self, rows: int) -> None:
        self.body.move(rows)

    def action_down(self) -> None:
        self.move(1)

    def action_up(self) -> None:
        self.move(-1)

    def action_page_down(self) -> None:
        self.move(self.body.page)

    def action_page_up(self) -> None:
        self.move(-self.body.page)

    def action_top(self) -> None:
        self.move(-FAR)

    def action_bottom(self) -> None:
        self.move(FAR)
