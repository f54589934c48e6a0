"""What the views show, and the threads that keep it current. Results reach the screen through `post` alone."""

import contextlib
import threading
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from dsh_tui import units
from dsh_tui.catalog.alerts import Alert, Alerts
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.monitor import Monitor
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.display.actions import Keymap
from dsh_tui.display.appearance import check_appearance
from dsh_tui.errors import Cancelled, Failure, describe
from dsh_tui.settings import SettingsFile
lazy from dsh_tui.changes.executor import Executor
lazy from dsh_tui.changes.plan import Outcome
lazy from dsh_tui.hosts.auto_cleanup import Caretaker

_WARM_SCAN_SECONDS = 0.12  # one paint with the rows is quicker than an empty one first
_FIRST_PAINT_SECONDS = 0.5  # what the list does not need is loaded after this


class Listener(Protocol):
    def post(self, call: Callable[[], object]) -> None:
        """Have the screen's thread make this call."""

    def changed(self) -> None: ...
    def progressed(self) -> None: ...
    def alerted(self, alert: Alert) -> None: ...
    def cleaned(self, outcome: Outcome) -> None: ...
    def failed(self, failure: Failure) -> None: ...
    def crashed(self, error: BaseException) -> None:
        """Unlike the others, it may be called on any thread."""


class Job:
    """Work in the background that the user waits for, and can cancel."""

    def __init__(self, model: Model, name: str) -> None:
        self._model, self.name = model, name
        self.cancelled = threading.Event()
        self.doing = ""
        self.share: float | None = None

    def check(self) -> None:
        if self.cancelled.is_set() or self._model.stop.is_set():
            raise Cancelled

    def tell(self, doing: str, share: float | None = None) -> None:
        self.check()
        rounded = None if share is None else round(share * 50) / 50
        if (doing, rounded) != (self.doing, self.share):
            self.doing, self.share = doing, rounded
            self.post(self._model.listener.progressed)

    def progress(self, doing: str) -> Callable[[int, int], None]:
        self.tell(doing)
        return lambda done, total: self.tell(doing, done / (total or 1))

    def post(self, call: Callable[[], object]) -> None:
        self._model.listener.post(call)


class Model:
    listener: Listener

    def __init__(self, catalog: Catalog, settings_path: Path, read_only: bool = False, demo: bool = False) -> None:
        self.catalog, self.read_only, self.demo = catalog, read_only, demo
        self.clock: Callable[[], int] = units.now
        self.settings = SettingsFile(
            settings_path, partial(check_appearance, settings_path=settings_path), without_dsh=demo
        )
        self.keymap = Keymap(self.settings.current.keys)
        self.snapshot = catalog.snapshot
        self._caretaker: Caretaker | None = None
        self.monitor = Monitor(catalog, self.settings, self._published, self._tick)
        self.stop = self.monitor.stop
        self.painted, self._has_rows = threading.Event(), threading.Event()
        self.jobs: list[Job] = []
        self.pending = self.backup_bytes = 0
        self.companions: list[Callable[[], None]] = []  # more that runs for as long as the app does
        self._alerts = Alerts(units.now())
        self._adopted = self.settings.current
        self._standing: tuple[object, ...] = ()
        self._awake, self._stocked_at = False, -1
        self._threads: list[threading.Thread] = []

    @cached_property
    def prices(self) -> PriceBook:
        return PriceBook(self.settings.current)

    @cached_property
    def executor(self) -> Executor:
        return Executor(self.catalog, self.settings)

    @property
    def auto_status(self) -> str:
        return (self._caretaker.status if self._caretaker else "") or ("on" if self.settings.current.auto else "off")

    @property
    def trouble(self) -> str:
        errors = "; ".join(filter(None, (self.settings.error, *self.snapshot.errors)))
        return f"Cleanup is paused: {errors}" if errors else self.monitor.notice

    @property
    def progress(self) -> tuple[str, float | None] | None:
        for job in reversed(self.jobs):
            if job.doing:
                return job.doing, job.share
        done, total = self.snapshot.scanning or (0, 0)
        return (f"Reading {done:,} of {total:,}", done / total) if total else None

    def start(self) -> None:
        self.spawn("monitor", self.monitor.run)
        for companion in self.companions:
            self.spawn("companion", companion)
        if not self.read_only:
            self.spawn("caretaker", self._take_care)
        self._has_rows.wait(_WARM_SCAN_SECONDS)

    def _take_care(self) -> None:
        if not self.stop.wait(_FIRST_PAINT_SECONDS):
            self._caretaker = Caretaker(self.executor, self._report)
            self._caretaker.run(self.stop)

    def close(self) -> None:
        """A change that is under way stops after its present family, and is concluded."""
        self.stop.set()
        for thread in self._threads:
            thread.join()

    def spawn(self, name: str, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self.listener.crashed(error)

        self._threads = [*filter(threading.Thread.is_alive, self._threads), threading.Thread(target=guarded, name=name)]
        self._threads[-1].start()

    def run(self, name: str, work: Callable[[Job], None]) -> Job:
        job = Job(self, name)

        def finish() -> None:
            self.jobs.remove(job)
            self.listener.changed()

        def attempt() -> None:
            try:
                work(job)
            except (Failure, OSError) as error:
                if str(error) or not isinstance(error, Cancelled):  # a cancellation speaks only if it left something
                    self._report(Failure(describe(error)))
            finally:
                self._take_stock()
                job.post(finish)

        self.jobs.append(job)
        self.spawn(name, attempt)
        return job

    def adopt(self) -> bool:
        """Take the newest snapshot and settings. Returns whether the settings are new."""
        self._awake, self.snapshot = False, self.catalog.snapshot
        if self._adopted is self.settings.current:
            return False
        self._adopted, self.keymap = self.settings.current, Keymap(self.settings.current.keys)
        self.__dict__.pop("prices", None)
        return True

    def _published(self, snapshot: Snapshot) -> None:
        self._has_rows.set()
        self._wake()
        if not snapshot.scanning:  # what the monitor does next would compete with the first paint
            self.painted.wait(_FIRST_PAINT_SECONDS)
            self.painted.set()

    def _wake(self) -> None:
        if not self._awake:  # snapshots that come faster than they are shown are passed over
            self._awake = True
            self.listener.post(self.listener.changed)

    def _count_pending(self) -> None:
        with contextlib.suppress(Failure, OSError):
            self.pending = self.executor.records.count(self.catalog.snapshot)

    def _take_stock(self) -> None:
        self._count_pending()
        self.backup_bytes = self.catalog.data_dir.backup_bytes()

    def _journal_size(self) -> int:
        """It changes with every change to the home, by any instance."""
        try:
            return self.catalog.data_dir.journal.stat().st_size
        except OSError:
            return 0

    def _tick(self) -> None:
        snapshot, settings = self.catalog.snapshot, self.settings
        if (self._caretaker or self.read_only) and (journal := self._journal_size()) != self._stocked_at:
            self._stocked_at = journal
            self._take_stock()
        elif self.pending:
            self._count_pending()
        standing = (
            settings.current,
            settings.error,
            self.monitor.notice,
            self.auto_status,
            self.pending,
            self.backup_bytes,
            self._stocked_at,
        )
        if standing != self._standing:
            self._standing = standing
            self._wake()
        for alert in self._alerts.check(snapshot, units.now(), settings.current.long_turn):
            self.listener.post(partial(self.listener.alerted, alert))

    def _report(self, result: Outcome | Failure) -> None:
        if isinstance(result, Failure):
            self.listener.post(partial(self.listener.failed, result))
        else:
            self.pending = result.pending
            self.listener.post(partial(self.listener.cleaned, result))


class Latest:
    """Computes something off the screen's thread. Requests that come meanwhile merge into one more run."""

    def __init__(self, model: Model, name: str, rest: float = 0) -> None:
        """Between two runs that are not urgent, it rests for `rest` seconds."""
        self._model, self._name, self._rest = model, name, rest
        self._next: Callable[[], Callable[[], object]] | None = None
        self._hurry = threading.Event()
        self._running = False

    def request[T](self, compute: Callable[[], T], deliver: Callable[[T], object], urgent: bool = True) -> None:
        self._next = lambda: partial(deliver, compute())
        if urgent:
            self._hurry.set()
        self._start()

    def _start(self) -> None:
        if self._next and not self._running:
            work, self._next, self._running = self._next, None, True
            self._hurry.clear()
            self._model.spawn(self._name, partial(self._run, work))

    def _run(self, work: Callable[[], Callable[[], object]]) -> None:
        listener = self._model.listener
        try:
            with contextlib.suppress(Cancelled):
                listener.post(work())
        except (Failure, OSError) as error:
            listener.post(partial(listener.failed, Failure(describe(error))))
        for _ in range(round(self._rest * 10)):
            if self._hurry.wait(0.1) or self._model.stop.is_set():
                break
        listener.post(self._finish)

    def _finish(self) -> None:
        self._running = False
        self._start()
