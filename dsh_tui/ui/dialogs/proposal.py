"""A host's proposal as a question: what would change, what stays, and what is to be known first."""

from functools import partial

from dsh_tui import units
from dsh_tui.api import Consent, Outcome, Proposal, Subject
from dsh_tui.display import outcomes
from dsh_tui.display.language import say
from dsh_tui.display.lines import Line, spread, width_of, wrap
from dsh_tui.messages import Text, msg
from dsh_tui.text import shorten
from dsh_tui.ui.dialogs.dialog import Question

_MOST_NAMED = 300
_REWRITES = ("vacuum", "repair")


def _subject_lines(subject: Subject, action: str, width: int, *, is_head: bool) -> list[Line]:
    name = [("" if is_head else "└ ", "faint"), (subject.title or subject.id, "")]
    figure = outcomes.detail_of(subject) if action in (*_REWRITES, "move") else units.size(subject.bytes)
    aside = [(figure, "muted")]
    if width_of(aside) < width - 16:
        return [spread(name, aside, width)]
    return [name, *wrap(figure, width, "muted", indent=2)]


def _plan_lines(preview: Outcome, width: int) -> list[Line]:
    lines = wrap(outcomes.proposal(preview), width, "bold")
    if preview.for_good:
        lines += wrap(msg("There is no way back."), width, "bad")
    elif preview.action in _REWRITES:
        lines += wrap(msg("The originals are kept as backups until you purge them."), width, "muted")
    for note in preview.notes:
        lines += wrap(note, width, "fair")
    if preview.skipped:
        lines += wrap(
            msg("{count:,} will be left alone; they are listed last.", count=len(preview.skipped)), width, "muted"
        )
    lines.append([])
    named = [(subject, subject is group[0]) for group in preview.groups for subject in group]
    for subject, is_head in named[:_MOST_NAMED]:
        lines += _subject_lines(subject, preview.action, width, is_head=is_head)
    for skip in preview.skipped[:_MOST_NAMED]:
        name = shorten(skip.title or skip.id, 40)
        lines += wrap(msg("Stays: {name}: {reason}", name=name, reason=skip.reason), width, "muted")
    if more := len(named[_MOST_NAMED:]) + len(preview.skipped[_MOST_NAMED:]):
        lines.append([(say("and {count:,} more", count=more), "muted")])
    return lines


def _content(proposal: Proposal, width: int) -> list[Line]:
    lines = [line for warning in proposal.warnings for line in wrap(warning, width, "bold")]
    for preview in proposal.consequences if proposal.question else [proposal.preview]:
        if preview.done:
            lines += [[], *_plan_lines(preview, width)] if lines else _plan_lines(preview, width)
    return lines


def question_about(proposal: Proposal, choices: dict[str, Text] | None = None) -> Question:
    return Question(
        title=proposal.question or outcomes.question(proposal.preview),
        content=partial(_content, proposal),
        choices=choices or {"y": outcomes.verb(proposal.preview.action)},
        danger=proposal.consent is Consent.REQUIRED,
    )
