"""Diagnose, and repair."""

from collections.abc import Iterator
lazy import shlex

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display.language import say, say_counted, tr
from dsh_tui.errors import BadUsage, Failure, Refused
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, outcomes
lazy from dsh_tui.messages import Text, msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("find out why a session, or DSH, will not open"),
        examples=("", "--repair", "4f2a --fix cut"),
        options=(
            option("ids", metavar="ID", nargs="*", help=say("only these sessions, or the paths of findings")),
            flag("--repair", help=say("apply the repairs that lose nothing")),
            option(
                "--fix", metavar="NAME", help=say("apply the named repair to the given session, even if it loses turns")
            ),
            options.dry_run(),
        ),
    )


def _advice(finding: api.Finding) -> Iterator[str]:
    def offer(what: Text, command: str) -> str:
        return say("{what}: {command}", what=what, command=command)

    if finding.safe_fix:
        yield offer(finding.remedy, "dsh-tui doctor --repair")
        return
    if not finding.fixes:
        yield tr(finding.remedy)
        return
    if finding.title:
        yield offer(msg("To get the work out first"), f"dsh-tui export {shlex.quote(finding.id or '')} -o .")
    name = finding.path if finding.code == "duplicate" or not finding.id else finding.id
    for fix in finding.fixes:
        yield offer(fix.text, f"dsh-tui doctor {shlex.quote(name)} --fix {fix.name}")


def _faults(findings: list[api.Finding]) -> int:
    return sum(finding.stops != "nothing" for finding in findings)


def _verdict(findings: list[api.Finding]) -> str:
    if not findings:
        return say("No fault found.")
    if faults := _faults(findings):
        return say_counted("{count:,} fault found.", "{count:,} faults found.", faults)
    return say_counted(
        "{count:,} finding, and no fault that is known to stop DSH.",
        "{count:,} findings, and no fault that is known to stop DSH.",
        len(findings),
    )


def _print(terminal: Terminal, findings: list[api.Finding]) -> None:
    for finding in findings:
        what, role = outcomes.STOPS[finding.stops]
        terminal.show([[(say("Stops {what}:", what=what) + " ", f"bold {role}"), (tr(finding.cause), "")]])
        terminal.print(f"  {finding.path}", "muted")
        for advice in _advice(finding):
            terminal.print(f"  {advice}")
    terminal.print(_verdict(findings), "bold")


def _repair(context: Context, findings: list[api.Finding]) -> api.Outcome:
    terminal = context.terminal
    outcome = change(context, api.Repair(findings, fix=context.arguments.fix)).outcome
    if not terminal.json:
        results.print_outcome(terminal, outcome)
        for skip in outcome.refusals:
            terminal.note(msg("not repaired: {id}: {reason}", id=skip.id, reason=skip.reason))
    return outcome


def run(context: Context) -> int:
    arguments = context.arguments
    if arguments.fix and len(arguments.ids) != 1:
        raise BadUsage(msg("--fix is chosen for one session at a time; give its id"))
    findings = context.ask(api.Diagnose(names=arguments.ids))
    outcome = _repair(context, findings) if arguments.repair or arguments.fix else None
    if outcome and outcome.done and not outcome.dry_run:
        findings = context.ask(api.Diagnose(names=arguments.ids, after_repair_of=findings))
    if context.terminal.json:
        repaired = contract.outcome(outcome) if outcome else {}
        context.terminal.answer(repaired | {"findings": [contract.finding(each) for each in findings]})
    else:
        _print(context.terminal, findings)
    if outcome and outcome.refusals and arguments.ids:
        return Refused.status
    return Failure.status if _faults(findings) else 0
