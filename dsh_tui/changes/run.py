"""Carry out one plan: in the usual way, or in one of the two ways for a disk that is short of room."""

import contextlib
from collections.abc import Iterator

from dsh_tui import units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.changes import locks
from dsh_tui.changes.conclusion import Concluder, Conclusion
from dsh_tui.changes.dsh_records import DshRecords
from dsh_tui.changes.file_operations import UnitBuilder
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.intent import Intent, Unit, write_intent
from dsh_tui.changes.moves import Mover
from dsh_tui.changes.plan import Obstacle, Outcome, Plan, PlanItem, SkipCode, Subject
from dsh_tui.changes.preparation import Prepared, prepare
from dsh_tui.changes.recheck import obstacle_to
from dsh_tui.changes.report import report
from dsh_tui.changes.web_tabs import Tabs
from dsh_tui.errors import Cancelled, Failure, describe, is_disk_full
from dsh_tui.files import make_directory
from dsh_tui.messages import Text, msg
from dsh_tui.settings import SettingsFile
from dsh_tui.workers import Progress


def _cause(error: BaseException) -> Text:
    return msg("cancelled") if isinstance(error, (Cancelled, KeyboardInterrupt)) else describe(error)


class Run:
    def __init__(
        self,
        plan: Plan,
        trigger: str,
        progress: Progress,
        *,
        catalog: Catalog,
        settings: SettingsFile,
        records: DshRecords,
        concluder: Concluder,
    ) -> None:
        self._plan = plan
        self._trigger = trigger
        self._progress = progress
        self._catalog = catalog
        self._data_dir = catalog.data_dir
        self._settings = settings
        self._records = records
        self._concluder = concluder
        self._mover = Mover(catalog.home.root)

    def with_intent(self) -> Outcome:
        tabs = Tabs(self._settings.current.web_url)
        with self._journalling_failure():
            intent, items, builder = self._prepare()
            intent.units = builder.units(items)
            hideable = self._note_hideable(items, tabs)
            write_intent(self._data_dir.intent, intent)
        try:
            for index, unit in enumerate(intent.units):
                self._progress(index, len(intent.units))
                head = unit.subjects[0]
                with self._skipping(intent, head), self._mover.secured(unit):
                    if head.id in hideable:  # DSH hides only what it can still find
                        tabs.hide(head.id)
                    self._mover.perform(unit)
        except BaseException as error:
            self._concluder.conclude(intent, _cause(error))
            self._catalog.refresh()
            if isinstance(error, OSError):
                raise Failure(
                    msg("stopped by an error, with each family whole: {cause}", cause=describe(error))
                ) from error
            raise
        return self._report(self._concluder.conclude(intent), tabs)

    def without_room(self, *, is_locked: bool) -> Outcome:
        """Delete first, and write it down in the room that this makes."""
        intent, items, builder = self._prepare()
        try:
            for index, unit in enumerate(builder.units(items)):
                self._progress(index, len(items))
                with self._skipping(intent, unit.subjects[0]), self._mover.secured(unit):
                    self._mover.discard(unit, by_way_of=self._data_dir.deleting)
                    intent.units.append(unit)
        finally:
            conclusion = self._concluder.conclude_if_there_is_room(intent, is_locked=is_locked)
        return self._report(conclusion, Tabs(url=""))

    def in_turn(self) -> Outcome:
        """A vacuum that needs room for one new log only. It writes no intent, since either log is the whole session."""
        with self._journalling_failure():
            intent, items, builder = self._prepare()
        cause: Text = ""
        try:
            for index, item in enumerate(items):
                self._progress(index, len(items))
                with self._skipping(intent, item.subjects[0]):
                    intent.units.append(self._replace_log(item, builder))
        except BaseException as error:
            cause = _cause(error)
            raise
        finally:
            conclusion = self._concluder.conclude_without_backup(intent, cause)
        return self._report(conclusion, Tabs(url=""))

    def _replace_log(self, item: PlanItem, builder: UnitBuilder) -> Unit:
        assert self._plan.draft_in_turn
        try:
            make_directory(self._data_dir.work)
            unit = builder.unit_without_backup(item, self._plan.draft_in_turn(item, self._data_dir.work))
            snapshot = self._catalog.update([item.sessions[0].key], search=True)
            if obstacle := obstacle_to(self._plan, item, Guards(snapshot, self._settings.current, units.now())):
                raise obstacle
            with self._mover.secured(unit):
                self._mover.perform(unit)
            self._mover.sync([unit])
        except OSError as error:
            if not is_disk_full(error):
                raise
            reason = msg("the disk has no room for its smaller copy; delete or purge something")
            raise Obstacle(reason, SkipCode.NO_ROOM) from None
        finally:
            locks.clear_work(self._data_dir)
        return unit

    def _note_hideable(self, items: list[PlanItem], tabs: Tabs) -> set[str]:
        """Noted first: whatever is then still in DSH's store gets unhidden, even after a crash."""
        if self._plan.action not in ("archive", "delete"):
            return set()
        sessions = [each for item in items for each in item.sessions]
        if hideable := tabs.hideable(sessions, for_good=self._plan.action == "delete"):
            self._records.remember_hidden(hideable)
        return hideable

    def _prepare(self) -> Prepared:
        return prepare(self._plan, self._trigger, self._catalog, self._settings, self._records)

    def _report(self, conclusion: Conclusion, tabs: Tabs) -> Outcome:
        return report(self._plan, conclusion, tabs, self._catalog, self._settings.current, self._records)

    @contextlib.contextmanager
    def _skipping(self, intent: Intent, head: Subject) -> Iterator[None]:
        """An obstacle to one item stops no other."""
        try:
            yield
        except Obstacle as obstacle:
            is_failure = obstacle.code is SkipCode.NO_ROOM or not self._plan.by_rule
            intent.skipped.append(obstacle.skip(head, refused=is_failure))

    @contextlib.contextmanager
    def _journalling_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, Failure) as error:
            self._concluder.note_failure(self._plan.action, self._trigger, error)
            raise
