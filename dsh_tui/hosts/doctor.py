"""Diagnose, and repair."""

import contextlib
import os

from msgspec.structs import replace

from dsh_tui.api.host import Observer
from dsh_tui.api.queries import Diagnose
from dsh_tui.api.requests import Repair
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.cleanup.stale_records import plan_drop_records
from dsh_tui.doctor import release
from dsh_tui.doctor.diagnose import diagnose
from dsh_tui.doctor.findings import Checkup, Finding
from dsh_tui.doctor.fixes import Fix
from dsh_tui.doctor.plan import plan_repair, safe_choices
from dsh_tui.errors import Failure, NotFound, Refused
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.hosts.workbench import Workbench, counting
from dsh_tui.messages import bare_remedy, msg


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


def _records_without_logs(bench: Workbench, snapshot: Snapshot) -> list[Finding]:
    how = bare_remedy("cleanup", "dsh-tui prune --group records")
    advice = msg("If the logs were not removed on purpose, put them back. To drop the records: {how}", how=how)
    cause = msg("DSH has a cache record of a session whose log is not there")
    with contextlib.suppress(Failure):  # the records cannot be read, which is a finding of its own
        plan = plan_drop_records(bench.executor.guards(snapshot))
        ids = [each.id for item in plan.items for each in item.subjects] + [each.id for each in plan.skipped]
        return [Finding("log-gone", str(snapshot.home.storages), cause, "nothing", advice, id=each) for each in ids]
    return []


def examine(bench: Workbench, query: Diagnose, observer: Observer) -> Checkup:
    named = None if query.release is None else release.named(query.release)
    bench.require_home()
    snapshot = bench.catalog.refresh(counting(observer, msg("Reading logs")))
    judge = named or release.in_use(snapshot, bench.settings.current.program)
    only = _directories_to_examine(snapshot, query)
    checkup = diagnose(snapshot, bench.catalog.data_dir, judge, only, counting(observer, msg("Checking every row")))
    if not query.names:
        if only is not None:
            return checkup
        return replace(checkup, notices=checkup.notices + _records_without_logs(bench, snapshot))
    if query.after_repair_of:  # which may have moved what was named
        return replace(checkup, findings=[each for each in checkup.findings if each.directory])
    findings = [each for typed in query.names for each in _named(snapshot, checkup.findings, typed)]
    if only is not None:
        return replace(checkup, findings=findings)
    ids = {each.id for each in findings}
    notices = [each for each in checkup.notices if each.id in ids]
    later = [each for each in checkup.refused_later if each in ids]
    return replace(checkup, findings=findings, notices=notices, refused_later=later)


def _chosen_fix(findings: list[Finding], name: str) -> list[tuple[Finding, Fix]]:
    choices = [(finding, fix) for finding in findings for fix in finding.fixes if fix.name == name]
    if len({finding.path for finding, _ in choices}) > 1:
        paths = ", ".join(finding.path for finding, _ in choices)
        raise Refused(msg("--fix takes one finding; name it by its path: {paths}", paths=paths))
    if choices:
        return choices[:1]
    if offered := ", ".join(dict.fromkeys(fix.name for finding in findings for fix in finding.fixes)):
        raise Refused(msg("{fix} does not apply here; the choices are {offered}", fix=name, offered=offered))
    raise Refused(msg("{fix} does not apply here; there is nothing to repair", fix=name))


def repair(job: Preparation, request: Repair) -> Prepared:
    guards = job.guards()
    choices = _chosen_fix(request.findings, request.fix) if request.fix else safe_choices(request.findings)
    waiting = counting(job.observer, msg("Preparing the repair"))
    scratch = locks.scratch(job.bench.executor.data_dir, dry_run=job.dry_run or not choices, waiting=waiting)
    plan = plan_repair(guards, choices, job.held.enter_context(scratch))
    return job.propose(plan, review=request.fix is None)  # a fix by name has just been chosen
