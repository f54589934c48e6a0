"""The views that have been opened: which is in sight, and where Esc leads."""

from textual.widget import Widget

from dsh_tui.ui.shell import Shell
from dsh_tui.ui.views.view import View

_LONGEST_TRAIL = 9


class ViewStack(Widget):
    BLANK = True  # spares Textual painting what is always covered

    def __init__(self, shell: Shell, first: View) -> None:
        super().__init__(first)
        self._shell = shell
        self.current = first
        self._views = [first]
        self._trail: list[View] = []

    def show[Shown: View](self, kind: type[Shown], *, come_back: bool = True) -> Shown:
        """A view is built when it is first shown. With `come_back`, Esc returns to the present one."""
        view = next((each for each in self._views if isinstance(each, kind)), None)
        if view is None:
            view = kind(self._shell)
            self._views.append(view)
            self.mount(view)
        if view is not self.current:
            self._trail = [*self._trail, self.current][-_LONGEST_TRAIL:] if come_back else []
            self._enter(view)
        return view

    def go_back(self) -> None:
        if self._trail:
            self._enter(self._trail.pop())

    def _enter(self, view: View) -> None:
        self.app.clear_notifications()
        self.current.display = False
        self.current = view
        view.display = True
