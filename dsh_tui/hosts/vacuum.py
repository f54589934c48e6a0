"""Vacuum, for keys, commands and automatic runs alike, and the purge of its backups."""

import contextlib
from collections.abc import Iterator

from dsh_tui import units
from dsh_tui.api.requests import Vacuum
from dsh_tui.catalog.session import Session
from dsh_tui.changes import locks
from dsh_tui.changes.executor import Executor
from dsh_tui.changes.journal import Entry
from dsh_tui.changes.plan import Outcome, Plan
from dsh_tui.cleanup.purge import plan_purge
from dsh_tui.errors import Failure, NoRoom, describe, is_disk_full
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.hosts.workbench import counting
from dsh_tui.messages import bare_remedy, msg
from dsh_tui.workers import Progress
lazy from dsh_tui.cleanup.vacuum import drafted, plan_vacuum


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
        with locks.scratch(executor.data_dir, dry_run=dry_run or without_backup, waiting=progress) as scratch:
            plan = plan_vacuum(
                executor.catalog, guards, sessions, named, scratch, progress, without_backup=without_backup
            )
            if without_backup:
                plan.draft_in_turn = drafted
                plan.items.sort(key=lambda item: item.sessions[0].bytes)  # the small make room for the large
            yield plan
    except OSError as error:
        failure = Failure(describe(error))
        if is_disk_full(error) and not without_backup:
            failure = NoRoom(
                msg("the disk has no room for the new logs beside their originals, so nothing was changed")
            )
        if not dry_run:
            with contextlib.suppress(OSError, Failure):  # now that the drafts are gone, there may be room for this
                executor.note(Entry(action="vacuum", trigger=trigger, result="error", error=failure.message), progress)
        raise failure from error


def vacuum(job: Preparation, request: Vacuum) -> Prepared:
    executor = job.bench.executor
    chosen = job.choose(request.sessions, job.guards().everything)
    planning = planned_vacuum(
        executor,
        chosen.sessions,
        named=request.sessions.is_named,
        trigger=job.bench.trigger,
        progress=counting(job.observer, msg("Folding and checking")),
        dry_run=job.dry_run,
        without_backup=request.without_backup,
    )
    plan = job.held.enter_context(planning)
    plan.skipped += chosen.unknown

    def note_backups(outcome: Outcome) -> None:
        size = outcome.facts["backup_bytes"] = executor.data_dir.backup_bytes()
        if size:
            outcome.notes.append(
                msg(
                    "Backups occupy {size}, which is not free until you purge them: {how}.",
                    size=units.size(size),
                    how=bare_remedy("purge", "dsh-tui vacuum --purge-backups"),
                )
            )

    return job.propose(plan, review=True, annotate=note_backups)


def purge(job: Preparation) -> Prepared:
    known, data_dir = job.guards().everything.by_id, job.bench.executor.data_dir
    plan = plan_purge(data_dir)
    for subject in plan.subjects:
        if subject.id in known:
            subject.title = known[subject.id].title
    return job.propose(
        plan, review=True, annotate=lambda outcome: outcome.facts.update(backup_bytes=data_dir.backup_bytes())
    )
