"""A question that floats over the view and takes every key until it is answered."""

import time
from collections.abc import Callable
from typing import NamedTuple

from textual import events

from dsh_tui.display.lines import Line, fit, width_of
from dsh_tui.ui.bodies import Page
from dsh_tui.ui.canvas import Panel, span_at

_DEAF_SECONDS = 0.25  # a key that was meant for the list must not answer a question that has just appeared
_WIDEST = 78


class Question(NamedTuple):
    title: str
    content: Callable[[int], list[Line]]
    choices: dict[str, str]  # key and label; with none, it only informs
    danger: bool = False


class Dialog(Panel):
    def __init__(self) -> None:
        self._page = Page(lambda width, height: self._asked[0][0].content(width) if self._asked else [])
        super().__init__(self._page, self._title, "dialog")
        self.caption = self._buttons
        self.display = False
        self._asked: list[tuple[Question, Callable[[str], None]]] = []
        self._focus, self._opened = 0, 0.0

    def _title(self) -> Line:
        return [(each.title, "bold bad" if each.danger else "bold") for each, _ in self._asked[:1]]

    def _keys(self) -> list[str]:
        return ["", *(self._asked[0][0].choices if self._asked else ())]

    def _buttons(self) -> Line:
        choices = self._asked[0][0].choices if self._asked else {}
        labels = ["esc Cancel" if choices else "esc Close", *(f"{key} {label}" for key, label in choices.items())]
        return [(f" {label} ", "chosen" if index == self._focus else "bold") for index, label in enumerate(labels)]

    def ask(self, question: Question, answer: Callable[[str], None] = lambda key: None) -> None:
        """`answer` gets the key of the choice, or nothing for Cancel, which has the focus."""
        self._asked.append((question, answer))
        if len(self._asked) == 1:
            self.app.clear_notifications()  # they would cover it
            self._open()

    def _open(self) -> None:
        self._focus, self._opened, self._page.top = 0, time.monotonic(), 0
        self.display = bool(self._asked)
        self.place()
        self.redraw()
        self.host.redraw()  # the keys that apply have changed

    def place(self) -> None:
        if self._asked:
            screen = self.app.size
            width = min(screen.width, max(min(_WIDEST, screen.width - 4), width_of(self._buttons()) + 6))
            height = min(screen.height - 2, len(self._asked[0][0].content(width - 4)) + 4)
            self.styles.width, self.styles.height = width, height
            self.styles.offset = (screen.width - width) // 2, (screen.height - height) // 2

    def draw(self, width: int, height: int) -> list[Line]:
        lines = super().draw(width, height - 2)
        blank = [("│", "accent"), *fit([], width - 2), ("│", "accent")]
        return [*lines[:1], blank, *lines[1:-1], blank, *lines[-1:]]

    def _answer(self, key: str) -> None:
        if not key or time.monotonic() - self._opened > _DEAF_SECONDS:
            _, answer = self._asked.pop(0)
            self._open()
            answer(key)

    def press(self, key: str, action: str | None) -> None:
        keys = self._keys()
        if key in keys:
            self._answer(key)
        elif key in ("escape", "n") or action in ("back", "quit"):
            self._answer("")
        elif key == "enter":
            self._answer(keys[self._focus])
        elif action in ("next", "previous", "pane"):
            self._focus = (self._focus + (-1 if action == "previous" or key == "shift+tab" else 1)) % len(keys)
        elif scroll := getattr(self._page, f"do_{action}", None):
            scroll()
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if (
            self._asked
            and event.y == self.size.height - 1
            and (index := span_at(self._buttons(), event.x - 3)) is not None
        ):
            self._answer(self._keys()[index])
