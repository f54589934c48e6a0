"""Unattended work: finishing what was cut short or had to wait, and automatic cleanup."""

import contextlib
import threading
from collections.abc import Callable

from dsh_tui import system, units
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.changes.dsh_records import EditsFailed
from dsh_tui.changes.executor import Executor
from dsh_tui.changes.journal import Entry
from dsh_tui.changes.plan import Outcome, Plan, Skip, SkipCode
from dsh_tui.cleanup import rules
from dsh_tui.errors import Cancelled, Failure, describe
from dsh_tui.files import make_directory
from dsh_tui.settings import SETTINGS, Settings
from dsh_tui.text import plural
lazy from dsh_tui.hosts.vacuum import planned_vacuum

_REPLAN_AFTER = 2 * units.SECOND
_SETTLE_FOR = units.SECOND  # a settings file is empty or missing for a moment while an editor saves it
_RECHECK_EVERY = 30 * units.SECOND
_REST_AFTER_ERROR = 5 * units.MINUTE


def _policy(settings: Settings) -> list[object]:
    return [getattr(settings, each.name) for key, each in SETTINGS.items() if key.startswith("cleanup.")]


class Caretaker:
    """Cleans on two tracks: as soon as a session is due, and after a full scan on a timer."""

    def __init__(
        self,
        executor: Executor,
        report: Callable[[Outcome | Failure], None],
        *,
        always: bool = False,
        keeps_vacuuming: bool = False,
        dry_run: bool = False,
    ) -> None:
        """With `always`, it cleans whatever `cleanup.auto` says."""
        self._keeps_vacuuming = keeps_vacuuming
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
        self._vacuumed_at: int | None = None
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
        data_dir = self._executor.data_dir
        if not self._leading and data_dir.root.parent.is_dir():
            make_directory(data_dir.root)
            self._leading = self._lock.enter_context(locks.holding(data_dir.root / "auto.lock"))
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
        if not (cleans or self._vacuum_is_due(now)):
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
            if cleans:
                self._clean(now)
            if self._vacuum_is_due(now):
                self._vacuum()

    def _rehearses(self) -> bool:
        return self._dry_run or self._executor.settings.current.dry_run

    def _clean(self, now: int) -> None:
        catalog, every = self._executor.catalog, self._executor.settings.current.reconcile_every
        first = self._planned is None
        reconcile = first or (every is not None and now - self._reconciled_at >= every)
        changed = self._planned is not catalog.snapshot and now - self._planned_at >= _REPLAN_AFTER
        if reconcile:
            catalog.refresh(self._progress)
            self._reconciled_at = now
        elif now < self._due and not changed:
            return
        guards = self._executor.guards()
        self._planned, self._planned_at, self._due = guards.snapshot, now, rules.next_due(guards)
        trigger = "start" if first else "timer" if reconcile else "event"
        self._apply(rules.plan_prune(guards), trigger)
        self._apply(rules.plan_retention(self._executor.guards()), trigger)

    def _vacuum_is_due(self, now: int) -> bool:
        settings = self._executor.settings.current
        if self._vacuumed_at is None or not settings.auto_vacuum:
            return settings.auto_vacuum
        every = settings.reconcile_every
        return self._keeps_vacuuming and every is not None and now - self._vacuumed_at >= every

    def _vacuum(self) -> None:
        executor, earlier = self._executor, self._vacuumed_at
        trigger = "start" if earlier is None else "timer"
        self._vacuumed_at = units.now()  # even if it fails: a full disk is not tried again before the next is due
        try:
            with planned_vacuum(
                executor,
                executor.catalog.snapshot.all,
                named=False,
                trigger=trigger,
                progress=self._progress,
                dry_run=self._rehearses(),
            ) as plan:
                self._apply(plan, trigger)
        except Cancelled:
            self._vacuumed_at = earlier
            raise

    def _apply(self, plan: Plan, trigger: str) -> None:
        executor = self._executor
        self._progress(0, 1)
        self._tell_of_other_disks(plan.skipped)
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
        self._tell_of_other_disks(blocked)

    def _tell_of_other_disks(self, skipped: list[Skip]) -> None:
        """Unlike the other obstacles, this one never passes by itself."""
        stranded = {skip.id for skip in skipped if skip.code is SkipCode.OTHER_DISK}
        if self._is_news("other disk", stranded):
            self._report(Failure(f"{plural(len(stranded), 'session')} cannot be cleaned up: {locks.OTHER_DISK}"))
