"""The sections that say which session it is, and what it is doing."""

from dsh_tui import units
from dsh_tui.api import Session, StateName
from dsh_tui.display import words
from dsh_tui.display.columns import state_label
from dsh_tui.display.language import say, say_counted, tr
from dsh_tui.display.lines import (
    Line,
    fit,
    heading,
    padded,
    spread,
    widest,
    wrap,
)
from dsh_tui.display.report.subject import Subject
from dsh_tui.display.words import word
from dsh_tui.messages import msg
from dsh_tui.text import truncate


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
