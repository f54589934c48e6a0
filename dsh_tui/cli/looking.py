"""list, show, status and usage. What only tables need is imported late, so that JSON does not pay for it."""

from collections.abc import Iterable
from datetime import date
lazy import csv
lazy import io

import msgspec

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.cli.context import Context
from dsh_tui.display import contract, figures
from dsh_tui.dsh.codec import Json, dump
from dsh_tui.dsh.home import Skipped
from dsh_tui.dsh.problems import Problem
from dsh_tui.errors import BadUsage
from dsh_tui.text import one_line
lazy from dsh_tui.catalog.filter import Filter
lazy from dsh_tui.catalog.session_reader import read_report
lazy from dsh_tui.catalog.usage import parse_period, usage
lazy from dsh_tui.display import lines, listing, report, spending
lazy from dsh_tui.display.columns import session_columns


def note_skipped(context: Context, entries: Iterable[Skipped]) -> None:
    for each in entries:
        context.terminal.note(f"skipped {'part of ' if each.id else ''}{one_line(each.path)}: {each.reason}")


def short_id(session_id: str, length: int = 8) -> str:
    return session_id.removeprefix("session-")[:length]


def _id_length(sessions: list[Session]) -> int:
    ids = {each.id for each in sessions}
    return next((n for n in range(8, 64) if len({short_id(each, n) for each in ids}) == len(ids)), 64)


def run_list(context: Context) -> None:
    arguments, terminal = context.arguments, context.terminal
    only_live = terminal.json and not arguments.archived  # a table ends with the counts of both
    snapshot = context.glance(terminal.progress("Reading logs")) if only_live else context.scan()
    families, now = snapshot.archived_families if arguments.archived else snapshot.families, units.now()
    sessions = families.all
    if arguments.filter:
        sessions = Filter(" ".join(arguments.filter), families, now).select(sessions, lambda each: each)
    skipped = snapshot.left_out(families.all)  # a filter may have missed what is not read
    if terminal.json:
        newest_first = sorted(sessions, key=lambda each: (-each.last_active, each.id))
        # Encoded one by one, so that thousands of dictionaries never exist at once.
        listed = [msgspec.Raw(dump(contract.session(each, context.prices))) for each in newest_first]
        terminal.answer({"home": str(snapshot.home.root), "sessions": listed, "skipped": contract.skipped(skipped)})
        return
    length = _id_length(snapshot.all)
    columns = [
        lines.Column[listing.Listed]("id", "Id", length, lambda row: [(short_id(row.session.id, length), "muted")]),
        *session_columns(lambda: now, lambda: context.prices, arguments.archived),
    ]
    if sessions:
        lister = listing.Listing()
        lister.follow(snapshot.archived if arguments.archived else snapshot.live, families)
        lister.sort(listing.by_activity(now))
        chosen = {each.key for each in sessions}
        rows = lister.rows([row for row in lister.every if row.key in chosen], None)
        terminal.show(lines.table(columns, rows, terminal.width))
    else:
        where = context.catalog.data_dir.archive if arguments.archived else snapshot.home.sessions
        terminal.say(f"No session in {where}{' matches' * bool(arguments.filter)}.")
    counts = [text for text, _ in figures.activity(snapshot.stats)]
    counts += figures.holdings(snapshot.stats, context.catalog.data_dir.backup_bytes())
    terminal.say(" · ".join([f"{len(sessions):,} shown"] * bool(arguments.filter) + counts), "muted")
    note_skipped(context, skipped)


def run_show(context: Context) -> None:
    terminal, snapshot = context.terminal, context.scan()
    session = snapshot.find(context.arguments.id)
    noticed: list[Problem] = []
    details = read_report(session.log, noticed)
    subagents = snapshot.families_of(session).tree(session)[1:]
    skipped = session.left_out(noticed) + [entry for each in subagents for entry in each.left_out()]
    if terminal.json:
        value = contract.full_session(session, details, snapshot, context.prices)
        terminal.answer(value | {"skipped": contract.skipped(skipped)})
        return

    subject, width = (
        report.Subject(session, snapshot, context.prices, details, units.now(), context.arguments.id),
        min(terminal.width, 72),
    )
    terminal.show([[(session.title, "bold")], *report.status(subject, width)])
    sections = (
        report.health,
        report.context,
        report.tokens,
        report.latency,
        report.tools_by_tokens,
        report.tools_by_time,
    )
    for section in (*sections, report.cache_misses, report.facts):
        terminal.show([[], *section(subject, width)])
    note_skipped(context, skipped)


def run_status(context: Context) -> None:
    snapshot, backup_bytes = context.catalog.refresh(), context.catalog.data_dir.backup_bytes()
    if context.terminal.json:
        context.terminal.answer(contract.status(snapshot, backup_bytes))
        return
    parts = [text for text, role in figures.activity(snapshot.stats) if role != "muted"]
    parts += figures.sizes(snapshot.stats, backup_bytes)
    if unread := snapshot.stats.incomplete + len(snapshot.skipped):  # only counted, since this line goes in a prompt
        parts.append(f"{unread:,} not read whole")
    context.terminal.say(" · ".join(parts))


def _as_csv(by: str, rows: list[Json]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    counts = ("input", "cache_read", "cache_write", "output", "reasoning", "total")
    writer.writerow([by, "sessions", "requests", *counts, "cache_hit", "cost", "currency", "unpriced_tokens"])
    for row in rows:
        key = one_line(row["key"])
        key = f"'{key}" if key.lstrip().startswith(("=", "+", "-", "@")) else key  # or a spreadsheet would run it
        writer.writerow(
            [
                key,
                row["sessions"],
                row["requests"],
                *map(row["tokens"].get, counts),
                row["cache_hit"],
                *row["cost"].values(),
            ]
        )
    return text.getvalue().encode()


def run_usage(context: Context) -> None:
    arguments, terminal, today = context.arguments, context.terminal, date.today()
    if arguments.csv and terminal.json:
        raise BadUsage("choose either --csv or --json")
    period = parse_period(arguments.since, arguments.until, today)
    context.require_settings()
    snapshot, prices = context.scan(), context.prices
    result = usage(snapshot, prices, arguments.by, period, today)
    rows = [contract.usage_group(row, prices) for row in result.rows]
    for error in snapshot.errors:
        terminal.note(f"dsh-tui: {error}")
    if terminal.json:
        total, previous = (each and contract.usage_group(each, prices) for each in (result.total, result.previous))
        about = {"by": arguments.by, **period._asdict(), "prices_date": prices.date}
        skipped = contract.skipped(result.skipped)
        terminal.answer(about | {"rows": rows, "total": total, "previous": previous, "skipped": skipped})
        return
    if arguments.csv:
        terminal.write(_as_csv(arguments.by, rows))
    else:
        columns = spending.usage_columns(arguments.by, prices.currency)
        terminal.show(
            [
                *lines.table(columns, [*result.rows, result.total], terminal.width),
                [],
                spending.headline(result, prices.currency),
            ]
        )
        terminal.say(spending.disclaimer(result, prices), "muted")
    note_skipped(context, result.skipped)
