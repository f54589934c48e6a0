"""One line of input, in the key bar's place."""

import dataclasses
from collections.abc import Callable
from typing import ClassVar

from msgspec import Struct
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from dsh_tui.display.language import tr
from dsh_tui.errors import Failure
from dsh_tui.messages import Text
from dsh_tui.text import one_line

_LONGEST = 4000


def _ignore(*_: object) -> None:
    pass


class PromptRequest(Struct, frozen=True, kw_only=True):
    label: Text
    accepted: Callable[[str], None]  # if it raises a `Failure`, what was typed stays, to be corrected
    cancelled: Callable[[], None] = _ignore
    changed: Callable[[str], None] = _ignore
    moved: Callable[[int], None] = _ignore  # by the up and down keys
    value: str = ""
    hint: Text = ""
    secret: bool = False


class _Field(Input, inherit_bindings=False):
    # With priority, an edit keeps its place among the keys, and a quick Enter cannot overtake it.
    BINDINGS: ClassVar[list[BindingType]] = [
        dataclasses.replace(each, priority=True) for each in Binding.make_bindings(Input.BINDINGS)
    ]


class Prompt(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", priority=True),
        Binding("escape", "cancel", priority=True),
        Binding("up", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._label = Static()
        self.field = _Field(compact=True, select_on_focus=False, max_length=_LONGEST)
        self.field.cursor_blink = False
        self.display = False
        self._request = PromptRequest(label="", accepted=_ignore)
        self._announced = ""

    def compose(self) -> ComposeResult:
        yield self._label
        yield self.field

    def open(self, request: PromptRequest) -> None:
        self._request = request
        self.display = True
        self._label.update(Content(f" {tr(request.label)} "))
        with self.field.prevent(Input.Changed):
            self.field.password = request.secret
            self.field.placeholder = tr(request.hint)
            self.field.value = self._announced = one_line(request.value)
        self.field.cursor_position = len(self.field.value)
        self.call_after_refresh(self.field.action_end)  # it can scroll only once it has a width

    def take(self, text: str) -> None:
        self.field.insert_text_at_cursor(text)

    def announce(self) -> None:
        """Tell of an edit now. The field's own message would come a frame later."""
        if self.display and self.field.value != self._announced:
            self._announced = self.field.value
            self._request.changed(self._announced)

    def on_input_changed(self, event: Input.Changed) -> None:
        if (safe := one_line(event.value)) != event.value:  # from Textual's own clipboard
            self.field.value = safe

    def action_accept(self) -> None:
        self.announce()
        self.display = False
        try:
            self._request.accepted(self.field.value)
        except Failure:
            self.display = True
            raise

    def action_cancel(self) -> None:
        self.display = False
        self._request.cancelled()

    def action_move(self, rows: int) -> None:
        self._request.moved(rows)
