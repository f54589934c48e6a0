"""The sections of one session's report. Each takes a width and gives lines."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.display import words
from dsh_tui.display.columns import state_label
from dsh_tui.display.figures import money, percent, unpriced_note
from dsh_tui.display.language import say, say_counted, tr
from dsh_tui.display.lines import (
    TIER_ROLES,
    Column,
    Line,
    bar,
    cells,
    fit,
    gauge,
    heading,
    padded,
    side_by_side,
    spread,
    table,
    widest,
    wrap,
)
from dsh_tui.display.words import word
from dsh_tui.messages import Message, Text, counted, msg, remedy
from dsh_tui.projection.detail import Report, ToolUse
from dsh_tui.projection.health import FEW_REQUESTS, Health
from dsh_tui.projection.spending import CacheBreak, summed
from dsh_tui.projection.state import StateName
from dsh_tui.text import truncate

_NEARLY_FULL = 0.8
_FILLING = 0.6
_FEW_HITS = 0.75
_MOST_TOOLS = 30
_MOST_BREAKS = 40


class Subject(NamedTuple):
    session: Session
    snapshot: Snapshot
    prices: PriceBook
    report: Report | None  # None while the log is being read
    now: int
    typed_id: str = ""  # what the user called it, for the commands that are suggested

    def remedy(self, action: str) -> Message:
        return remedy(action, f"dsh-tui {action} {self.typed_id or self.session.id}")


def _pair(label: str, value: str, width: int, role: str = "", label_role: str = "muted") -> Line:
    return spread([(label, label_role)], [(value, role)], width)


def _state_reason(session: Session, width: int) -> list[Line]:
    state = session.state
    if state.activity == "approval":
        return wrap(msg("DSH waits for your approval to use {tool}.", tool=state.reason), width, "poor")
    if state.activity == "question":
        return wrap(msg("DSH waits for your answer."), width, "poor")
    if state.name is StateName.STOPPED:
        return wrap(word(words.ENDINGS, state.reason), width, "muted")
    return wrap(state.reason, width, "muted") if state.reason else []


def status(subject: Subject, width: int) -> list[Line]:
    session = subject.session
    (state, role), elapsed = state_label(session.state, subject.now, width=40)
    counts = [
        say_counted("{count:,} turn", "{count:,} turns", session.summary.turns),
        say_counted("{count:,} step", "{count:,} steps", session.summary.steps),
        word(words.KINDS, session.kind),
    ]
    lines = [spread([(state.lstrip(), role), elapsed], [(" · ".join(counts), "muted")], width)]
    lines += _state_reason(session, width)[:3]
    if archived := session.archived:
        time = units.local(archived.time)
        if archived.trigger in ("key", "command", ""):
            why = msg("Archived {time}: {reason}", time=time, reason=archived.reason)
        else:
            why = msg("Archived {time}, automatically: {reason}", time=time, reason=archived.reason)
        lines += wrap(why, width, "accent")
    for problem in session.problems:
        lines += wrap(f"! {tr(problem.message)}", width, "bad" if problem.is_damage else "fair")
    if session.problems:
        lines += wrap(msg("For the cause and the remedy, {remedy}.", remedy=subject.remedy("doctor")), width, "muted")
    for how, other in subject.snapshot.handoff_links(session):
        lines.append(fit([(f"↳ {tr(how)} ", "accent"), (other.title, "")], width))
    return lines


def _stuck_because(session: Session) -> Message:
    ending = session.summary.ending
    if ending and ending.repeats:
        return msg("{count} turns running have failed in the same way", count=ending.repeats)
    return msg("every turn overflows the context")


def _tips(session: Session, health: Health) -> Iterator[tuple[float, Message]]:
    """Each with the points that it could win back, and only where the figure bears it out."""
    spending = session.summary.spending
    if (session.context_share or 0) >= _FILLING:
        yield health.context, msg("The context is filling: /compact at a good point, or hand off.")
    if session.summary.compactions:
        yield health.compactions, msg("Each compaction loses detail: restate what matters.")
    if (hit := spending.warm_cache_hit) is None or hit >= _FEW_HITS:
        return
    if spending.agent.requests < FEW_REQUESTS:
        warming = counted(
            "Only {count:,} request so far, so the cache is still warming.",
            "Only {count:,} requests so far, so the cache is still warming.",
            spending.agent.requests,
        )
        yield health.cache, warming
    elif hit:
        yield health.cache, msg("The cache misses often: avoid long pauses and model changes.")
    else:
        yield health.cache, msg("This provider reports no cache hits at all.")


def _advice(subject: Subject) -> tuple[Message, str]:
    session = subject.session
    hand_off = subject.remedy("handoff")
    if session.state.name is StateName.STUCK:
        cause = _stuck_because(session)
        return msg("Stuck: {cause}. To carry on afresh, {remedy}.", cause=cause, remedy=hand_off), "bold bad"
    if session.health is None:
        if session.losses:
            return msg("No request could be read, so there is no score."), "muted"
        return msg("There is no score before the first request."), "muted"
    if session.wants_handoff:
        return msg("This session has degraded. To hand it off, {remedy}.", remedy=hand_off), "bold poor"
    _, tip = max(_tips(session, session.health), key=lambda each: each[0], default=(0, msg("Nothing to do.")))
    return tip, "muted"


def _deduction(lost: int) -> tuple[str, str]:
    if not lost:
        return "  0 ", "muted"
    return f"{f'−{lost}':>3} ", "poor" if lost >= 10 else "fair"


def _score(session: Session, found: Health, width: int) -> list[Line]:
    summary = session.summary
    role = TIER_ROLES[found.tier]
    label = f"{found.score:3} {padded(word(words.TIERS, found.tier), widest(words.TIERS.values()) + 1)}"
    lines = [[(label, f"bold {role}"), *gauge(found.score / 100, width - cells(label), role)]]
    hit = summary.spending.warm_cache_hit
    full = say("{share} full", share=percent(session.context_share)) if summary.window else say("window unknown")
    compacted = say("{count} so far", count=summary.compactions) if summary.compactions else say("none so far")
    hits = say("one request") if hit is None else say("{share} hits", share=percent(hit))
    names = (say("context"), say("compactions"), say("cache"))
    for name, cause, lost in zip(names, (full, compacted, hits), found.whole_deductions(), strict=True):
        lines.append(fit([_deduction(lost), (padded(name, widest(names) + 2), ""), (cause, "muted")], width))
    return lines


def health(subject: Subject, width: int) -> list[Line]:
    session = subject.session
    lines = [heading(msg("Health"), width)]
    if session.health:
        lines += _score(session, session.health, width)
    advice, role = _advice(subject)
    return lines + wrap(advice, width, role)


def _context_use(session: Session, width: int) -> Line:
    used = session.summary.context.used
    window = units.count(session.summary.window or 0)
    if used is None:
        if session.summary.window:
            return [(say("Use unknown, of {window}", window=window), "muted")]
        return [(say("Use unknown, window unknown"), "muted")]
    if (share := session.context_share) is None:
        return [(say("{used}, window unknown", used=units.count(used)), "muted")]
    role = "bad" if share >= _NEARLY_FULL else "poor" if share >= _FILLING else "accent"
    amount = " " + say("{used} of {window}", used=units.count(used), window=window)
    return [(f"{percent(share):>4} ", "bold"), *gauge(share, width - 5 - cells(amount), role), (amount, "muted")]


def context(subject: Subject, width: int) -> list[Line]:
    summary = subject.session.summary
    counts = [say_counted("{count:,} compaction", "{count:,} compactions", summary.compactions)]
    if summary.failed_compactions:
        counts.append(say("{count} failed", count=summary.failed_compactions))
    if subject.report and subject.report.prunes:
        counts.append(say_counted("{count:,} result pruned", "{count:,} results pruned", subject.report.prunes))
    return [
        heading(msg("Context"), width, msg("estimate")),
        _context_use(subject.session, width),
        fit([(" · ".join(counts), "muted")], width),
    ]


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


def _last_active(subject: Subject) -> str:
    time = units.local(subject.session.last_active)
    span = subject.now - subject.session.last_active
    if span < units.MINUTE:
        return say("{time} (now)", time=time)
    return say("{time} ({age} ago)", time=time, age=units.age(span))


def facts(subject: Subject, width: int) -> list[Line]:
    session = subject.session
    header = session.header
    unknown = ", ".join(session.unknown_events)
    marks = {
        say("pinned"): session.pinned_here,
        say("pinned in DSH"): session.pinned_in_dsh,
        say("hidden in DSH"): session.hidden,
    }
    rows = {
        say("Id"): session.id,
        say("Directory"): header.cwd,
        say("Model"): " · ".join(filter(None, (session.summary.model, session.summary.provider))),
        say("Parent"): header.parent,
        say("Created"): units.local(header.created),
        say("Active"): _last_active(subject),
        say("Log"): say("format {format} · {size}", format=header.format, size=units.size(session.bytes)),
        say("Unknown"): say("event types: {types}", types=unknown) if unknown else "",
        say("Held by"): say("process {id}", id=session.holder) if session.holder else "",
        say("Marks"): ", ".join(name for name, holds in marks.items() if holds),
    }
    margin = widest(rows) + 1
    lines = [heading(msg("Session"), width)]
    for name, value in rows.items():
        if value:
            first, *others = wrap(truncate(value, 600), width - margin)
            lines.append([(padded(name, margin), "muted"), *first])
            lines += [[(" " * margin, "muted"), *other] for other in others]
    return lines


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
