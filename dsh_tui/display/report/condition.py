"""The sections on health and on the context."""

from collections.abc import Iterator

from dsh_tui import units
from dsh_tui.api import FEW_REQUESTS, Health, Session, StateName
from dsh_tui.display import words
from dsh_tui.display.figures import percent
from dsh_tui.display.language import say, say_counted
from dsh_tui.display.lines import (
    TIER_ROLES,
    Line,
    cells,
    fit,
    gauge,
    heading,
    padded,
    widest,
    wrap,
)
from dsh_tui.display.report.subject import Subject
from dsh_tui.display.words import word
from dsh_tui.messages import Message, counted, msg

_NEARLY_FULL = 0.8
_FILLING = 0.6
_FEW_HITS = 0.75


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
