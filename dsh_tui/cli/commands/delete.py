"""Delete sessions for good."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("delete sessions for good, which frees their space"),
        examples=("4f2a", "4f2a --yes --json", "--archived --filter 'age>90d'"),
        options=(
            options.ids("*"),
            options.by_filter(),
            flag("--archived", help=say("only from the archive; by itself, all of the archive")),
            options.yes(),
            options.dry_run(),
        ),
    )


def run(context: Context) -> int:
    arguments = context.arguments
    if (arguments.ids and arguments.filter) or not (arguments.ids or arguments.filter or arguments.archived):
        raise BadUsage(msg("give either some ids or --filter, or --archived by itself"))
    context.require_settings()
    sessions = api.Selection(ids=arguments.ids, filter=arguments.filter)
    outcome = change(context, api.Delete(sessions, only_archived=arguments.archived)).outcome
    return results.report(context.terminal, outcome, None if arguments.ids else results.unread(outcome))
