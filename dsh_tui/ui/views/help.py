"""The keys, and what the list's symbols mean."""

from dsh_tui import __version__
from dsh_tui.display.actions import ACTIONS, GROUPS, Action
from dsh_tui.display.language import tr
from dsh_tui.display.lines import Line, heading, padded, side_by_side, wrap
from dsh_tui.messages import Text, msg
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.body import Page
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line

type _Entry = tuple[Text, Text]  # what the user types or sees, and what it means

_KEY_WIDTH = 15
_GAP = 3
_MOST_FROM_BEFORE = 6
_LEGEND: dict[Text, list[_Entry]] = {
    msg("Symbols"): [
        ("▸3", msg("Has three subagents, which its totals include")),
        ("★ ☆", msg("Pinned here; pinned in DSH")),
        ("!", msg("Its log has a problem")),
        ("↳", msg("Carries on from a handoff")),
        ("≥2.4M", msg("Its log could not be read whole")),
        ("≈$1.20", msg("At the maker's price, through another provider")),
        ("$1.20+", msg("Some of its tokens have no price")),
    ],
    msg("Disk space"): [
        (msg("in DSH"), msg("Archiving moves it, and a vacuum first adds a backup")),
        (msg("archived"), msg("Freed by deleting from the archive")),
        (msg("backups"), msg("Freed by purging them")),
    ],
    msg("Filter"): [
        (msg("words"), msg("In the title, id, directory or model")),
        (
            "state:",
            msg(
                "{states}… Also {fields}",
                states="running, waiting, idle, stuck",
                fields="project:, model:, provider:, kind:",
            ),
        ),
        ("is:", "pinned, hidden, orphan, flagged, loaded"),
        ("age>7d", msg("Also {terms}", terms="size>5MB, tokens>1M, cost>1, health<60, context>50")),
        (msg("!term"), msg("Everything else")),
    ],
}


def _section(title: Text, entries: list[_Entry], width: int) -> list[Line]:
    lines = [heading(title, width)]
    for term, meaning in entries:
        first, *rest = wrap(meaning, width - _KEY_WIDTH)
        lines.append([(padded(tr(term), _KEY_WIDTH), "bold accent"), *first])
        lines += [[(" " * _KEY_WIDTH, ""), *line] for line in rest]
    return [*lines, []]


class HelpView(View):
    ID = "help"

    def __init__(self, shell: Shell) -> None:
        page = Page(self._content, inputs=lambda: (self.state.keymap, self._from_before))
        super().__init__(shell, Panel(page, title=lambda: title_line(msg("Help"), f"dsh-tui {__version__}")))
        self._from_before: tuple[Action, ...] = ()

    def begin_with(self, hints: Hints) -> None:
        self._from_before = tuple(ACTIONS[each] for each in hints if self.state.allows(each))[:_MOST_FROM_BEFORE]

    def _entries(self, actions: tuple[Action, ...]) -> list[_Entry]:
        state = self.state
        return [(" ".join(state.keymap.keys(each.id)[:2]), each.help) for each in actions if state.allows(each.id)]

    def _content(self, width: int, height: int) -> list[Line]:
        count = max(1, min(3, (width + _GAP) // 50))
        column_width = (width + _GAP) // count - _GAP
        sections: dict[Text, list[_Entry]] = {msg("Where you were"): self._entries(self._from_before)}
        sections |= {group.title: self._entries(group.actions) for group in GROUPS}
        columns: list[list[Line]] = [[] for _ in range(count)]
        for title, entries in (sections | _LEGEND).items():
            if entries:
                min(columns, key=len).extend(_section(title, entries, column_width))
        return side_by_side(columns, column_width, _GAP)[:-1]

    def hints(self) -> Hints:
        return {"back": "", "down": msg("scroll"), "palette": ""}
