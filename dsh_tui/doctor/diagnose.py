"""Why a session, or DSH itself, will not open."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.backups import all_backups
from dsh_tui.doctor.findings import MOVE_OUT, SET_ASIDE, Finding
from dsh_tui.doctor.fixes import ExaminedLog, Fix, fixes_for
from dsh_tui.doctor.home_faults import in_the_home
from dsh_tui.doctor.layout_faults import in_the_layout
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.home import SessionFiles, decode_id, encode_id, project_key, walk
from dsh_tui.dsh.logs import is_compressed
from dsh_tui.dsh.problems import Problem
from dsh_tui.dsh.strict_check import Survey
from dsh_tui.errors import describe
from dsh_tui.messages import Message, Text, clauses, msg
from dsh_tui.workers import Progress, map_in_processes, no_progress

__all__ = ["Finding", "diagnose"]


class _Verdict(NamedTuple):
    header: Json | None
    problems: list[Problem]
    torn: bool = False
    fixes: list[Fix] = []
    blank: bool = False
    error: Text = ""


def _examine(examined: ExaminedLog) -> _Verdict | None:
    """None if it has been moved meanwhile."""
    try:
        survey = Survey(examined.files.log)
        faulty = survey.problems or not survey.header
        blank = not survey.events and all(each.code == "zeros" for each in survey.problems) and not survey.header
        fixes = fixes_for(survey, examined) if faulty else []
        return _Verdict(survey.header, survey.problems, torn=survey.torn, fixes=fixes, blank=blank)
    except FileNotFoundError:
        return None
    except OSError as error:
        return _Verdict(header=None, problems=[], error=describe(error))


def _all_logs(snapshot: Snapshot, data_dir: DataDir) -> list[ExaminedLog]:
    cwds = {project_key(each.header.cwd): each.header.cwd for each in snapshot.all}
    originals: dict[str, list[str]] = {}
    for directory, backup in all_backups(data_dir):
        if backup.id and backup.log and backup.action == "vacuum":
            originals.setdefault(encode_id(backup.id), []).append(str(directory / f"{backup.log}.orig"))
    logs = []
    for files in [*walk(snapshot.home.sessions, []), *(each.files for each in snapshot.archived.values())]:
        project, name = Path(files.directory).parts[-2:]
        logs.append(ExaminedLog(files, decode_id(name), cwds.get(project), tuple(originals.get(name, ()))))
    return logs


def diagnose(
    snapshot: Snapshot, data_dir: DataDir, only: set[str] | None = None, progress: Progress = no_progress
) -> list[Finding]:
    """Every row of every log is parsed, which a listing does not do. `only` names session directories."""
    all_logs = _all_logs(snapshot, data_dir)
    logs = [each for each in all_logs if only is None or each.files.directory in only]
    live_logs = [each.files.log for each in all_logs if each.files.directory not in snapshot.archived]
    compressed = 2 * sum(is_compressed(log) for log in live_logs) >= len(live_logs)
    findings = list(in_the_home(snapshot))
    remaining = iter(enumerate(logs, 1))
    with contextlib.closing(map_in_processes(_examine, logs, lambda each: 3 * each.files.stamp[1])) as results:
        for batch in results:
            for verdict, (done, examined) in zip(batch, remaining, strict=False):
                if verdict:
                    findings += _about(examined, verdict, snapshot, compressed)
                progress(done, len(logs))
    return sorted(findings, key=lambda finding: (("dsh", "session", "nothing").index(finding.stops), finding.path))


def _about(examined: ExaminedLog, verdict: _Verdict, snapshot: Snapshot, compressed: bool) -> list[Finding]:
    session = snapshot.get(examined.files.directory)
    found = list(_in_the_log(examined.files, verdict, session))
    if verdict.header and not (session and session.archived):
        found += in_the_layout(snapshot, examined.files, verdict.header, compressed)
    for finding in found:
        finding.examined = examined
        finding.id = session.id if session else examined.id
        finding.title = session.title if session else ""
    return found


def _on_older_lists(cause: Text) -> Message:
    return msg("{cause}; on DSH before 0.2 this also breaks the whole session list", cause=cause)


def _about_a_blank_log(files: SessionFiles) -> Finding:
    has_zeros = files.stamp[1] > 0
    cause = _on_older_lists(msg("the log is all zeros")) if has_zeros else msg("the log is empty")
    if files.superseded:
        cause = msg("{cause}, and hides the generation below it", cause=cause)
    return Finding("empty", files.log, cause, "dsh" if has_zeros else "session", fixes=[MOVE_OUT])


def _about_damage(log: str, verdict: _Verdict, *, is_archived: bool) -> Finding:
    problems = verdict.problems
    if not verdict.header:
        others = [each for each in problems if each.code != "shared-frame"]
        problems = [Problem("no-header", msg("the log has no header")), *others]
    fixes = list(verdict.fixes)
    if not (is_archived or any(fix.safe for fix in fixes)):
        fixes.append(SET_ASIDE)
    code = problems[0].code
    cause = clauses(each.message for each in problems)
    advice: Text = "" if fixes else msg("Export it to get the work out")
    if code in ("no-header", "shared-frame") and not is_archived:
        return Finding(code, log, _on_older_lists(cause), "dsh", advice, fixes)
    return Finding(code, log, cause, "session", advice, fixes)


def _in_the_log(files: SessionFiles, verdict: _Verdict, session: Session | None) -> Iterator[Finding]:
    log = files.log
    if verdict.error:
        yield Finding("unreadable", log, verdict.error, "session", msg("Give the file back its owner and mode 0600"))
    elif verdict.blank and not verdict.torn:
        yield _about_a_blank_log(files)
    elif verdict.problems or not verdict.header:
        yield _about_damage(log, verdict, is_archived=bool(session and session.archived))
    elif verdict.torn and not (session and (session.holder or session.writer_unseen)):
        yield Finding(
            "torn", log, msg("the last write is incomplete"), "nothing", msg("None: DSH mends it when it next writes")
        )
    if session:
        yield from _from_the_scan(session, verdict)


def _from_the_scan(session: Session, verdict: _Verdict) -> Iterator[Finding]:
    """The scan decodes events, where the survey only checks their envelopes."""
    log = session.files.log
    if session.unknown_events:
        advice = msg("Open it in a DSH that has the plugin that wrote them, or in a newer one, or export it")
        yield Finding(
            "unknown-events",
            log,
            msg("unknown event types: {types}", types=", ".join(session.unknown_events)),
            "session",
            advice,
        )
    for problem in session.problems:
        if problem.code == "newer-format":
            yield Finding(problem.code, log, problem.message, "session", msg("Open it in the newer DSH that wrote it"))
        elif problem.code == "taken-over":
            yield Finding(problem.code, log, problem.message, "nothing", msg("None: DSH has the rest"))
        elif problem.code == "bad-row" and not verdict.problems:
            advice = msg(
                "None: DSH may well load it, but our figures leave that event out, and no rule or vacuum takes it"
            )
            yield Finding("bad-event", log, problem.message, "nothing", advice)
