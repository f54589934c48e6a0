"""List the sessions."""

from dsh_tui import api
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.display.language import say
lazy from dsh_tui import units
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.cli.labels import short_id
lazy from dsh_tui.display import contract, figures, lines, listing
lazy from dsh_tui.display.columns import session_columns
lazy from dsh_tui.messages import msg

_TERMS = "state: project: model: provider: kind: is: age> size> tokens> cost> health< context>"
_SORTS = ("state", "title", "project", "model", "health", "context", "tokens", "cost", "size", "age")


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("list the sessions"),
        examples=("", "state:running", "'project:webshop age>7d' --json", "--archived", "'cost>1' --sort cost"),
        options=(
            option(
                "filter", metavar="FILTER", nargs="*", help=say("words, and {terms}; a leading ! negates", terms=_TERMS)
            ),
            flag("--archived", help=say("the archived ones instead")),
            option("--sort", choices=_SORTS, metavar="KEY", help=say("one of `{keys}`", keys=" ".join(_SORTS))),
            flag("--reverse", help=say("the other way round")),
        ),
    )


def _id_length(sessions: list[api.Session]) -> int:
    ids = {each.id for each in sessions}
    return next((n for n in range(8, 64) if len({short_id(each, n) for each in ids}) == len(ids)), 64)


def _rows(context: Context, snapshot: api.Snapshot, sessions: list[api.Session], now: int) -> list[listing.Listed]:
    arguments = context.arguments
    lister = listing.Listing()
    if arguments.archived:
        lister.follow(snapshot.archived, snapshot.archived_families)
    else:
        lister.follow(snapshot.live, snapshot.families)
    lister.sort(_order(context, now) or listing.by_activity(now), reverse=arguments.reverse)
    chosen = {each.key for each in sessions}
    return lister.rows([row for row in lister.every if row.key in chosen], unfolded=None)


def _order(context: Context, now: int) -> listing.Order | None:
    columns = session_columns(lambda: now, lambda: context.prices)
    return next((each.order for each in columns if each.id == context.arguments.sort), None)


def _flat(context: Context, sessions: list[api.Session], now: int) -> list[api.Session]:
    """Each by its own figures, where a table sorts a family by those of all its members."""
    ordered = sorted(sessions, key=lambda each: (-each.last_active, each.id))
    if context.arguments.sort and (order := _order(context, now)):
        ordered.sort(key=lambda each: order(listing.alone(each)))
    return ordered[::-1] if context.arguments.reverse else ordered


def _print_table(context: Context, snapshot: api.Snapshot, sessions: list[api.Session], now: int) -> None:
    archived = context.arguments.archived
    length = _id_length(snapshot.all)
    columns = [
        lines.Column[listing.Listed](
            "id", msg("Id"), length, lambda row: [(short_id(row.session.id, length), "muted")]
        ),
        *session_columns(lambda: now, lambda: context.prices, archived=archived),
    ]
    context.terminal.show(lines.table(columns, _rows(context, snapshot, sessions, now), context.terminal.width))


def _none_found(context: Context, snapshot: api.Snapshot) -> str:
    place = str(api.DataDir(snapshot.home).archive if context.arguments.archived else snapshot.home.sessions)
    if context.arguments.filter:
        return say("No session in {place} matches.", place=place)
    return say("No session in {place}.", place=place)


def _counts(context: Context, snapshot: api.Snapshot, shown: int) -> str:
    counts = [say("{count:,} shown", count=shown)] if context.arguments.filter else []
    counts += [text for text, _ in figures.activity(snapshot.stats)]
    counts += figures.holdings(snapshot.stats, context.ask(api.WeighBackups()))
    return " · ".join(counts)


def run(context: Context) -> None:
    arguments = context.arguments
    terminal = context.terminal
    snapshot = context.snapshot(only_live=terminal.json and not arguments.archived)  # a table counts both
    families = snapshot.archived_families if arguments.archived else snapshot.families
    now = units.now()
    sessions = families.all
    if arguments.filter:
        matcher = api.Filter(" ".join(arguments.filter), families, now, prices=context.prices)
        sessions = matcher.select(sessions, lambda each: each)
    left_out = snapshot.left_out(families.all)  # a filter may have missed what is not read
    if terminal.json:
        listed = [contract.encoded(contract.session(each, context.prices)) for each in _flat(context, sessions, now)]
        terminal.answer({"home": str(snapshot.home.root), "sessions": listed, "skipped": contract.skipped(left_out)})
        return
    if sessions:
        _print_table(context, snapshot, sessions, now)
    else:
        terminal.print(_none_found(context, snapshot))
    terminal.print(_counts(context, snapshot, len(sessions)), "muted")
    terminal.note_left_out(left_out)
