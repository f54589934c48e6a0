"""Follow a home, raise its alerts and keep it clean, on threads of its own, for whoever reads the updates."""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator

from dsh_tui import system, units
from dsh_tui.api.host import unobserved
from dsh_tui.api.updates import (
    AlertRaised,
    AutoStatus,
    Cleaning,
    SessionsChanged,
    Status,
    StatusChanged,
    Update,
    Watch,
)
from dsh_tui.catalog.alerts import Alerts
from dsh_tui.catalog.budget_alerts import BudgetAlerts
from dsh_tui.catalog.monitor import Monitor
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.errors import Failure, Refused
from dsh_tui.hosts.workbench import Workbench
lazy from dsh_tui.hosts.auto_cleanup import Caretaker

_WARM_SCAN_SECONDS = 0.12  # one paint with the rows is quicker than an empty one first
_FIRST_PAINT_SECONDS = 0.5  # what the first paint does not need waits this long


class Watcher:
    def __init__(self, bench: Workbench, order: Watch) -> None:
        self._bench = bench
        self._order = order
        self._monitor = Monitor(bench.catalog, bench.settings, self._published, self._tick)
        self._alerts = Alerts(units.now())
        self._budgets = BudgetAlerts()
        self._caretaker: Caretaker | None = None
        # A snapshot only wakes the reader, who then takes the newest: those that come faster than that are passed over.
        self._news: queue.SimpleQueue[Update | Snapshot | BaseException | None] = queue.SimpleQueue()
        self._has_rows = threading.Event()
        self._is_shown = threading.Event()
        self._status = Status()
        self._settings = bench.settings.current
        self._has_taken_stock = False

    @property
    def _cleans(self) -> bool:
        return self._order.cleaning is not Cleaning.NEVER and not self._bench.catalog.refusal

    def stop(self) -> None:
        self._monitor.stop.set()
        self._is_shown.set()
        self._news.put(None)

    def updates(self) -> Generator[Update]:
        order = self._order
        if order.cleaning is Cleaning.ALWAYS and (refusal := self._bench.catalog.refusal):
            raise Refused(refusal)
        if order.cleaning is Cleaning.ALWAYS and not order.dry_run:
            system.require_locks()
        jobs = [self._one_round] if order.once else [self._monitor.run, self._take_care]
        threads = [threading.Thread(target=self._guarded, args=(job,)) for job in jobs]
        if order.once:
            self._bench.snapshot(unobserved)
        self._bench.is_watched = not order.once
        try:
            for thread in threads:
                thread.start()
            self._has_rows.wait(0 if order.once else _WARM_SCAN_SECONDS)
            yield from self._read_news()
        finally:
            self._bench.is_watched = False
            self.stop()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()

    def _read_news(self) -> Generator[Update]:
        told = self._bench.inventory()
        yield SessionsChanged(told)
        self._is_shown.set()
        while (news := self._news.get()) is not None:
            if isinstance(news, BaseException):
                raise news
            if (inventory := self._bench.inventory()) is not told:
                yield SessionsChanged(told := inventory)
            if not isinstance(news, Snapshot):
                yield news

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except BaseException as error:
            self._news.put(error)

    def _published(self, snapshot: Snapshot) -> None:
        self._has_rows.set()
        self._news.put(snapshot)
        if not snapshot.scanning:  # what the monitor does next would compete with the first paint
            self._is_shown.wait(_FIRST_PAINT_SECONDS)
            self._is_shown.set()

    def _new_caretaker(self) -> Caretaker | None:
        if self._cleans:
            self._caretaker = Caretaker(self._bench.executor, self._order, self._news.put)
        return self._caretaker

    def _take_care(self) -> None:
        if self._monitor.stop.wait(0 if self._order.as_service else _FIRST_PAINT_SECONDS):
            return
        self._has_taken_stock = False
        if caretaker := self._new_caretaker():
            caretaker.run(self._monitor.stop)

    def _one_round(self) -> None:
        if caretaker := self._new_caretaker():
            caretaker.run_once(self._monitor.stop)
        self._tick()
        self._news.put(None)

    def _tick(self) -> None:
        if (status := self._current_status()) != self._status:
            self._status = status
            self._news.put(StatusChanged(status))
        settings = self._bench.settings.current
        snapshot, now = self._bench.catalog.snapshot, units.now()
        for alert in self._alerts.check(snapshot, now, settings.long_turn) + self._budgets.check(
            snapshot, now, settings
        ):
            self._news.put(AlertRaised(alert))

    def _current_status(self) -> Status:
        earlier, catalog, settings = self._status, self._bench.catalog, self._bench.settings
        journal_bytes = self._journal_bytes()
        is_stale = journal_bytes != earlier.journal_bytes or not self._has_taken_stock
        self._has_taken_stock = True
        settings_changed = settings.current is not self._settings
        self._settings = settings.current
        return Status(
            auto=self._auto_status(),
            pending=self._count_pending() if is_stale or earlier.pending else 0,
            backup_bytes=catalog.data_dir.backup_bytes() if is_stale else earlier.backup_bytes,
            journal_bytes=journal_bytes,
            settings_serial=earlier.settings_serial + 1 if settings_changed else earlier.settings_serial,
            troubles=tuple(filter(None, (settings.error, *catalog.snapshot.errors))),
            notice=self._monitor.notice,
        )

    def _auto_status(self) -> AutoStatus:
        if not self._cleans:
            return AutoStatus.OFF
        return self._caretaker.status if self._caretaker else AutoStatus.UNKNOWN

    def _journal_bytes(self) -> int:
        try:
            return self._bench.catalog.data_dir.journal.stat().st_size
        except OSError:
            return 0

    def _count_pending(self) -> int:
        if self._caretaker:  # before which the code for it is not loaded
            with contextlib.suppress(Failure, OSError):
                return self._bench.executor.records.count(self._bench.catalog.snapshot)
        return 0
