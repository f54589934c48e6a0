"""Archive by rule, or by ready-made group."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, option
from dsh_tui.display.language import say
lazy from dsh_tui.cli import results
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("archive what the rules say"),
        examples=("--dry-run", "", "--group blank", "--group records"),
        options=(
            option(
                "--group",
                choices=("blank", "orphans", "hidden", "largest", "records"),
                help=say("take a ready-made group instead; records are DSH's cache records that have no session"),
            ),
            options.dry_run(),
        ),
    )


def run(context: Context) -> int:
    context.require_settings(existing=True)
    outcome = change(context, api.Prune(context.arguments.group or api.RULES)).outcome
    return results.report(context.terminal, outcome, outcome.facts | results.unread(outcome))
