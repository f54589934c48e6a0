"""The lists of DSH's store and of the archive, and what the user can do to the sessions in them."""

from typing import ClassVar

from textual.binding import BindingType

from dsh_tui.api import Session
from dsh_tui.messages import counted, msg
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.views.session_list import ListView
lazy from dsh_tui.ui import changing, exporting, relocating

_ON_SESSIONS = ("copy", "pin", "delete", "move", "vacuum", "price", "export", "handoff")


class _ActingView(ListView):
    BINDINGS: ClassVar[list[BindingType]] = bind(*_ON_SESSIONS)

    def _targets(self) -> list[Session]:
        """The marks, those that the filter hides included, or else the cursor's row. In the detail, what it shows."""
        if self._marks and not self.detail.active:
            return self._marked()
        return [self.session] if self.session else []

    def action_copy(self) -> None:
        if ids := [each.id for each in self._targets()]:
            name = ids[0] if len(ids) == 1 else counted("{count:,} id", "{count:,} ids", len(ids))
            self.shell.copy("\n".join(ids), name)

    def action_pin(self) -> None:
        changing.pin(self.shell, self._targets())

    def action_delete(self) -> None:
        changing.delete(self.shell, self._targets())

    def action_move(self) -> None:
        relocating.move(self.shell, self._targets())

    def action_vacuum(self) -> None:
        changing.vacuum(self.shell, self._targets())

    def action_price(self) -> None:
        if row := self._table.current:
            used = [bucket for each in reversed(row.members) for bucket in each.summary.spending.own]
            if buckets := [each for each in used if self.state.prices.quote(each) is None] or used:
                self.shell.ask_price(buckets[-1])

    def action_export(self) -> None:
        if self.session:
            exporting.export(self.shell, self.session)

    def action_handoff(self) -> None:
        if self.session:
            self.shell.hand_off(self.session)


class SessionsView(_ActingView):
    ID = "sessions"
    ARCHIVED = False
    TITLE = msg("Sessions")
    MOVES_BY = "archive"
    BINDINGS: ClassVar[list[BindingType]] = bind("archive")

    def action_archive(self) -> None:
        changing.archive(self.shell, self._targets())


class ArchivedView(_ActingView):
    ID = "archived"
    ARCHIVED = True
    TITLE = msg("Archive")
    MOVES_BY = "restore"
    BINDINGS: ClassVar[list[BindingType]] = bind("restore")

    def action_restore(self) -> None:
        changing.restore(self.shell, self._targets())
