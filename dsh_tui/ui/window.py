"""The bars, the view and the prompt, kept in step with the state. This is the `Shell` that views see."""

import asyncio
import gc
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from textual import events
from textual.actions import ActionParseResult
from textual.app import ComposeResult
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.notifications import SeverityLevel
from textual.timer import Timer

from dsh_tui import units
from dsh_tui.api import Activity, Host, Inventory, Session, SessionsChanged, StatusChanged, Update
from dsh_tui.display.language import tr
from dsh_tui.errors import Cancelled, NotFound
from dsh_tui.messages import Text, msg
from dsh_tui.settings import SettingsFile
from dsh_tui.text import clean, one_line, shorten
from dsh_tui.ui import debug_log
from dsh_tui.ui.alerts import Unseen
from dsh_tui.ui.bindings import overrides
from dsh_tui.ui.debug_log import debug
from dsh_tui.ui.jobs import JobFailed, Jobs
from dsh_tui.ui.state import Inputs, State
from dsh_tui.ui.store import Store
from dsh_tui.ui.styles import AsciiOnly, Colours
from dsh_tui.ui.textual_internals import LeanApp
from dsh_tui.ui.views.sessions import ArchivedView, SessionsView
from dsh_tui.ui.views.stack import ViewStack
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.canvas import ActionClicked
from dsh_tui.ui.widgets.key_bar import Hints, KeyBar
from dsh_tui.ui.widgets.prompt import Prompt, PromptRequest
from dsh_tui.ui.widgets.top_bar import TopBar
lazy from dsh_tui.api import Alert, AlertRaised, Bucket, Cleaned, CleanupFailed, Match, SearchWords
lazy from dsh_tui.display import notify, outcomes
lazy from dsh_tui.ui.dialogs.dialog import Dialog, Question
lazy from dsh_tui.ui.views.handoff import HandoffView
lazy from dsh_tui.ui.views.price_form import PriceForm

_ASCII_ONLY = AsciiOnly()
_QUIET_TICK = 20 * units.SECOND  # with nothing working, only ages move, and by whole minutes
_REST = 8  # after showing an update, the screen is left to the keys for this many times as long
_THREADS = 32  # most of them only wait for the host
_PROMPT_POLL_SECONDS = 0.1
_MOST_TOASTS = 2  # more would bury a small screen


class Window[Result](LeanApp[Result]):
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False  # ours is a view, which works in any terminal as the others do

    def __init__(
        self,
        host: Host,
        updates: Iterator[Update],
        settings: SettingsFile,
        *,
        is_demo: bool = False,
        clock: Callable[[], int] = units.now,
    ) -> None:
        """It waits for the first of the host's `updates`, so that the first paint can have the rows."""
        # Left to itself, Textual meets NO_COLOR by turning the terminal's default colours into black on black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        first = next(updates)
        assert isinstance(first, SessionsChanged)
        self.host = host
        self.jobs = Jobs(self, host, self.redraw)
        self._updates = updates
        self._store = Store(
            settings, first.inventory, colours=self._colours(), clock=clock, read_only=host.read_only, is_demo=is_demo
        )
        self._unseen = Unseen()
        self._top_bar = TopBar()
        self._key_bar = KeyBar()
        self._prompt = Prompt()
        self._asking = asyncio.Lock()
        self._ticker: Timer | None = None
        self._ticks_every = Inputs()
        self._styled_as = Inputs()
        self._bound_as = Inputs()
        self._titled = Inputs()
        self._apply_settings()

    def _colours(self) -> Colours:
        if self.no_color:
            return Colours.NONE
        return Colours.MANY if self.console.color_system in ("truecolor", "256") else Colours.FEW

    @property
    def state(self) -> State:
        return self._store.state

    @property
    def view(self) -> View:
        return self._views.current

    @property
    def dialog(self) -> Dialog | None:
        return self.screen if len(self.screen_stack) > 1 and isinstance(self.screen, Dialog) else None

    @property
    def is_asking(self) -> bool:
        return self._prompt.display or self.dialog is not None

    def compose(self) -> ComposeResult:
        self._views = ViewStack(self, SessionsView(self))
        yield from (self._top_bar, self._views, self._key_bar, self._prompt)

    def on_mount(self) -> None:  # Textual calls the base class's too
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        self.redraw()
        self.call_after_refresh(self.jobs.spawn, "watch", self._follow_host)

    async def on_unmount(self) -> None:
        await asyncio.to_thread(self.host.close)

    def on_resize(self) -> None:
        if self.state.is_painted:  # even if the size is the same again, the terminal may have cut its text
            self.redraw()
            self.repaint()

    # From the host to the state

    async def _follow_host(self) -> None:
        self._note_paint()
        with self.jobs.reporting():
            while update := await asyncio.to_thread(next, self._updates, None):
                started = time.thread_time()
                self._take(update)
                self.redraw()
                if not self.state.is_painted:
                    self.call_after_refresh(self._note_paint)
                await asyncio.sleep(min(1.0, _REST * (time.thread_time() - started)))

    def _note_paint(self) -> None:
        if not self.state.is_painted:
            # Or a garbage collection would walk all that was imported and scanned, and hold up a key.
            gc.freeze()
            gc.set_threshold(2000, 10, 100)
            self._store.update(is_painted=not self.state.snapshot.scanning)
            self.redraw()

    def _take(self, update: Update) -> None:
        debug("update %s", type(update).__name__)
        match update:
            case SessionsChanged(inventory):
                self._store.take(inventory)
                self._unseen.follow(self.state.snapshot)
            case StatusChanged(status):
                self._store.update(status=status)
            case AlertRaised(alert):
                self._raise(alert)
            case Cleaned(outcome):
                self.tell(msg("Automatic cleanup: {done} The log has the details.", done=outcomes.sentence(outcome)))
            case CleanupFailed(message):
                self._tell_failure(message)

    def _raise(self, alert: Alert) -> None:
        settings = self.state.settings
        self._unseen.add(alert.session)
        if settings.toast:
            text = msg("{alert}\nTo go there, {how}.", alert=notify.alert_text(alert), how=self.state.how_to("alert"))
            self.tell(text, "warning", seconds=8)
        self.write_codes(notify.terminal_codes(alert, settings))
        notify.run_command(alert, settings, lambda message: self.tell(message, "error"))

    def adopt(self, inventory: Inventory | None = None) -> None:
        if inventory:
            self._store.take(inventory)
        self._store.update(own_changes=self.state.own_changes + 1)
        self.redraw()

    def _tick(self) -> None:
        self._store.update()
        self.redraw()

    # From the state to the screen

    def redraw(self) -> None:
        if not self.screen_stack or not self.is_running:
            return
        self._apply_settings()
        self._wind_clock()
        if self._titled.changed(count := self.state.snapshot.stats.needs_you):
            self.write_codes(f"\x1b]2;({count}) dsh-tui\x07" if count else "\x1b]2;dsh-tui\x07")
        self._settle_focus()
        self.view.redraw()
        self._top_bar.show(self.view.ID)
        self._key_bar.display = not self._prompt.display
        self.on_job_progressed()
        if dialog := self.dialog:
            dialog.redraw()

    def _apply_settings(self) -> None:
        look = self.state.look
        if self._bound_as.changed(self.state.keymap.actions) and (overrides(self.state.keymap) or self.screen_stack):
            self.set_keymap(overrides(self.state.keymap))
        if self._styled_as.changed(look.palette, look.glyphs):
            theme = look.theme()
            self.register_theme(theme)
            self.theme = theme.name
            for widget in self.screen_stack[0].query("*") if self.screen_stack else ():
                widget.refresh()

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [*filters, _ASCII_ONLY] if self.state.look.glyphs == "ascii" else filters

    def _wind_clock(self) -> None:
        state = self.state
        quiet = max(units.SECOND, min(_QUIET_TICK, state.settings.refresh))
        pause = units.SECOND if state.snapshot.stats.any_live else quiet
        if self._ticks_every.changed(pause):
            if self._ticker:
                self._ticker.stop()
            self._ticker = self.set_interval(pause / units.SECOND, self._tick)

    def _settle_focus(self) -> None:
        self.screen_stack[0].set_focus(self._prompt.field if self._prompt.display else self.view, scroll_visible=False)

    def on_job_progressed(self) -> None:
        hints: Hints = self.view.hints()
        if self._unseen:
            hints = {"alert": ""} | hints
        activity = next((job.activity for job in reversed(self.jobs.awaited) if job.activity), None)
        done, total = self.state.snapshot.scanning or (0, 0)
        if activity:
            hints = {"back": "", **hints} | {"back": msg("cancel")}
        elif total:
            activity = Activity(msg("Reading {done:,} of {total:,}", done=done, total=total), done / total)
        self._key_bar.show(hints | {"help": "", "quit": ""}, activity)

    def on_job_failed(self, event: JobFailed) -> None:
        debug_log.failed(event.failure)
        self._tell_failure(event.failure.message)

    def _tell_failure(self, message: Text) -> None:
        text = tr(message)
        if text.split(" ")[0].isalpha():  # a path or a setting's name keeps its case
            text = text[0].upper() + text[1:]
        self.tell(msg("{failure}.", failure=text), "error", seconds=8)

    # From the user to an action

    async def on_event(self, event: events.Event) -> None:
        """Text is typed here, and not through its widget's queue, where a later key's action could overtake it."""
        if isinstance(event, events.MouseEvent) and self._prompt.display:
            return
        if isinstance(event, events.Paste) and self._prompt.display and not event.is_forwarded:
            self._prompt.take(one_line(event.text.strip("\r\n")))
            self._after_input()
            return
        if isinstance(event, events.Key) and not event.is_forwarded and self.screen_stack:
            self._settle_focus()  # which a terminal that lost the focus has taken away
            if self._take_directly(event):
                self._after_input()
                return
        await super().on_event(event)

    def _take_directly(self, key: events.Key) -> bool:
        text = key.character if key.is_printable else None
        if self.dialog:
            return self.dialog.take(text or key.key)
        if text and self._prompt.display:
            self._prompt.take(text)
            return True
        return False

    async def run_action(
        self,
        action: str | ActionParseResult,
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        is_handled = True
        with self.jobs.reporting():
            is_handled = await super().run_action(action, default_namespace, namespaces)
        if is_handled:
            debug("action %s", action)
            self._after_input()
        return is_handled

    def _after_input(self) -> None:
        self._prompt.announce()
        self.redraw()

    def on_panel_touched(self) -> None:
        self.redraw()

    def on_action_clicked(self, event: ActionClicked) -> None:
        self.perform(event.action_id)

    def perform(self, action_id: str) -> None:
        async def run() -> None:
            _ = await self.run_action(action_id, self.dialog or self.view) or await self.run_action(action_id)

        self.call_next(run)

    # What views ask for

    def tell(self, text: Text, severity: SeverityLevel = "information", seconds: float = 5) -> None:
        if self.toast_count >= _MOST_TOASTS:
            self.clear_notifications()
        shown = shorten(clean(tr(text)), 600)
        self.notify(shown, severity=severity, timeout=seconds + len(shown) / 40, markup=False)

    def copy(self, text: str, name: Text) -> None:
        """Nothing confirms that the terminal took it, so show what was sent."""
        self.copy_to_clipboard(text)
        self.tell(msg("Sent to the clipboard: {name}", name=name))

    def prompt(self, request: PromptRequest) -> None:
        self._prompt.open(request)

    async def ask(self, question: Question) -> str:
        """One at a time, and never into the user's typing: a key must not answer what they have not seen."""
        async with self._asking:
            while self._prompt.display:
                await asyncio.sleep(_PROMPT_POLL_SECONDS)
            self.clear_notifications()  # they would cover it
            self.redraw()
            answer = await self.push_screen_wait(Dialog(question))
        if not answer:
            raise Cancelled
        return answer

    def go_back(self) -> None:
        self._views.go_back()

    def reveal(self, session: Session, hit: tuple[SearchWords, Match] | None = None) -> None:
        if self.state.snapshot.get(session.key) is None:
            raise NotFound(msg("that session has moved or gone"))
        view = self._views.show(ArchivedView) if session.archived else self._views.show(SessionsView)
        view.reveal(session)
        if hit:
            view.detail.find(*hit)

    def hand_off(self, session: Session) -> None:
        self._views.show(HandoffView).open(session)

    def ask_price(self, bucket: Bucket) -> None:
        self._views.show(PriceForm).open(bucket)
