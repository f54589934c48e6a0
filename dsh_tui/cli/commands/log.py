"""Print the journal."""

from dsh_tui import api
from dsh_tui.cli.command import Synopsis, option
from dsh_tui.display.language import say
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, lines, outcomes
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("list every action, refusal and error"),
        examples=("", "-n 10 --json"),
        options=(option("-n", "--limit", type=int, default=0, metavar="N", help=say("only the last N entries")),),
    )


def run(context: Context) -> None:
    terminal = context.terminal
    entries = context.ask(api.ReadJournal())
    undone = api.undone(entries)
    limit = context.arguments.limit
    shown = entries[-limit:] if limit > 0 else entries
    if terminal.json:
        terminal.answer({"entries": [contract.entry(each, undone=each.number in undone) for each in shown]})
    elif shown:
        terminal.show(lines.table(outcomes.entry_columns(undone), shown, terminal.width))
    else:
        terminal.print(msg("Nothing has been changed in this home."))
