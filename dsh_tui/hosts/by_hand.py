"""Pin, archive, restore, delete and undo."""

from dsh_tui.api.requests import Archive, Delete, Pin, Restore, Selection, Undo
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.plan import Outcome
from dsh_tui.cleanup import by_hand
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.messages import bare_remedy, counted
lazy from dsh_tui.cleanup.undo import entry_to_undo, plan_undo
lazy from dsh_tui.hosts.move import planned_move


def _note_unread(selection: Selection, snapshot: Snapshot, outcome: Outcome) -> None:
    """A filter might have matched what could not be read."""
    if not selection.is_named:
        outcome.left_out = list(snapshot.skipped)


def pin(job: Preparation, request: Pin) -> Prepared:
    chosen = job.choose(request.sessions, job.guards().everything)
    plan = by_hand.plan_pin(chosen.sessions, request.pinned)
    plan.skipped += chosen.unknown
    return job.propose(plan, review=False)


def archive(job: Preparation, request: Archive) -> Prepared:
    guards, selection = job.guards(), request.sessions
    chosen = job.choose(selection, guards.snapshot.families)
    plan = by_hand.plan_archive(guards, chosen.sessions, named=selection.is_named)
    plan.skipped += chosen.unknown
    return job.propose(
        plan,
        review=len(chosen.sessions) > 1,
        annotate=lambda outcome: _note_unread(selection, guards.snapshot, outcome),
    )


def restore(job: Preparation, request: Restore) -> Prepared:
    guards = job.guards()
    chosen = job.choose(request.sessions, guards.snapshot.archived_families, prefer_archived=True)
    plan = by_hand.plan_restore(guards, chosen.sessions, all_subagents=request.with_earlier_subagents)
    plan.skipped += chosen.unknown
    left_behind = [each.id for each in by_hand.left_behind(guards.snapshot, plan)]
    if left_behind:
        short_ids = " ".join(each.removeprefix("session-")[:8] for each in left_behind)
        plan.notes.append(
            counted(
                "{count:,} subagent went earlier; to add them: {how}",
                "{count:,} subagents went earlier; to add them: {how}",
                len(left_behind),
                how=bare_remedy("restore", f"dsh-tui restore {short_ids}"),
            )
        )
    return job.propose(
        plan,
        review=len(chosen.sessions) > 1,
        annotate=lambda outcome: outcome.facts.update(left_behind=left_behind),
    )


def delete(job: Preparation, request: Delete) -> Prepared:
    guards, selection = job.guards(), request.sessions
    among = guards.snapshot.archived_families if request.only_archived else guards.snapshot.families
    chosen = job.choose(selection, among, prefer_archived=request.only_archived)
    plan = by_hand.plan_delete(guards, chosen.sessions, named=selection.is_named, only_archived=request.only_archived)
    plan.skipped += chosen.unknown
    return job.propose(plan, review=True, annotate=lambda outcome: _note_unread(selection, guards.snapshot, outcome))


def undo(job: Preparation, request: Undo) -> Prepared:
    guards, executor = job.guards(), job.bench.executor
    entry = entry_to_undo(executor.journal.entries(), request.entry)
    if entry.action == "move":
        plan = planned_move(job, guards, lambda planner: planner.move_back(entry))
    else:
        plan = plan_undo(guards, executor.data_dir, entry)
    return job.propose(plan, review=False, annotate=lambda outcome: outcome.facts.update(undoes=entry.number))
