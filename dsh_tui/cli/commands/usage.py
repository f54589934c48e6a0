"""Add up tokens and cost."""

lazy import csv
lazy import io

from dsh_tui import api
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display.language import say
from dsh_tui.errors import BadSettings, BadUsage
from dsh_tui.text import clean, one_line
lazy from dsh_tui import units
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import budget_lines, contract, heat_map, lines, spending, usage_report
lazy from dsh_tui.messages import msg

_OVER_BUDGET = 4
_GROUPINGS = "day, week, month, hour, project, model, provider, session"


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("add up tokens and cost"),
        examples=(
            "--since 7d",
            "--by project,model --since 2027-01 --until 2027-01",
            "project:webshop --markdown",
            "--heatmap",
            "--check-budget",
        ),
        options=(
            option("filter", metavar="FILTER", nargs="*", help=say("only the sessions that `list FILTER` shows")),
            option("--by", metavar="KEY", help=say("one grouping, or two with a comma: `{names}`", names=_GROUPINGS)),
            option(
                "--since", metavar="D", help=say("the first day: 2027-01-31, 2027-01, today, or 7d for the last seven")
            ),
            option("--until", metavar="D", help=say("the last day, which is included")),
            flag("--csv", help=say("print CSV")),
            flag("--markdown", help=say("print a report to hand on")),
            flag("--heatmap", help=say("by weekday and hour, with DeepSeek's peak hours")),
            flag("--check-budget", help=say("show the budgets, and exit with status 4 if one is exceeded")),
        ),
    )


def _as_json(usage: api.Usage, prices: api.PriceBook) -> api.Json:
    def row(group: api.Group) -> api.Json:
        keys = dict(zip(usage.by, group.keys, strict=True))
        title = {"title": usage.titles.get(keys["session"])} if "session" in keys else {}
        return contract.usage_group(group, prices) | {"keys": keys} | title

    return {
        "by": ",".join(usage.by),
        **usage.period._asdict(),
        "prices_date": prices.date,
        "rows": list(map(row, usage.rows)),
        "total": contract.usage_group(usage.total, prices),
        "previous": usage.previous and contract.usage_group(usage.previous, prices),
        "peak_extra": round(usage.total.cost.peak_extra, 9),
        "without_deleted": usage.passes_over_deleted,
        "skipped": contract.skipped(usage.skipped),
    }


def _inert(text: str) -> str:
    """Or a spreadsheet would run it."""
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _as_csv(usage: api.Usage, prices: api.PriceBook) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    counts = ("input", "cache_read", "cache_write", "output", "reasoning", "total")
    costs = ("cost", "currency", "unpriced_tokens", "assumed_tokens")
    writer.writerow([*usage.by, "sessions", "requests", *counts, "cache_hit", *costs])
    for group in usage.rows:
        row = contract.usage_group(group, prices)
        tokens = [row["tokens"][name] for name in counts]
        keys = map(_inert, group.keys)
        writer.writerow([*keys, row["sessions"], row["requests"], *tokens, row["cache_hit"], *row["cost"].values()])
    return text.getvalue().encode()


def _print_table(terminal: Terminal, usage: api.Usage, prices: api.PriceBook, now: int) -> None:
    if usage.by == api.WEEK_HOURS:
        table = heat_map.heat_map(usage, prices, now, min(terminal.width, 100), in_money=False)
    else:
        columns = spending.usage_columns(usage, prices.currency)
        table = lines.table(columns, [*usage.rows, usage.total], terminal.width)
    terminal.show([*table, [], spending.headline(usage, prices.currency)])
    terminal.print(spending.disclaimer(usage, prices), "muted")


def _check_budget(context: Context, snapshot: api.Snapshot, period: api.Period, now: int) -> int:
    chosen, prices, terminal = context.settings.current, context.prices, context.terminal
    if not (chosen.day_budget or chosen.month_budget or chosen.session_budget):
        raise BadSettings(msg("there is no budget to check; set one with `dsh-tui config budget.month 150`"))
    active = [each for each in snapshot.live.values() if period.holds(units.local_day(each.last_active))]
    families = api.session_standings(active, snapshot.families, prices, chosen.session_budget)
    families.sort(key=lambda each: -each.share)
    unjudged = sum(1 for each in families if each.cost.unpriced_tokens and not each.is_exceeded)
    standings = list(api.calendar_standings(api.glance(snapshot, prices, now, with_month=True), chosen))
    standings += [each for each in families if each.share >= api.WARNING_SHARE] or families[:1]
    is_exceeded = any(each.is_exceeded for each in standings)
    skipped = api.left_out_of(snapshot, period)
    if terminal.json:
        budgets = [contract.standing(each, prices) for each in standings]
        facts = {"exceeded": is_exceeded, "sessions_with_unpriced_tokens": unjudged}
        terminal.answer({"budgets": budgets, **facts, "skipped": contract.skipped(skipped)})
    else:
        terminal.show(budget_lines.standing_line(each, prices.currency) for each in standings)
        if unjudged:
            terminal.note(
                msg("Sessions that may be over their budget, with unpriced tokens: {count:,}.", count=unjudged)
            )
        terminal.note_left_out(skipped)
    return _OVER_BUDGET if is_exceeded else 0


def _refuse_clashes(context: Context) -> None:
    arguments = context.arguments
    given = {
        "--csv": arguments.csv,
        "--json": arguments.json,
        "--markdown": arguments.markdown,
        "--heatmap": arguments.heatmap,
        "--check-budget": arguments.check_budget,
        "--by": arguments.by,
        "FILTER": arguments.filter,
    }
    rivals = (
        ("--csv", "--json", "--markdown"),
        ("--heatmap", "--by", "--check-budget"),
        ("--heatmap", "--markdown", "--check-budget"),
        ("--check-budget", "--csv"),
        ("--check-budget", "FILTER"),
    )
    for names in rivals:
        if len(both := [name for name in names if given[name]]) > 1:
            raise BadUsage(msg("choose either {one} or {other}", one=both[0], other=both[1]))


def run(context: Context) -> int:
    arguments = context.arguments
    terminal = context.terminal
    _refuse_clashes(context)
    now = units.now()
    by = api.WEEK_HOURS if arguments.heatmap else api.parse_groupings(arguments.by or "day")
    period = api.parse_period(arguments.since, arguments.until, units.local_day(now))
    context.require_settings()
    snapshot = context.snapshot()
    prices = context.prices
    for error in snapshot.errors:
        terminal.warn(error)
    if arguments.check_budget:
        return _check_budget(context, snapshot, period, now)
    usage = api.usage(snapshot, prices, by, period, now, filter=" ".join(arguments.filter))
    if terminal.json:
        terminal.answer(_as_json(usage, prices))
        return 0
    if arguments.csv:
        terminal.write(_as_csv(usage, prices))
    elif arguments.markdown:
        by_session = api.usage(snapshot, prices, ("session",), period, now, filter=usage.filter)
        terminal.write(clean(usage_report.markdown(usage, by_session, prices, now)).encode())
    else:
        _print_table(terminal, usage, prices, now)
    if arguments.csv and usage.passes_over_deleted:
        terminal.note(msg("Deleted sessions are left out, since a filter cannot judge them."))
    terminal.note_left_out(usage.skipped)
    return 0
