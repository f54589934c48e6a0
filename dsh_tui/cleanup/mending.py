"""The ways in which a damaged log can be made whole. None invents a message or merges two histories."""

import contextlib
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from dsh_tui.dsh import codec
from dsh_tui.dsh.home import SessionFiles
from dsh_tui.dsh.survey import Survey
from dsh_tui.files import children
from dsh_tui.text import plural


class Patient(NamedTuple):
    files: SessionFiles
    id: str  # as its directory spells it
    cwd: str | None  # that of another session in its project
    originals: tuple[str, ...]  # our backups from before a renumbering


class Fix(NamedTuple):
    name: str
    text: str
    lost_turns: int = 0
    safe: bool = False  # it loses nothing and guesses nothing, so `--repair` applies it unasked


def _loses(turns: int) -> str:
    return f"which loses {plural(turns, 'turn')}" if turns else "which loses no whole turn that can still be read"


def _original_and_rest(survey: Survey, patient: Patient) -> Iterator[bytes] | None:
    """A DSH that had the log loaded while it was renumbered went on with the old numbers."""
    log = patient.files.log
    beside = [each.path for each in children(patient.files.directory) if each.path.startswith(log + ".")]
    for path in (*patient.originals, *beside):
        with contextlib.suppress(OSError):
            original = Survey(path)
            same = original.header and survey.header and original.header["id"] == survey.header["id"] and original.whole
            rest = survey.after_gap(original.next_seq) if same else None
            if rest and original.count_events(original.sound) == survey.count_events(survey.before_fault()):
                return chain(original.lines([0, *original.sound]), survey.lines(rest))
    return None


def _rebuilt_header(survey: Survey, patient: Patient) -> bytes | None:
    """Never for what may be a fork or a subagent, whose lineage would be lost."""
    if not (survey.sound and survey.whole and patient.cwd) or survey.may_have_a_parent:
        return None
    version = patient.files.generation
    header = {
        "type": "session",
        "version": version,
        "id": patient.id,
        "createdAt": survey.first_time,
        "cwd": patient.cwd,
    }
    return codec.dump(header | ({"isSeeded": False} if version >= 2 else {}) | {"delegationDepth": 0}) + b"\n"


def mendings(survey: Survey, patient: Patient) -> list[tuple[Fix, Iterator[bytes]]]:
    """Each with the lines of the log that it would give, which are read only when asked for."""
    if survey.header is None:
        header = _rebuilt_header(survey, patient)
        fix = Fix("rebuild-header", "Give it a header made from its path and its neighbours")
        return [(fix, chain([header], survey.lines(survey.sound)))] if header else []
    if survey.whole:
        return [
            (Fix("reframe", "Write its events anew, which loses nothing", safe=True), survey.lines([0, *survey.sound]))
        ]
    if rejoined := _original_and_rest(survey, patient):
        return [(Fix("rejoin", "Put its backup before what was added since, which loses nothing", safe=True), rejoined)]
    options = []
    for name, text, kept in (
        ("keep-later", "Keep the history that was written later", survey.later_history()),
        ("cut", "Cut the log at the fault", survey.before_fault()),
    ):
        if kept is not None:
            turns = survey.turns_lost(kept)
            options.append((Fix(name, f"{text}, {_loses(turns)}", turns), survey.lines([0, *kept])))
    return sorted(options, key=lambda option: option[0].lost_turns)


def fixes_for(survey: Survey, patient: Patient) -> list[Fix]:
    return [fix for fix, _ in mendings(survey, patient)]
