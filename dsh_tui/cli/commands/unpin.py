"""Take pins away."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis
from dsh_tui.display.language import say
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("take pins away"),
        examples=("4f2a",),
        options=(
            options.ids("+"),
            options.dry_run(),
        ),
    )


def run(context: Context) -> int:
    request = api.Pin(api.Selection(ids=context.arguments.ids), pinned=False)
    return results.report(context.terminal, change(context, request).outcome)
