"""Logs whose frames and seqs are sound, but which a release of DSH refuses for what they say."""

import contextlib
from collections.abc import Iterator
from functools import partial

from dsh_tui.doctor.fixes import ExaminedLog, Fix
from dsh_tui.dsh import codec, frames, releases
from dsh_tui.dsh.admission.rules import LOADS_ANYWAY, Breach, Rule
from dsh_tui.dsh.admission.walk import Judge
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.strict_check import Survey
from dsh_tui.messages import Message, Text, counted, msg
lazy from dsh_tui.dsh.admission.mending import Mended, mend
lazy from dsh_tui.dsh.admission.substance import Loss

MEND = Fix("mend", msg("Put its events right, which keeps every prompt, answer, result and token count"), safe=True)
_DROP_EVENTS = "drop-events"
_CUT = "cut-turns"
FIX_NAMES = (MEND.name, _DROP_EVENTS, _CUT)


def _child_facts(children: dict[str, str], child_id: str) -> Json:
    """Nothing if its log cannot be read, since DSH then takes the parent's word."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, StopIteration):
        lines = (line for batch in frames.read_lines(children[child_id]) for line in batch)
        facts = {"childCreatedAt": codec.load(next(lines))["createdAt"]}
        rows = [codec.load(line) for line in lines if b'"subagent/descriptor"' in line]
        for row in rows:
            if row["type"] == "subagent/descriptor":
                facts |= {key: row["data"][key] for key in ("mode", "label") if key in row["data"]}
        return facts
    return {}


def judge_of(release: str, examined: ExaminedLog) -> Judge:
    return Judge(
        reader=releases.newest_format(release),
        knows_more=releases.version(release) > releases.version(releases.LATEST),
        checks_steps=releases.checks_steps(release),
        child_facts=partial(_child_facts, dict(examined.children)),
    )


def refusals(breaches: list[Breach]) -> set[Rule]:
    return {each.rule for each in breaches} - LOADS_ANYWAY


def _lost(loss: Loss) -> Text:
    said = msg(
        "prompts: {prompts:,}, answers: {answers:,}, tool results: {results:,}",
        prompts=loss.prompts,
        answers=loss.answers,
        results=loss.results,
    )
    return msg("{lost}, and some token counts", lost=said) if loss.alters_tokens else said


def _cut_text(turns: int) -> Message:
    return counted(
        "Cut the log before the turn with the fault, which loses {count:,} turn",
        "Cut the log before the turn with the fault, which loses {count:,} turns",
        turns,
    )


def _cut(lines: list[bytes], breaches: list[Breach], judge: Judge) -> tuple[Fix, Mended] | None:
    """Before the last faulty turn that leaves a log which can be mended without loss."""
    starts = []
    for at, line in enumerate(lines):
        if b'"turn/start"' in line and (row := codec.load(line))["type"] == "turn/start":
            starts.append((at, row["seq"]))
    begun = {sum(seq <= each.seq for _, seq in starts) for each in breaches if each.seq is not None}
    for count in sorted(begun - {0, 1}, reverse=True):
        mended = mend(lines[: starts[count - 1][0]], judge)
        if mended and mended.loss.is_none:
            turns = len(starts) - count + 1
            return Fix(_CUT, _cut_text(turns), lost_turns=turns), mended
    return None


def options(survey: Survey, breaches: list[Breach], judge: Judge) -> Iterator[tuple[Fix, Mended]]:
    """Each is proved: the release would open its log, and it loses what it says. The one that loses least is first."""
    lines = list(survey.lines([0, *survey.sound]))
    mended = mend(lines, judge)
    if mended and mended.loss.is_none:
        yield MEND, mended
        return
    if mended:
        text = msg("Take out the events that cannot be put right, which loses {lost}", lost=_lost(mended.loss))
        yield Fix(_DROP_EVENTS, text), mended
    if cut := _cut(lines, breaches, judge):
        yield cut


def fixes_for_breaches(survey: Survey, breaches: list[Breach], judge: Judge) -> list[Fix]:
    """A home can have thousands of old subagents. Each needs one number changed, so its proof waits for the repair."""
    if all(each.rule is Rule.DESCRIPTOR for each in breaches):
        return [MEND] if breaches else []
    return [fix for fix, _ in options(survey, breaches, judge)]
