"""Bring archived sessions back."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag
from dsh_tui.display.language import say
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("bring archived sessions back"),
        examples=("4f2a", "4f2a --subagents"),
        options=(
            options.ids("+"),
            flag("--subagents", help=say("also those of its subagents that were archived earlier")),
            options.dry_run(),
        ),
    )


def run(context: Context) -> int:
    arguments = context.arguments
    request = api.Restore(api.Selection(ids=arguments.ids), with_earlier_subagents=arguments.subagents)
    return results.report(context.terminal, change(context, request).outcome)
