"""All that is learnt from reading one log. It runs in a worker process."""

from typing import NamedTuple

from dsh_tui.doctor.fixes import ExaminedLog, Fix, fixes_for
from dsh_tui.doctor.rule_faults import fixes_for_breaches, judge_of, refusals
from dsh_tui.dsh import releases
from dsh_tui.dsh.admission.rules import ONLY_IN_CONVERSION, Breach
from dsh_tui.dsh.admission.verdict import Hearing, breaches_in
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.problems import Problem
from dsh_tui.dsh.strict_check import Survey
from dsh_tui.errors import describe
from dsh_tui.messages import Text


class Examination(NamedTuple):
    header: Json | None
    problems: list[Problem]
    torn: bool = False
    fixes: list[Fix] = []
    blank: bool = False
    error: Text = ""
    breaches: list[Breach] | None = None  # None if the rules could not be applied
    mendings: list[Fix] = []  # for the breaches
    is_refused_later: bool = False


def _judged(found: Examination, survey: Survey, examined: ExaminedLog, by_latest: Hearing) -> Examination:
    """As a rule an earlier release opens what the latest does, if it has the format. So most logs are read once."""
    judge = judge_of(examined.release, examined)
    latest = None if survey.problems else by_latest.breaches()
    is_earlier = judge.reader < by_latest.judge.reader
    breaches: list[Breach] | None
    if (found.header or {}).get("version") not in range(judge.reader + 1):
        breaches = None
    elif survey.problems or (is_earlier and by_latest.needs_converter):
        breaches = breaches_in(survey.lines([0, *survey.sound]), judge)
    elif latest and judge.reader == 0 and all(each.rule in ONLY_IN_CONVERSION for each in latest):
        breaches = []
    elif is_earlier and latest:
        breaches = breaches_in(survey.lines([0, *survey.sound]), judge)
    else:
        breaches = latest
    return found._replace(
        breaches=breaches,
        mendings=fixes_for_breaches(survey, breaches or [], judge),
        is_refused_later=breaches is not None and bool(refusals(latest or []) - refusals(breaches)),
    )


def examine(examined: ExaminedLog) -> Examination | None:
    """None if it has been moved meanwhile."""
    by_latest = Hearing(judge_of(max(examined.release, releases.LATEST, key=releases.version), examined))
    try:
        survey = Survey(examined.files.log, by_latest.observe)
        faulty = survey.problems or not survey.header
        blank = not survey.events and all(each.code == "zeros" for each in survey.problems) and not survey.header
        fixes = fixes_for(survey, examined) if faulty else []
        found = Examination(survey.header, survey.problems, torn=survey.torn, fixes=fixes, blank=blank)
        is_whole = survey.header and (not survey.problems or survey.whole)
        return _judged(found, survey, examined, by_latest) if is_whole else found
    except FileNotFoundError:
        return None
    except OSError as error:
        return Examination(header=None, problems=[], error=describe(error))
