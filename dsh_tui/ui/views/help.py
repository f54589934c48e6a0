"""The keys, and what the list's symbols mean."""

from dsh_tui import __version__
from dsh_tui.display.actions import ACTIONS, GROUPS
from dsh_tui.display.lines import Line, heading, side_by_side, wrap
from dsh_tui.ui.bodies import Page
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp

_KEY_WIDTH = 15
_LEGEND = {
    "Symbols": [
        ("▸3", "Has three subagents, which its totals include"),
        ("★ ☆", "Pinned here; pinned in DSH"),
        ("!", "Its log has a problem"),
        ("↳", "Carries on from a handoff"),
        ("≥2.4M", "Its log could not be read whole"),
        ("$1.20+", "Some of its tokens have no price"),
    ],
    "Disk space": [
        ("in DSH", "Archiving moves it, and a vacuum first adds a backup"),
        ("archived", "Freed by deleting from the archive"),
        ("backups", "Freed by purging them"),
    ],
    "Filter": [
        ("words", "In the title, id, directory or model"),
        ("state:", "running, waiting, idle, stuck… Also project:, model:, kind:"),
        ("is:", "pinned, hidden, orphan, flagged, loaded"),
        ("age>7d", "Also size>5MB, tokens>1M, health<60, context>50"),
        ("!term", "Everything else"),
    ],
}


class HelpView(View):
    def __init__(self, host: DshApp) -> None:
        super().__init__(
            host, Panel(Page(self._content), lambda: [("Help", "bold"), (f" · dsh-tui {__version__}", "muted")])
        )
        self.here: list[str] = []

    def _content(self, width: int, height: int) -> list[Line]:
        keymap, count = self.model.keymap, max(1, min(3, (width + 3) // 50))
        each_width = (width + 3) // count - 3
        groups = {"Where you were": tuple(ACTIONS[each] for each in self.here)} | GROUPS
        sections = {
            name: [(" ".join(keymap.keys(each.id)[:2]), each.help) for each in group if self.host.allows(each.id)]
            for name, group in groups.items()
        }
        columns: list[list[Line]] = [[] for _ in range(count)]
        for name, rows in (sections | _LEGEND).items():
            block = [heading(name, each_width)]
            for key, text in rows:
                lines = wrap(text, each_width - _KEY_WIDTH)
                block += [
                    [(f"{key * (index == 0):{_KEY_WIDTH}}", "bold accent"), *line] for index, line in enumerate(lines)
                ]
            min(columns, key=len).extend([*block, []] if rows else [])
        return side_by_side(columns, each_width)[:-1]

    def hints(self) -> dict[str, str]:
        return {"back": "", "down": "scroll", "palette": ""}

    def do_help(self) -> None:
        self.host.perform("back")
