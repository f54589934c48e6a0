"""Why a session, or DSH itself, will not open."""

import contextlib
import os
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.backups import all_backups
from dsh_tui.changes.dsh_records import shared_rows
from dsh_tui.doctor.duplicates import PROMOTE, lossless_fix, setting_aside
from dsh_tui.doctor.fixes import ExaminedLog, Fix, fixes_for
from dsh_tui.dsh import storages
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.frames import is_compressed, read_lines
from dsh_tui.dsh.home import SessionFiles, decode_id, encode_id, log_name, project_key, walk
from dsh_tui.dsh.problems import Problem
from dsh_tui.dsh.rows import parse_header
from dsh_tui.dsh.strict_check import Survey
from dsh_tui.errors import Failure, describe
from dsh_tui.messages import Message, Text, clauses, counted, msg
from dsh_tui.workers import Progress, map_in_processes, no_progress

type Stops = Literal["nothing", "session", "dsh"]

_SET_ASIDE = Fix("set-aside", msg("Move the whole session out to the backups"))
_MOVE_OUT = Fix("move-out", msg("Move it out to the backups"), safe=True)


class Finding(Struct):
    code: str
    path: str
    cause: Text
    stops: Stops
    advice: Text = ""
    fixes: list[Fix] = []
    id: str | None = None
    title: str = ""
    patient: ExaminedLog | None = None
    target: str | None = None  # where it belongs

    @property
    def safe_fix(self) -> Fix | None:
        return next((fix for fix in self.fixes if fix.safe), None)

    @property
    def remedy(self) -> Text:
        if self.advice or not self.fixes:
            return self.advice
        if self.safe_fix:
            return self.safe_fix.text
        choices = [fix.text for fix in self.fixes]
        return reduce(lambda first, second: msg("{first}; or {second}", first=first, second=second), choices)

    @property
    def directory(self) -> str | None:
        """That of its session."""
        return self.patient.files.directory if self.patient else None


class _Examined(NamedTuple):
    header: Json | None
    problems: list[Problem]
    torn: bool = False
    fixes: list[Fix] = []
    blank: bool = False
    error: Text = ""


def _examine(patient: ExaminedLog) -> _Examined | None:
    """None if it has been moved meanwhile."""
    try:
        survey = Survey(patient.files.log)
        faulty = survey.problems or not survey.header
        blank = not survey.events and all(each.code == "zeros" for each in survey.problems) and not survey.header
        return _Examined(
            survey.header, survey.problems, survey.torn, fixes_for(survey, patient) if faulty else [], blank
        )
    except FileNotFoundError:
        return None
    except OSError as error:
        return _Examined(None, [], error=describe(error))


def _patients(snapshot: Snapshot, data_dir: DataDir) -> list[ExaminedLog]:
    cwds = {project_key(each.header.cwd): each.header.cwd for each in snapshot.all}
    originals: dict[str, list[str]] = {}
    for directory, backup in all_backups(data_dir):
        if backup.id and backup.log and backup.action == "vacuum":
            originals.setdefault(encode_id(backup.id), []).append(str(directory / f"{backup.log}.orig"))
    patients = []
    for files in [*walk(snapshot.home.sessions, []), *(each.files for each in snapshot.archived.values())]:
        project, name = Path(files.directory).parts[-2:]
        patients.append(ExaminedLog(files, decode_id(name), cwds.get(project), tuple(originals.get(name, ()))))
    return patients


def diagnose(
    snapshot: Snapshot, data_dir: DataDir, only: set[str] | None = None, progress: Progress = no_progress
) -> list[Finding]:
    """Every row of every log is parsed, which a listing does not do. `only` names session directories."""
    everyone = _patients(snapshot, data_dir)
    patients = [each for each in everyone if only is None or each.files.directory in only]
    live_logs = [each.files.log for each in everyone if each.files.directory not in snapshot.archived]
    compressed = 2 * sum(is_compressed(log) for log in live_logs) >= len(live_logs)
    findings, remaining = list(_in_the_home(snapshot)), iter(enumerate(patients, 1))
    with contextlib.closing(map_in_processes(_examine, patients, lambda each: 3 * each.files.stamp[1])) as results:
        for batch in results:
            for examined, (done, patient) in zip(batch, remaining, strict=False):
                findings += _about(patient, examined, snapshot, compressed) if examined else []
                progress(done, len(patients))
    return sorted(findings, key=lambda finding: (("dsh", "session", "nothing").index(finding.stops), finding.path))


def _about(patient: ExaminedLog, examined: _Examined, snapshot: Snapshot, compressed: bool) -> list[Finding]:
    session = snapshot.get(patient.files.directory)
    found = list(_in_the_log(patient.files, examined, session))
    if examined.header and not (session and session.archived):
        found += _in_the_layout(snapshot, patient.files, examined.header, compressed)
    for finding in found:
        finding.patient = patient
        finding.id, finding.title = (session.id, session.title) if session else (patient.id, "")
    return found


def _on_older_lists(cause: Text) -> Message:
    return msg("{cause}; on DSH before 0.2 this also breaks the whole session list", cause=cause)


def _about_a_blank_log(files: SessionFiles) -> Finding:
    has_zeros = files.stamp[1] > 0
    cause = _on_older_lists(msg("the log is all zeros")) if has_zeros else msg("the log is empty")
    if files.superseded:
        cause = msg("{cause}, and hides the generation below it", cause=cause)
    return Finding("empty", files.log, cause, "dsh" if has_zeros else "session", fixes=[_MOVE_OUT])


def _about_damage(log: str, examined: _Examined, *, is_archived: bool) -> Finding:
    problems = examined.problems
    if not examined.header:
        others = [each for each in problems if each.code != "shared-frame"]
        problems = [Problem("no-header", msg("the log has no header")), *others]
    fixes = list(examined.fixes)
    if not (is_archived or any(fix.safe for fix in fixes)):
        fixes.append(_SET_ASIDE)
    code = problems[0].code
    cause = clauses(each.message for each in problems)
    advice: Text = "" if fixes else msg("Export it to get the work out")
    if code in ("no-header", "shared-frame") and not is_archived:
        return Finding(code, log, _on_older_lists(cause), "dsh", advice, fixes)
    return Finding(code, log, cause, "session", advice, fixes)


def _in_the_log(files: SessionFiles, examined: _Examined, session: Session | None) -> Iterator[Finding]:
    log = files.log
    if examined.error:
        yield Finding("unreadable", log, examined.error, "session", msg("Give the file back its owner and mode 0600"))
    elif examined.blank and not examined.torn:
        yield _about_a_blank_log(files)
    elif examined.problems or not examined.header:
        yield _about_damage(log, examined, is_archived=bool(session and session.archived))
    elif examined.torn and not (session and (session.holder or session.writer_unseen)):
        yield Finding(
            "torn", log, msg("the last write is incomplete"), "nothing", msg("None: DSH mends it when it next writes")
        )
    if session:
        yield from _from_the_scan(session, examined)


def _from_the_scan(session: Session, examined: _Examined) -> Iterator[Finding]:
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
        elif problem.code == "bad-row" and not examined.problems:
            advice = msg(
                "None: DSH may well load it, but our figures leave that event out, and no rule or vacuum takes it"
            )
            yield Finding("bad-event", log, problem.message, "nothing", advice)


def _rightful_place(snapshot: Snapshot, cwd: str | None, session_id: str) -> str:
    return str(snapshot.home.sessions / project_key(cwd) / encode_id(session_id))


def _is_in_place(snapshot: Snapshot, directory: str, cwd: str | None, session_id: str) -> bool:
    """Also by way of a link, and on macOS, where projects that differ only in case share a directory."""
    place = _rightful_place(snapshot, cwd, session_id)
    return place == directory or (os.path.exists(place) and os.path.samefile(place, directory))


def _about_twins(snapshot: Snapshot, session: Session) -> Iterator[Finding]:
    twins = [each for each in snapshot.live.values() if each.id == session.id and each is not session]
    fitting = [each for each in twins if _is_in_place(snapshot, each.key, each.header.cwd, each.id)]
    fits = _is_in_place(snapshot, session.key, session.header.cwd, session.id)
    if fitting and not fits and (fix := lossless_fix(session, fitting[0])):
        other = fitting[0].key
        cause = (
            msg("a longer copy of {path}", path=other) if fix is PROMOTE else msg("a second copy of {path}", path=other)
        )
        yield Finding("duplicate", session.key, cause, "dsh", fixes=[fix], target=fitting[0].files.log)
    elif rivals := [each for each in twins if each in fitting or not (fits and lossless_fix(each, session))]:
        cause = counted(
            "{path} has the same id and {count:,} turn, and nothing tells which to keep",
            "{path} has the same id and {count:,} turns, and nothing tells which to keep",
            rivals[0].summary.turns,
            path=rivals[0].key,
        )
        yield Finding("duplicate", session.key, cause, "dsh", fixes=[setting_aside(session)])


def _in_the_layout(snapshot: Snapshot, files: SessionFiles, header: Json, compressed: bool) -> Iterator[Finding]:
    log, place = files.log, _rightful_place(snapshot, header.get("cwd"), header["id"])
    session = snapshot.get(files.directory)
    if session and any(problem.code == "duplicate" for problem in session.problems):
        yield from _about_twins(snapshot, session)
    elif not _is_in_place(snapshot, files.directory, header.get("cwd"), header["id"]):
        fixes = (
            [_SET_ASIDE] if os.path.exists(place) else [Fix("relocate", msg("Move it to where it belongs"), safe=True)]
        )
        yield Finding(
            "misplaced",
            files.directory,
            msg("its header puts it at {place}", place=place),
            "dsh",
            fixes=fixes,
            target=place,
        )
    if (version := header.get("version", 0)) != files.generation:
        name = os.path.join(files.directory, log_name(version, is_compressed(log)))
        fixes = [_SET_ASIDE] if files.superseded else [Fix("relocate", msg("Rename it to match its header"), safe=True)]
        cause = msg(
            "its name says format {generation}, and its header format {version}",
            generation=files.generation,
            version=version,
        )
        yield Finding("misnamed", log, cause, "dsh", fixes=fixes, target=name)
    for odd in (each for each in (log, *files.superseded) if is_compressed(each) != compressed):
        cause = msg("a plain log among compressed ones") if compressed else msg("a compressed log among plain ones")
        target = odd + ".zstd" if compressed else odd.removesuffix(".zstd")
        if odd == log and not os.path.exists(target):
            fixes = [Fix("convert", msg("Store it as the others are")), _SET_ASIDE]
        else:
            fixes = [Fix("move-out", msg("Move this file out to the backups"))]
        yield Finding("mixed-encoding", odd, cause, "dsh", fixes=fixes, target=target)


def _id_in(log: str) -> str | None:
    with contextlib.suppress(OSError):
        for lines in read_lines(log):
            if lines:
                return header.id if (header := parse_header(lines[0])) else None
    return None


def _in_the_home(snapshot: Snapshot) -> Iterator[Finding]:
    home = snapshot.home
    for skip in snapshot.skipped:
        path = Path(skip.path)
        is_live = path.is_relative_to(home.sessions)
        if os.path.islink(path) and not os.path.exists(path):
            advice = msg("Mount the disk that it leads to, or remove the link")
            yield Finding("unreadable", skip.path, msg("a link that leads nowhere"), "nothing", advice)
        elif skip.unlisted or (os.path.isdir(path) and not os.access(path, os.R_OK | os.X_OK)):
            advice = msg("Give it back its owner and mode 0700")
            yield Finding("unreadable", skip.path, skip.reason, "dsh" if is_live else "nothing", advice)
        elif os.path.isdir(path):
            yield Finding("not-read", skip.path, skip.reason, "nothing", msg("None: it is left as it is"))
        elif is_live and len(path.relative_to(home.sessions).parts) == 2:
            cause = msg("a log lies directly in a project directory")
            yield Finding("stray", skip.path, cause, "dsh", fixes=[_MOVE_OUT], id=_id_in(skip.path))
    if snapshot.marks.error:
        advice = msg("With DSH stopped, mend the file or move it away")
        yield Finding("bad-record", str(home.storages), snapshot.marks.error, "dsh", advice)
    elif twice := storages.listed_twice(home):
        cause, advice = (
            msg("{id} is listed twice", id=twice[0]),
            msg("With DSH stopped, take one of the two out of the file"),
        )
        yield Finding("bad-record", str(storages.workspace_file(home)), cause, "dsh", advice)
    try:
        shared_rows(home)
    except Failure as error:
        advice = msg("With DSH stopped, move the file away; titles come back as sessions are opened")
        yield Finding("bad-record", str(storages.shared_cache_file(home)), describe(error), "dsh", advice)
