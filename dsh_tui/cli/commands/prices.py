"""Show what each model in use costs, or give one a price."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
lazy from dsh_tui import units
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, lines, price_list
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("list the models in use with their prices, or set one"),
        examples=(
            "",
            "set coder-large --input 0.4 --output 1.6 --cache-read 0.02",
            "set 'team-gateway/kimi*' --like kimi-k3 --times 1.1",
            "set 'ollama/*' --free",
            "unset coder-large",
        ),
        options=(
            option("verb", nargs="?", choices=("set", "unset"), help=say("add or remove a price of your own")),
            option("pattern", metavar="NAME", nargs="?", help=say("a model or `provider/model`; * and ? are wild")),
            option("--input", metavar="N", default="", help=say("for a million uncached tokens, in your currency")),
            option("--output", metavar="N", default="", help=say("for a million tokens of output")),
            option("--cache-read", metavar="N", default="", help=say("for a million cache hits (default: as input)")),
            option(
                "--cache-write", metavar="N", default="", help=say("for a million cache writes (default: as input)")
            ),
            option("--like", metavar="NAME", default="", help=say("take the price of this model")),
            option("--times", metavar="N", default="", help=say("multiply it, for a markup or a discount")),
            flag("--free", help=say("for a subscription or a local model")),
            option("--since", metavar="D", default="", help=say("the first day on which it holds, in UTC")),
            options.dry_run(),
        ),
    )


def _list(context: Context) -> None:
    context.require_settings()
    terminal, prices = context.terminal, context.prices
    snapshot = context.snapshot()
    used = api.routes(snapshot, prices, units.now())
    idle = api.idle_prices(used, prices)
    skipped = api.left_out_of(snapshot, api.Period())
    if terminal.json:
        rows = [contract.route(each, prices) for each in used]
        unused = [{"pattern": pattern, "reason": str(why)} for pattern, why in idle.items()]
        terminal.answer(
            {"currency": prices.currency, "rows": rows, "unused": unused, "skipped": contract.skipped(skipped)}
        )
        return
    terminal.show([*lines.table(price_list.route_columns(prices.currency), used, terminal.width), []])
    for note in price_list.notes(used, prices):
        terminal.show(lines.wrap(note, terminal.width, "muted"))
    for why in idle.values():
        terminal.show(lines.wrap(why, terminal.width, "fair"))
    terminal.note_left_out(skipped)


def run(context: Context) -> None:
    arguments = context.arguments
    request = api.SetPrice(
        pattern=arguments.pattern or "",
        remove=arguments.verb == "unset",
        input=arguments.input,
        output=arguments.output,
        cache_read=arguments.cache_read,
        cache_write=arguments.cache_write,
        like=arguments.like,
        times=arguments.times,
        free=arguments.free,
        since=arguments.since,
    )
    if arguments.verb != "set" and request != api.SetPrice(pattern=request.pattern, remove=request.remove):
        raise BadUsage(msg("only `prices set` takes a price"))
    if not arguments.verb:
        _list(context)
        return
    if not arguments.pattern:
        raise BadUsage(msg("name the model, as in `dsh-tui prices set coder-large --free`"))
    outcome = change(context, request).outcome
    if context.terminal.json:
        done = [{"id": each.id, **each.facts} for each in outcome.done]
        context.terminal.answer({"done": done, "skipped": [], "dry_run": outcome.dry_run, **outcome.facts})
    else:
        for note in outcome.notes:
            context.terminal.print(note)
