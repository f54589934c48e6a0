"""One line for a status bar, with no progress and no notes beside it."""

from dsh_tui import api
from dsh_tui.cli.command import Synopsis
from dsh_tui.display.language import say
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, figures


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("print one line, for a status bar or a prompt"),
        examples=("",),
    )


def run(context: Context) -> None:
    snapshot = api.ask(context.host, api.ListSessions()).snapshot
    backup_bytes = api.ask(context.host, api.WeighBackups())
    if context.terminal.json:
        context.terminal.answer(contract.status(snapshot, backup_bytes))
        return
    parts = [text for text, role in figures.activity(snapshot.stats) if role != "muted"]
    parts += figures.sizes(snapshot.stats, backup_bytes)
    if unread := snapshot.stats.incomplete + len(snapshot.skipped):
        parts.append(say("{count:,} not read whole", count=unread))
    context.terminal.print(" · ".join(parts))
