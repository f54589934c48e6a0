"""Unattended work: finishing what was cut short or had to wait, and automatic cleanup."""

import contextlib
import threading
from collections.abc import Callable

from dsh_tui import units
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.cleanup import locks, rules
from dsh_tui.cleanup.executor import Executor
from dsh_tui.cleanup.journal import Entry
from dsh_tui.cleanup.plan import Outcome, Plan
from dsh_tui.errors import Cancelled, Failure, describe
from dsh_tui.files import make_directory
from dsh_tui.settings import Settings

_REPLAN_AFTER = 2 * units.SECOND
_REST_AFTER_ERROR = 5 * units.MINUTE


class Caretaker:
    """Cleans on two tracks: as soon as a session is due, and after a full scan on a timer."""

    def __init__(
        self, executor: Executor, always: bool, report: Callable[[Outcome | Failure], None], dry_run: bool = False
    ) -> None:
        self._executor, self._always, self._report, self._dry_run = executor, always, report, dry_run
        self.status = ""  # until the first look: on, off, dry run, paused or elsewhere
        self._lock = contextlib.ExitStack()
        self._leading = False
        self._planned: tuple[Snapshot, Settings] | None = None
        self._planned_at = self._reconciled_at = self._resting_until = 0
        self._due: float = 0
        self._checked: Snapshot | None = None
        self._vacuumed = False
        self._rehearsed: dict[str, set[str]] = {}
        self._stop = threading.Event()

    def run(self, stop: threading.Event) -> None:
        self._stop = stop
        with self._lock:
            while not stop.is_set():
                self.step()
                stop.wait(1)

    def run_once(self) -> None:
        with self._lock:
            self.step()

    def step(self) -> None:
        if self._executor.catalog.snapshot.scanning or units.now() < self._resting_until:
            return
        try:
            self._work()
        except Cancelled:
            pass
        except (Failure, OSError) as error:
            self._resting_until, self.status = units.now() + _REST_AFTER_ERROR, "paused"
            self._report(error if isinstance(error, Failure) else Failure(describe(error)))

    def _progress(self, done: int, total: int) -> None:
        if self._stop.is_set():
            raise Cancelled

    def _lead(self) -> bool:
        """Only one instance cleans a home. Another takes over when it exits."""
        store = self._executor.store
        if not self._leading and store.root.parent.is_dir():
            make_directory(store.root)
            self._leading = self._lock.enter_context(locks.holding(store.root / "auto.lock"))
            if not self._leading:
                self._lock.close()
        return self._leading

    def _resign(self) -> None:
        self._lock.close()
        self._leading, self._planned = False, None

    def _work(self) -> None:
        executor = self._executor
        snapshot, settings = executor.catalog.snapshot, executor.settings.current
        if snapshot is not self._checked and not self._dry_run:
            self._checked = snapshot
            executor.finish_earlier_work()
        cleans = self._always or settings.auto
        if not (cleans or (settings.auto_vacuum and not self._vacuumed)):
            self.status = "off"
            self._resign()
        elif executor.settings.error or snapshot.errors:
            self.status = "paused"
        elif not (self._dry_run or self._lead()):
            self.status = "elsewhere" if cleans else "off"
        else:
            self.status = "off" if not cleans else "dry run" if settings.dry_run or self._dry_run else "on"
            reconciled = cleans and self._clean(settings)
            if settings.auto_vacuum and (not self._vacuumed or (self._always and reconciled)):
                self._vacuum("timer" if self._vacuumed else "start")

    def _clean(self, settings: Settings) -> bool:
        """Returns whether this was a reconciliation."""
        catalog, now = self._executor.catalog, units.now()
        first = self._planned is None
        reconcile = first or (
            settings.reconcile_every is not None and now - self._reconciled_at >= settings.reconcile_every
        )
        changed = self._planned is None or self._planned[0] is not catalog.snapshot or self._planned[1] is not settings
        if reconcile:
            catalog.refresh(self._progress)
            self._reconciled_at = now
        elif now < self._due and not (changed and now - self._planned_at >= _REPLAN_AFTER):
            return False
        guards = self._executor.guards()
        self._planned, self._planned_at, self._due = (guards.snapshot, settings), now, rules.next_due(guards)
        trigger = "start" if first else "timer" if reconcile else "event"
        self._apply(rules.plan_prune(guards), trigger)
        self._apply(rules.plan_retention(self._executor.guards()), trigger)
        return reconcile

    def _vacuum(self, trigger: str) -> None:
        from dsh_tui.cleanup.vacuum import plan_vacuum

        executor, self._vacuumed = self._executor, True
        guards = executor.guards()
        sessions = [*guards.snapshot.live.values(), *guards.snapshot.archived.values()]
        with locks.scratch(executor.store, self._dry_run or guards.settings.dry_run) as scratch:
            self._apply(plan_vacuum(executor.catalog, guards, sessions, False, scratch, self._progress), trigger)

    def _apply(self, plan: Plan, trigger: str) -> None:
        executor, ids = self._executor, {subject.id for subject in plan.subjects}
        if not (self._dry_run or executor.settings.current.dry_run):
            if ids and (outcome := executor.run(plan, trigger, self._progress)).done:
                self._report(outcome)
        elif ids - self._rehearsed.get(plan.action, set()):  # the same plan comes up again and again
            self._rehearsed[plan.action] = ids
            if not self._dry_run:
                executor.note(Entry(plan.action, trigger, "dry-run", done=plan.subjects))
            self._report(executor.preview(plan))
