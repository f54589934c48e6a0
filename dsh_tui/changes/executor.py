"""The one place where a home is changed, for keys, commands and automatic runs alike.

Under a lock it checks the plan against a fresh snapshot (`preparation`), writes its intent down and makes each
family's moves (`run`). It then concludes from what is on disk (`conclusion`), which is also all that recovery after
a crash does, and says what came of it (`report`).
"""

import contextlib

from msgspec.structs import replace

from dsh_tui import system, units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.changes.conclusion import Concluder
from dsh_tui.changes.dsh_records import DshRecords
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.journal import Entry, Journal
from dsh_tui.changes.plan import IRREVERSIBLE, Outcome, Plan, rehearse
from dsh_tui.changes.preparation import NEEDS_RECORDS, require_records
from dsh_tui.changes.run import Run
from dsh_tui.errors import Failure, is_disk_full
from dsh_tui.settings import SettingsFile
from dsh_tui.workers import Progress, no_progress

_LEAST_ROOM = 256 << 10
_ROOM_FOR_A_SUBJECT = 8 << 10


class Executor:
    def __init__(self, catalog: Catalog, settings: SettingsFile) -> None:
        self.catalog = catalog
        self.settings = settings
        self.data_dir = catalog.data_dir
        self.journal = Journal(self.data_dir)
        self.records = DshRecords(catalog.home, self.data_dir)
        self._concluder = Concluder(catalog, self.journal, self.records)

    def guards(self, snapshot: Snapshot | None = None) -> Guards:
        return Guards(snapshot or self.catalog.snapshot, self.settings.current, units.now())

    def check_records(self, snapshot: Snapshot) -> None:
        require_records(self.settings, snapshot)

    def preview(self, plan: Plan) -> Outcome:
        if plan.action in NEEDS_RECORDS:
            self.check_records(self.catalog.snapshot)
        return rehearse(plan)

    def has_unfinished_work(self) -> bool:
        return self.data_dir.intent.exists() or locks.has_work(self.data_dir)

    def finish_earlier_work(self, waiting: Progress = no_progress) -> None:
        """Complete or take back a change that was cut short, and make the edits that waited for DSH to stop."""
        if system.CAN_LOCK and (self.has_unfinished_work() or self.records.is_ready(self.catalog.snapshot)):
            with locks.changing(self.data_dir, waiting):
                self._concluder.recover()
                self.records.settle(self.catalog.refresh())

    def note(self, entry: Entry, waiting: Progress = no_progress) -> None:
        with locks.changing(self.data_dir, waiting):
            self._concluder.recover()
            self.journal.add(entry)

    def run(self, plan: Plan, trigger: str, progress: Progress = no_progress) -> Outcome:
        if not (plan.items or plan.undoes or any(skip.refused for skip in plan.skipped)):
            return replace(self.preview(plan), dry_run=False)
        run = Run(
            plan,
            trigger,
            progress,
            catalog=self.catalog,
            settings=self.settings,
            records=self.records,
            concluder=self._concluder,
        )
        makes_room = plan.action in IRREVERSIBLE
        with contextlib.ExitStack() as stack:
            is_locked = False
            try:
                stack.enter_context(locks.changing(self.data_dir, progress))
                is_locked = True
                self._concluder.recover()
                lacks_room = makes_room and not locks.has_room(self.data_dir, self._room_for(plan))
            except (OSError, Failure) as error:
                if not (makes_room and is_disk_full(error)):
                    raise
                lacks_room = True
            if lacks_room:
                return run.without_room(is_locked=is_locked)
            if plan.without_backup:
                return run.in_turn()
            return run.with_intent()

    def _room_for(self, plan: Plan) -> int:
        """For the intent, and for new copies of the files that a deletion rewrites."""
        rewritten = sum(path.stat().st_size for path in (self.data_dir.journal, self.data_dir.spent) if path.exists())
        return _LEAST_ROOM + _ROOM_FOR_A_SUBJECT * len(plan.subjects) + rewritten
