"""The ways in which a damaged log can be made whole. None invents a message or merges two histories."""

import contextlib
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from dsh_tui.dsh import codec
from dsh_tui.dsh.home import SessionFiles
from dsh_tui.dsh.strict_check import Survey
from dsh_tui.files import children
from dsh_tui.messages import Message, Text, counted, msg

_IDENTITY = ("id", "createdAt", "version")


class ExaminedLog(NamedTuple):
    files: SessionFiles
    id: str  # as its directory spells it
    cwd: str | None  # that of another session in its project
    originals: tuple[str, ...]  # our backups of its log, oldest first
    release: str  # that judges it
    children: tuple[tuple[str, str], ...] = ()  # the id and the log of each of its subagents


class Fix(NamedTuple):
    name: str
    text: Text
    lost_turns: int = 0
    safe: bool = False  # it loses nothing and guesses nothing, so `--repair` applies it unasked


type Mending = tuple[Fix, Iterator[bytes]]
"""A fix with the lines of the log that it would give, which are read only when asked for."""


def _with_its_loss(cure: Message, survey: Survey, turns: int) -> Message:
    if survey.has_undecodable_events and turns:
        return counted(
            "{cure}, which loses the damaged frame and all after it: at least {count:,} turn",
            "{cure}, which loses the damaged frame and all after it: at least {count:,} turns",
            turns,
            cure=cure,
        )
    if survey.has_undecodable_events:
        return msg("{cure}, which loses the damaged frame and all after it", cure=cure)
    if turns:
        return counted("{cure}, which loses {count:,} turn", "{cure}, which loses {count:,} turns", turns, cure=cure)
    return msg("{cure}, which loses no whole turn", cure=cure)


def _originals(survey: Survey, examined: ExaminedLog) -> list[Survey]:
    """The undamaged earlier copies of this log, ours or another tool's, newest first."""
    log = examined.files.log
    found = []
    beside = [each.path for each in children(examined.files.directory) if each.path.startswith(log + ".")]
    for path in (*reversed(examined.originals), *beside):
        with contextlib.suppress(OSError):
            original = Survey(path)
            headers = [each.header or {} for each in (original, survey)]
            if original.whole and all(headers[0].get(key) == headers[1].get(key) for key in _IDENTITY):
                found.append(original)
    return found


def _rows_of(original: Survey, *, under: Survey) -> Iterator[bytes]:
    """Under the present header, since the session may have been moved after the backup was made."""
    return chain(under.lines([0]), original.lines(original.sound))


def _rejoined(survey: Survey, originals: list[Survey]) -> Mending | None:
    """A DSH that had the log loaded while it was renumbered went on with the old numbers."""
    for original in originals:
        rest = survey.after_gap(original.next_seq)
        if rest and original.count_events(original.sound) == survey.count_events(survey.before_fault()):
            fix = Fix("rejoin", msg("Put its backup before what was added since, which loses nothing"), safe=True)
            return fix, chain(_rows_of(original, under=survey), survey.lines(rest))
    return None


def _from_backup(survey: Survey, originals: list[Survey]) -> Mending | None:
    """A vacuumed log has few frames, so one bad byte can spoil all of it."""
    for original in originals:
        if original.count_events(original.sound) > survey.count_events(survey.before_fault()):
            turns = max(0, survey.last_turn - original.last_turn)
            if turns:
                text = counted(
                    "Go back to its backup, which loses what was added since: {count:,} turn",
                    "Go back to its backup, which loses what was added since: {count:,} turns",
                    turns,
                )
            else:
                text = msg("Go back to its backup, which loses what was added since")
            return Fix("use-backup", text, lost_turns=turns), _rows_of(original, under=survey)
    return None


def _rebuilt_header(survey: Survey, examined: ExaminedLog) -> bytes | None:
    """Never for what may be a fork or a subagent, whose lineage would be lost."""
    if not (survey.sound and survey.whole and examined.cwd) or survey.may_have_a_parent:
        return None
    version = examined.files.generation
    header = {
        "type": "session",
        "version": version,
        "id": examined.id,
        "createdAt": survey.first_time,
        "cwd": examined.cwd,
    }
    return codec.dump(header | ({"isSeeded": False} if version >= 2 else {}) | {"delegationDepth": 0}) + b"\n"


def mendings(survey: Survey, examined: ExaminedLog) -> list[Mending]:
    """The one that loses least comes first."""
    if survey.header is None:
        header = _rebuilt_header(survey, examined)
        fix = Fix("rebuild-header", msg("Give it a header made from its path and its neighbours"))
        return [(fix, chain([header], survey.lines(survey.sound)))] if header else []
    if survey.whole:
        fix = Fix("reframe", msg("Write its events anew, which loses nothing"), safe=True)
        return [(fix, survey.lines([0, *survey.sound]))]
    originals = _originals(survey, examined)
    if rejoined := _rejoined(survey, originals):
        return [rejoined]
    options = [backup] if (backup := _from_backup(survey, originals)) else []
    for name, cure, kept in (
        ("keep-later", msg("Keep the history that was written later"), survey.later_history()),
        ("cut", msg("Cut the log at the fault"), survey.before_fault()),
    ):
        if kept is not None and survey.reaches_its_cut(kept):
            turns = survey.turns_lost(kept)
            fix = Fix(name, _with_its_loss(cure, survey, turns), lost_turns=turns)
            options.append((fix, survey.lines([0, *kept])))
    return sorted(options, key=lambda option: option[0].lost_turns)


def fixes_for(survey: Survey, examined: ExaminedLog) -> list[Fix]:
    return [fix for fix, _ in mendings(survey, examined)]
