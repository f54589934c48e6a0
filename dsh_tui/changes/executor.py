"""The one place where a home is changed, for keys, commands and automatic runs alike.

Under a lock it checks the plan against a fresh snapshot, writes its intent down, and makes each family's moves.
It then concludes from what is on disk, which is also all that recovery after a crash does.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dsh_tui import system, units
from dsh_tui.catalog.cache import forget_everywhere
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.changes.bookkeeping import keep_books
from dsh_tui.changes.dsh_records import EditsFailed, Records, save, shared_rows
from dsh_tui.changes.file_operations import Steps
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.intent import Edits, Intent, Unit, read_intent, write_intent
from dsh_tui.changes.journal import Entry, Journal, Result
from dsh_tui.changes.moves import Mover
from dsh_tui.changes.plan import (
    IRREVERSIBLE,
    MOVES_SESSIONS,
    Obstacle,
    Outcome,
    Plan,
    PlanItem,
    Skip,
    Subject,
    rehearse,
)
from dsh_tui.changes.recheck import obstacle_to
from dsh_tui.changes.web_tabs import RELOAD, Tabs, is_shown
from dsh_tui.errors import Cancelled, Failure, Refused, describe, is_disk_full
from dsh_tui.files import make_directory, sync_directory
from dsh_tui.messages import Text, clauses, counted, msg
from dsh_tui.settings import SettingsFile
from dsh_tui.workers import Progress, no_progress

_NEEDS_RECORDS = ("archive", "delete", "vacuum", "drop-records")
_LEAST_ROOM, _ROOM_FOR_A_SUBJECT = 256 << 10, 8 << 10


def _shown_in_tabs(plan: Plan) -> set[str]:
    """The rows of DSH's page that the plan adds or takes away."""
    moving = [each for item in plan.items for each in item.sessions] if plan.action in MOVES_SESSIONS else []
    if plan.action == "restore":
        return {each.id for each in moving if not each.header.subagent}
    return {each.id for each in moving if is_shown(each)}


def _unfinished(error: BaseException) -> Failure:
    return Failure(
        msg(
            "a change could not be concluded ({cause}); the next start finishes it or takes it back",
            cause=describe(error),
        )
    )


def _cause(error: BaseException) -> Text:
    return msg("cancelled") if isinstance(error, (Cancelled, KeyboardInterrupt)) else describe(error)


def _entry_of(intent: Intent, done: list[Unit], error: Text = "") -> Entry:
    refusals = [skip for skip in intent.skipped if skip.refused]
    return Entry(
        action=intent.action,
        trigger=intent.trigger,
        result="error" if error else "refused" if refusals and not done else "done",
        batch=intent.batch,
        done=[subject for unit in done for subject in unit.subjects],
        skipped=refusals,
        error=error,
        undoes=intent.undoes,
    )


@contextlib.contextmanager
def _skipping(plan: Plan, intent: Intent, head: Subject) -> Iterator[None]:
    """An obstacle to one item stops no other."""
    try:
        yield
    except Obstacle as obstacle:
        intent.skipped.append(obstacle.skip(head, refused=not plan.by_rule))


class Executor:
    def __init__(self, catalog: Catalog, settings: SettingsFile) -> None:
        self.catalog, self.settings, self.data_dir = catalog, settings, catalog.data_dir
        self.journal, self.records = Journal(self.data_dir), Records(catalog.home, self.data_dir)
        self._mover = Mover(catalog.home.root)

    def guards(self, snapshot: Snapshot | None = None) -> Guards:
        return Guards(snapshot or self.catalog.snapshot, self.settings.current, units.now())

    def check_records(self, snapshot: Snapshot) -> None:
        """Without them we cannot tell what is protected."""
        if trouble := self.settings.error or clauses(snapshot.errors):
            raise Refused(msg("nothing is cleaned up while {trouble}", trouble=trouble))

    def preview(self, plan: Plan) -> Outcome:
        if plan.action in _NEEDS_RECORDS:
            self.check_records(self.catalog.snapshot)
        return rehearse(plan)

    def has_unfinished_work(self) -> bool:
        return self.data_dir.intent.exists() or locks.has_work(self.data_dir)

    def finish_earlier_work(self, waiting: Progress = no_progress) -> None:
        """Complete or take back a change that was cut short, and make the edits that waited for DSH to stop."""
        if system.CAN_LOCK and (self.has_unfinished_work() or self.records.is_ready(self.catalog.snapshot)):
            with locks.changing(self.data_dir, waiting):
                self._recover()
                self.records.settle(self.catalog.refresh())

    def note(self, entry: Entry, waiting: Progress = no_progress) -> None:
        with locks.changing(self.data_dir, waiting):
            self._recover()
            self.journal.add(entry)

    def run(self, plan: Plan, trigger: str, progress: Progress = no_progress) -> Outcome:
        if not (plan.items or plan.undoes or any(skip.refused for skip in plan.skipped)):
            return msgspec.structs.replace(self.preview(plan), dry_run=False)
        with contextlib.ExitStack() as stack:
            is_locked = False
            try:
                stack.enter_context(locks.changing(self.data_dir, progress))
                is_locked = True
                self._recover()
                lacks_room = plan.action in IRREVERSIBLE and not locks.has_room(self.data_dir, self._room_for(plan))
            except (OSError, Failure) as error:
                if not (plan.action in IRREVERSIBLE and is_disk_full(error)):
                    raise
                lacks_room = True
            if lacks_room:
                return self._run_without_room(plan, trigger, progress, is_locked)
            if plan.without_backup:
                return self._run_in_turn(plan, trigger, progress)
            return self._run(plan, trigger, progress)

    def _run(self, plan: Plan, trigger: str, progress: Progress) -> Outcome:
        tabs = Tabs(self.settings.current.web_url)
        with self._journalling_failure(plan, trigger):
            intent, items, steps = self._check(plan, trigger)
            intent.units = steps.units(items)
            hideable = self._note_hideable(plan, items, tabs)
            write_intent(self.data_dir.intent, intent)
        try:
            for index, unit in enumerate(intent.units):
                progress(index, len(intent.units))
                with _skipping(plan, intent, unit.subjects[0]), self._mover.secured(unit):
                    if unit.subjects[0].id in hideable:  # DSH hides only what it can still find
                        tabs.hide(unit.subjects[0].id)
                    self._mover.perform(unit)
        except BaseException as error:
            self._conclude(intent, _cause(error))
            self.catalog.refresh()
            if isinstance(error, OSError):
                raise Failure(
                    msg("stopped by an error, with each family whole: {cause}", cause=describe(error))
                ) from error
            raise
        return self._report(plan, intent, self._conclude(intent), tabs)

    def _room_for(self, plan: Plan) -> int:
        """For the intent, and for new copies of the files that a deletion rewrites."""
        rewritten = sum(path.stat().st_size for path in (self.data_dir.journal, self.data_dir.spent) if path.exists())
        return _LEAST_ROOM + _ROOM_FOR_A_SUBJECT * len(plan.subjects) + rewritten

    def _run_without_room(self, plan: Plan, trigger: str, progress: Progress, is_locked: bool) -> Outcome:
        """Delete first, and write it down in the room that this makes."""
        intent, items, steps = self._check(plan, trigger)
        try:
            for index, unit in enumerate(steps.units(items)):
                progress(index, len(items))
                with _skipping(plan, intent, unit.subjects[0]), self._mover.secured(unit):
                    self._mover.discard(unit, by_way_of=self.data_dir.deleting)
                    intent.units.append(unit)
        finally:
            entry, trouble = self._conclude_if_there_is_room(intent, is_locked)
        outcome = self._report(plan, intent, entry, Tabs(""))
        outcome.notes += [trouble] if trouble else []
        return outcome

    def _conclude_if_there_is_room(self, intent: Intent, is_locked: bool) -> tuple[Entry, Text]:
        trouble = msg(
            "The disk is still full, so this is in neither the log nor `usage`, and DSH's records keep its id."
        )
        try:
            with contextlib.nullcontext() if is_locked else locks.changing(self.data_dir):
                self._recover()
                write_intent(self.data_dir.intent, intent)
                trouble = msg(
                    "The disk is still full; the log, `usage` and DSH's records will catch up once it has room."
                )
                return self._conclude(intent), ""
        except (OSError, Failure) as error:
            if not is_disk_full(error):
                raise
        return _entry_of(intent, intent.units), trouble

    def _run_in_turn(self, plan: Plan, trigger: str, progress: Progress) -> Outcome:
        """A vacuum that needs room for one new log only. It needs no intent, since either log is the whole session."""
        with self._journalling_failure(plan, trigger):
            intent, items, steps = self._check(plan, trigger)
        cause: Text = ""
        try:
            for index, item in enumerate(items):
                progress(index, len(items))
                with _skipping(plan, intent, item.subjects[0]):
                    intent.units.append(self._replace(plan, item, steps))
        except BaseException as error:
            cause = _cause(error)
            raise
        finally:
            entry = _entry_of(intent, intent.units, cause)
            entry.without_backup = True
            entry.number = self.journal.add(entry)
        return self._report(plan, intent, entry, Tabs(""))

    def _replace(self, plan: Plan, item: PlanItem, steps: Steps) -> Unit:
        assert plan.draft_in_turn
        try:
            make_directory(self.data_dir.work)
            unit = steps.unit_without_backup(item, plan.draft_in_turn(item, self.data_dir.work))
            if obstacle := obstacle_to(
                plan, item, self.guards(self.catalog.update([item.sessions[0].key], search=True))
            ):
                raise obstacle
            with self._mover.secured(unit):
                self._mover.perform(unit)
            self._mover.sync([unit])
        except OSError as error:
            if not is_disk_full(error):
                raise
            raise Obstacle(msg("the disk has no room for its smaller copy; delete or purge something")) from None
        finally:
            locks.clear_work(self.data_dir)
        return unit

    @contextlib.contextmanager
    def _journalling_failure(self, plan: Plan, trigger: str) -> Iterator[None]:
        try:
            yield
        except (OSError, Failure) as error:
            with contextlib.suppress(OSError, Failure):
                result: Result = "refused" if isinstance(error, Refused) else "error"
                self.journal.add(Entry(plan.action, trigger, result, error=describe(error)))
            raise

    def _check(self, plan: Plan, trigger: str) -> tuple[Intent, list[PlanItem], Steps]:
        """An intent with no units yet, the items that nothing stands against now, and what makes their units."""
        self.settings.reload()
        snapshot = self.catalog.refresh()
        if plan.action in _NEEDS_RECORDS:
            self.check_records(snapshot)
        # Whatever is written afterwards has to be readable now.
        self.data_dir.read_notes()
        self.records.count(snapshot)
        if plan.action in ("pin", "unpin"):
            self.data_dir.read_pins()
        guards = self.guards(snapshot)
        intent = Intent(os.urandom(8).hex(), plan.action, trigger, guards.now, [], list(plan.skipped), plan.undoes)
        items = []
        for item in plan.items:
            if obstacle := obstacle_to(plan, item, guards):
                intent.skipped.append(obstacle.skip(item.subjects[0], refused=not plan.by_rule))
            else:
                items.append(item)
        renumbered = {item.sessions[0].id for item in items if item.sessions and item.rework and item.rework.renumbered}
        takes_rows = items and (renumbered or plan.action in ("archive", "delete", "drop-records"))
        rows = set(shared_rows(snapshot.home)) if takes_rows else set()
        if stale := renumbered & rows:  # before any log is replaced, or a crash would leave DSH wrong totals
            try:
                self.records.queue([Edits(defuse=sorted(stale))])
                self.records.settle(snapshot)
            except (OSError, EditsFailed) as error:
                if not (plan.without_backup and is_disk_full(error)):
                    raise
                reason = msg("the disk has no room to bring DSH's cache up to date; try again once it has")
                intent.skipped += [Skip(each, reason, refused=True) for each in sorted(stale)]
                items = [item for item in items if item.sessions[0].id not in stale]
        return intent, items, Steps(snapshot, self.data_dir, intent, rows, self.records.places(snapshot))

    def _note_hideable(self, plan: Plan, items: list[PlanItem], tabs: Tabs) -> set[str]:
        """Noted first: whatever is then still in DSH's store gets unhidden, even after a crash."""
        if plan.action not in ("archive", "delete"):
            return set()
        if hideable := tabs.hideable([each for item in items for each in item.sessions], plan.action == "delete"):
            notes = self.data_dir.read_notes()
            notes.hidden = sorted(hideable.union(notes.hidden))
            save(self.data_dir.notes, notes)
        return hideable

    def _recover(self) -> None:
        if intent := read_intent(self.data_dir.intent):
            self._conclude(intent, msg("it was cut short, and has been completed or taken back family by family"))
        locks.clear_work(self.data_dir)

    def _conclude(self, intent: Intent, error: Text = "") -> Entry:
        try:
            entry = self._settle(intent, error)
            self.data_dir.intent.unlink()
            sync_directory(self.data_dir.root)  # or a power cut could have a half-cleared deletion taken back
            locks.clear_work(self.data_dir)
        except (OSError, Obstacle) as trouble:
            raise _unfinished(trouble) from trouble
        return entry

    def _settle(self, intent: Intent, error: Text) -> Entry:
        """Every step can be repeated, since a crash may come between any two."""
        for unit in intent.units:
            self._mover.settle(unit, forward=intent.action == "restore")
        done = [unit for unit in intent.units if self._mover.happened(unit)]
        self._mover.sync(done)
        for unit in done:
            self._mover.follow_up(unit)
        keep_books(self.data_dir, self.records, intent, done)
        if intent.action == "delete":
            forget_everywhere(self.catalog.cache.path.parent, {Path(each).name for unit in done for each in unit.locks})
        entry = _entry_of(intent, done, error)
        if done or entry.skipped or error or intent.undoes:
            entry.number = self.journal.add(entry)
        return entry

    def _report(self, plan: Plan, intent: Intent, entry: Entry, tabs: Tabs) -> Outcome:
        snapshot = self.catalog.refresh()  # which also drops deleted sessions from our cache
        if back := self.records.to_unhide(snapshot):
            self.records.forget_hidden(tabs.unhide(back))
        waiting: Text = ""
        try:
            workspaces = self.records.settle(snapshot)
        except EditsFailed as error:
            workspaces, waiting = 0, msg("{problem}.", problem=describe(error))
        snapshot = self.catalog.refresh() if back or workspaces else snapshot
        titles = {subject.id: subject.title for subject in plan.subjects}
        done = [msgspec.structs.replace(subject, title=titles[subject.id]) for subject in entry.done]
        outcome = Outcome(plan.action, done, intent.skipped, entry=entry.number or None, workspaces=workspaces)
        outcome.pending, outcome.files = self.records.count(snapshot), len(done)
        outcome.for_good = plan.for_good
        heads = {id(each) for each in entry.done}
        outcome.group_sizes = [len(unit.subjects) for unit in intent.units if id(unit.subjects[0]) in heads]
        if not done:
            return outcome
        ids = {each.id for each in done}
        outcome.notes, outcome.detached = rehearse(plan).notes, bool(tabs.hidden & ids)
        if (ids & _shown_in_tabs(plan)) - tabs.hidden and (snapshot.processes or self.settings.current.web_url):
            outcome.notes.append(
                msg("{problem}. {advice}", problem=tabs.trouble, advice=RELOAD) if tabs.trouble else RELOAD
            )
        if outcome.pending:
            outcome.notes.append(
                waiting
                or counted(
                    "DSH's records of {count:,} session will be brought up to date when it stops.",
                    "DSH's records of {count:,} sessions will be brought up to date when it stops.",
                    outcome.pending,
                )
            )
        return outcome
