"""The lines above and below the view: the stats, the views' tabs, the keys that apply now, and the prompt."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from dsh_tui.display import figures
from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.lines import Line, dotted, fit, gauge, spread, width_of, wrap
from dsh_tui.errors import Failure
from dsh_tui.text import one_line, plural
from dsh_tui.ui.bodies import with_role
from dsh_tui.ui.canvas import Canvas, span_at, tab_line

_NAMED_FROM = 100  # columns; below that, the first line may have no room to say that this is the demo
TABS = ("sessions", "usage", "cleanup", "archived", "log")


def tilde(path: Path) -> str:
    return str("~" / path.relative_to(Path.home())) if path.is_relative_to(Path.home()) else str(path)


class TopBar(Canvas):
    @cached_property
    def _home(self) -> str:
        return "demo" if self.host.model.demo else tilde(self.host.model.catalog.home.root)

    def _stats(self, width: int) -> tuple[Line, Line]:
        """The figures that fit the first line, and those left for the second."""
        model = self.host.model
        holdings = figures.holdings(model.snapshot.stats, model.backup_bytes)
        spans = [*figures.activity(model.snapshot.stats), *((text, "muted") for text in holdings)]
        fitting = next((n for n in range(len(spans), 2, -1) if width_of(dotted(spans[:n])) + 2 <= width), 2)
        return dotted(spans[:fitting]), spans[fitting:]

    def _first_line(self, stats: Line, width: int) -> Line:
        room = width - width_of(stats) - 2
        name: Line = [(" dsh-tui ", "bold accent"), (f" {self._home}" if room >= 16 else "", "muted")]
        return spread(name, [*stats, (" ", "")], width) if room >= 9 else fit([(" ", ""), *stats], width)

    def _tabs(self) -> Line:
        host = self.host
        names = [f"{host.model.keymap.key(each)} {ACTIONS[each].label}" for each in TABS]
        return tab_line(names, TABS.index(host.view_name) if host.view_name in TABS else -1)

    def _mode(self) -> Line:
        model = self.host.model
        if model.read_only:
            return [("read-only", "fair")]
        status = model.auto_status
        notes = [(f"{plural(model.pending, 'edit')} pending", "fair")] * bool(model.pending)
        return [*notes, (f"auto: {status}", {"on": "good", "off": "muted"}.get(status, "fair"))]

    def draw(self, width: int, height: int) -> list[Line]:
        (stats, overflow), tabs = self._stats(width), [(" ", ""), *self._tabs()]
        right = overflow + self._mode() + [("demo", "second")] * (self.host.model.demo and width < _NAMED_FROM)
        while right and width_of(tabs + dotted(right)) + 2 > width:
            del right[len(overflow) - 1 if overflow else 0]  # the figures stand in order of importance
            overflow = overflow[:-1]
        lines = [with_role(self._first_line(stats, width), "raised"), spread(tabs, [*dotted(right), (" ", "")], width)]
        return lines + [fit(line, width) for line in self._trouble(width)]

    def _trouble(self, width: int) -> list[Line]:
        if not (trouble := self.host.model.trouble):
            return []
        return wrap(trouble.replace(f"{Path.home()}{os.sep}", f"~{os.sep}"), width - 1, "bad", 1)[:3]

    def redraw(self) -> None:
        self.styles.height = 2 + len(self._trouble(self.app.size.width))
        super().redraw()

    def on_click(self, event: events.Click) -> None:
        if event.y == 1 and self.host.accepts_mouse(self) and (index := span_at(self._tabs(), event.x - 1)) is not None:
            self.host.perform(TABS[index])


class KeyBar(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._shown: list[tuple[str, Line]] = []

    def draw(self, width: int, height: int) -> list[Line]:
        host, keymap = self.host, self.host.model.keymap
        progress: Line = []
        hints = host.hints()
        if work := host.model.progress:
            doing, share = work
            progress = [(f" {doing} ", "accent")] + (
                [] if share is None else [*gauge(share, 10, "accent"), (f" {share:4.0%} ", "accent")]
            )
            hints = (
                {"back": "cancel"} | {key: label for key, label in hints.items() if key != "back"}
                if host.model.jobs
                else hints
            )
        shown = [
            (each, [(f" {keymap.key(each)}", "bold accent"), (f" {label or ACTIONS[each].label} ", "muted")])
            for each, label in (hints | {"help": "", "quit": ""}).items()
            if keymap.key(each) and host.allows(each)
        ]
        while len(shown) > 2 and width_of(progress) + sum(width_of(line) for _, line in shown) > width:
            del shown[-3]
        self._shown = [("", progress), *shown]
        return [with_role(fit([span for _, line in self._shown for span in line], width), "raised")]

    def on_click(self, event: events.Click) -> None:
        index = span_at([("".join(text for text, _ in line), "") for _, line in self._shown], event.x)
        if index and self.host.accepts_mouse(self):
            self.host.perform(self._shown[index][0])


class Prompt(Horizontal):
    """One line of input, in the key bar's place."""

    def __init__(self) -> None:
        super().__init__()
        self._label, self.input = Static(), Input(compact=True, select_on_focus=False, max_length=4000)
        self.input.cursor_blink = False
        self.display = False
        self._done: Callable[[str | None], None] = lambda text: None
        self._changed: Callable[[str], None] = lambda text: None
        self._announced = ""

    def compose(self) -> ComposeResult:
        yield self._label
        yield self.input

    def open(
        self,
        label: str,
        value: str,
        done: Callable[[str | None], None],
        changed: Callable[[str], None] = lambda text: None,
        hint: str = "",
        secret: bool = False,
    ) -> None:
        """`done` gets None after Esc."""
        self._done, self._changed, self.display = done, changed, True
        self._label.update(Content(f" {label} "))
        with self.input.prevent(Input.Changed):
            self.input.password, self.input.placeholder, self.input.value = secret, hint, one_line(value)
        self._announced = self.input.value
        self.input.cursor_position = len(self.input.value)
        self.screen.set_focus(self.input)
        self.call_after_refresh(self.input.action_end)  # it can scroll only once it has a width

    async def type(self, key: events.Key) -> None:
        """Edit at once instead of through the input's queue, or a quick Enter would overtake the text."""
        if key.is_printable and key.character:
            self.input.insert_text_at_cursor(key.character)
        elif (active := self.screen.active_bindings.get(key.key)) and active.node is self.input:
            await self.input.run_action(active.binding.action)
        self._announce()  # the input's message would come a frame later

    def _announce(self) -> None:
        if self.input.value != self._announced:
            self._announced = self.input.value
            self._changed(self._announced)

    def close(self, accepted: bool) -> None:
        self.display = False
        self.screen.set_focus(None)
        try:
            if accepted:
                self._announce()  # a paste's message may still be on the way
            self._done(self.input.value if accepted else None)
        except Failure:  # what was typed stays, to be corrected
            self.display = True
            self.screen.set_focus(self.input)
            raise

    def on_input_changed(self, event: Input.Changed) -> None:
        if (safe := one_line(event.value)) != event.value:  # pasted
            self.input.value = safe
        elif self.display and event.value == self.input.value:
            self._announce()
