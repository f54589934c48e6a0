"""What every command starts from."""

from argparse import Namespace
from functools import cached_property
from pathlib import Path

from dsh_tui import settings
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.cli.terminal import Terminal
from dsh_tui.dsh.home import Home, locate
from dsh_tui.errors import BadSettings, NoHome, Refused
from dsh_tui.settings import Settings
from dsh_tui.workers import Progress, no_progress
lazy from dsh_tui.display.appearance import check_appearance


class Context:
    def __init__(self, arguments: Namespace, terminal: Terminal) -> None:
        self.arguments, self.terminal = arguments, terminal
        self.settings_path = Path(arguments.config).expanduser() if arguments.config else settings.default_path()

    @cached_property
    def settings(self) -> settings.SettingsFile:
        return settings.SettingsFile(self.settings_path, self._check_appearance)

    def _check_appearance(self, chosen: Settings) -> None:
        """A file that is faulty for the app is faulty for a command too."""
        if chosen.keys or chosen.theme != settings.DEFAULTS.theme:
            check_appearance(chosen, self.settings_path)

    def require_settings(self, existing: bool = False) -> None:
        """With `existing`, a mistyped --config must not pass for the default rules."""
        if self.settings.error:
            raise BadSettings(self.settings.error)
        if existing and self.arguments.config and not self.settings_path.exists():
            raise BadSettings(f"the settings file {self.settings_path} does not exist")

    def require_writable(self) -> None:
        if self.arguments.read_only and not self.arguments.dry_run:
            raise Refused("--read-only allows no change")

    @cached_property
    def home(self) -> Home:
        home = locate(self.arguments.home)
        if not (home.sessions if home.bare else home.root).is_dir():
            raise NoHome(f"there is no DSH home at {home.root}; give one with --home or DSH_HOME, or try --demo")
        return home

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.home)

    @cached_property
    def _glancing(self) -> Catalog:
        return Catalog(self.home, glance=True)

    def glance(self, progress: Progress = no_progress) -> Snapshot:
        """A quicker `scan`, of the live sessions only."""
        return self._glancing.refresh(progress)

    def scan(self) -> Snapshot:
        return self.catalog.refresh(self.terminal.progress("Reading logs"))

    @cached_property
    def prices(self) -> PriceBook:
        if self.settings.error:
            self.terminal.note(f"dsh-tui: using the default settings, because {self.settings.error}")
        return PriceBook(self.settings.current)
