"""Unattended work: finishing what was cut short or had to wait, and automatic cleanup."""

import contextlib
import threading
from collections.abc import Callable

from dsh_tui import system, units
from dsh_tui.api.updates import AutoStatus, Cleaned, Cleaning, CleanupFailed, Watch
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.changes.dsh_records import EditsFailed
from dsh_tui.changes.executor import Executor
from dsh_tui.changes.journal import Entry
from dsh_tui.changes.plan import Plan, Skip, SkipCode
from dsh_tui.cleanup import rules
from dsh_tui.errors import Cancelled, Failure, describe
from dsh_tui.files import make_directory
from dsh_tui.messages import counted
from dsh_tui.settings import Settings
lazy from dsh_tui.hosts.vacuum import planned_vacuum

_REPLAN_AFTER = 2 * units.SECOND
_SETTLE_FOR = units.SECOND  # a settings file is empty or missing for a moment while an editor saves it
_RECHECK_EVERY = 30 * units.SECOND
_REST_AFTER_ERROR = 5 * units.MINUTE


def _policy(settings: Settings) -> tuple[object, ...]:
    """All that decides what is cleaned up, and when."""
    switches = settings.auto, settings.dry_run, settings.auto_vacuum
    limits = settings.one_shot_idle, settings.subagent_idle, settings.main_idle, settings.max_sessions
    return *switches, *limits, settings.reconcile_every, settings.archive_retention, settings.live_window


class Caretaker:
    """Cleans on two tracks: as soon as a session is due, and after a full scan on a timer."""

    def __init__(self, executor: Executor, order: Watch, report: Callable[[Cleaned | CleanupFailed], None]) -> None:
        self.status = AutoStatus.UNKNOWN
        self._executor = executor
        self._order = order
        self._report = report
        self._stop = threading.Event()
        self._lock = contextlib.ExitStack()
        self._leading = False
        self._policy = _policy(executor.settings.current)
        self._policy_since = 0
        self._had_settings_file = False
        self._planned: Snapshot | None = None
        self._checked: Snapshot | None = None
        self._planned_at = self._reconciled_at = self._checked_at = self._resting_until = 0
        self._vacuumed_at: int | None = None
        self._due: float = 0
        self._told: set[tuple[str, object]] = set()

    def run(self, stop: threading.Event) -> None:
        self._stop = stop
        with self._lock:
            while not stop.is_set():
                self.step()
                stop.wait(1)

    def run_once(self, stop: threading.Event) -> None:
        self._stop = stop
        with self._lock:
            self.step()

    def step(self) -> None:
        now = units.now()
        if (policy := _policy(self._executor.settings.current)) != self._policy:
            self._policy = policy
            self._policy_since = now
            self._resting_until = self._due = 0
        if self._executor.catalog.snapshot.scanning or now < self._resting_until:
            return
        try:
            self._finish_earlier_work(now)
            self._work(now)
        except Cancelled:
            self._due = 0
        except (Failure, OSError) as error:
            self.status = AutoStatus.PAUSED
            self._resting_until = units.now() + _REST_AFTER_ERROR
            self._due = 0
            self._report(CleanupFailed(describe(error)))

    def _progress(self, done: int, total: int) -> None:
        """Work stops at once when the settings that ordered it change."""
        if self._stop.is_set() or _policy(self._executor.settings.current) != self._policy:
            raise Cancelled

    def _is_news(self, topic: str, details: set[object]) -> bool:
        """The same plan, and the same obstacle to it, come up again and again."""
        news = {(topic, each) for each in details} - self._told
        self._told |= news
        return bool(news)

    def _finish_earlier_work(self, now: int) -> None:
        """The snapshot changes when DSH exits. The timer is for one that came and went unseen."""
        snapshot = self._executor.catalog.snapshot
        if self._order.dry_run or (snapshot is self._checked and now - self._checked_at < _RECHECK_EVERY):
            return
        self._checked = snapshot
        self._checked_at = now
        try:
            self._executor.finish_earlier_work(self._progress)
        except EditsFailed as error:
            if self._is_news("edits", {error.message}):
                self._report(CleanupFailed(error.message))

    def _lead(self) -> bool:
        """Only one instance cleans a home. Another takes over when it exits."""
        system.require_locks()
        root = self._executor.data_dir.root
        if not self._leading and root.parent.is_dir():
            make_directory(root)
            self._leading = self._lock.enter_context(locks.holding(root / "auto.lock"))
            if not self._leading:
                self._lock.close()
        return self._leading

    def _resign(self) -> None:
        self._lock.close()
        self._leading = False
        self._planned = None

    def _settings_vanished(self) -> bool:
        """The defaults would then pass for the user's rules."""
        exists = self._executor.settings.path.exists()
        self._had_settings_file |= exists
        return self._had_settings_file and not exists

    def _work(self, now: int) -> None:
        executor = self._executor
        cleans = self._order.cleaning is Cleaning.ALWAYS or executor.settings.current.auto
        if not (cleans or self._vacuum_is_due(now)):
            self.status = AutoStatus.OFF
            self._resign()
        elif self._settings_vanished() or executor.settings.error or executor.catalog.snapshot.errors:
            self.status = AutoStatus.PAUSED
        elif not (self._order.dry_run or self._lead()):
            self.status = AutoStatus.ELSEWHERE if cleans else AutoStatus.OFF
        else:
            cleaning = AutoStatus.DRY_RUN if self._rehearses() else AutoStatus.ON
            self.status = cleaning if cleans else AutoStatus.OFF
            if now - self._policy_since < _SETTLE_FOR:
                return
            if cleans:
                self._clean(now)
            if self._vacuum_is_due(now):
                self._vacuum()

    def _rehearses(self) -> bool:
        return self._order.dry_run or self._executor.settings.current.dry_run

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
        self._planned = guards.snapshot
        self._planned_at = now
        self._due = rules.next_due(guards)
        trigger = "start" if first else "timer" if reconcile else "event"
        self._apply(rules.plan_prune(guards), trigger)
        self._apply(rules.plan_retention(self._executor.guards()), trigger)

    def _vacuum_is_due(self, now: int) -> bool:
        settings = self._executor.settings.current
        if self._vacuumed_at is None or not settings.auto_vacuum:
            return settings.auto_vacuum
        every = settings.reconcile_every
        return self._order.as_service and every is not None and now - self._vacuumed_at >= every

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
        self._progress(done=0, total=1)
        self._tell_of_other_disks(plan.skipped)
        if not plan.items:
            return
        if self._rehearses():
            self._rehearse(plan, trigger)
            return
        outcome = self._executor.run(plan, trigger, self._progress)
        if outcome.done:
            self._report(Cleaned(outcome))
        blocked = outcome.skipped[len(plan.skipped) :]  # what the plan could not foresee
        if self._is_news("blocked", {(skip.id, skip.reason) for skip in blocked}):
            entry = Entry(action=plan.action, trigger=trigger, result="refused", skipped=blocked)
            self._executor.note(entry, self._progress)
        self._tell_of_other_disks(blocked)

    def _rehearse(self, plan: Plan, trigger: str) -> None:
        if self._is_news(plan.action, {subject.id for subject in plan.subjects}):
            if not self._order.dry_run:
                entry = Entry(action=plan.action, trigger=trigger, result="dry-run", done=plan.subjects)
                self._executor.note(entry, self._progress)
            self._report(Cleaned(self._executor.preview(plan)))

    def _tell_of_other_disks(self, skipped: list[Skip]) -> None:
        """Unlike the other obstacles, this one never passes by itself."""
        stranded = [skip for skip in skipped if skip.code is SkipCode.OTHER_DISK]
        if self._is_news("other disk", {skip.id for skip in stranded}):
            message = counted(
                "{count:,} session cannot be cleaned up: {reason}",
                "{count:,} sessions cannot be cleaned up: {reason}",
                len(stranded),
                reason=stranded[0].reason,
            )
            self._report(CleanupFailed(message))
