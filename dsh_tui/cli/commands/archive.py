"""Move sessions out of DSH."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("move sessions and their subagents out of DSH"),
        examples=("4f2a", "--filter 'project:webshop age>30d' --dry-run"),
        options=(
            options.ids("*"),
            options.by_filter(),
            options.dry_run(),
        ),
    )


def run(context: Context) -> int:
    arguments = context.arguments
    if bool(arguments.ids) == bool(arguments.filter):
        raise BadUsage(msg("give either some ids or --filter"))
    context.require_settings()
    outcome = change(context, api.Archive(api.Selection(ids=arguments.ids, filter=arguments.filter))).outcome
    return results.report(context.terminal, outcome, None if arguments.ids else results.unread(outcome))
