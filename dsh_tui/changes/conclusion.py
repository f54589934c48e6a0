"""End a change by what is on disk: mend what was cut short, keep our books, and enter it in the journal."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from dsh_tui.catalog.cache import forget_everywhere
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.changes import locks
from dsh_tui.changes.bookkeeping import keep_books
from dsh_tui.changes.dsh_records import DshRecords
from dsh_tui.changes.intent import Intent, Unit, read_intent, write_intent
from dsh_tui.changes.journal import Entry, Journal, Result
from dsh_tui.changes.moves import Mover
from dsh_tui.changes.plan import Obstacle, Skip
from dsh_tui.errors import Failure, Refused, describe, is_disk_full
from dsh_tui.files import sync_directory
from dsh_tui.messages import Text, msg


class Conclusion(NamedTuple):
    done: list[Unit]
    skipped: list[Skip]
    entry: int | None = None  # its number in the journal
    trouble: Text = ""  # why it is not there yet


def _entry_of(intent: Intent, done: list[Unit], error: Text) -> Entry:
    refusals = [skip for skip in intent.skipped if skip.refused]
    result: Result = "done"
    if error:
        result = "error"
    elif refusals and not done:
        result = "refused"
    return Entry(
        action=intent.action,
        trigger=intent.trigger,
        result=result,
        batch=intent.batch,
        done=[subject for unit in done for subject in unit.subjects],
        skipped=refusals,
        error=error,
        undoes=intent.undoes,
    )


class Concluder:
    """For the holder of the change lock."""

    def __init__(self, catalog: Catalog, journal: Journal, records: DshRecords) -> None:
        self._catalog = catalog
        self._data_dir = catalog.data_dir
        self._journal = journal
        self._records = records
        self._mover = Mover(catalog.home.root)

    def recover(self) -> None:
        if intent := read_intent(self._data_dir.intent):
            self.conclude(intent, msg("it was cut short, and has been completed or taken back family by family"))
        locks.clear_work(self._data_dir)

    def conclude(self, intent: Intent, error: Text = "") -> Conclusion:
        """For an intent that was written down."""
        try:
            conclusion = self._settle(intent, error)
            self._data_dir.intent.unlink()
            sync_directory(self._data_dir.root)  # or a power cut could have a half-cleared deletion taken back
            locks.clear_work(self._data_dir)
        except (OSError, Obstacle) as trouble:
            raise Failure(
                msg(
                    "a change could not be concluded ({cause}); the next start finishes it or takes it back",
                    cause=describe(trouble),
                )
            ) from trouble
        return conclusion

    def conclude_if_there_is_room(self, intent: Intent, *, is_locked: bool) -> Conclusion:
        """For a deletion that went ahead on a full disk, where even the lock may not have been had."""
        trouble = msg(
            "The disk is still full, so this is in neither the log nor `usage`, and DSH's records keep its id."
        )
        try:
            with contextlib.nullcontext() if is_locked else locks.changing(self._data_dir):
                self.recover()
                write_intent(self._data_dir.intent, intent)
                trouble = msg(
                    "The disk is still full; the log, `usage` and DSH's records will catch up once it has room."
                )
                return self.conclude(intent)
        except (OSError, Failure) as error:
            if not is_disk_full(error):
                raise
        return Conclusion(intent.units, intent.skipped, trouble=trouble)

    def conclude_without_backup(self, intent: Intent, error: Text) -> Conclusion:
        """Such an intent is never written down, and holds only the units that have happened."""
        entry = _entry_of(intent, intent.units, error)
        entry.without_backup = True
        return Conclusion(intent.units, intent.skipped, entry=self._journal.add(entry))

    def note_failure(self, action: str, trigger: str, error: Exception) -> None:
        """For a change that never began. Whatever stopped it may well stop this too."""
        result: Result = "refused" if isinstance(error, Refused) else "error"
        with contextlib.suppress(OSError, Failure):
            self._journal.add(Entry(action, trigger, result, error=describe(error)))

    def _settle(self, intent: Intent, error: Text) -> Conclusion:
        """Every step can be repeated, since a crash may come between any two."""
        for unit in intent.units:
            self._mover.settle(unit, forward=intent.action == "restore")
        done = [unit for unit in intent.units if self._mover.happened(unit)]
        self._mover.sync(done)
        for unit in done:
            self._mover.follow_up(unit)
        keep_books(self._data_dir, self._records, intent, done)
        if intent.action == "delete":
            directories = {Path(each).name for unit in done for each in unit.locks}
            forget_everywhere(self._catalog.cache.path.parent, directories)
        entry = _entry_of(intent, done, error)
        is_news = done or entry.skipped or error or intent.undoes
        return Conclusion(done, intent.skipped, entry=self._journal.add(entry) if is_news else None)
