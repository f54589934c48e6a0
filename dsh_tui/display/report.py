"""The sections of one session's report. Each takes a width and gives lines."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.display.columns import age_label, state_label
from dsh_tui.display.figures import money, percent, unpriced_note
from dsh_tui.display.lines import TIER_ROLES, Column, Line, bar, fit, gauge, heading, side_by_side, spread, table, wrap
from dsh_tui.projection.detail import Report, ToolUse
from dsh_tui.projection.health import FEW_REQUESTS, Health
from dsh_tui.projection.spending import CacheBreak, summed
from dsh_tui.projection.state import StateName
from dsh_tui.text import plural, shorten

_FILLING, _FEW_HITS = 0.6, 0.75


class Subject(NamedTuple):
    session: Session
    snapshot: Snapshot
    prices: PriceBook
    report: Report | None  # None while the log is being read
    now: int
    how_to: Callable[[str], str]  # how the user starts an action here: a key, or a command


def _pair(label: str, value: str, width: int, role: str = "", label_role: str = "muted") -> Line:
    return spread([(label, label_role)], [(value, role)], width)


def status(subject: Subject, width: int) -> list[Line]:
    session = subject.session
    label = state_label(session.state, subject.now, 40)
    counts = f"{plural(session.summary.turns, 'turn')} · {plural(session.summary.steps, 'step')} · {session.kind}"
    lines = [spread([(label[0][0].lstrip(), label[0][1]), label[1]], [(counts, "muted")], width)]
    if session.state.activity == "approval":
        lines += wrap(f"DSH waits for your approval to use {session.state.reason}.", width, "poor")[:3]
    elif session.state.activity == "question":
        lines += wrap("DSH waits for your answer.", width, "poor")
    elif session.state.reason:
        lines += wrap(session.state.reason, width, "muted")[:3]
    if archiving := session.archived:
        how = {"key": "", "command": "", "": ""}.get(archiving.trigger, ", automatically")
        lines += wrap(f"Archived {units.local(archiving.time)}{how}: {archiving.reason}", width, "accent")
    for problem in session.problems:
        lines += wrap(f"! {problem.message}", width, "bad" if problem.is_damage else "fair")
    if session.problems:
        lines += wrap(f"For the cause and the remedy, {subject.how_to('doctor')}.", width, "muted")
    for how, other in subject.snapshot.handoff_links(session):
        lines.append(fit([(f"↳ {how} ", "accent"), (other.title, "")], width))
    return lines


def _stuck_because(session: Session) -> str:
    ending = session.summary.ending
    if ending and ending.repeats:
        return f"{ending.repeats} turns running have failed in the same way"
    return "every turn overflows the context"


def _tips(session: Session, health: Health) -> Iterator[tuple[float, str]]:
    """Each with the points that it could win back, and only where the figure bears it out."""
    spending = session.summary.spending
    if (session.context_share or 0) >= _FILLING:
        yield health.context, "The context is filling: /compact at a good point, or hand off."
    if session.summary.compactions:
        yield health.compactions, "Each compaction loses detail: restate what matters."
    if (hit := spending.warm_cache_hit) is None or hit >= _FEW_HITS:
        return
    if spending.agent.requests < FEW_REQUESTS:
        yield health.cache, f"Only {plural(spending.agent.requests, 'request')} so far, so the cache is still warming."
    elif hit:
        yield health.cache, "The cache misses often: avoid long pauses and model changes."
    else:
        yield health.cache, "This provider reports no cache hits at all."


def _advice(subject: Subject, health: Health | None) -> tuple[str, str]:
    session, hand_off = subject.session, subject.how_to("handoff")
    if session.state.name is StateName.STUCK:
        return f"Stuck: {_stuck_because(session)}. To carry on afresh, {hand_off}.", "bold bad"
    if health is None:
        unread = "No request could be read, so there is no score."
        return unread if session.losses else "There is no score before the first request.", "muted"
    if session.wants_handoff:
        return f"This session has degraded. To hand it off, {hand_off}.", "bold poor"
    return max(_tips(session, health), default=(0, "Nothing to do."))[1], "muted"


def health(subject: Subject, width: int) -> list[Line]:
    session, lines = subject.session, [heading("Health", width)]
    if found := session.health:
        role, summary = TIER_ROLES[found.tier], session.summary
        label = f"{found.score:3} {found.tier.capitalize():12}"
        lines.append([(label, f"bold {role}"), *gauge(found.score / 100, width - len(label), role)])
        hit = summary.spending.warm_cache_hit
        causes = {
            "context": f"{percent(session.context_share)} full" if summary.window else "window unknown",
            "compactions": f"{summary.compactions or 'none'} so far",
            "cache": "one request" if hit is None else f"{percent(hit)} hits",
        }
        for (name, cause), lost in zip(causes.items(), found.whole_deductions(), strict=True):
            deduction = (f"{f'−{lost}' if lost else '0':>3} ", "poor" if lost >= 10 else "fair" if lost else "muted")
            lines.append(fit([deduction, (f"{name:13}", ""), (cause, "muted")], width))
    text, role = _advice(subject, session.health)
    return lines + wrap(text, width, role)


def context(subject: Subject, width: int) -> list[Line]:
    summary, share = subject.session.summary, subject.session.context_share
    used = summary.context.used
    window = f"of {units.count(summary.window)}" if summary.window else "window unknown"
    lines = [heading("Context", width, "estimate")]
    if used is None or share is None:
        lines.append([(f"{'Use unknown' if used is None else units.count(used)}, {window}", "muted")])
    else:
        role, amount = "bad" if share >= 0.8 else "poor" if share >= 0.6 else "accent", f" {units.count(used)} {window}"
        lines.append(
            [(f"{percent(share):>4} ", "bold"), *gauge(share, width - 5 - len(amount), role), (amount, "muted")]
        )
    counts = [plural(summary.compactions, "compaction")]
    counts += [f"{summary.failed_compactions} failed"] * bool(summary.failed_compactions)
    if subject.report and subject.report.prunes:
        counts.append(f"{plural(subject.report.prunes, 'result')} pruned")
    return [*lines, fit([(" · ".join(counts), "muted")], width)]


def tokens(subject: Subject, width: int) -> list[Line]:
    session, prices = subject.session, subject.prices
    own, cost = session.tokens, subject.prices.of(subject.session)
    lines = [
        heading("Tokens", width, "its own, not inherited" if session.header.seeded else ""),
        _pair("Uncached input", f"{own.input:,}", width),
        _pair("Cache read", f"{own.cache_read:,}", width),
        _pair("Cache write", f"{own.cache_write:,}", width),
        _pair("Output", f"{own.output:,}", width),
        _pair("  of it reasoning", f"{own.reasoning:,}" if own.reasoning_reports else "not reported", width, "muted"),
        _pair("Total", f"{own.total:,}", width, "bold", "bold"),
        _pair("  of it compaction", f"{session.compaction_tokens.total:,}", width, "muted"),
        _pair("Cost, estimated", money(cost, prices.currency), width, "bold"),
    ]
    if cost.unpriced_tokens and cost.priced_tokens:
        lines += wrap(unpriced_note(cost), width, "muted", 2)
    if len(family := subject.snapshot.families_of(session).tree(session)) > 1:
        spent = units.count(summed(each.tokens for each in family).total)
        total = f"{spent} · {money(prices.of(*family), prices.currency)}"
        lines.append(_pair(f"With {plural(len(family) - 1, 'subagent')}", total, width))
    for each in family:
        if each.losses:
            whose = "its log" if each is session else f"the log of {each.title}"
            lines += wrap(f"Incomplete: {whose} could not be read whole.", width, "fair")
    return lines


def latency(subject: Subject, width: int) -> list[Line]:
    labels, values = ("LLM", "Tools", "Total active", "To first token", "Tokens a second"), ["…"] * 5
    if subject.report:
        times = subject.report.latency
        values = [units.duration(each) for each in (times.llm_ms, times.tool_ms, times.llm_ms + times.tool_ms)]
        values.append("–" if times.first_token_ms is None else units.duration(times.first_token_ms))
        values.append("–" if times.tokens_per_second is None else f"{times.tokens_per_second:,.0f}")
    each = (width - 3) // 2 if width >= 60 else width
    pairs = [_pair(label, value, each) for label, value in zip(labels, values, strict=True)]
    return [heading("Latency", width), *(pairs if each == width else side_by_side([pairs[:3], pairs[3:]], each))]


def facts(subject: Subject, width: int) -> list[Line]:
    session = subject.session
    notes = {"pinned": session.pinned_here, "pinned in DSH": session.pinned_in_dsh, "hidden in DSH": session.hidden}
    ago = age_label(subject.now - session.last_active)
    rows = {
        "Id": session.id,
        "Directory": session.header.cwd,
        "Model": " · ".join(filter(None, (session.summary.model, session.summary.provider))),
        "Parent": session.header.parent,
        "Created": units.local(session.header.created),
        "Active": f"{units.local(session.last_active)} ({ago if ago == 'now' else f'{ago} ago'})",
        "Log": f"format {session.header.format} · {units.size(session.bytes)}",
        "Unknown": session.unknown_events and f"event types: {', '.join(session.unknown_events)}",
        "Held by": session.holder and f"process {session.holder}",
        "Marks": ", ".join(name for name, holds in notes.items() if holds),
    }
    lines = [heading("Session", width)]
    for name, value in rows.items():
        parts = wrap(shorten(str(value), 600), width - 10) if value else []
        lines += [[(f"{name * (index == 0):10}", "muted"), *part] for index, part in enumerate(parts)]
    return lines


def _ranking(
    title: str,
    aside: str,
    tools: list[ToolUse],
    measure: Callable[[ToolUse], int],
    show: Callable[[int], str],
    width: int,
) -> list[Line]:
    ranked, total = sorted(tools, key=measure, reverse=True), sum(map(measure, tools)) or 1
    most, room = max(map(measure, tools), default=0) or 1, max(4, width - 49)
    columns: list[Column[ToolUse]] = [
        Column("Tool", 14, lambda tool: [(tool.name, "")], grow=1),
        Column("", room, lambda tool: bar(measure(tool) / most, room, "accent"), shed=2),
        Column(title, 7, lambda tool: [(show(measure(tool)), "")], True),
        Column("", 4, lambda tool: [(percent(measure(tool) / total), "muted")], True, shed=3),
        Column("Calls", 6, lambda tool: [(f"{tool.calls:,}", "")], True),
        Column("Errors", 6, lambda tool: [(f"{tool.errors:,}", "bad" if tool.errors else "muted")], True, shed=1),
    ]
    body = table(columns, ranked[:30], width, snug=False) if tools else [[("No tool has been called.", "muted")]]
    return [heading(f"Top tools by {title.lower()}", width, aside), *body]


def tools_by_tokens(subject: Subject, width: int) -> list[Line]:
    tools = subject.report.tools if subject.report else []
    return _ranking("Tokens", "estimate", tools, lambda tool: tool.tokens, units.count, width)


def tools_by_time(subject: Subject, width: int) -> list[Line]:
    tools = subject.report.tools if subject.report else []
    return _ranking("Time", "without waiting for you", tools, lambda tool: tool.ms, units.duration, width)


def cache_misses(subject: Subject, width: int) -> list[Line]:
    breaks, prices = subject.report.cache_breaks if subject.report else [], subject.prices
    lines = [heading("Cache misses", width, f"prices of {prices.date}")]
    if not breaks:
        return [*lines, [("The cache never broke.", "muted")]]
    missed, cost = units.count(sum(each.tokens for each in breaks)), prices.of_breaks(*breaks)
    extra = "at an unknown price" if cost.known is None else f"for about {money(cost, prices.currency)} extra"
    columns: list[Column[CacheBreak]] = [
        Column("Turn.step", 9, lambda each: [(f"{each.turn}.{each.step}", "")]),
        Column("Tokens", 6, lambda each: [(units.count(each.tokens), "")], True),
        Column("Cost", 8, lambda each: [(money(prices.of_breaks(each), prices.currency), "")], True, shed=1),
        Column("Cause", 10, lambda each: [(each.cause, "") if each.cause else ("not in the log", "muted")], grow=1),
    ]
    lines += wrap(f"It broke {plural(len(breaks), 'time')}: {missed} tokens were sent again, {extra}.", width)
    lines += table(columns, breaks[:-41:-1], width)
    return lines + [[(f"and {len(breaks) - 40:,} earlier", "muted")]] * (len(breaks) > 40)
