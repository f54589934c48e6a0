"""What every job on this machine works with."""

import threading
from functools import cached_property
from pathlib import Path

from dsh_tui.api.host import Activity, Observer, Trigger
from dsh_tui.api.inventory import Inventory
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.dsh.home import Home
from dsh_tui.errors import NoHome
from dsh_tui.messages import Text, msg
from dsh_tui.settings import SettingsFile
from dsh_tui.workers import Progress
lazy from dsh_tui.changes.executor import Executor


def counting(observer: Observer, doing: Text) -> Progress:
    """For the core, which tells only how much is done."""
    return lambda done, total: observer(Activity(doing, done / (total or 1)))


class Workbench:
    def __init__(self, home: Home, settings: SettingsFile, trigger: Trigger, cache_directory: Path | None) -> None:
        self.home = home
        self.settings = settings
        self.trigger = trigger
        self.is_watched = False  # a monitor then keeps the catalog current
        self._cache_directory = cache_directory
        self._latest: Inventory | None = None
        self._numbering = threading.Lock()
        self._catalog: Catalog | None = None
        self._opening = threading.Lock()

    @property
    def catalog(self) -> Catalog:
        """A `cached_property` could give two threads a catalog each, and only one of them would be followed."""
        with self._opening:
            self._catalog = self._catalog or Catalog(self.home, self._cache_directory)
            return self._catalog

    @cached_property
    def executor(self) -> Executor:
        return Executor(self.catalog, self.settings)

    def require_home(self) -> None:
        if not self.home.exists():
            raise NoHome(
                msg(
                    "there is no DSH home at {path}; give one with --home or DSH_HOME, or try --demo",
                    path=str(self.home.root),
                )
            )

    def snapshot(self, observer: Observer) -> Snapshot:
        """As things are now, and with every log read, since a family may not be whole before."""
        if self.is_watched and not self.catalog.snapshot.scanning:
            return self.catalog.snapshot
        self.require_home()
        return self.catalog.refresh(counting(observer, msg("Reading logs")))

    def glance(self, observer: Observer) -> Snapshot:
        self.require_home()
        return Catalog(self.home, self._cache_directory, glance=True).refresh(counting(observer, msg("Reading logs")))

    def session(self, key: str, observer: Observer) -> Session:
        """The key came from a snapshot, so as a rule there is no need of another."""
        return self.catalog.snapshot.get(key) or self.snapshot(observer).require(key)

    def inventory(self) -> Inventory:
        with self._numbering:
            snapshot, latest = self.catalog.snapshot, self._latest
            if latest is None or latest.snapshot is not snapshot:
                latest = self._latest = Inventory(snapshot, serial=latest.serial + 1 if latest else 1)
            return latest
