"""Give sessions another working directory."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, option
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("have DSH resume sessions in another directory"),
        examples=(
            "4f2a --to ~/code/webshop",
            "--from ~/code/shop --to ~/code/webshop --dry-run",
            r"--from 'C:\Users\me\code' --to /srv/code",
        ),
        options=(
            options.ids("*"),
            option("--from", dest="under", metavar="OLD", help=say("instead of ids: all sessions under this path")),
            option("--to", metavar="DIR", help=say("the new directory, which must exist")),
            options.dry_run(),
        ),
    )


def run(context: Context) -> int:
    arguments = context.arguments
    if arguments.to is None:
        raise BadUsage(msg("give the new directory with --to"))
    context.require_settings()
    outcome = change(context, api.Move(arguments.to, api.Selection(ids=arguments.ids), arguments.under)).outcome
    return results.report(context.terminal, outcome, None if arguments.ids else results.unread(outcome))
