"""Print or save a session."""

from collections.abc import Sequence

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, option
from dsh_tui.display.language import say
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract
lazy from dsh_tui.messages import Text, msg

type _Exported = tuple[api.Json, Sequence[Text], list[api.Skipped]]
"""Facts for JSON, notes for people, and what could not be read."""


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("print a session as Markdown or JSONL"),
        examples=("4f2a -o session.md", "4f2a --format jsonl | jq .type"),
        options=(
            options.one_id(),
            option("--format", choices=("md", "jsonl"), help=say("md unless FILE ends in .jsonl")),
            options.output(),
            options.no_mask(),
        ),
    )


def _save(context: Context, snapshot: api.Snapshot, export: api.Export) -> _Exported:
    outcome = api.save_export(context.host, snapshot, export, context.arguments.output, context.terminal.observe)
    return outcome.done[0].facts, outcome.notes, outcome.left_out


def _print(context: Context, export: api.Export) -> _Exported:
    terminal = context.terminal
    for_json = bytearray()
    totals = api.ExportTotals(masked=0, dropped=0, left_out=[])
    for part in context.host.query(export):
        totals = part.totals or totals
        if terminal.json:
            for_json += part.content
        else:
            terminal.write(part.content)
    facts = {"text": for_json.decode(), "masked": totals.masked, "dropped": totals.dropped}
    return facts, api.file_notes(None, totals.masked), totals.left_out


def run(context: Context) -> None:
    arguments = context.arguments
    terminal = context.terminal
    snapshot = context.snapshot()
    session = snapshot.find(arguments.id)
    format = api.ExportFormat(arguments.format or api.export_format_of(arguments.output or ""))
    export = api.Export(session.key, format, mask=not arguments.no_mask)
    to_stdout = arguments.output in (None, "-")
    facts, notes, left_out = _print(context, export) if to_stdout else _save(context, snapshot, export)
    if terminal.json:
        problems = [str(each.message) for each in session.problems]
        terminal.answer(
            {"id": session.id, "format": format, **facts, "skipped": contract.skipped(left_out), "problems": problems}
        )
        return
    for note in notes:
        terminal.note(note)
    for problem in session.problems:
        if not problem.is_loss:
            terminal.note(msg("The log has a problem: {problem}.", problem=problem.message))
    terminal.note_left_out(left_out)
