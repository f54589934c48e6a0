"""Every setting and every key, changed in place."""

from typing import NamedTuple

from dsh_tui import settings
from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.lines import Column, Line, wrap
from dsh_tui.errors import Failure
from dsh_tui.ui.bars import tilde
from dsh_tui.ui.bodies import Table
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.model import Latest
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp


class _Row(NamedTuple):
    key: str
    value: str
    default: str
    help: str


def _typed(value: object) -> str:
    return value if isinstance(value, str) else settings.as_toml(value)


_COLUMNS: list[Column[_Row]] = [
    Column("Setting", 25, lambda row: [(row.key.partition(".")[0] + ".", "muted"), (row.key.partition(".")[2], "")]),
    Column("Value", 12, lambda row: [(row.value or "–", "bold accent" if row.value != row.default else "")], grow=1),
    Column("Meaning", 34, lambda row: [(row.help, "muted")], grow=3, shed=1),
]


class SettingsView(View):
    def __init__(self, host: DshApp) -> None:
        self._table: Table[_Row] = Table(_COLUMNS, lambda row: row.key)
        self._path = host.model.settings.path
        panel = Panel(
            self._table,
            lambda: [("Settings", "bold"), (" · demo" if host.model.demo else f" · {tilde(self._path)}", "muted")],
        )
        super().__init__(host, panel)
        panel.head = self._about
        self._worker = Latest(self.model, "settings")
        self._shown: object = None

    def _about(self, width: int) -> list[Line]:
        row = self._table.current
        lines = wrap(f"{row.help}. Default: {row.default or 'none'}", width, "muted") if row else []
        return [*lines, [], []][:2]

    def update(self) -> None:
        if (current := (self.model.settings.current, self.model.settings.error)) != self._shown:
            self._shown = current
            self._worker.request(self._read, self._take)

    def _read(self) -> list[_Row]:
        try:
            values = settings.shown(self._path)
        except Failure:  # the top bar says why
            values = {}
        known = [(key, _typed(each.default), each.help) for key, each in settings.SETTINGS.items()]
        known += [
            (f"keys.{each.id}", each.keys, f"Keys to: {each.help[0].lower()}{each.help[1:]}")
            for each in ACTIONS.values()
        ]
        return [_Row(key, _typed(values.get(key, default)), default, text) for key, default, text in known]

    def _take(self, rows: list[_Row]) -> None:
        self._table.show(rows)
        self.host.redraw()

    def hints(self) -> dict[str, str]:
        return ({} if self.model.read_only else {"open": "change", "restore": "default"}) | {"theme": "", "back": ""}

    def do_open(self) -> None:
        self.host.require_writable()
        if (row := self._table.current) is None:
            return
        setting = settings.SETTINGS.get(row.key)
        if setting and isinstance(setting.default, bool):
            self.host.set_setting(row.key, str(not getattr(self.model.settings.current, setting.name)))
            return

        def done(text: str | None) -> None:
            if text is not None:
                self.host.set_setting(row.key, text)

        secret = bool(setting and setting.secret)
        self.host.prompt(row.key, "" if secret else row.value, done, secret=secret)

    def do_restore(self) -> None:
        if row := self._table.current:
            self.host.set_setting(row.key, None)
