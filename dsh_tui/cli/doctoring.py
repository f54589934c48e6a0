"""doctor."""

import os
import shlex

from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes import locks
from dsh_tui.changes.executor import Executor
from dsh_tui.cli import changing
from dsh_tui.cli.context import Context
from dsh_tui.display import contract, outcomes
from dsh_tui.doctor.diagnose import Finding, diagnose
from dsh_tui.doctor.fixes import Fix
from dsh_tui.doctor.plan import plan_repair, safe_choices
from dsh_tui.errors import BadUsage, NotFound, Refused
from dsh_tui.text import plural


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


def _findings(context: Context) -> list[Finding]:
    snapshot, named = context.catalog.snapshot, context.arguments.ids
    try:
        ids = {snapshot.find(typed).id for typed in named}
    except Refused:  # a path, or a session too broken to be listed
        ids = set()
    only = {each.key for each in snapshot.all if each.id in ids} or None
    findings = diagnose(snapshot, context.catalog.data_dir, only, context.terminal.progress("Checking every row"))
    return [each for typed in named for each in _named(snapshot, findings, typed)] if named else findings


def _remaining(context: Context, findings: list[Finding]) -> list[Finding]:
    """After a repair, only the sessions that had a finding are read again."""
    treated = {each.directory for each in findings if each.directory}
    treated |= {place for each in findings if each.target for place in (each.target, os.path.dirname(each.target))}
    remaining = diagnose(context.catalog.snapshot, context.catalog.data_dir, treated)
    return [each for each in remaining if each.directory] if context.arguments.ids else remaining


def _chosen_fix(findings: list[Finding], name: str) -> list[tuple[Finding, Fix]]:
    choices = [(finding, fix) for finding in findings for fix in finding.fixes if fix.name == name]
    if len(choices) > 1:
        raise Refused(f"--fix takes one finding; name it by its path: {', '.join(each.path for each, _ in choices)}")
    if not choices:
        offered = ", ".join(fix.name for finding in findings for fix in finding.fixes)
        raise Refused(
            f"{name} does not apply here; "
            + (f"the choices are {offered}" if offered else "there is nothing to repair")
        )
    return choices


def _print(context: Context, findings: list[Finding]) -> None:
    terminal = context.terminal
    for finding in findings:
        stops, role = outcomes.STOPS[finding.stops]
        terminal.show([[(f"Stops {stops}: ", f"bold {role}"), (finding.cause, "")], [(f"  {finding.path}", "muted")]])
        name = shlex.quote(finding.path if finding.code == "duplicate" or not finding.id else finding.id)
        if finding.safe_fix or not finding.fixes:
            terminal.say(f"  {finding.remedy}" + ": dsh-tui doctor --repair" * bool(finding.safe_fix))
        else:
            if finding.title:
                terminal.say(f"  To get the work out first: dsh-tui export {shlex.quote(finding.id or '')} -o .")
            for fix in finding.fixes:
                terminal.say(f"  {fix.text}: dsh-tui doctor {name} --fix {fix.name}")
    faults = sum(finding.stops != "nothing" for finding in findings)
    if faults or not findings:
        terminal.say(f"{plural(faults, 'fault')} found." if faults else "No fault found.", "bold")
    else:
        terminal.say(f"{plural(len(findings), 'finding')}, and no fault that is known to stop DSH.", "bold")


def run_doctor(context: Context) -> int:
    arguments, terminal = context.arguments, context.terminal
    if arguments.fix and len(arguments.ids) != 1:
        raise BadUsage("--fix is chosen for one session at a time; give its id")
    repairs = arguments.repair or arguments.fix
    executor = changing.start(context) if repairs else Executor(context.catalog, context.settings)
    context.scan()
    findings, value, refused = _findings(context), {}, False
    if repairs:
        choices = _chosen_fix(findings, arguments.fix) if arguments.fix else safe_choices(findings)
        with locks.scratch(executor.data_dir, arguments.dry_run or not choices) as scratch:
            outcome = changing.execute(context, executor, plan_repair(executor.guards(), choices, scratch))
        value, refused = contract.outcome(outcome), bool(outcome.refusals and arguments.ids)
        if outcome.done and not outcome.dry_run:
            findings = _remaining(context, findings)
        if not terminal.json:
            changing.print_outcome(context, outcome)
            for skip in outcome.refusals:
                terminal.note(f"not repaired: {skip.id}: {skip.reason}")
    if terminal.json:
        terminal.answer(value | {"findings": [contract.finding(each) for each in findings]})
    else:
        _print(context, findings)
    return Refused.status if refused else int(any(finding.stops != "nothing" for finding in findings))
