"""Diagnose, and repair."""

import os

from dsh_tui.api.host import Observer
from dsh_tui.api.queries import Diagnose
from dsh_tui.api.requests import Repair
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.doctor.diagnose import Finding, diagnose
from dsh_tui.doctor.fixes import Fix
from dsh_tui.doctor.plan import plan_repair, safe_choices
from dsh_tui.errors import NotFound, Refused
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.hosts.workbench import Workbench, counting
from dsh_tui.messages import msg


def _directories_to_examine(snapshot: Snapshot, query: Diagnose) -> set[str] | None:
    """None for all of them."""
    if query.only_flagged:
        return {each.key for each in snapshot.all if each.problems or each.unknown_events}
    if query.after_repair_of:
        targets = {each.target for each in query.after_repair_of if each.target}
        treated = {each.directory for each in query.after_repair_of if each.directory}
        return treated | targets | set(map(os.path.dirname, targets))
    try:
        ids = {snapshot.find(typed).id for typed in query.names}
    except Refused:  # a path, or a session too broken to be listed
        return None
    return {each.key for each in snapshot.all if each.id in ids} or None


def _named(snapshot: Snapshot, findings: list[Finding], typed: str) -> list[Finding]:
    if by_path := [each for each in findings if each.path == os.path.realpath(typed)]:
        return by_path
    try:
        ids = {snapshot.find(typed).id}
    except NotFound:  # it may be too broken to be listed
        start = typed.removeprefix("session-")
        ids = {each.id for each in findings if each.id and each.id.removeprefix("session-").startswith(start)}
        if len(ids) != 1:
            raise
    return [each for each in findings if each.id in ids]


def examine(bench: Workbench, query: Diagnose, observer: Observer) -> list[Finding]:
    bench.require_home()
    snapshot = bench.catalog.refresh(counting(observer, msg("Reading logs")))
    only = _directories_to_examine(snapshot, query)
    findings = diagnose(snapshot, bench.catalog.data_dir, only, counting(observer, msg("Checking every row")))
    if not query.names:
        return findings
    if query.after_repair_of:  # which may have moved what was named
        return [each for each in findings if each.directory]
    return [each for typed in query.names for each in _named(snapshot, findings, typed)]


def _chosen_fix(findings: list[Finding], name: str) -> list[tuple[Finding, Fix]]:
    choices = [(finding, fix) for finding in findings for fix in finding.fixes if fix.name == name]
    if len(choices) > 1:
        paths = ", ".join(finding.path for finding, _ in choices)
        raise Refused(msg("--fix takes one finding; name it by its path: {paths}", paths=paths))
    if choices:
        return choices
    if offered := ", ".join(fix.name for finding in findings for fix in finding.fixes):
        raise Refused(msg("{fix} does not apply here; the choices are {offered}", fix=name, offered=offered))
    raise Refused(msg("{fix} does not apply here; there is nothing to repair", fix=name))


def repair(job: Preparation, request: Repair) -> Prepared:
    guards = job.guards()
    choices = _chosen_fix(request.findings, request.fix) if request.fix else safe_choices(request.findings)
    waiting = counting(job.observer, msg("Preparing the repair"))
    scratch = locks.scratch(job.bench.executor.data_dir, dry_run=job.dry_run or not choices, waiting=waiting)
    plan = plan_repair(guards, choices, job.held.enter_context(scratch))
    return job.propose(plan, review=request.fix is None)  # a fix by name has just been chosen
