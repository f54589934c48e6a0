"""Changes ordered by key: the host proposes, the user is asked if it says so, and is told how to go back."""

from collections.abc import Callable
from functools import partial

from dsh_tui import api
from dsh_tui.api import Consent, Outcome, Proposal, Selection, Session
from dsh_tui.display import omissions, outcomes
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import wrap
from dsh_tui.errors import BadSettings, Cancelled, NoRoom
from dsh_tui.messages import Text, counted, msg
from dsh_tui.text import one_line, shorten
from dsh_tui.ui.dialogs.dialog import Question
from dsh_tui.ui.dialogs.proposal import question_about
from dsh_tui.ui.jobs import Job
from dsh_tui.ui.shell import Shell

SETTING = "setting"  # the kind of job
_MOST_NAMED = 3
_SHOWS_TITLE = ("pin", "unpin", "archive", "restore", "delete", "move")


def _selection(sessions: list[Session]) -> Selection:
    if not sessions:
        raise Cancelled  # a selection that names nothing would mean all of them
    return Selection(keys=[each.key for each in sessions])


async def confirm(shell: Shell, job: Job, proposal: Proposal, choices: dict[str, Text] | None = None) -> Outcome:
    must_ask = proposal.consent is not Consent.NONE
    if must_ask:
        await shell.ask(question_about(proposal, choices))
    return await job.commit(proposal, consented=must_ask)


async def _conclude(shell: Shell, job: Job, proposal: Proposal, *, is_answered: bool = False) -> None:
    """`is_answered` if the user has chosen this in another question."""
    if is_answered and proposal.consent is Consent.REVIEW:
        outcome = await job.commit(proposal, consented=True)
    else:
        outcome = await confirm(shell, job, proposal)
    unseen = [*proposal.warnings, *outcome.notes]
    if is_answered or proposal.consent is not Consent.NONE:
        unseen = [note for note in outcome.notes if note not in proposal.preview.notes]
    shell.adopt(await Job(shell.host, job.name).ask(api.ListSessions()))  # also if this job was cancelled
    _report(shell, outcome, unseen)


def _report(shell: Shell, outcome: Outcome, notes: list[Text]) -> None:
    passed_over = outcome.refusals or ([] if outcome.done else outcome.skipped)
    lines: list[Text] = []
    if outcome.action in _SHOWS_TITLE and len(outcome.groups) == 1 and outcome.done[0].title:
        lines.append(shorten(one_line(outcome.done[0].title), 52))
    if outcome.done and not outcome.for_good and "undoes" not in outcome.facts:
        lines.append(msg("{done} To undo, {how}.", done=outcomes.sentence(outcome), how=shell.state.how_to("undo")))
    elif outcome.done or not passed_over:
        lines.append(outcomes.sentence(outcome))
    for each in passed_over[:_MOST_NAMED]:
        lines.append(msg("{name}: {reason}.", name=shorten(each.title or each.id, 30), reason=each.reason))
    if more := len(passed_over[_MOST_NAMED:]):
        lines.append(msg("And {count:,} more.", count=more))
    lines += notes + omissions.left_out_notes(outcome.left_out, shell.state.how_to("doctor"))
    shell.tell("\n".join(map(tr, lines)), "warning" if passed_over else "information")


async def carry_out(shell: Shell, job: Job, request: api.Request, *, is_answered: bool = False) -> None:
    async with job.proposing(request) as proposal:
        await _conclude(shell, job, proposal, is_answered=is_answered)


def start(shell: Shell, request: api.Request) -> None:
    shell.jobs.start(type(request).__name__, lambda job: carry_out(shell, job, request), about=request)


def undo(shell: Shell, entry: int | None = None) -> None:
    async def work(job: Job) -> None:
        await shell.jobs.wait_for_earlier(job)  # the last change may still be under way
        await carry_out(shell, job, api.Undo(entry))

    shell.jobs.start("Undo", work, about=entry)


def pin(shell: Shell, sessions: list[Session]) -> None:
    start(shell, api.Pin(_selection(sessions), pinned=not all(each.pinned_here for each in sessions)))


def archive(shell: Shell, sessions: list[Session]) -> None:
    start(shell, api.Archive(_selection(sessions)))


def delete(shell: Shell, sessions: list[Session]) -> None:
    start(shell, api.Delete(_selection(sessions)))


def restore(shell: Shell, sessions: list[Session]) -> None:
    selection = _selection(sessions)

    async def work(job: Job) -> None:
        async with job.proposing(api.Restore(selection)) as proposal:
            if not (earlier := proposal.preview.facts["left_behind"]):
                return await _conclude(shell, job, proposal)
            text = counted(
                "{count:,} subagent of it went to the archive earlier. Bring them back too?",
                "{count:,} subagents of it went to the archive earlier. Bring them back too?",
                len(earlier),
            )
            choices: dict[str, Text] = {"y": msg("With them"), "w": msg("Without")}
            if await shell.ask(Question(title=msg("Restore"), content=partial(wrap, text), choices=choices)) == "w":
                return await _conclude(shell, job, proposal, is_answered=True)
        return await carry_out(shell, job, api.Restore(selection, with_earlier_subagents=True), is_answered=True)

    shell.jobs.start("Restore", work, about=selection)


def vacuum(shell: Shell, sessions: list[Session] | None) -> None:
    """None for all of them."""
    selection = Selection() if sessions is None else _selection(sessions)

    async def work(job: Job) -> None:
        try:
            await carry_out(shell, job, api.Vacuum(selection))
        except NoRoom:
            text = msg(
                "The disk has no room for the new logs beside their originals. Without backups, one log's is enough."
            )
            choices: dict[str, Text] = {"y": msg("Plan it without backups")}
            await shell.ask(Question(title=msg("The disk is full"), content=partial(wrap, text), choices=choices))
            await carry_out(shell, job, api.Vacuum(selection, without_backup=True))

    shell.jobs.start("Vacuum", work, about=selection)


async def save_setting(shell: Shell, job: Job, key: str, typed: str | None) -> Outcome:
    async with job.proposing(api.SetSetting(key, typed)) as proposal:
        outcome = await confirm(shell, job, proposal, {"y": msg("Turn on") if typed == "true" else msg("Change")})
    shell.adopt()
    return outcome


def set_setting(shell: Shell, key: str, typed: str | None, *, refused: Callable[[], None] | None = None) -> None:
    """`refused` is called if the value is not a valid one."""

    async def work(job: Job) -> None:
        try:
            outcome = await save_setting(shell, job, key, typed)
        except BadSettings:
            if refused:
                refused()
            raise
        if key == "cleanup.auto" and shell.state.settings.auto:
            shell.tell(say("Automatic cleanup is on. To see or undo its runs, {how}.", how=shell.state.how_to("log")))
        elif key == "cleanup.auto":
            shell.tell(msg("Automatic cleanup is off."))
        elif reading := outcome.done[0].reason:
            shell.tell(msg("{key} is now {reading}.", key=key, reading=reading))

    shell.jobs.start(SETTING, work, about=(key, typed))
