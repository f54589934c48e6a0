"""Reverse a change."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, option
from dsh_tui.display.language import say
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("reverse your last change, or an entry of the log"),
        examples=("", "12"),
        options=(
            option("entry", metavar="N", nargs="?", type=int, help=say("the entry's number in `dsh-tui log`")),
            options.dry_run(),
        ),
    )


def run(context: Context) -> int:
    outcome = change(context, api.Undo(context.arguments.entry)).outcome
    return results.report(context.terminal, outcome, outcome.facts)
