"""Make logs smaller, or purge the backups of that."""

from argparse import Namespace

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage, Failure, NoRoom
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("make logs smaller, with nothing lost to DSH"),
        examples=("--all --dry-run", "4f2a", "--purge-backups --yes", "--filter 'size>5MB' --no-backup"),
        options=(
            option("ids", metavar="ID", nargs="*", help=say("the sessions")),
            flag("--all", help=say("every session, archived ones too")),
            option("--filter", metavar="FILTER", help=say("the sessions that match, archived ones too")),
            flag("--no-backup", help=say("keep no originals, which frees the space at once and cannot be undone")),
            flag("--purge-backups", help=say("delete the kept originals for good")),
            options.yes(),
            options.dry_run(),
        ),
    )


def _request(arguments: Namespace) -> api.Request:
    if [bool(arguments.ids), bool(arguments.filter), arguments.all, arguments.purge_backups].count(True) != 1:
        raise BadUsage(msg("give some ids, or --filter, or --all, or --purge-backups"))
    if not arguments.purge_backups:
        return api.Vacuum(api.Selection(ids=arguments.ids, filter=arguments.filter), without_backup=arguments.no_backup)
    if arguments.no_backup:
        raise BadUsage(msg("--no-backup goes with a vacuum, not with --purge-backups"))
    return api.Purge()


def run(context: Context) -> int:
    request = _request(context.arguments)
    context.require_settings()
    try:
        outcome = change(context, request).outcome
    except NoRoom as failure:
        raise Failure(msg("{cause}; --no-backup needs room for one log only", cause=failure.message)) from None
    return results.report(context.terminal, outcome, outcome.facts)
