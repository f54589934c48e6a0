"""Why a session, or DSH itself, will not open."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.catalog.store import Store
from dsh_tui.cleanup.backups import all_backups
from dsh_tui.cleanup.mending import Fix, Patient, fixes_for
from dsh_tui.cleanup.records import shared_rows
from dsh_tui.dsh import storages
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.frames import is_compressed, read_lines
from dsh_tui.dsh.home import SEGMENTS, SessionFiles, decode_id, encode_id, log_name, project_key, walk
from dsh_tui.dsh.problems import Problem
from dsh_tui.dsh.rows import parse_header
from dsh_tui.dsh.survey import Survey
from dsh_tui.errors import Failure, describe
from dsh_tui.files import children
from dsh_tui.workers import Progress, no_progress, spread

type Stops = Literal["nothing", "session", "dsh"]

_SET_ASIDE = Fix("set-aside", "Move the whole session out to the backups")
_MOVE_OUT = Fix("move-out", "Move it out to the backups", safe=True)


class Finding(Struct):
    code: str
    path: str
    cause: str
    stops: Stops
    advice: str = ""
    fixes: list[Fix] = []
    id: str | None = None
    title: str = ""
    patient: Patient | None = None
    target: str | None = None  # where it belongs

    @property
    def safe_fix(self) -> Fix | None:
        return next((fix for fix in self.fixes if fix.safe), None)

    @property
    def remedy(self) -> str:
        return self.advice or (self.safe_fix.text if self.safe_fix else "; or ".join(fix.text for fix in self.fixes))


class _Examined(NamedTuple):
    header: Json | None
    problems: list[Problem]
    torn: bool = False
    fixes: list[Fix] = []
    blank: bool = False
    error: str = ""


def _examine(patient: Patient) -> _Examined | None:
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


def _patients(snapshot: Snapshot, store: Store) -> list[Patient]:
    cwds = {project_key(each.header.cwd): each.header.cwd for each in snapshot.all}
    originals: dict[str, list[str]] = {}
    for directory, backup in all_backups(store):
        if backup.id and backup.log and backup.action == "vacuum":
            originals.setdefault(encode_id(backup.id), []).append(str(directory / f"{backup.log}.orig"))
    patients = []
    for files in [*walk(snapshot.home.sessions, []), *(each.files for each in snapshot.archived.values())]:
        project, name = Path(files.directory).parts[-2:]
        patients.append(Patient(files, decode_id(name), cwds.get(project), tuple(originals.get(name, ()))))
    return patients


def diagnose(
    snapshot: Snapshot, store: Store, only: set[str] | None = None, progress: Progress = no_progress
) -> list[Finding]:
    """Every row of every log is parsed, which a listing does not do. `only` names session directories."""
    everyone = _patients(snapshot, store)
    patients = [each for each in everyone if only is None or each.files.directory in only]
    live_logs = [each.files.log for each in everyone if each.files.directory not in snapshot.archived]
    compressed = 2 * sum(is_compressed(log) for log in live_logs) >= len(live_logs)
    findings, remaining = list(_in_the_home(snapshot)), iter(enumerate(patients, 1))
    with contextlib.closing(spread(_examine, patients, lambda each: 3 * each.files.stamp[1])) as results:
        for batch in results:
            for examined, (done, patient) in zip(batch, remaining, strict=False):
                findings += _about(patient, examined, snapshot, compressed) if examined else []
                progress(done, len(patients))
    return sorted(findings, key=lambda finding: (("dsh", "session", "nothing").index(finding.stops), finding.path))


def _about(patient: Patient, examined: _Examined, snapshot: Snapshot, compressed: bool) -> list[Finding]:
    session = snapshot.get(patient.files.directory)
    found = list(_in_the_log(patient.files, examined, session))
    if examined.header and not (session and session.shelved):
        found += _in_the_layout(snapshot, patient.files, examined.header, compressed)
    for finding in found:
        finding.patient = patient
        finding.id, finding.title = (session.id, session.title) if session else (patient.id, "")
    return found


def _in_the_log(files: SessionFiles, examined: _Examined, session: Session | None) -> Iterator[Finding]:
    log, shelved = files.log, bool(session and session.shelved)
    older_lists = "; on DSH before 0.2 this also breaks the whole session list"
    if examined.error:
        yield Finding("unreadable", log, examined.error, "session", "Give the file back its owner and mode 0600")
    elif examined.blank and not examined.torn:
        zeros = files.stamp[1] > 0
        cause = "the log is all zeros" + older_lists if zeros else "the log is empty"
        hides = ", and hides the generation below it" if files.superseded else ""
        yield Finding("empty", log, cause + hides, "dsh" if zeros else "session", fixes=[_MOVE_OUT])
    elif examined.problems or not examined.header:
        problems = examined.problems if examined.header else [Problem("no-header", "the log has no header")]
        problems += [] if examined.header else [each for each in examined.problems if each.code != "shared-frame"]
        breaks_list = problems[0].code in ("no-header", "shared-frame") and not shelved
        cause = "; ".join(each.message for each in problems) + older_lists * breaks_list
        fixes = examined.fixes + [_SET_ASIDE] * (not shelved and not any(fix.safe for fix in examined.fixes))
        advice = "" if fixes else "Export it to get the work out"
        yield Finding(problems[0].code, log, cause, "dsh" if breaks_list else "session", advice, fixes)
    elif examined.torn and not (session and session.holder):
        yield Finding("torn", log, "the last write is incomplete", "nothing", "None: DSH mends it when it next writes")
    for problem in session.problems if session else ():
        if problem.code == "unknown-events":
            advice = "Open it in a DSH that has the plugin that wrote them, or export it"
            yield Finding(problem.code, log, problem.message, "session", advice)
        elif problem.code == "newer-format":
            yield Finding(problem.code, log, problem.message, "session", "Open it in the newer DSH that wrote it")


def _rightful_place(snapshot: Snapshot, cwd: str | None, session_id: str) -> str:
    return str(snapshot.home.sessions / project_key(cwd) / encode_id(session_id))


def _in_the_layout(snapshot: Snapshot, files: SessionFiles, header: Json, compressed: bool) -> Iterator[Finding]:
    log, place = files.log, _rightful_place(snapshot, header.get("cwd"), header["id"])
    if not os.path.islink(place) and os.path.exists(place) and os.path.samefile(place, files.directory):
        place = files.directory  # on macOS, projects that differ only in case share a directory
    session = snapshot.get(files.directory)
    is_duplicate = session and any(problem.code == "duplicate" for problem in session.problems)
    twins = (
        [each for each in snapshot.live.values() if each.id == header["id"] and each is not session]
        if is_duplicate
        else []
    )
    fitting = [each for each in twins if each.key == _rightful_place(snapshot, each.header.cwd, each.id)]
    if fitting and place != files.directory:
        yield Finding("duplicate", files.directory, f"a second copy of {fitting[0].key}", "dsh", fixes=[_MOVE_OUT])
    elif fitting or (twins and place != files.directory):
        cause = f"{twins[0].key} has the same id, and nothing tells which to keep"
        yield Finding("duplicate", files.directory, cause, "dsh", fixes=[_SET_ASIDE])
    elif place != files.directory:
        fixes = [_SET_ASIDE] if os.path.exists(place) else [Fix("relocate", "Move it to where it belongs", safe=True)]
        yield Finding("misplaced", files.directory, f"its header puts it at {place}", "dsh", fixes=fixes, target=place)
    if (version := header.get("version", 0)) != files.generation:
        name = os.path.join(files.directory, log_name(version, is_compressed(log)))
        fixes = [_SET_ASIDE] if files.superseded else [Fix("relocate", "Rename it to match its header", safe=True)]
        cause = f"its name says format {files.generation}, and its header format {version}"
        yield Finding("misnamed", log, cause, "dsh", fixes=fixes, target=name)
    for odd in (each for each in (log, *files.superseded) if is_compressed(each) != compressed):
        cause = "a plain log among compressed ones" if compressed else "a compressed log among plain ones"
        target = odd + ".zstd" if compressed else odd.removesuffix(".zstd")
        if odd == log and not os.path.exists(target):
            fixes = [Fix("convert", "Store it as the others are", 0), _SET_ASIDE]
        else:
            fixes = [Fix("move-out", "Move this file out to the backups")]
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
        depth = len(Path(skip.path).parts) - len(home.sessions.parts)
        if not Path(skip.path).is_relative_to(home.sessions) or os.path.basename(skip.path) == SEGMENTS:
            continue
        if os.path.isdir(skip.path):
            try:
                children(skip.path)
            except OSError as error:
                yield Finding("unreadable", skip.path, describe(error), "dsh", "Give it back its owner and mode 0700")
        elif depth == 2:
            cause = "a log lies directly in a project directory"
            yield Finding("stray", skip.path, cause, "dsh", fixes=[_MOVE_OUT], id=_id_in(skip.path))
    if snapshot.marks.error:
        advice = "With DSH stopped, mend the file or move it away"
        yield Finding("bad-record", str(home.storages), snapshot.marks.error, "dsh", advice)
    elif twice := storages.listed_twice(home):
        cause, advice = f"{twice[0]} is listed twice", "With DSH stopped, take one of the two out of the file"
        yield Finding("bad-record", str(storages.workspace_file(home)), cause, "dsh", advice)
    try:
        shared_rows(home)
    except Failure as error:
        advice = "With DSH stopped, move the file away; titles come back as sessions are opened"
        yield Finding("bad-record", str(storages.shared_cache_file(home)), str(error), "dsh", advice)
