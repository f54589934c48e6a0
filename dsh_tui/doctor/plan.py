"""From the doctor's findings, and a fix chosen for each, to a plan."""

import os
from itertools import chain
from pathlib import Path

from dsh_tui.changes.drafts import draft_path, write_log
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import FileReplacement, Obstacle, Plan, PlanItem, Skip, Subject
from dsh_tui.doctor.duplicates import DROP_COPY, PROMOTE, lossless_fix
from dsh_tui.doctor.findings import Finding
from dsh_tui.doctor.fixes import ExaminedLog, Fix, mendings
from dsh_tui.doctor.rule_faults import FIX_NAMES, MEND, judge_of, options
from dsh_tui.dsh.admission.verdict import breaches_in
from dsh_tui.dsh.frames import read_lines
from dsh_tui.dsh.logs import is_compressed
from dsh_tui.dsh.strict_check import Survey
from dsh_tui.messages import msg
lazy from dsh_tui.dsh.admission.mending import Mended


def safe_choices(findings: list[Finding]) -> list[tuple[Finding, Fix]]:
    """Mending a log deals with all its breaches at once, and writes it anew as well."""
    mended = {finding.directory: finding for finding in findings if finding.safe_fix == MEND}
    others = [
        (finding, fix)
        for finding in findings
        if (fix := finding.safe_fix) and not (finding.directory in mended and fix.name in (MEND.name, "reframe"))
    ]
    return [*others, *((finding, MEND) for finding in mended.values())]


def plan_repair(guards: Guards, choices: list[tuple[Finding, Fix]], scratch: Path | None) -> Plan:
    """One fix for each session: the first may well move the file that a second is about."""
    plan = Plan("repair")
    treated = set[str | None]()
    for index, (finding, fix) in enumerate(choices):
        facts = {"session": finding.id, "path": finding.path, "fix": fix.name, "lost_turns": fix.lost_turns}
        subject = Subject(finding.id or finding.path, finding.title, reason=fix.text, facts=facts)
        directory = finding.directory
        if directory and directory in treated:
            plan.skipped.append(Skip(subject.id, msg("it has another fault; run the doctor again"), finding.title))
            continue
        treated.add(directory)
        session = guards.snapshot.get(directory or "")
        try:
            if directory and (obstacle := guards.against_rewrite_in(directory)):
                raise obstacle
            target = draft_path(scratch, index, finding.target or finding.path)
            if fix in (DROP_COPY, PROMOTE):
                replacement = _among_twins(guards, finding, fix, target, treated)
            else:
                replacement = _replacement_for(finding, fix, target)
        except Obstacle as met:
            plan.skipped.append(met.skip(subject, refused=True))
        else:
            plan.items.append(PlanItem([subject], [session] if session else [], replacement=replacement))
    return plan


def _among_twins(
    guards: Guards, finding: Finding, fix: Fix, target: str | None, treated: set[str | None]
) -> FileReplacement:
    misplaced = guards.snapshot.get(finding.path)
    fitting = guards.snapshot.get(os.path.dirname(finding.target or ""))
    if not (misplaced and fitting and lossless_fix(misplaced, fitting) == fix):
        raise Obstacle(msg("it has changed since it was examined"))
    if fix == DROP_COPY:
        return _replacement_for(finding, fix, target)
    if fitting.key in treated:
        raise Obstacle(msg("the other copy is being repaired; run the doctor again"))
    if obstacle := guards.against_rewrite(fitting):
        raise obstacle
    treated.add(fitting.key)
    log = fitting.files.log
    lines = chain.from_iterable(read_lines(misplaced.files.log))
    written = write_log(lines, target, misplaced.files.log, is_compressed(log))
    return FileReplacement(
        directory=fitting.key,
        log=log,
        stamp=fitting.files.stamp,
        new_log=target,
        result=written.digest,
        renumbered=True,
        aside=[misplaced.key],
    )


def _mended(examined: ExaminedLog, fix: Fix) -> Mended:
    """Made and proved again, from the log as it is now. It may lose only what the user was shown."""
    survey = Survey(examined.files.log)
    judge = judge_of(examined.release, examined)
    if survey.header and survey.whole and (breaches := breaches_in(survey.lines([0, *survey.sound]), judge)):
        for offered, mended in options(survey, breaches, judge):
            if offered == fix:
                return mended
    raise Obstacle(msg("it has changed since it was examined"))


def _replacement_for(finding: Finding, fix: Fix, target: str | None) -> FileReplacement:
    if finding.examined is None:
        return FileReplacement(aside=[finding.path])
    files = finding.examined.files
    replacement = FileReplacement(directory=files.directory, log=files.log, stamp=files.stamp)
    if fix.name in ("set-aside", "move-out"):  # a directory is never left without a log
        replacement.aside = [finding.path if fix.name == "move-out" and files.superseded else files.directory]
    elif fix.name == "relocate" and finding.target:
        replacement.moves = [(finding.path, finding.target)]
    elif fix.name == "convert" and finding.target:
        if (survey := Survey(files.log)).problems:
            raise Obstacle(msg("its log is damaged; repair that first"))
        lines = survey.lines([0, *survey.sound])
        replacement.result = write_log(lines, target, files.log, is_compressed(finding.target)).digest
        replacement.moves = [(target or "", finding.target)]
        replacement.aside = [files.log]
    elif fix.name in FIX_NAMES:
        mended = _mended(finding.examined, fix)
        replacement.result = write_log(mended.lines, target, files.log, is_compressed(files.log)).digest
        replacement.new_log = target
        replacement.renumbered = True  # even if no seq moved, DSH's cache record was made from other events
        if target and list(chain.from_iterable(read_lines(target))) != mended.lines:
            raise Obstacle(msg("the repaired log would still be faulty, so the original stays"))
    else:
        offered = {each.name: lines for each, lines in mendings(Survey(files.log), finding.examined)}
        if fix.name not in offered:
            raise Obstacle(msg("it has changed since it was examined"))
        replacement.result = write_log(offered[fix.name], target, files.log, is_compressed(files.log)).digest
        replacement.new_log = target
        replacement.renumbered = fix.name != "reframe"
    if target and replacement.result and ((written := Survey(target)).problems or not written.header):
        raise Obstacle(msg("the repaired log would still be faulty, so the original stays"))
    return replacement
