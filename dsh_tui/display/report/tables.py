"""The sections that list tools and cache misses."""

from collections.abc import Callable

from dsh_tui import units
from dsh_tui.api import CacheBreak, PriceBook, ToolUse
from dsh_tui.display.figures import money, percent
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import (
    Column,
    Line,
    bar,
    heading,
    table,
    wrap,
)
from dsh_tui.display.report.subject import Subject
from dsh_tui.messages import Message, Text, counted, msg

_MOST_TOOLS = 30
_MOST_BREAKS = 40


def _ranking(
    subject: Subject, title: Text, measure: Callable[[ToolUse], int], show: Callable[[int], str], width: int
) -> list[Line]:
    tools = sorted(subject.report.tools if subject.report else [], key=measure, reverse=True)
    if not tools:
        return [[(say("No tool has been called."), "muted")]]
    total = sum(map(measure, tools)) or 1
    most = measure(tools[0]) or 1
    room = max(4, width - 49)

    def errors(tool: ToolUse) -> Line:
        return [(f"{tool.errors:,}", "bad" if tool.errors else "muted")]

    columns: list[Column[ToolUse]] = [
        Column("tool", msg("Tool"), 14, lambda tool: [(tool.name, "")], grow=1),
        Column("bar", "", room, lambda tool: bar(measure(tool) / most, room, "accent"), shed=2),
        Column("measure", title, 7, lambda tool: [(show(measure(tool)), "")], right=True),
        Column("share", "", 4, lambda tool: [(percent(measure(tool) / total), "muted")], right=True, shed=3),
        Column("calls", msg("Calls"), 6, lambda tool: [(f"{tool.calls:,}", "")], right=True),
        Column("errors", msg("Errors"), 6, errors, right=True, shed=1),
    ]
    return table(columns, tools[:_MOST_TOOLS], width, snug=False)


def tools_by_tokens(subject: Subject, width: int) -> list[Line]:
    ranking = _ranking(subject, msg("Tokens"), lambda tool: tool.tokens, units.count, width)
    return [heading(msg("Top tools by tokens"), width, msg("estimate")), *ranking]


def tools_by_time(subject: Subject, width: int) -> list[Line]:
    ranking = _ranking(subject, msg("Time"), lambda tool: tool.ms, units.duration, width)
    return [heading(msg("Top tools by time"), width, msg("without waiting for you")), *ranking]


def _resent(breaks: list[CacheBreak], prices: PriceBook) -> Message:
    missed = units.count(sum(each.tokens for each in breaks))
    cost = prices.of_breaks(*breaks)
    if cost.known is None:
        return counted(
            "It broke {count:,} time: {tokens} tokens were sent again, at an unknown price.",
            "It broke {count:,} times: {tokens} tokens were sent again, at an unknown price.",
            len(breaks),
            tokens=missed,
        )
    return counted(
        "It broke {count:,} time: {tokens} tokens were sent again, for about {cost} extra.",
        "It broke {count:,} times: {tokens} tokens were sent again, for about {cost} extra.",
        len(breaks),
        tokens=missed,
        cost=money(cost, prices.currency),
    )


def cache_misses(subject: Subject, width: int) -> list[Line]:
    breaks = subject.report.cache_breaks if subject.report else []
    prices = subject.prices
    lines = [heading(msg("Cache misses"), width, msg("prices of {date}", date=str(prices.date)))]
    if not breaks:
        return [*lines, [(say("The cache never broke."), "muted")]]

    def cost(miss: CacheBreak) -> Line:
        return [(money(prices.of_breaks(miss), prices.currency), "")]

    def cause(miss: CacheBreak) -> Line:
        return [(tr(miss.cause), "") if miss.cause else (say("not in the log"), "muted")]

    columns: list[Column[CacheBreak]] = [
        Column("step", msg("Turn.step"), 9, lambda miss: [(f"{miss.turn}.{miss.step}", "")]),
        Column("tokens", msg("Tokens"), 6, lambda miss: [(units.count(miss.tokens), "")], right=True),
        Column("cost", msg("Cost"), 8, cost, right=True, shed=1),
        Column("cause", msg("Cause"), 10, cause, grow=1),
    ]
    lines += wrap(_resent(breaks, prices), width)
    lines += table(columns, breaks[-_MOST_BREAKS:][::-1], width)
    if earlier := breaks[:-_MOST_BREAKS]:
        lines.append([(say("and {count:,} earlier", count=len(earlier)), "muted")])
    return lines
