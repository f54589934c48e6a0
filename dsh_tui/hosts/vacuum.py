"""A vacuum from its plan to its end, for keys, commands and automatic runs alike."""

import contextlib
from collections.abc import Iterator

from dsh_tui.catalog.session import Session
from dsh_tui.changes import locks
from dsh_tui.changes.executor import Executor
from dsh_tui.changes.journal import Entry
from dsh_tui.changes.plan import Plan
from dsh_tui.cleanup.vacuum import drafted, plan_vacuum
from dsh_tui.errors import Failure, NoRoom, describe, is_disk_full
from dsh_tui.workers import Progress


@contextlib.contextmanager
def planned_vacuum(
    executor: Executor,
    sessions: list[Session],
    *,
    named: bool,
    trigger: str,
    progress: Progress,
    dry_run: bool = False,
    without_backup: bool = False,
) -> Iterator[Plan]:
    """The plan can be run for as long as the block lasts."""
    guards = executor.guards()
    executor.check_records(guards.snapshot)
    try:
        with locks.scratch(executor.data_dir, dry_run or without_backup, progress) as scratch:
            plan = plan_vacuum(executor.catalog, guards, sessions, named, scratch, progress)
            if without_backup:
                plan.draft_in_turn = drafted
                plan.items.sort(key=lambda item: item.sessions[0].files.stamp[1])  # the small make room for the large
            yield plan
    except OSError as error:
        failure = Failure(describe(error))
        if is_disk_full(error) and not without_backup:
            failure = NoRoom("the disk has no room for the new logs beside their originals, so nothing was changed")
        if not dry_run:
            with contextlib.suppress(OSError, Failure):  # now that the drafts are gone, there may be room for this
                executor.note(Entry("vacuum", trigger, "error", error=str(failure)), progress)
        raise failure from error
