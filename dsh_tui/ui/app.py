"""The app: it wires the model to the views, and keys to actions."""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.filter import LineFilter
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.timer import Timer
from textual.widget import Widget

from dsh_tui import settings, units
from dsh_tui.catalog.alerts import Alert
from dsh_tui.catalog.session import Session
from dsh_tui.display import glyphs
from dsh_tui.display.actions import ACTIONS, GROUPS, Action
from dsh_tui.display.appearance import check_appearance, load_palette
from dsh_tui.errors import Failure, Refused, describe
from dsh_tui.text import clean, shorten
from dsh_tui.ui.alerting import Alerting
from dsh_tui.ui.anywhere import Anywhere
from dsh_tui.ui.bars import TABS, KeyBar, Prompt, TopBar
from dsh_tui.ui.dialog import Dialog
from dsh_tui.ui.lean import LeanApp, keep_collections_short
from dsh_tui.ui.model import Model
from dsh_tui.ui.paint import AsciiOnly, Paint
from dsh_tui.ui.views.base import View
from dsh_tui.ui.views.sessions import ListView
lazy from dsh_tui.changes.plan import Outcome
lazy from dsh_tui.ui.changes import Changes

_OF_A_HANDOFF = ("edit", "agent", "reopen")
_ASCII_ONLY = AsciiOnly()
_QUIET_TICK = 20 * units.SECOND  # with nothing working, only ages move, and by whole minutes
_REST = 8  # after showing a snapshot, the screen is left to the keys for this many times as long


class Call(Message):
    def __init__(self, call: Callable[[], object]) -> None:
        super().__init__()
        self.call = call


class _Stage(Widget):
    BLANK = True  # spares Textual painting what is always covered


class DshApp(LeanApp):
    """Exits with "demo" if the user asked for that."""

    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False  # ours is a view, which works in any terminal as the others do

    def __init__(self, model: Model) -> None:
        # Left to itself, Textual meets NO_COLOR by turning the terminal's default colours into black on black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.model, model.listener = model, self
        self.crash: BaseException | None = None
        self.animation_level = "none"
        self.view_name, self._trail = "sessions", list[str]()
        self._views: dict[str, View] = {}
        self._top, self._keys, self._prompt, self.dialog = TopBar(), KeyBar(), Prompt(), Dialog()
        self.alerts, self._anywhere = Alerting(self), Anywhere(self)
        self._next_update = 0.0
        self._clock: tuple[int, Timer] | None = None
        self._update_due = self._listening = self._shows_all = False
        self._look: object = None
        self.apply_look(model.settings.current.theme)

    def compose(self) -> ComposeResult:
        self._views["sessions"] = self._build("sessions")
        self._stage = _Stage(self.view, id="views")
        yield from (self._top, self._stage, self._keys, self._prompt, self.dialog)

    def on_mount(self) -> None:  # Textual calls the base class's too
        self._listening = True
        self.catch_up()
        if self.crash or self.model.stop.is_set():
            self.exit()

    def on_resize(self) -> None:
        self.call_after_refresh(self.dialog.place)
        if self.model.painted.is_set():  # even if the size is the same again, the terminal may have cut its text
            self.repaint()

    # Appearance

    def apply_look(self, theme: str) -> None:
        self.theme_name, self.glyphs = theme, glyphs.chosen(self.model.settings.current.glyphs)
        few_colours = self.no_color or self.console.color_system not in ("truecolor", "256")
        palette = load_palette("terminal" if few_colours else theme, self.model.settings.path)
        if (palette, self.glyphs) != self._look:
            self._look, self.paint = (palette, self.glyphs), Paint(palette, self.no_color)
            name = f"own-{hash(tuple(palette.values())) & 0xFFFFFFFF:x}"
            self.register_theme(self.paint.theme(name))
            self.theme = name
            for widget in self.screen_stack[0].walk_children(Widget) if self.screen_stack else ():
                widget.refresh()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *[_ASCII_ONLY] * (self.glyphs == "ascii")]

    def write(self, codes: str) -> None:
        if self._driver:
            self._driver.write(codes)

    # Views

    @property
    def view(self) -> View:
        return self._views[self.view_name]

    def _build(self, name: str) -> View:
        """A view's code is loaded when it is first shown."""
        module = import_module(f"dsh_tui.ui.views.{'sessions' if name == 'archived' else name}")
        return getattr(module, f"{name.capitalize()}View")(self)  # type: ignore[no-any-return]

    def show(self, name: str, come_back: bool = True) -> Any:
        """With `come_back`, Esc returns to the present view."""
        if name != self.view_name:
            self._trail = [*self._trail, self.view_name][-9:] if come_back else []
            self._enter(name)
            self.view.opened()
        return self.view

    def _enter(self, name: str) -> None:
        self.view.display, self.view_name = False, name
        self.clear_notifications()
        if name not in self._views:
            self._views[name] = self._build(name)
            self._stage.mount(self.view)
        self.view.display = True
        self.view.entered()

    def go_back(self) -> None:
        self.clear_notifications()
        if self._trail:
            self._enter(self._trail.pop())

    def reveal(self, session: Session) -> ListView:
        self.model.adopt()
        view: ListView = self.show("archived" if session.archived else "sessions")
        if self.model.snapshot.get(session.key) is None:
            raise Failure("that session has moved or gone")
        view.reveal(session)
        self.redraw()
        return view

    def redraw(self) -> None:
        self._keys.display = not self._prompt.display
        for part in (self._top, self.view, self._keys):
            part.redraw()

    def _wind_clock(self) -> None:
        stats, slowest = self.model.snapshot.stats, min(_QUIET_TICK, self.model.settings.current.refresh)
        pause = units.SECOND if stats.any_live else max(units.SECOND, slowest)
        if not self._clock or self._clock[0] != pause:
            if self._clock:
                self._clock[1].stop()
            self._clock = pause, self.set_interval(pause / units.SECOND, self._tick)

    def _tick(self) -> None:
        self.view.tick()
        self.redraw()

    # What the model tells us

    def post(self, call: Callable[[], object]) -> None:
        if self._listening:  # until then there is nothing to tell: the screen begins by catching up
            with contextlib.suppress(RuntimeError):  # the screen has closed
                self.post_message(Call(call))

    def on_call(self, message: Call) -> None:
        self._attempt(message.call)

    def _attempt(self, call: Callable[[], object]) -> None:
        try:
            call()
        except (Failure, OSError) as error:
            self.failed(Failure(describe(error)))

    def changed(self) -> None:
        if (wait := self._next_update - time.monotonic()) <= 0:
            self.catch_up()
        elif not self._update_due:
            self._update_due = True
            self.set_timer(wait, partial(self._attempt, self.catch_up))

    def catch_up(self) -> None:
        started, self._update_due = time.thread_time(), False
        if self.model.adopt():
            self.apply_look(self.model.settings.current.theme)
        if not (self.model.snapshot.scanning or self._shows_all):
            self._shows_all = True
            self.call_after_refresh(self._first_painted)
        self._wind_clock()
        self.alerts.update()
        self.view.update()
        self.redraw()
        self._next_update = time.monotonic() + min(1.0, _REST * (time.thread_time() - started))

    def _first_painted(self) -> None:
        self.model.painted.set()
        keep_collections_short()
        self.view.update()
        self.redraw()

    def progressed(self) -> None:
        self._keys.redraw()

    def alerted(self, alert: Alert) -> None:
        self.alerts.raise_one(alert)
        self._keys.redraw()

    def cleaned(self, outcome: Outcome) -> None:
        self.changes.report_automatic(outcome)

    def failed(self, failure: Failure) -> None:
        text = str(failure)
        self.tell(f"{text[:1].upper() + text[1:] if text.split(' ')[0].isalpha() else text}.", "error", 8)

    def crashed(self, error: BaseException) -> None:
        self.crash = self.crash or error
        self.post(self.exit)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report prints local variables, which hold conversation text."""
        self.crash = self.crash or error
        self.exit()

    # What views ask of us

    @cached_property
    def changes(self) -> Changes:
        return Changes(self)

    def tell(self, text: str, severity: SeverityLevel = "information", seconds: float = 5) -> None:
        if len(self._notifications) >= 2:  # more would bury a small screen
            self.clear_notifications()
        self.notify(
            shorten(clean(self.in_our_terms(text)), 600),
            severity=severity,
            timeout=seconds + len(text) / 40,
            markup=False,
        )

    def how_to(self, action: str) -> str:
        key = self.model.keymap.key(action)
        return f"press {key}" if key else f"choose {ACTIONS[action].label} from the commands"

    def in_our_terms(self, reason: str) -> str:
        """Planners speak of commands, where here a key will do."""
        return reason.replace("see `dsh-tui doctor`", self.how_to("doctor"))

    def copy(self, text: str, name: str) -> None:
        """Nothing confirms that the terminal took it, so show what was sent."""
        self.copy_to_clipboard(text)
        self.tell(f"Sent to the clipboard: {name}")

    def prompt(self, *arguments: Any, **options: Any) -> None:
        self._prompt.open(*arguments, **options)
        self.redraw()

    def require_writable(self) -> None:
        if self.model.read_only:
            raise Refused("nothing can be changed with --read-only")

    def set_setting(self, key: str, typed: str | None) -> None:
        path = self.model.settings.path
        edit = settings.edit(path, key, typed, partial(check_appearance, settings_path=path))
        if edit.result and (edit.key.startswith("cleanup.") or self.model.settings.error):
            self.changes.set_rule(edit, typed)
        else:
            self.save_setting(edit)

    def save_setting(self, edit: settings.Edit) -> None:
        edit.write()
        self.model.settings.reload()
        self.catch_up()

    def accepts_mouse(self, widget: Widget) -> bool:
        return widget is self.dialog or not (self.dialog.display or self._prompt.display)

    # Keys and actions

    def allows(self, action: str) -> bool:
        return not (self.model.read_only and ACTIONS[action].changes)

    def hints(self) -> dict[str, str]:
        if self.dialog.display:
            return {"back": "cancel", "next": "choose", "down": "scroll"}
        return ({"alert": ""} if self.alerts.unseen else {}) | self.view.hints()

    def _handler(self, action: str) -> Callable[[], object] | None:
        for target in (*self.view.handlers(), self._anywhere):
            if handler := getattr(target, f"do_{action}", None):
                return handler  # type: ignore[no-any-return]
        return partial(self.show, action, action not in TABS) if ACTIONS[action] in GROUPS["Views"] else None

    def perform(self, action: str) -> None:
        if not self.allows(action):
            self._attempt(self.require_writable)
        elif handler := self._handler(action):
            self._attempt(handler)
        elif ACTIONS[action].changes:
            first = f" First open the handoff: {self.how_to('handoff')}." if action in _OF_A_HANDOFF else ""
            self.tell(f"“{ACTIONS[action].help}” does not apply here.{first}")
        self.redraw()

    async def on_event(self, event: events.Event) -> None:
        """Keys are taken here, in order, so that each finds the state that the one before it left."""
        if not isinstance(event, events.Key) or event.is_forwarded or not self._views:
            await super().on_event(event)
            return
        key = event.character if event.is_printable and event.character and event.key != "space" else event.key
        action = self.model.keymap.actions.get(key)
        if key in ("ctrl+c", "ctrl+z") and action in ("quit", "suspend"):
            self.perform(action)
        elif self.dialog.display:
            self.dialog.press(key, action)
            self.redraw()
        elif self._prompt.display and key not in ("enter", "escape", "up", "down"):
            await self._prompt.type(event)
        elif self._prompt.display and key in ("enter", "escape"):
            self._attempt(partial(self._prompt.close, key == "enter"))
            self.redraw()
        elif action:
            self.perform(action)

    def available(self) -> list[Action]:
        others = (each for each in ACTIONS.values() if each not in GROUPS["Moving"] and each.id != "palette")
        return [each for each in others if self.allows(each.id) and self._handler(each.id)]
