"""A question that floats over the view and takes every key until it is answered."""

import time
from collections.abc import Callable
from typing import ClassVar

from msgspec import Struct
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen

from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Line, fit, width_of
from dsh_tui.messages import Text, msg
from dsh_tui.ui.bindings import MOVING, bind
from dsh_tui.ui.widgets.body import Body, Page
from dsh_tui.ui.widgets.canvas import span_at
from dsh_tui.ui.widgets.key_bar import KeyBar
from dsh_tui.ui.widgets.moving import Moving
from dsh_tui.ui.widgets.panel import MARGINS, Panel

_DEAF_SECONDS = 0.25  # a key that was meant for the list must not answer a question that has just appeared
_WIDEST = 78
_CANCEL = ""


class Question(Struct, frozen=True, kw_only=True):
    title: Text
    content: Callable[[int], list[Line]]  # for a width
    choices: dict[str, Text] = {}  # key and label; with none, it only informs
    danger: bool = False


class _Box(Panel):
    def draw(self, width: int, height: int) -> list[Line]:
        lines = super().draw(width, height - 2)
        blank = [("│", "accent"), *fit([], width - 2), ("│", "accent")]
        return [*lines[:1], blank, *lines[1:-1], blank, *lines[-1:]]


class Dialog(Moving, ModalScreen[str], inherit_bindings=False):
    """Dismissed with the key of the choice, or with nothing for Cancel, which has the focus at first."""

    BINDINGS: ClassVar[list[BindingType]] = bind(*MOVING, "open", "back", "next", "previous", "pane")

    def __init__(self, question: Question) -> None:
        super().__init__()
        self._question = question
        self._answers = [_CANCEL, *question.choices]
        self._focused_answer = 0
        self._opened = time.monotonic()
        self._box = _Box(
            Page(lambda width, height: question.content(width), inputs=tuple),
            title=lambda: [(tr(question.title), "bold bad" if question.danger else "bold")],
            caption=self._buttons,
        )

    def compose(self) -> ComposeResult:
        self._measure()
        yield self._box
        yield KeyBar({"back": msg("cancel"), "next": msg("choose"), "down": msg("scroll")})

    def on_resize(self) -> None:
        self._measure()

    def _measure(self) -> None:
        screen = self.app.size
        width = min(screen.width, max(min(_WIDEST, screen.width - 4), width_of(self._buttons()) + MARGINS + 2))
        self._box.styles.width = width
        self._box.styles.height = min(screen.height - 2, len(self._question.content(width - MARGINS)) + 4)

    def _buttons(self) -> Line:
        choices = self._question.choices
        labels = [f"esc {say('Cancel') if choices else say('Close')}"]
        labels += [f"{key} {tr(label)}" for key, label in choices.items()]
        return [(f" {label} ", "chosen" if at == self._focused_answer else "bold") for at, label in enumerate(labels)]

    @property
    def body(self) -> Body:
        return self._box.body

    def redraw(self) -> None:
        self._box.redraw()

    def _answer(self, key: str) -> None:
        if self.is_active and (key == _CANCEL or time.monotonic() - self._opened > _DEAF_SECONDS):
            self.dismiss(key)

    def take(self, key: str) -> bool:
        """The keys of its buttons come before whatever else the user has bound to them. Quit only leaves it."""
        if key in self._answers:
            self._answer(key)
        elif key in ("escape", "n") or (key != "ctrl+c" and self._box.state.keymap.actions.get(key) == "quit"):
            self.action_back()
        elif key == "enter":
            self.action_open()
        else:
            return False
        return True

    def on_click(self, event: events.Click) -> None:
        is_on_buttons = event.widget is self._box and event.screen_y == self._box.region.bottom - 1
        if is_on_buttons and (index := span_at(self._buttons(), event.screen_x - self._box.region.x - 3)) is not None:
            self._answer(self._answers[index])

    def action_open(self) -> None:
        self._answer(self._answers[self._focused_answer])

    def action_back(self) -> None:
        self._answer(_CANCEL)

    def action_next(self) -> None:
        self._focused_answer = (self._focused_answer + 1) % len(self._answers)

    def action_previous(self) -> None:
        self._focused_answer = (self._focused_answer - 1) % len(self._answers)

    def action_pane(self) -> None:
        self.action_next()
