"""The sections that add up tokens and time."""

from dsh_tui import units
from dsh_tui.api import summed
from dsh_tui.display.figures import money, unpriced_note
from dsh_tui.display.language import say, say_counted
from dsh_tui.display.lines import (
    Line,
    heading,
    side_by_side,
    spread,
    wrap,
)
from dsh_tui.display.report.subject import Subject
from dsh_tui.messages import msg


def _pair(label: str, value: str, width: int, role: str = "", label_role: str = "muted") -> Line:
    return spread([(label, label_role)], [(value, role)], width)


def tokens(subject: Subject, width: int) -> list[Line]:
    session = subject.session
    prices = subject.prices
    own = session.tokens
    cost = prices.of(session)
    reasoning = f"{own.reasoning:,}" if own.reasoning_reports else say("not reported")
    lines = [
        heading(msg("Tokens"), width, msg("its own, not inherited") if session.header.seeded else ""),
        _pair(say("Uncached input"), f"{own.input:,}", width),
        _pair(say("Cache read"), f"{own.cache_read:,}", width),
        _pair(say("Cache write"), f"{own.cache_write:,}", width),
        _pair(say("Output"), f"{own.output:,}", width),
        _pair("  " + say("of it reasoning"), reasoning, width, "muted"),
        _pair(say("Total"), f"{own.total:,}", width, "bold", label_role="bold"),
        _pair("  " + say("of it compaction"), f"{session.compaction_tokens.total:,}", width, "muted"),
        _pair(say("Cost, estimated"), money(cost, prices.currency), width, "bold"),
    ]
    if cost.unpriced_tokens and cost.priced_tokens:
        lines += wrap(unpriced_note(cost), width, "muted", indent=2)
    if cost.assumed_tokens:
        lines += wrap(msg("≈ assumes the maker's price"), width, "muted", indent=2)
    family = subject.snapshot.families_of(session).tree(session)
    if len(family) > 1:
        label = say_counted("With {count:,} subagent", "With {count:,} subagents", len(family) - 1)
        spent = units.count(summed(each.tokens for each in family).total)
        lines.append(_pair(label, f"{spent} · {money(prices.of(*family), prices.currency)}", width))
    if session.losses:
        lines += wrap(msg("Incomplete: its log could not be read whole."), width, "fair")
    for each in family[1:]:
        if each.losses:
            lines += wrap(
                msg("Incomplete: the log of {title} could not be read whole.", title=each.title), width, "fair"
            )
    return lines


def latency(subject: Subject, width: int) -> list[Line]:
    labels = (say("LLM"), say("Tools"), say("Total active"), say("To first token"), say("Tokens a second"))
    values = ["…"] * len(labels)
    if subject.report:
        times = subject.report.latency
        values = [units.duration(each) for each in (times.llm_ms, times.tool_ms, times.llm_ms + times.tool_ms)]
        values.append("–" if times.first_token_ms is None else units.duration(times.first_token_ms))
        values.append("–" if times.tokens_per_second is None else f"{times.tokens_per_second:,.0f}")
    each = (width - 3) // 2 if width >= 60 else width
    pairs = [_pair(label, value, each) for label, value in zip(labels, values, strict=True)]
    body = pairs if each == width else side_by_side([pairs[:3], pairs[3:]], each)
    return [heading(msg("Latency"), width), *body]
