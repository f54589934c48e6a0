"""The one way in which a command changes anything: prepare, show, ask, commit."""

from typing import NamedTuple

from dsh_tui import units
from dsh_tui.api import Consent, Outcome, Proposal, Request
from dsh_tui.cli.context import Context
from dsh_tui.cli.labels import label
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display import outcomes, words
from dsh_tui.display.language import say, tr
from dsh_tui.display.words import word
from dsh_tui.errors import BadUsage, Cancelled, Failure, Refused
from dsh_tui.messages import counted, msg
from dsh_tui.text import cells, one_line, padded, truncate

_MOST_ARCHIVED_NAMED = 20
_LONGEST_WARNING = 2000  # it can quote a prompt


class Change(NamedTuple):
    proposal: Proposal
    outcome: Outcome  # the preview, if nothing was committed


def change(context: Context, request: Request, *, optional: bool = False) -> Change:
    """Without the consent that it needs, a change fails; an `optional` one is only left undone."""
    host = context.host
    terminal = context.terminal
    proposal = host.prepare(request, terminal.observe, dry_run=context.arguments.dry_run)
    try:
        show_warnings(terminal, proposal)
        if context.arguments.dry_run:
            return Change(proposal, proposal.preview)
        if not context.arguments.yes and (objection := _objection(terminal, proposal)):
            if optional:
                return Change(proposal, proposal.preview)
            raise objection
        return Change(proposal, host.commit(proposal.id, terminal.observe, consented=True))
    finally:
        host.discard(proposal.id)


def show_warnings(terminal: Terminal, proposal: Proposal) -> None:
    for warning in proposal.warnings:
        terminal.note(truncate(one_line(tr(warning)), _LONGEST_WARNING))
    width = max((cells(word(words.ACTIONS, each.action)) for each in proposal.consequences), default=0)
    for consequence in proposal.consequences:
        action = padded(word(words.ACTIONS, consequence.action), width)
        named = consequence.done if consequence.for_good else consequence.done[:_MOST_ARCHIVED_NAMED]
        for subject in named:
            terminal.note(f"  {action} {label(subject.id, subject.title)}")
        if more := len(consequence.done) - len(named):
            terminal.note("  " + say("and {count:,} more to archive", count=more))


def _objection(terminal: Terminal, proposal: Proposal) -> Failure | None:
    if proposal.consent in (Consent.NONE, Consent.REVIEW):
        return None
    if not terminal.can_ask:
        return _needs_yes(proposal.preview) if proposal.consent is Consent.REQUIRED else None
    if _ask(terminal, proposal):
        return None
    return Cancelled(msg("nothing was sent") if proposal.preview.action == "handoff" else msg("nothing was changed"))


def _ask(terminal: Terminal, proposal: Proposal) -> bool:
    if proposal.question:
        return terminal.ask(proposal.question)
    preview = proposal.preview
    for subject in preview.done:
        figure = outcomes.detail_of(subject) if preview.action == "vacuum" else units.size(subject.bytes)
        terminal.note(f"  {label(subject.id, subject.title)}  {figure}")
    for note in preview.notes:
        terminal.note(note)
    return terminal.ask(outcomes.last_question(preview))


def _needs_yes(preview: Outcome) -> Failure:
    if preview.action == "set":
        return BadUsage(
            msg("this has sessions deleted for good, so it needs --yes when there is no terminal to ask on")
        )
    if preview.action == "handoff":
        return Refused(
            counted(
                "DSH would first run {count:,} queued prompt, which takes --yes",
                "DSH would first run {count:,} queued prompts, which takes --yes",
                len(preview.done[0].facts["queued"]),
            )
        )
    return BadUsage(
        msg(
            "this {action} cannot be undone, so it needs --yes when there is no terminal to ask on",
            action=words.ACTIONS[preview.action],
        )
    )
