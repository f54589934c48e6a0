"""The last line: how a job is getting on, and the keys that apply now."""

from textual import events

from dsh_tui.api import Activity
from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.language import tr
from dsh_tui.display.lines import Line, fit, gauge, width_of
from dsh_tui.messages import Text
from dsh_tui.ui.state import Inputs
from dsh_tui.ui.widgets.canvas import ActionClicked, Canvas, with_role

type Hints = dict[str, Text]
"""Actions by id, the most useful first, each with a label if its own does not fit the place."""

_LAST_TO_GO = 2  # hints at the end


def _progress(activity: Activity | None) -> Line:
    if activity is None:
        return []
    doing = [(f" {tr(activity.doing)} ", "accent")]
    if activity.share is None:
        return doing
    return [*doing, *gauge(activity.share, 10, "accent"), (f" {activity.share:4.0%} ", "accent")]


class KeyBar(Canvas):
    def __init__(self, hints: Hints | None = None) -> None:
        super().__init__()
        self._hints = hints or {}
        self._activity: Activity | None = None
        self._shown_from = Inputs()
        self._shown: dict[str, Line] = {}

    def show(self, hints: Hints, activity: Activity | None) -> None:
        self._hints = hints
        self._activity = activity
        if self._shown_from.changed(list(hints.items()), activity, self.state.keymap, self.display):
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        state = self.state
        progress = _progress(self._activity)
        self._shown = shown = {
            each: [(f" {key}", "bold accent"), (f" {tr(label or ACTIONS[each].label)} ", "muted")]
            for each, label in self._hints.items()
            if (key := state.keymap.key(each)) and state.allows(each)
        }
        excess = width_of(progress) + sum(map(width_of, shown.values())) - width
        for each in reversed(list(shown)[:-_LAST_TO_GO]):
            if excess > 0:
                excess -= width_of(shown.pop(each))
        return [with_role(fit([*progress, *(span for line in shown.values() for span in line)], width), "raised")]

    def on_click(self, event: events.Click) -> None:
        x = event.x - width_of(_progress(self._activity))
        for action_id, line in self._shown.items():
            if 0 <= x < width_of(line):
                self.post_message(ActionClicked(action_id))
            x -= width_of(line)
