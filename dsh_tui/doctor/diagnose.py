"""Why a session, or DSH itself, will not open."""

import contextlib
from pathlib import Path

from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.backups import all_backups
from dsh_tui.doctor.directory_faults import foreign_directory, missing_directories
from dsh_tui.doctor.examination import Examination, examine
from dsh_tui.doctor.findings import Checkup, Finding
from dsh_tui.doctor.fixes import ExaminedLog
from dsh_tui.doctor.home_faults import in_the_home
from dsh_tui.doctor.layout_faults import in_the_layout
from dsh_tui.doctor.log_faults import in_the_log
from dsh_tui.doctor.release import Release
from dsh_tui.dsh.home import decode_id, encode_id, project_key, walk
from dsh_tui.dsh.logs import is_compressed
from dsh_tui.workers import Progress, map_in_processes, no_progress

_WORST_FIRST = ("dsh", "session", "nothing")


def _all_logs(snapshot: Snapshot, data_dir: DataDir, release: Release) -> list[ExaminedLog]:
    cwds = {project_key(each.header.cwd): each.header.cwd for each in snapshot.all}
    originals: dict[str, list[str]] = {}
    for directory, backup in all_backups(data_dir):
        if backup.id and backup.log and backup.action == "vacuum":
            originals.setdefault(encode_id(backup.id), []).append(str(directory / f"{backup.log}.orig"))
    logs = []
    for files in [*walk(snapshot.home.sessions, []), *(each.files for each in snapshot.archived.values())]:
        project, name = Path(files.directory).parts[-2:]
        session_id = decode_id(name)
        children = tuple((each.id, each.path) for each in snapshot.families.children(session_id))
        backups = tuple(originals.get(name, ()))
        logs.append(ExaminedLog(files, session_id, cwds.get(project), backups, release.name, children))
    return logs


def diagnose(
    snapshot: Snapshot,
    data_dir: DataDir,
    release: Release,
    only: set[str] | None = None,
    progress: Progress = no_progress,
) -> Checkup:
    """Every row of every log is parsed, which a listing does not do. `only` names session directories."""
    all_logs = _all_logs(snapshot, data_dir, release)
    logs = [each for each in all_logs if only is None or each.files.directory in only]
    live_logs = [each.files.log for each in all_logs if each.files.directory not in snapshot.archived]
    compressed = 2 * sum(is_compressed(log) for log in live_logs) >= len(live_logs)
    findings = list(in_the_home(snapshot))
    refused_later = []
    remaining = iter(enumerate(logs, 1))
    with contextlib.closing(map_in_processes(examine, logs, lambda each: 3 * each.files.stamp[1])) as results:
        for batch in results:
            for found, (done, examined) in zip(batch, remaining, strict=False):
                if found:
                    findings += _about(examined, found, snapshot, compressed)
                    if found.is_refused_later:
                        refused_later.append(examined.id)
                progress(done, len(logs))
    findings.sort(key=lambda finding: (_WORST_FIRST.index(finding.stops), finding.path))
    notices = list(missing_directories(snapshot, logs))
    return Checkup(release=release, findings=findings, notices=notices, refused_later=sorted(refused_later))


def _about(examined: ExaminedLog, found: Examination, snapshot: Snapshot, compressed: bool) -> list[Finding]:
    session = snapshot.get(examined.files.directory)
    findings = list(in_the_log(examined, found, session))
    if found.header and not (session and session.archived):
        findings += in_the_layout(snapshot, examined.files, found.header, compressed)
        findings += foreign_directory(examined, found.header.get("cwd"))
    for finding in findings:
        finding.examined = examined
        finding.id = session.id if session else examined.id
        finding.title = session.title if session else ""
    return findings
