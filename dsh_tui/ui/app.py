"""The app: a window, and the actions that mean the same in every view."""

from enum import Enum, auto
from typing import ClassVar

from textual import events
from textual.binding import BindingType

from dsh_tui.display.actions import ACTIONS, GROUPS, Action
from dsh_tui.display.appearance import theme_files
from dsh_tui.messages import msg
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.jobs import Job
from dsh_tui.ui.views.sessions import ArchivedView, SessionsView
from dsh_tui.ui.widgets.top_bar import TABS
from dsh_tui.ui.window import Window
lazy from dsh_tui.api import Purge
lazy from dsh_tui.ui import changing
lazy from dsh_tui.ui.views.cleanup import CleanupView
lazy from dsh_tui.ui.views.doctor import DoctorView
lazy from dsh_tui.ui.views.help import HelpView
lazy from dsh_tui.ui.views.log import LogView
lazy from dsh_tui.ui.views.palette import PaletteView
lazy from dsh_tui.ui.views.search import SearchView
lazy from dsh_tui.ui.views.settings import SettingsView
lazy from dsh_tui.ui.views.usage import UsageView

_VIEWS = (*TABS, "search", "doctor", "settings", "help", "palette")
_OTHERS = ("back", "alert", "theme", "demo", "auto", "undo", "vacuum_all", "purge")
_ALSO_WHILE_ASKING = ("repaint", "suspend", "quit")
_OF_A_HANDOFF = ("edit", "agent", "reopen")
_SAVING_SECONDS = 1


class Next(Enum):
    """What the user has asked for by leaving."""

    DEMO = auto()


class DshApp(Window[Next]):
    BINDINGS: ClassVar[list[BindingType]] = bind(*_VIEWS, *_OTHERS, *_ALSO_WHILE_ASKING)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ACTIONS or action in _ALSO_WHILE_ASKING:
            return True
        return self.state.allows(action) and not self.is_asking

    def _available(self) -> list[Action]:
        """Also those that the user has left without a key."""
        bound = {active.binding.id for active in self.screen.active_bindings.values()} - {"palette"}
        return [each for group in GROUPS if group.id != "moving" for each in group.actions if each.id in bound]

    def on_key(self, event: events.Key) -> None:
        """No binding has taken it. If it would have changed something, say why it did not."""
        action_id = self.state.keymap.actions.get(
            event.character if event.is_printable and event.character else event.key
        )
        if action_id is None or not ACTIONS[action_id].changes or self.is_asking:
            return
        does = ACTIONS[action_id].help
        with self.jobs.reporting():
            self.state.require_writable()
            if action_id in _OF_A_HANDOFF:
                how = self.state.how_to("handoff")
                self.tell(msg("“{does}” does not apply here. First open the handoff: {how}.", does=does, how=how))
            else:
                self.tell(msg("“{does}” does not apply here.", does=does))

    def action_sessions(self) -> None:
        self._views.show(SessionsView, come_back=False)

    def action_usage(self) -> None:
        self._views.show(UsageView, come_back=False)

    def action_cleanup(self) -> None:
        self._views.show(CleanupView, come_back=False)

    def action_archived(self) -> None:
        self._views.show(ArchivedView, come_back=False)

    def action_log(self) -> None:
        self._views.show(LogView, come_back=False)

    def action_search(self) -> None:
        self._views.show(SearchView).action_filter()

    def action_doctor(self) -> None:
        if not isinstance(self.view, DoctorView):
            session = self.view.session
            self._views.show(DoctorView).examine(session)

    def action_settings(self) -> None:
        self._views.show(SettingsView)

    def action_help(self) -> None:
        if isinstance(self.view, HelpView):
            self.go_back()
        else:
            hints = self.view.hints()
            self._views.show(HelpView).begin_with(hints)

    def action_palette(self) -> None:
        actions = self._available()
        self._views.show(PaletteView).offer(actions)

    async def action_back(self) -> None:
        if waited_for := [job for job in self.jobs.awaited if job.activity and not job.is_cancelled]:
            waited_for[-1].cancel()
        elif not self.view.back():
            self.clear_notifications()
            self.go_back()

    def action_alert(self) -> None:
        self.clear_notifications()
        if session := self._unseen.next_to_see(self.state.snapshot, self.view.session):
            self.reveal(session)
        else:
            self.tell(msg("No session needs you."))

    def action_theme(self) -> None:
        names = list(theme_files(self.state.settings_path))
        current = self.state.look.theme_name
        name = names[(names.index(current) + 1) % len(names)] if current in names else names[0]
        self._store.try_theme(name)
        self.tell(msg("Theme: {name}", name=name), seconds=1)
        if not self.state.read_only:
            self.jobs.start(changing.SETTING, self._save_theme, about="theme")

    async def _save_theme(self, job: Job) -> None:
        saved = None
        while saved != self.state.look.theme_name:  # the key may be pressed again meanwhile
            saved = self.state.look.theme_name
            await changing.save_setting(self, job, "display.theme", saved)
        if self.state.settings.theme == saved:  # else the file has a fault, and its last good settings are in force
            self._store.try_theme("")

    def action_demo(self) -> None:
        if not (self.state.snapshot.live or self.state.snapshot.scanning):
            self.exit(Next.DEMO)

    def action_auto(self) -> None:
        changing.set_setting(self, "cleanup.auto", "false" if self.state.settings.auto else "true")

    def action_undo(self) -> None:
        self.view.undo()

    def action_vacuum_all(self) -> None:
        changing.vacuum(self, None)

    def action_purge(self) -> None:
        changing.start(self, Purge())

    def action_repaint(self) -> None:
        self.repaint()

    def action_suspend(self) -> None:
        self.action_suspend_process()

    async def action_quit(self) -> None:
        if self.jobs.awaited and not self.is_asking:
            await self.jobs.wait_for(changing.SETTING, _SAVING_SECONDS)
        self.exit()
