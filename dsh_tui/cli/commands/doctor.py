"""Diagnose, and repair."""

from collections.abc import Iterator
lazy import shlex

lazy from msgspec.structs import replace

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

_MOST_LISTED = 5


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("find out why a session, or DSH, will not open"),
        examples=("", "--repair", "--release 0.2.1", "4f2a --fix cut"),
        options=(
            option("ids", metavar="ID", nargs="*", help=say("only these sessions, or the paths of findings")),
            option("--release", metavar="NAME", help=say("judge by this release of DSH, such as one to upgrade to")),
            flag("--repair", help=say("apply the repairs that lose nothing")),
            option(
                "--fix", metavar="NAME", help=say("apply the named repair to the given session, even if it loses turns")
            ),
            options.dry_run(),
        ),
    )


def _doctor(checkup: api.Checkup, *words: str) -> str:
    """The command, with the release if that was named."""
    release = ("--release", checkup.release.name) if checkup.release.basis == "named" else ()
    return shlex.join(("dsh-tui", "doctor", *release, *words))


def _offer(what: Text, command: str) -> str:
    return say("{what}: {command}", what=what, command=command)


def _advice(checkup: api.Checkup, finding: api.Finding) -> Iterator[str]:
    if finding.safe_fix:
        yield _offer(finding.remedy, _doctor(checkup, "--repair"))
        return
    if not finding.fixes:
        yield tr(finding.remedy)
        return
    if finding.title:
        yield _offer(msg("To get the work out first"), f"dsh-tui export {shlex.quote(finding.id or '')} -o .")
    name = finding.path if finding.code == "duplicate" or not finding.id else finding.id
    for fix in finding.fixes:
        yield _offer(fix.text, _doctor(checkup, name, "--fix", fix.name))


def _by_cause(findings: list[api.Finding]) -> list[list[api.Finding]]:
    groups: dict[tuple[str, Text, str], list[api.Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.cause, finding.stops), []).append(finding)
    return list(groups.values())


def _print_places(terminal: Terminal, findings: list[api.Finding]) -> None:
    for finding in findings[:_MOST_LISTED]:
        place = finding.path if finding.directory or not finding.id else f"{finding.path} ({finding.id})"
        if finding.seq is not None:
            place = say("{path}, at seq {seq}", path=place, seq=finding.seq)
        terminal.print(f"  {place}", "muted")
    if (rest := len(findings) - _MOST_LISTED) > 0:
        more = say_counted("and {count:,} more; --json lists all", "and {count:,} more; --json lists all", rest)
        terminal.print(f"  {more}", "muted")


def _print_group(terminal: Terminal, checkup: api.Checkup, group: list[api.Finding], heading: tuple[str, str]) -> None:
    """One paragraph, in which the findings that call for the same advice stand together."""
    terminal.show([[heading, (" " + tr(group[0].cause), "")]])
    by_advice: dict[tuple[str, ...], list[api.Finding]] = {}
    for finding in group:
        by_advice.setdefault(tuple(_advice(checkup, finding)), []).append(finding)
    for advice, findings in by_advice.items():
        _print_places(terminal, findings)
        for line in advice:
            terminal.print(f"  {line}")


def _heading(group: list[api.Finding]) -> tuple[str, str]:
    what, role = outcomes.STOPS[group[0].stops]
    if group[0].stops == "session" and len(group) > 1:
        return say_counted("Stops {count:,} session:", "Stops {count:,} sessions:", len(group)), f"bold {role}"
    return say("Stops {what}:", what=what), f"bold {role}"


def _print(terminal: Terminal, checkup: api.Checkup) -> None:
    for group in _by_cause(checkup.findings):
        _print_group(terminal, checkup, group, _heading(group))
    for group in _by_cause(checkup.notices):
        about = say_counted("Note on {count:,} session:", "Note on {count:,} sessions:", len(group))
        _print_group(terminal, checkup, group, (about, "bold fair"))
    terminal.print(checkup.release.explanation)
    if checkup.refused_later:
        terminal.print(_offer(checkup.warning, f"dsh-tui doctor --release {api.LATEST_RELEASE}"), "fair")
    terminal.print(checkup.verdict, "bold")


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
    query = api.Diagnose(names=arguments.ids, release=arguments.release)
    checkup = context.ask(query)
    outcome = _repair(context, checkup.findings) if arguments.repair or arguments.fix else None
    if outcome and outcome.done and not outcome.dry_run:
        after = context.ask(replace(query, after_repair_of=checkup.findings))
        checkup = checkup.updated_by(after)
    if context.terminal.json:
        repaired = contract.outcome(outcome) if outcome else {}
        context.terminal.answer(repaired | contract.checkup(checkup))
    else:
        _print(context.terminal, checkup)
    if outcome and outcome.refusals and arguments.ids:
        return Refused.status
    return Failure.status if checkup.faults else 0
