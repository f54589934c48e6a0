"""The one place where a home is changed, for keys, commands and automatic runs alike.

Under a lock it checks the plan against a fresh snapshot, writes its intent down, and makes each family's moves.
It then concludes from what is on disk, which is also all that recovery after a crash does.
"""

import contextlib
import os

import msgspec

from dsh_tui import units
from dsh_tui.catalog import store
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.cleanup import locks
from dsh_tui.cleanup.bookkeeping import keep_books
from dsh_tui.cleanup.guards import Guards
from dsh_tui.cleanup.intent import Edits, Intent
from dsh_tui.cleanup.journal import Entry, Journal, Result
from dsh_tui.cleanup.moves import Mover
from dsh_tui.cleanup.plan import MOVES_SESSIONS, Outcome, Plan, Skip, rehearse
from dsh_tui.cleanup.recheck import obstacle_to
from dsh_tui.cleanup.records import EditsFailed, Records, save, shared_rows
from dsh_tui.cleanup.steps import Steps
from dsh_tui.cleanup.tabs import RELOAD, Tabs, is_shown
from dsh_tui.dsh import system
from dsh_tui.errors import Cancelled, Failure, Refused, describe
from dsh_tui.files import sync_directory, write_atomically
from dsh_tui.settings import SettingsFile
from dsh_tui.text import plural
from dsh_tui.workers import Progress, no_progress

_NEEDS_RECORDS = ("archive", "delete", "vacuum", "drop-records")


def _shown_in_tabs(plan: Plan) -> set[str]:
    """The rows of DSH's page that the plan adds or takes away."""
    moving = [each for item in plan.items for each in item.sessions] if plan.action in MOVES_SESSIONS else []
    if plan.action == "restore":
        return {each.id for each in moving if not each.header.subagent}
    return {each.id for each in moving if is_shown(each)}


def _unfinished(error: BaseException) -> Failure:
    return Failure(f"a change could not be concluded ({describe(error)}); the next start finishes it or takes it back")


class Executor:
    def __init__(self, catalog: Catalog, settings: SettingsFile) -> None:
        self.catalog, self.settings, self.store = catalog, settings, catalog.store
        self.journal, self.records = Journal(self.store), Records(catalog.home, self.store)
        self._mover = Mover(catalog.home.root)

    def guards(self, snapshot: Snapshot | None = None) -> Guards:
        return Guards(snapshot or self.catalog.snapshot, self.settings.current, units.now())

    def check_records(self, snapshot: Snapshot) -> None:
        """Without them we cannot tell what is protected."""
        if trouble := self.settings.error or "; ".join(snapshot.errors):
            raise Refused(f"nothing is cleaned up while {trouble}")

    def preview(self, plan: Plan) -> Outcome:
        if plan.action in _NEEDS_RECORDS:
            self.check_records(self.catalog.snapshot)
        return rehearse(plan)

    def has_unfinished_work(self) -> bool:
        return self.store.intent.exists() or locks.has_work(self.store)

    def finish_earlier_work(self, waiting: Progress = no_progress) -> None:
        """Complete or take back a change that was cut short, and make the edits that waited for DSH to stop."""
        if system.CAN_LOCK and (self.has_unfinished_work() or self.records.is_ready(self.catalog.snapshot)):
            with locks.changing(self.store, waiting):
                self._recover()
                self.records.settle(self.catalog.refresh())

    def note(self, entry: Entry, waiting: Progress = no_progress) -> None:
        with locks.changing(self.store, waiting):
            self._recover()
            self.journal.add(entry)

    def run(self, plan: Plan, trigger: str, progress: Progress = no_progress) -> Outcome:
        if not (plan.items or plan.undoes or any(skip.refused for skip in plan.skipped)):
            return msgspec.structs.replace(self.preview(plan), dry_run=False)
        with locks.changing(self.store, progress):
            self._recover()
            try:
                intent, tabs, hideable = self._prepare(plan, trigger)
            except (OSError, Failure) as error:
                with contextlib.suppress(OSError, Failure):
                    result: Result = "refused" if isinstance(error, Refused) else "error"
                    self.journal.add(Entry(plan.action, trigger, result, error=describe(error)))
                raise
            try:
                self._perform(intent, tabs, hideable, not plan.by_rule, progress)
            except BaseException as error:
                cancelled = isinstance(error, (Cancelled, KeyboardInterrupt))
                self._conclude(intent, "cancelled" if cancelled else describe(error))
                self.catalog.refresh()
                if isinstance(error, OSError):
                    raise Failure(f"stopped by an error, with each family whole: {describe(error)}") from error
                raise
            return self._report(plan, intent, self._conclude(intent), tabs)

    def _prepare(self, plan: Plan, trigger: str) -> tuple[Intent, Tabs, set[str]]:
        self.settings.reload()
        snapshot = self.catalog.refresh()
        if plan.action in _NEEDS_RECORDS:
            self.check_records(snapshot)
        # Whatever is written afterwards has to be readable now.
        notes = self.store.read_notes()
        self.records.count(snapshot)
        if plan.action in ("pin", "unpin"):
            self.store.read_pins()
        guards = self.guards(snapshot)
        intent = Intent(os.urandom(8).hex(), plan.action, trigger, guards.now, [], list(plan.skipped), plan.undoes)
        items = []
        for item in plan.items:
            if reason := obstacle_to(plan, item, guards):
                intent.skipped.append(Skip(item.subjects[0].id, reason, item.subjects[0].title, not plan.by_rule))
            else:
                items.append(item)
        renumbered = {item.sessions[0].id for item in items if item.sessions and item.rework and item.rework.renumbered}
        takes_rows = items and (renumbered or plan.action in ("archive", "delete", "drop-records"))
        rows = set(shared_rows(snapshot.home)) if takes_rows else set()
        if stale := renumbered & rows:  # before any log is replaced, or a crash would leave DSH wrong totals
            self.records.queue([Edits(defuse=sorted(stale))])
            self.records.settle(snapshot)
        steps = Steps(snapshot, self.store, intent, rows, self.records.places(snapshot))
        intent.units = [steps.unit(item) for item in items]
        tabs, hideable = Tabs(self.settings.current.web_url), set()
        if plan.action in ("archive", "delete"):
            hideable = tabs.hideable([each for item in items for each in item.sessions], plan.action == "delete")
        if hideable:  # noted first: whatever is then still in DSH's store gets unhidden, even after a crash
            notes.hidden = sorted(hideable.union(notes.hidden))
            save(self.store.notes, notes)
        write_atomically(self.store.intent, msgspec.json.encode(intent))
        return intent, tabs, hideable

    def _perform(self, intent: Intent, tabs: Tabs, hideable: set[str], named: bool, progress: Progress) -> None:
        for index, unit in enumerate(intent.units):
            progress(index, len(intent.units))
            head = unit.subjects[0]
            try:
                with self._mover.secured(unit):
                    if head.id in hideable:  # DSH hides only what it can still find
                        tabs.hide(head.id)
                    self._mover.perform(unit)
            except locks.Obstacle as obstacle:
                intent.skipped.append(Skip(head.id, str(obstacle), head.title, refused=named))

    def _recover(self) -> None:
        if intent := store.read(self.store.intent, Intent):
            self._conclude(intent, "it was cut short, and has been completed or taken back family by family")
        locks.clear_work(self.store)

    def _conclude(self, intent: Intent, error: str = "") -> Entry:
        try:
            entry = self._settle(intent, error)
            self.store.intent.unlink()
            sync_directory(self.store.root)  # or a power cut could have a half-cleared deletion taken back
            locks.clear_work(self.store)
        except (OSError, locks.Obstacle) as trouble:
            raise _unfinished(trouble) from trouble
        return entry

    def _settle(self, intent: Intent, error: str) -> Entry:
        """Every step can be repeated, since a crash may come between any two."""
        for unit in intent.units:
            self._mover.settle(unit, forward=intent.action == "restore")
        done = [unit for unit in intent.units if self._mover.happened(unit)]
        self._mover.sync(done)
        for unit in done:
            self._mover.follow_up(unit)
        keep_books(self.store, self.records, intent, done)
        subjects = [subject for unit in done for subject in unit.subjects]
        refusals = [skip for skip in intent.skipped if skip.refused]
        result: Result = "error" if error else "refused" if refusals and not done else "done"
        entry = Entry(
            intent.action, intent.trigger, result, 0, 0, intent.batch, subjects, refusals, error, intent.undoes
        )
        if done or refusals or error or intent.undoes:
            entry.number = self.journal.add(entry)
        return entry

    def _report(self, plan: Plan, intent: Intent, entry: Entry, tabs: Tabs) -> Outcome:
        snapshot = self.catalog.refresh()  # which also drops deleted sessions from our cache
        if back := self.records.to_unhide(snapshot):
            self.records.forget_hidden(tabs.unhide(back))
        try:
            workspaces, waiting = self.records.settle(snapshot), ""
        except EditsFailed as error:
            workspaces, waiting = 0, f"{error}."
        snapshot = self.catalog.refresh() if back or workspaces else snapshot
        titles = {subject.id: subject.title for subject in plan.subjects}
        done = [msgspec.structs.replace(subject, title=titles[subject.id]) for subject in entry.done]
        outcome = Outcome(plan.action, done, intent.skipped, entry=entry.number or None, workspaces=workspaces)
        outcome.pending, outcome.files = self.records.count(snapshot), len(done)
        if not done:
            return outcome
        ids = {each.id for each in done}
        outcome.notes, outcome.detached = rehearse(plan).notes, bool(tabs.hidden & ids)
        if (ids & _shown_in_tabs(plan)) - tabs.hidden and (snapshot.processes or self.settings.current.web_url):
            outcome.notes.append(f"{tabs.trouble}. {RELOAD}" if tabs.trouble else RELOAD)
        if outcome.pending:
            sessions = plural(outcome.pending, "session")
            outcome.notes.append(waiting or f"DSH's records of {sessions} will be brought up to date when it stops.")
        return outcome
