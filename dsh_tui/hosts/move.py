"""Give sessions another working directory. The paths that the user typed are this machine's."""

import os
import re
from collections.abc import Callable

from dsh_tui.api.requests import Move
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Outcome, Plan
from dsh_tui.cleanup.move import MovePlanner
from dsh_tui.dsh.directories import below, is_windows_path
from dsh_tui.errors import BadUsage, Failure, NotFound, is_disk_full
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.hosts.workbench import counting
from dsh_tui.messages import msg


def _absolute(typed: str) -> str:
    if not typed.strip() or "\0" in typed:
        raise BadUsage(msg("a directory's name cannot be empty or hold a NUL"))
    return typed if is_windows_path(typed) else os.path.abspath(os.path.expanduser(typed))


def _destination(typed: str) -> str:
    """By its real path, which is how DSH knows a workspace."""
    path = _absolute(typed)
    if not os.path.isdir(path):
        raise NotFound(msg("{path} is not a directory; DSH needs one to work in", path=path))
    real = os.path.realpath(path)
    if re.search("[\ud800-\udfff]", real):
        raise BadUsage(msg("the directory's name is not UTF-8, so DSH cannot work in it"))
    return real


def _origin(typed: str, snapshot: Snapshot) -> str:
    """As the logs spell it."""
    path = _absolute(typed)
    directories = sorted({each.header.cwd for each in snapshot.all if each.header.cwd})
    for spelling in (path,) if is_windows_path(path) else (path, os.path.realpath(path)):
        if any(below(each, spelling) is not None for each in directories):
            return spelling
    if re.match(r"[A-Za-z]:[^\\/]", typed):
        raise NotFound(msg("no session is under {path}; quote a Windows path, to keep its backslashes", path=typed))
    if alike := next((each for each in directories if below(each.lower(), path.lower()) is not None), None):
        raise NotFound(msg("no session is under {path}, but in another case there is {alike}", path=path, alike=alike))
    raise NotFound(msg("no session is under {path}", path=path))


def planned_move(job: Preparation, guards: Guards, plan: Callable[[MovePlanner], Plan]) -> Plan:
    """Its new logs last as long as the proposal."""
    progress = counting(job.observer, msg("Preparing the move"))
    try:
        scratch = locks.scratch(job.bench.executor.data_dir, dry_run=job.dry_run, waiting=progress)
        return plan(MovePlanner(guards, job.held.enter_context(scratch), progress))
    except OSError as error:
        if is_disk_full(error):
            raise Failure(
                msg("the disk has no room for a copy of the logs that move, so nothing was changed")
            ) from error
        raise


def move(job: Preparation, request: Move) -> Prepared:
    if request.sessions.is_named == (request.under is not None):
        raise BadUsage(msg("give either some ids or --from"))
    guards = job.guards()
    new = _destination(request.to)
    if request.under is None:
        chosen = job.choose(request.sessions, guards.everything)
        plan = planned_move(job, guards, lambda planner: planner.move_named(chosen.sessions, new))
        plan.skipped += chosen.unknown
        return job.propose(plan, review=True)

    def note_unread(outcome: Outcome) -> None:
        outcome.left_out = list(guards.snapshot.skipped)

    old = _origin(request.under, guards.snapshot)
    plan = planned_move(job, guards, lambda planner: planner.move_all_under(old, new))
    return job.propose(plan, review=True, annotate=note_unread)
