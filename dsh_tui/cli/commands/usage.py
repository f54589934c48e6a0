"""Add up tokens and cost."""

lazy import csv
lazy import io
lazy from datetime import date

from dsh_tui import api
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
from dsh_tui.text import one_line
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, lines, spending
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("add up tokens and cost"),
        examples=("--since 7d", "--by model --since 2027-01 --until 2027-01", "--by project --csv"),
        options=(
            option(
                "--by", choices=("day", "week", "month", "project", "model"), default="day", help=say("the grouping")
            ),
            option(
                "--since", metavar="D", help=say("the first day: 2027-01-31, 2027-01, today, or 7d for the last seven")
            ),
            option("--until", metavar="D", help=say("the last day, which is included")),
            flag("--csv", help=say("print CSV")),
        ),
    )


def _as_json(usage: api.Usage, prices: api.PriceBook) -> api.Json:
    return {
        "by": usage.by,
        **usage.period._asdict(),
        "prices_date": prices.date,
        "rows": [contract.usage_group(row, prices) for row in usage.rows],
        "total": contract.usage_group(usage.total, prices),
        "previous": usage.previous and contract.usage_group(usage.previous, prices),
        "skipped": contract.skipped(usage.skipped),
    }


def _as_csv(usage: api.Usage, prices: api.PriceBook) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    counts = ("input", "cache_read", "cache_write", "output", "reasoning", "total")
    writer.writerow([usage.by, "sessions", "requests", *counts, "cache_hit", "cost", "currency", "unpriced_tokens"])
    for group in usage.rows:
        row = contract.usage_group(group, prices)
        key = one_line(group.key)
        if key.lstrip().startswith(("=", "+", "-", "@")):  # or a spreadsheet would run it
            key = f"'{key}"
        tokens = [row["tokens"][name] for name in counts]
        writer.writerow([key, row["sessions"], row["requests"], *tokens, row["cache_hit"], *row["cost"].values()])
    return text.getvalue().encode()


def _print_table(terminal: Terminal, usage: api.Usage, prices: api.PriceBook) -> None:
    columns = spending.usage_columns(usage.by, prices.currency)
    table = lines.table(columns, [*usage.rows, usage.total], terminal.width)
    terminal.show([*table, [], spending.headline(usage, prices.currency)])
    terminal.print(spending.disclaimer(usage, prices), "muted")


def run(context: Context) -> None:
    arguments = context.arguments
    terminal = context.terminal
    if arguments.csv and terminal.json:
        raise BadUsage(msg("choose either --csv or --json"))
    today = date.today()
    period = api.parse_period(arguments.since, arguments.until, today)
    context.require_settings()
    snapshot = context.snapshot()
    usage = api.usage(snapshot, context.prices, arguments.by, period, today)
    for error in snapshot.errors:
        terminal.warn(error)
    if terminal.json:
        terminal.answer(_as_json(usage, context.prices))
        return
    if arguments.csv:
        terminal.write(_as_csv(usage, context.prices))
    else:
        _print_table(terminal, usage, context.prices)
    terminal.note_left_out(usage.skipped)
