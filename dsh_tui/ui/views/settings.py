"""Every setting and every key, changed in place."""

import asyncio
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from dsh_tui import settings
from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.language import tr
from dsh_tui.display.lines import Column, Line, wrap
from dsh_tui.errors import Failure
from dsh_tui.messages import Text, msg
from dsh_tui.ui import changing
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import Inputs
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table
from dsh_tui.ui.widgets.top_bar import tilde

_ABOUT_LINES = 2


class _Row(NamedTuple):
    key: str
    value: str
    default: str
    help: Text


def _typed(value: object) -> str:
    return value if isinstance(value, str) else settings.as_toml(value)


def _read_rows(path: Path) -> list[_Row]:
    try:
        values = settings.shown(path)
    except Failure:  # the top bar says why
        values = {}
    known = [(key, _typed(each.default), each.help) for key, each in settings.SETTINGS.items()]
    known += [(f"keys.{each.id}", each.keys, msg("Keys: {does}", does=each.help)) for each in ACTIONS.values()]
    return [_Row(key, _typed(values.get(key, default)), default, text) for key, default, text in known]


def _is_on(setting: settings.Setting, written: str) -> bool:
    try:
        return bool(setting.parse(written))
    except ValueError:  # turning it off is the safe way to mend it
        return True


def _key_cell(row: _Row) -> Line:
    section, _, name = row.key.partition(".")
    return [(f"{section}.", "muted"), (name, "")]


def _value_cell(row: _Row) -> Line:
    return [(row.value or "–", "" if row.value == row.default else "bold accent")]


_COLUMNS: list[Column[_Row]] = [
    Column("key", msg("Setting"), 25, _key_cell),
    Column("value", msg("Value"), 12, _value_cell, grow=1),
    Column("help", msg("Meaning"), 34, lambda row: [(tr(row.help), "muted")], grow=3, shed=1),
]


class SettingsView(View):
    ID = "settings"
    BINDINGS: ClassVar[list[BindingType]] = bind("open", "restore")

    def __init__(self, shell: Shell) -> None:
        self._table = Table(_COLUMNS, key=lambda row: row.key)
        super().__init__(shell, Panel(self._table, title=self._title, head=self._about))
        self._reader = Latest(shell.jobs, "settings")
        self._read_from = Inputs()

    def _title(self) -> Line:
        return title_line(msg("Settings"), msg("demo") if self.state.is_demo else tilde(self.state.settings_path))

    def _about(self, width: int) -> list[Line]:
        lines: list[Line] = []
        if row := self._table.current:
            about = msg("{help}. Default: {default}", help=row.help, default=row.default or msg("none"))
            lines = wrap(about, width, "muted")
        return [*lines, [], []][:_ABOUT_LINES]

    def derive(self) -> None:
        state = self.state
        if self._read_from.changed(
            state.settings, state.own_changes, state.status.settings_serial, state.status.troubles
        ):
            self._reader.request(self._read)

    async def _read(self, job: Job) -> None:
        self._table.show(await asyncio.to_thread(_read_rows, self.state.settings_path))

    def hints(self) -> Hints:
        changes: Hints = {} if self.state.read_only else {"open": msg("change"), "restore": msg("default")}
        return changes | {"theme": "", "back": ""}

    def action_open(self) -> None:
        self.state.require_writable()
        if (row := self._table.current) is None:
            return
        setting = settings.SETTINGS.get(row.key)
        if setting and isinstance(setting.default, bool):
            changing.set_setting(self.shell, row.key, "false" if _is_on(setting, row.value) else "true")
            return

        def accepted(typed: str) -> None:
            changing.set_setting(self.shell, row.key, typed, refused=lambda: ask(typed))

        def ask(value: str) -> None:
            self.shell.prompt(PromptRequest(label=row.key, value=value, accepted=accepted, secret=is_secret))

        is_secret = bool(setting and setting.secret)
        ask("" if is_secret else row.value)

    def action_restore(self) -> None:
        if row := self._table.current:
            changing.set_setting(self.shell, row.key, None)
