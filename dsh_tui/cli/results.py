"""Print what a change to a home did, or would do."""

from collections import Counter

from dsh_tui.api import NOT_UNDOABLE, Json, Outcome, Skip
from dsh_tui.cli.labels import label
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display import contract
from dsh_tui.display.language import say, tr
from dsh_tui.errors import Refused
from dsh_tui.messages import Text, msg
from dsh_tui.text import one_line
lazy from dsh_tui.display import outcomes

_MOST_SKIPS_SHOWN = 20


def _print_passed_over(terminal: Terminal, outcome: Outcome) -> None:
    passed_over = [skip for skip in outcome.skipped if not skip.refused]
    shown = passed_over if outcome.dry_run and outcome.action == "archive" else passed_over[:_MOST_SKIPS_SHOWN]
    stays = (f"  {say('stays:')} ", "fair")
    terminal.show([stays, (f"{label(each.id, each.title)}  ", ""), (tr(each.reason), "muted")] for each in shown)
    for reason, count in Counter(tr(each.reason) for each in passed_over[len(shown) :]).most_common():
        terminal.print("  " + say("{count:,} more stay: {reason}", count=count, reason=reason), "muted")


def _summary(outcome: Outcome) -> str:
    sentence = outcomes.sentence(outcome)
    if outcome.entry and outcome.done and outcome.action not in NOT_UNDOABLE and not outcome.for_good:
        return say("{done} To reverse it: {command}", done=sentence, command=f"dsh-tui undo {outcome.entry}")
    return sentence


def print_outcome(terminal: Terminal, outcome: Outcome) -> None:
    terminal.show(
        [(f"  {label(each.id, each.title)}  ", ""), (outcomes.detail_of(each), "muted")] for each in outcome.done
    )
    _print_passed_over(terminal, outcome)
    if outcome.done or not outcome.refusals:
        terminal.print(_summary(outcome), "bold")
    for note in outcome.notes:
        terminal.print(note)


def _refusal(refusals: list[Skip]) -> Refused:
    lines: list[Text] = [msg("{id}: {reason}", id=one_line(each.id), reason=each.reason) for each in refusals]
    return Refused(_one_below_another(lines))


def _one_below_another(lines: list[Text]) -> Text:
    """By halves, since there can be more lines than calls can be nested."""
    if len(lines) == 1:
        return lines[0]
    half = len(lines) // 2
    return msg("{above}\n{below}", above=_one_below_another(lines[:half]), below=_one_below_another(lines[half:]))


def report(terminal: Terminal, outcome: Outcome, more: Json | None = None) -> int:
    """Gives the exit status. `more` is the command's own part of the JSON."""
    refusal = _refusal(outcome.refusals) if outcome.refusals else None
    if terminal.json:
        terminal.answer(contract.outcome(outcome) | (more or {}), None if outcome.done else refusal)
    else:
        terminal.note_left_out(outcome.left_out)
        print_outcome(terminal, outcome)
        if refusal:
            terminal.fail(refusal)
    return refusal.status if refusal else 0


def unread(outcome: Outcome) -> Json:
    """For the JSON of a change that chose its sessions for itself."""
    return {"unread": contract.skipped(outcome.left_out)}
