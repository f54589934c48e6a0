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
from dsh_tui.cleanup.records import EditsFailed
from dsh_tui.dsh import system
from dsh_tui.errors import Cancelled, Failure, describe
from dsh_tui.files import make_directory
from dsh_tui.settings import SETTINGS, Settings
lazy from dsh_tui.cleanup.vacuum import plan_vacuum

_REPLAN_AFTER = 2 * units.SECOND
_SETTLE_FOR = units.SECOND  # a settings file is empty or missing for a moment while an editor saves it
_RECHECK_EVERY = 30 * units.SECOND
_REST_AFTER_ERROR = 5 * units.MINUTE


def _policy(settings: Settings) -> list[object]:
    return [getattr(settings, each.name) for key, each in SETTINGS.items() if key.startswith("cleanup.")]


class Caretaker:
    """Cleans on two tracks: as soon as a session is due, and after a full scan on a timer."""

    def __init__(
        self, executor: Executor, always: bool, report: Callable[[Outcome | Failure], None], dry_run: bool = False
    ) -> None:
        self._executor, self._always, self._report, self._dry_run = executor, always, report, dry_run
        self.status = ""  # until the first look: on, off, dry run, paused or elsewhere
        self._lock = contextlib.ExitStack()
        self._leading = False
        self._policy, self._policy_since = _policy(executor.settings.current), 0
        self._had_settings_file = False
        self._planned: Snapshot | None = None
        self._checked: Snapshot | None = None
        self._planned_at = self._reconciled_at = self._checked_at = self._resting_until = 0
        self._due: float = 0
        self._vacuumed = False
        self._told: set[tuple[str, str]] = set()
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
        now = units.now()
        if (policy := _policy(self._executor.settings.current)) != self._policy:
            self._policy, self._policy_since, self._resting_until, self._due = policy, now, 0, 0
        if self._executor.catalog.snapshot.scanning or now < self._resting_until:
            return
        try:
            self._finish_earlier_work(now)
            self._work(now)
        except Cancelled:
            self._due = 0
        except (Failure, OSError) as error:
            self._resting_until, self._due, self.status = units.now() + _REST_AFTER_ERROR, 0, "paused"
            self._report(error if isinstance(error, Failure) else Failure(describe(error)))

    def _progress(self, done: int, total: int) -> None:
        """Work stops at once when the settings that ordered it change."""
        settings = self._executor.settings
        if self._stop.is_set() or _policy(settings.current) != self._policy:
            raise Cancelled

    def _is_news(self, topic: str, details: set[str]) -> bool:
        """The same plan, and the same obstacle to it, come up again and again."""
        told, self._told = self._told, self._told | {(topic, each) for each in details}
        return told != self._told

    def _finish_earlier_work(self, now: int) -> None:
        """The snapshot changes when DSH exits. The timer is for one that came and went unseen."""
        snapshot = self._executor.catalog.snapshot
        if self._dry_run or (snapshot is self._checked and now - self._checked_at < _RECHECK_EVERY):
            return
        self._checked, self._checked_at = snapshot, now
        try:
            self._executor.finish_earlier_work(self._progress)
        except EditsFailed as error:
            if self._is_news("edits", {str(error)}):
                self._report(error)

    def _lead(self) -> bool:
        """Only one instance cleans a home. Another takes over when it exits."""
        system.require_locks()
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

    def _settings_vanished(self) -> bool:
        """The defaults would then pass for the user's rules."""
        exists = self._executor.settings.path.exists()
        self._had_settings_file |= exists
        return self._had_settings_file and not exists

    def _work(self, now: int) -> None:
        executor, settings = self._executor, self._executor.settings.current
        cleans = self._always or settings.auto
        if not (cleans or (settings.auto_vacuum and not self._vacuumed)):
            self.status = "off"
            self._resign()
        elif self._settings_vanished() or executor.settings.error or executor.catalog.snapshot.errors:
            self.status = "paused"
        elif not (self._dry_run or self._lead()):
            self.status = "elsewhere" if cleans else "off"
        else:
            self.status = "off" if not cleans else "dry run" if self._rehearses() else "on"
            if now - self._policy_since < _SETTLE_FOR:
                return
            reconciled = cleans and self._clean(now)
            if settings.auto_vacuum and (not self._vacuumed or (self._always and reconciled)):
                self._vacuum()

    def _rehearses(self) -> bool:
        return self._dry_run or self._executor.settings.current.dry_run

    def _clean(self, now: int) -> bool:
        """Returns whether this was a reconciliation."""
        catalog, every = self._executor.catalog, self._executor.settings.current.reconcile_every
        first = self._planned is None
        reconcile = first or (every is not None and now - self._reconciled_at >= every)
        changed = self._planned is not catalog.snapshot and now - self._planned_at >= _REPLAN_AFTER
        if reconcile:
            catalog.refresh(self._progress)
            self._reconciled_at = now
        elif now < self._due and not changed:
            return False
        guards = self._executor.guards()
        self._planned, self._planned_at, self._due = guards.snapshot, now, rules.next_due(guards)
        trigger = "start" if first else "timer" if reconcile else "event"
        self._apply(rules.plan_prune(guards), trigger)
        self._apply(rules.plan_retention(self._executor.guards()), trigger)
        return reconcile

    def _vacuum(self) -> None:
        executor, guards = self._executor, self._executor.guards()
        sessions = guards.everything.all
        trigger = "timer" if self._vacuumed else "start"
        try:
            with locks.scratch(executor.store, self._rehearses(), self._progress) as scratch:
                self._apply(plan_vacuum(executor.catalog, guards, sessions, False, scratch, self._progress), trigger)
        except OSError as error:  # a full disk is not tried again before the next reconciliation
            self._vacuumed = True
            executor.note(Entry("vacuum", trigger, "error", error=describe(error)), self._progress)
            raise
        self._vacuumed = True

    def _apply(self, plan: Plan, trigger: str) -> None:
        executor = self._executor
        self._progress(0, 1)
        if not plan.items:
            return
        if self._rehearses():
            if self._is_news(plan.action, {subject.id for subject in plan.subjects}):
                if not self._dry_run:
                    executor.note(Entry(plan.action, trigger, "dry-run", done=plan.subjects), self._progress)
                self._report(executor.preview(plan))
            return
        outcome = executor.run(plan, trigger, self._progress)
        if outcome.done:
            self._report(outcome)
        blocked = outcome.skipped[len(plan.skipped) :]  # what the plan could not foresee
        if self._is_news("blocked", {f"{skip.id}: {skip.reason}" for skip in blocked}):
            executor.note(Entry(plan.action, trigger, "refused", skipped=blocked), self._progress)
