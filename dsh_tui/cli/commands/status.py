"""One line for a status bar, with no progress and no notes beside it."""

lazy import re

from dsh_tui import api
from dsh_tui.cli.command import Synopsis, option
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
lazy from dsh_tui import units
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, figures
lazy from dsh_tui.messages import msg

_FIELD = r"\{\{|\}\}|\{([^{}]*)\}|[{}]"


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("print one line, for a status bar or a prompt"),
        examples=("", "--format '{needs_you} {running} {cost_today}'"),
        options=(option("--format", metavar="TEXT", help=say("a line with any fields of the JSON in braces")),),
    )


def _money(context: Context, snapshot: api.Snapshot) -> dict[str, api.Cost | float | None]:
    seen = api.glance(snapshot, context.prices, units.now(), with_month=True)
    chosen = context.settings.current
    return {
        "cost_today": seen.today,
        "cost_per_hour": seen.last_hour,
        "cost_month": seen.month,
        "cost_month_end": seen.month_end,
        "budget_day": chosen.day_budget or None,
        "budget_month": chosen.month_budget or None,
        "budget_session": chosen.session_budget or None,
    }


def _filled(template: str, fields: dict[str, str]) -> str:
    def fill(found: re.Match[str]) -> str:
        if found[0] in ("{{", "}}"):
            return found[0][0]
        if (name := (found[1] or "").strip()) not in fields:
            known = ", ".join(fields)
            raise BadUsage(
                msg('"{field}" in --format is no field; the fields are {known}', field=found[0], known=known)
            )
        return fields[name]

    return re.sub(_FIELD, fill, template)


def _print_formatted(context: Context, snapshot: api.Snapshot, backup_bytes: int) -> None:
    currency = context.prices.currency
    counts = contract.status(snapshot, backup_bytes)
    fields = {name: str(len(value) if isinstance(value, list) else value) for name, value in counts.items()}
    for name, value in _money(context, snapshot).items():
        cost = api.Cost(value) if isinstance(value, float) else value
        fields[name] = figures.money(cost, currency) if isinstance(cost, api.Cost) else ""
    context.terminal.print(_filled(context.arguments.format, fields))


def run(context: Context) -> None:
    terminal = context.terminal
    if context.arguments.format and terminal.json:
        raise BadUsage(msg("choose either {one} or {other}", one="--format", other="--json"))
    snapshot = api.ask(context.host, api.ListSessions()).snapshot
    backup_bytes = api.ask(context.host, api.WeighBackups())
    if context.arguments.format:
        _print_formatted(context, snapshot, backup_bytes)
    elif terminal.json:
        amounts = {
            name: contract.cost(value, context.prices) if isinstance(value, api.Cost) else value
            for name, value in _money(context, snapshot).items()
        }
        terminal.answer(contract.status(snapshot, backup_bytes) | amounts)
    else:
        parts = [text for text, role in figures.activity(snapshot.stats) if role != "muted"]
        parts += figures.sizes(snapshot.stats, backup_bytes)
        if unread := snapshot.stats.incomplete + len(snapshot.skipped):
            parts.append(say("{count:,} not read whole", count=unread))
        terminal.print(" · ".join(parts))
