"""The lines above the view: the stats, the views' tabs, and what keeps cleanup from running."""

import os
from functools import cache
from pathlib import Path

from textual import events

from dsh_tui.api import AutoStatus
from dsh_tui.display import figures, words
from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.budget_lines import at_a_glance
from dsh_tui.display.language import say, say_counted, tr
from dsh_tui.display.lines import Line, dotted, fit, spread, width_of, wrap
from dsh_tui.messages import clauses
from dsh_tui.ui.widgets.canvas import ActionClicked, Canvas, span_at, tab_line, with_role

TABS = ("sessions", "usage", "cleanup", "archived", "log")
_NAMED_FROM = 100  # columns; below that, the first line may have no room to say that this is the demo
_AUTO_ROLES = {AutoStatus.ON: "good", AutoStatus.OFF: "muted"}


@cache
def tilde(path: Path) -> str:
    return str("~" / path.relative_to(Path.home())) if path.is_relative_to(Path.home()) else str(path)


class TopBar(Canvas):
    _view_id = TABS[0]

    def show(self, view_id: str) -> None:
        self._view_id = view_id
        self.styles.height = 2 + len(self._trouble(self.app.size.width))
        self.redraw()

    def _stats(self, width: int) -> tuple[Line, Line]:
        """The figures that fit the first line, and those left for the second."""
        state = self.state
        stats = state.snapshot.stats
        spans = figures.activity(stats)
        if not state.snapshot.scanning:  # a cost that is still being added up would mislead
            spans += at_a_glance(state.glance, state.settings, state.now, short=width < _NAMED_FROM)
        spans += [(text, "muted") for text in figures.holdings(stats, state.status.backup_bytes)]
        fitting = next((n for n in range(len(spans), 2, -1) if width_of(dotted(spans[:n])) + 2 <= width), 2)
        return dotted(spans[:fitting]), spans[fitting:]

    def _first_line(self, stats: Line, width: int) -> Line:
        room = width - width_of(stats) - 2
        if room < 9:
            return fit([(" ", ""), *stats], width)
        name = [(" dsh-tui ", "bold accent")]
        if room >= 16:
            name.append((f" {say('demo') if self.state.is_demo else tilde(self.state.snapshot.home.root)}", "muted"))
        return spread(name, [*stats, (" ", "")], width)

    def _tabs(self) -> Line:
        names = [f"{self.state.keymap.key(each)} {tr(ACTIONS[each].label)}" for each in TABS]
        return tab_line(names, TABS.index(self._view_id) if self._view_id in TABS else None)

    def _mode(self) -> Line:
        state = self.state
        if state.read_only:
            return [(say("read-only"), "fair")]
        auto = state.status.auto
        if auto is AutoStatus.UNKNOWN:
            auto = AutoStatus.ON if state.settings.auto else AutoStatus.OFF
        mode = [(say("auto: {status}", status=words.AUTO_STATUSES[auto]), _AUTO_ROLES.get(auto, "fair"))]
        if pending := state.status.pending:
            mode.insert(0, (say_counted("{count:,} edit pending", "{count:,} edits pending", pending), "fair"))
        return mode

    def _second_line(self, overflow: Line, width: int) -> Line:
        tabs = [(" ", ""), *self._tabs()]
        mode = self._mode()
        if self.state.is_demo and width < _NAMED_FROM:
            mode.append((say("demo"), "second"))
        while (overflow or mode) and width_of(tabs + dotted(overflow + mode)) + 2 > width:
            if overflow:
                overflow.pop()  # the figures stand in order of importance
            else:
                mode.pop(0)
        return spread(tabs, [*dotted(overflow + mode), (" ", "")], width)

    def _trouble(self, width: int) -> list[Line]:
        status = self.state.status
        trouble = tr(status.notice)
        if status.troubles:
            trouble = say("Cleanup is paused: {troubles}", troubles=clauses(status.troubles))
        if not trouble:
            return []
        return wrap(trouble.replace(f"{Path.home()}{os.sep}", f"~{os.sep}"), width - 1, "bad", indent=1)[:3]

    def draw(self, width: int, height: int) -> list[Line]:
        stats, overflow = self._stats(width)
        lines = [with_role(self._first_line(stats, width), "raised"), self._second_line(overflow, width)]
        return lines + [fit(line, width) for line in self._trouble(width)]

    def on_click(self, event: events.Click) -> None:
        if event.y == 1 and (index := span_at(self._tabs(), event.x - 1)) is not None:
            self.post_message(ActionClicked(TABS[index]))
