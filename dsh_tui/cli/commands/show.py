"""Report on one session."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis
from dsh_tui.display.language import say
lazy from dsh_tui import units
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, report

_WIDEST = 72


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("report on one session"),
        examples=("4f2a", "4f2a --json"),
        options=(options.one_id(),),
    )


def run(context: Context) -> None:
    terminal = context.terminal
    snapshot = context.snapshot()
    session = snapshot.find(context.arguments.id)
    found = context.ask(api.ReadReport(session.key))
    if terminal.json:
        value = contract.full_session(session, found.report, snapshot, context.prices)
        terminal.answer(value | {"skipped": contract.skipped(found.left_out)})
        return
    subject = report.Subject(session, snapshot, context.prices, found.report, units.now(), context.arguments.id)
    width = min(terminal.width, _WIDEST)
    terminal.show([[(session.title, "bold")], *report.status(subject, width)])
    for section in (
        report.health,
        report.context,
        report.tokens,
        report.latency,
        report.tools_by_tokens,
        report.tools_by_time,
        report.cache_misses,
        report.facts,
    ):
        terminal.show([[], *section(subject, width)])
    terminal.note_left_out(found.left_out)
