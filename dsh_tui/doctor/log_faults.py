"""The findings about one log: its frames and seqs, and what its events say."""

from collections.abc import Iterator

from dsh_tui.catalog.session import Session
from dsh_tui.doctor.examination import Examination
from dsh_tui.doctor.findings import MOVE_OUT, SET_ASIDE, Finding
from dsh_tui.doctor.fixes import ExaminedLog
from dsh_tui.dsh import releases
from dsh_tui.dsh.admission.rules import Rule
from dsh_tui.dsh.admission.walk import FORMATS
from dsh_tui.dsh.home import SessionFiles
from dsh_tui.dsh.problems import Problem
from dsh_tui.messages import Message, Text, clauses, msg

_USE_NEWER = msg("Open it in the newer DSH that wrote it")


def _on_older_lists(cause: Text) -> Message:
    return msg("{cause}; on DSH before 0.2 this also breaks the whole session list", cause=cause)


def _about_a_blank_log(files: SessionFiles) -> Finding:
    has_zeros = files.stamp[1] > 0
    cause = _on_older_lists(msg("the log is all zeros")) if has_zeros else msg("the log is empty")
    if files.superseded:
        cause = msg("{cause}, and hides the generation below it", cause=cause)
    return Finding("empty", files.log, cause, "dsh" if has_zeros else "session", fixes=[MOVE_OUT])


def _about_damage(log: str, found: Examination, *, is_archived: bool) -> Finding:
    problems = found.problems
    if not found.header:
        others = [each for each in problems if each.code != "shared-frame"]
        problems = [Problem("no-header", msg("the log has no header")), *others]
    fixes = list(found.fixes)
    if not (is_archived or any(fix.safe for fix in fixes)):
        fixes.append(SET_ASIDE)
    code = problems[0].code
    cause = clauses(each.message for each in problems)
    advice: Text = "" if fixes else msg("Export it to get the work out")
    if code in ("no-header", "shared-frame") and not is_archived:
        return Finding(code, log, _on_older_lists(cause), "dsh", advice, fixes)
    return Finding(code, log, cause, "session", advice, fixes)


def in_the_log(examined: ExaminedLog, found: Examination, session: Session | None) -> Iterator[Finding]:
    files = examined.files
    log = files.log
    if found.error:
        yield Finding("unreadable", log, found.error, "session", msg("Give the file back its owner and mode 0600"))
    elif found.blank and not found.torn:
        yield _about_a_blank_log(files)
    elif found.problems or not found.header:
        yield _about_damage(log, found, is_archived=bool(session and session.archived))
    elif found.torn and not (session and (session.holder or session.writer_unseen)):
        yield Finding(
            "torn", log, msg("the last write is incomplete"), "nothing", msg("None: DSH mends it when it next writes")
        )
    if found.breaches:
        yield from _about_breaches(log, found, is_archived=bool(session and session.archived))
    elif found.header and found.breaches is None and not found.problems:
        yield from _about_the_format(examined, found.header.get("version"))
    if session:
        yield from _from_the_scan(session, found)


def _about_breaches(log: str, found: Examination, *, is_archived: bool) -> Iterator[Finding]:
    """They share their fixes, each of which deals with all of them."""
    breaches = found.breaches or []
    fixes = list(found.mendings)
    advice: Text = ""
    if any(each.rule is Rule.ORIGIN for each in breaches):
        advice = _USE_NEWER
    elif not (is_archived or any(fix.safe for fix in fixes)):
        fixes.append(SET_ASIDE)
    elif not fixes:
        advice = msg("Export it to get the work out")
    for breach in breaches:
        yield Finding(breach.rule.value, log, breach.cause, "session", advice, fixes, seq=breach.seq)


def _about_the_format(examined: ExaminedLog, number: object) -> Iterator[Finding]:
    """Why no rule was applied. The scan reports a format that is newer than all we know."""
    log = examined.files.log
    if type(number) is not int:
        cause = msg("its header names no format")
        yield Finding(Rule.HEADER.value, log, cause, "session", fixes=[SET_ASIDE])
    elif releases.newest_format(examined.release) < number <= max(FORMATS):
        cause = msg("DSH {release} cannot read format {number}", release=examined.release, number=number)
        yield Finding("newer-format", log, cause, "session", _USE_NEWER)
    elif number < max(FORMATS) and number not in FORMATS:
        cause = msg("we do not have the rules of format {number}, so only its frames were checked", number=number)
        yield Finding("not-judged", log, cause, "nothing", msg("None: DSH converts it when it next opens it"))


def _from_the_scan(session: Session, found: Examination) -> Iterator[Finding]:
    """The scan decodes events, where the survey only checks their envelopes."""
    log = session.files.log
    if session.unknown_events and found.breaches is None:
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
            yield Finding(problem.code, log, problem.message, "session", _USE_NEWER)
        elif problem.code == "taken-over":
            yield Finding(problem.code, log, problem.message, "nothing", msg("None: DSH has the rest"))
        elif problem.code == "bad-row" and not (found.problems or found.breaches):
            advice = msg(
                "None: DSH may well load it, but our figures leave that event out, and no rule or vacuum takes it"
            )
            yield Finding("bad-event", log, problem.message, "nothing", advice)
