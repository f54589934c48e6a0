"""What every command starts from."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from dsh_tui import api, settings
from dsh_tui.cli.terminal import Terminal
from dsh_tui.errors import BadSettings
from dsh_tui.messages import msg
from dsh_tui.settings import Settings, SettingsFile
lazy from dsh_tui.display.appearance import check_appearance
lazy from dsh_tui.hosts.local import LocalHost


class Context:
    def __init__(self, arguments: Namespace, terminal: Terminal, whole_parser: Callable[[], ArgumentParser]) -> None:
        self.arguments = arguments
        self.terminal = terminal
        self.whole_parser = whole_parser
        self.settings_path = Path(arguments.config).expanduser() if arguments.config else settings.default_path()
        self._host: api.Host | None = None

    @property
    def host(self) -> api.Host:
        if self._host is None:
            home = self.arguments.home
            self._host = LocalHost(home, self.settings, api.Trigger.COMMAND, read_only=self.arguments.read_only)
        return self._host

    def close(self) -> None:
        if self._host:
            self._host.close()

    def ask[Result](self, query: api.Query[Result]) -> Result:
        return api.ask(self.host, query, self.terminal.observe)

    def snapshot(self, *, only_live: bool = False) -> api.Snapshot:
        return self.ask(api.ListSessions(only_live=only_live)).snapshot

    @cached_property
    def settings(self) -> SettingsFile:
        return SettingsFile(self.settings_path, self._check_appearance)

    def _check_appearance(self, chosen: Settings) -> None:
        """A file that is faulty for the app is faulty for a command too."""
        if chosen.keys or chosen.theme != settings.DEFAULTS.theme:
            check_appearance(chosen, self.settings_path)

    def require_settings(self, *, existing: bool = False) -> None:
        """With `existing`, a mistyped --config must not pass for the default rules."""
        if self.settings.error:
            raise BadSettings(self.settings.error)
        if existing and self.arguments.config and not self.settings_path.exists():
            raise BadSettings(msg("the settings file {path} does not exist", path=str(self.settings_path)))

    @cached_property
    def prices(self) -> api.PriceBook:
        if self.settings.error:
            self.terminal.warn(msg("using the default settings, because {fault}", fault=self.settings.error))
        return api.PriceBook(self.settings.current)
