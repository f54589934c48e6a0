"""Prepare smaller logs, and prove each one before the executor may put it in the original's place."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from dsh_tui import system
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.summaries import last_active_of
from dsh_tui.changes.drafts import Written, draft_path, write_log
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.locks import MOVED, WRITTEN
from dsh_tui.changes.plan import FileReplacement, Obstacle, Plan, PlanItem, Subject
from dsh_tui.dsh import reader, rewrite
from dsh_tui.dsh.content_digest import Essence, RenumberedEssence
from dsh_tui.dsh.cursor import Cursor
from dsh_tui.dsh.histories import contained_in
from dsh_tui.dsh.home import SessionFiles, generation_of, stamp_of
from dsh_tui.dsh.logs import is_compressed
from dsh_tui.dsh.references import NotUnderstood
from dsh_tui.errors import describe
from dsh_tui.files import write_atomically
from dsh_tui.messages import Message, Text, counted, msg
from dsh_tui.projection import summary
from dsh_tui.workers import Progress, map_in_processes

NOTHING_TO_GAIN = msg("nothing to gain")
_LEAST_GAIN = 0.02


class _Job(NamedTuple):
    files: SessionFiles
    format: int
    rows: int
    figures: summary.Summary
    last_active: int
    target: str | None
    takes_older: bool
    keeps_numbers: bool


class _Result(NamedTuple):
    written: Written | None = None
    renumbered: bool = False
    superseded: tuple[str, ...] = ()
    bytes_before: int = 0
    refusal: Text = ""


def _job(session: Session, target: str | None, *, takes_older: bool, keeps_numbers: bool) -> _Job:
    return _Job(
        files=session.files,
        format=session.header.format,
        rows=session.rows,
        figures=session.summary,
        last_active=session.last_active,
        target=target,
        takes_older=takes_older,
        keeps_numbers=keeps_numbers,
    )


def _comparable(figures: summary.Summary) -> summary.Summary:
    """Without the one figure that is a seq."""
    return replace(figures, context=replace(figures.context, shadow=None))


def _is_equal(job: _Job, target: str, original: Essence) -> bool:
    """Read the new log back. Raises if one of its references dangles."""
    cursor = Cursor()
    figures = summary.Summary()
    essence = type(original)()
    for rows in reader.read_rows(target, cursor, summary.READS, essence.observe):
        figures.feed(rows)
    if cursor.faults or cursor.torn or cursor.header is None:
        return False
    last_active = last_active_of(cursor.header, cursor, figures)
    same_figures = _comparable(figures) == _comparable(job.figures) and last_active == job.last_active
    return same_figures and essence.digest() == original.digest()


def _rewrite(job: _Job) -> tuple[Written, Essence]:
    """The new log, and the essence of the original. A log that is only measured needs none."""
    log = job.files.log
    compressed = is_compressed(job.files.log)
    if not job.keeps_numbers:
        with contextlib.suppress(rewrite.UnknownEvents):
            original = RenumberedEssence() if job.format == 0 else Essence()
            lines = rewrite.folded(log, job.format, original if job.target else rewrite.NOBODY)
            return write_log(lines, job.target, log, compressed), original
    original = Essence()
    return write_log(rewrite.unchanged(log, original), job.target, log, compressed), original


def _superseded(job: _Job) -> tuple[str, ...]:
    """An older DSH may have added turns to an older generation; such a one stays."""
    files = job.files
    lower = [log for log in files.superseded if generation_of(os.path.basename(log)) != files.generation]
    return tuple(contained_in(files.log, lower)) if job.takes_older else ()


def _prepare(job: _Job) -> _Result:
    try:
        written, original = _rewrite(job)
        if stamp_of(job.files.log) != job.files.stamp:
            return _Result(refusal=WRITTEN)
        renumbered = isinstance(original, RenumberedEssence)
        gains = written.rows < job.rows or written.bytes < job.files.stamp[1] * (1 - _LEAST_GAIN)
        if gains and job.target and not _is_equal(job, job.target, original):
            return _Result(refusal=msg("the smaller log could not be proved equal, so the original stays"))
        superseded = _superseded(job)
        before = job.files.stamp[1] + sum(map(os.path.getsize, superseded))
        return _Result(
            written=written if gains else None,
            renumbered=gains and renumbered,
            superseded=superseded,
            bytes_before=before,
        )
    except FileNotFoundError:
        return _Result(refusal=MOVED)
    except NotUnderstood as error:
        return _Result(refusal=msg("not understood: {cause}", cause=describe(error)))
    except ValueError, LookupError, TypeError, AttributeError, StopIteration:
        return _Result(refusal=msg("not understood: a row has a shape that we do not rewrite"))


class _Settled:
    """The logs that are as small as they get, so that a second run does no work. It is a cache, and holds no text."""

    def __init__(self, catalog: Catalog) -> None:
        self._path = catalog.cache.path.with_suffix(".vacuumed")
        self.stamps: set[tuple[int, int, int]] = set()
        with contextlib.suppress(OSError, msgspec.DecodeError):
            self.stamps = msgspec.json.decode(self._path.read_bytes(), type=set[tuple[int, int, int]])
        self.stamps &= {each.files.stamp for each in catalog.snapshot.all}

    def save(self) -> None:
        with contextlib.suppress(OSError):
            write_atomically(self._path, msgspec.json.encode(self.stamps))


def _keeps_numbers(session: Session, *, without_backup: bool) -> bool:
    """An idle DSH that holds a format 0 log gives no sign of it, and would go on in the old numbering.

    Only the original can mend that. And from a container, DSH's cache cannot be told of the new numbers.
    """
    return session.header.format == 0 and (without_backup or system.may_hide_processes())


def plan_vacuum(
    catalog: Catalog,
    guards: Guards,
    sessions: list[Session],
    named: bool,
    scratch: Path | None,
    progress: Progress,
    *,
    without_backup: bool = False,
) -> Plan:
    """With no scratch directory, the new logs are only measured."""
    plan = Plan("vacuum", by_rule=not named)
    settled = _Settled(catalog)
    chosen = []
    for session in {each.key: each for each in sessions}.values():
        if obstacle := guards.against_vacuum(session):
            plan.skipped.append(obstacle.skip(session, refused=named))
        elif session.header.format not in rewrite.FOLDABLE_FORMATS or session.header.format != session.files.generation:
            plan.skip(
                session, msg("format {format} is not one that we rewrite", format=session.header.format), refused=named
            )
        elif session.files.stamp in settled.stamps and not session.files.superseded:
            plan.skip(session, NOTHING_TO_GAIN)
        else:
            chosen.append(session)
    chosen.sort(key=lambda each: -each.files.stamp[1])  # the longest first, so that all cores end together
    needed_by = {each.key: guards.older_dsh(each) for each in chosen if each.files.superseded}
    jobs = [
        _job(
            each,
            draft_path(scratch, index, each.files.log),
            takes_older=not needed_by.get(each.key),
            keeps_numbers=_keeps_numbers(each, without_backup=without_backup),
        )
        for index, each in enumerate(chosen)
    ]
    remaining = zip(chosen, jobs, strict=True)
    done = 0
    total = sum(each.files.stamp[1] for each in chosen)
    with contextlib.closing(map_in_processes(_prepare, jobs, lambda job: 12 * job.files.stamp[1])) as results:
        for batch in results:
            for result, (session, job) in zip(batch, remaining, strict=False):
                done += session.files.stamp[1]
                if result.refusal:
                    plan.skip(session, result.refusal, refused=named)
                elif result.written or result.superseded:
                    plan.items.append(_item(session, job, result))
                    if result.written and job.target and not job.keeps_numbers:
                        settled.stamps.add(stamp_of(job.target))
                elif job.keeps_numbers:
                    plan.skip(
                        session, msg("nothing to gain but by renumbering, which could break a DSH that we cannot see")
                    )
                else:
                    settled.stamps.add(session.files.stamp)
                    plan.skip(session, NOTHING_TO_GAIN)
            progress(done, total)
    if jobs:
        settled.save()
    plan.notes += _about_older_generations(plan, [each for each in needed_by.values() if each])
    unfolded = {job.files.directory for job in jobs if job.keeps_numbers}
    if count := sum(item.sessions[0].key in unfolded for item in plan.items):
        plan.notes.append(_about_kept_numbers(count))
    return plan


def _about_kept_numbers(count: int) -> Message:
    return counted(
        "{count:,} log in format 0 is only recompressed, since a DSH that we cannot see may have it loaded. "
        "Folding it takes a vacuum with a backup, outside any container.",
        "{count:,} logs in format 0 are only recompressed, since a DSH that we cannot see may have them loaded. "
        "Folding them takes a vacuum with a backup, outside any container.",
        count,
    )


def _about_older_generations(plan: Plan, needed_by: list[Text]) -> Iterator[Message]:
    if losing := [item for item in plan.items if item.replacement and item.replacement.aside]:
        yield counted(
            "This takes away the older generation of {count:,} session. A DSH that knows only that log format, "
            "such as 0.1.1 for format 0, then no longer finds the session.",
            "This takes away the older generation of {count:,} sessions. A DSH that knows only that log format, "
            "such as 0.1.1 for format 0, then no longer finds the session.",
            len(losing),
        )
    if needed_by:
        yield counted(
            "The older generation of {count:,} session stays, since {dsh} may need it.",
            "The older generation of {count:,} sessions stays, since {dsh} may need it.",
            len(needed_by),
            dsh=needed_by[0],
        )


def drafted(item: PlanItem, scratch: Path) -> FileReplacement:
    """Write and prove the log that a plan has only measured."""
    session = item.sessions[0]
    replacement = item.replacement
    assert replacement
    if replacement.result is None:
        return replacement
    target = draft_path(scratch, index=0, name=session.files.log)
    job = _job(session, target, takes_older=False, keeps_numbers=_keeps_numbers(session, without_backup=True))
    if refusal := _prepare(job).refusal:
        raise Obstacle(refusal)
    return replace(replacement, new_log=job.target)


def _item(session: Session, job: _Job, result: _Result) -> PlanItem:
    files = session.files
    written = result.written
    before = result.bytes_before
    rows, size = (written.rows, written.bytes) if written else (job.rows, files.stamp[1])
    facts = {"rows_before": job.rows, "rows_after": rows, "bytes_before": before, "bytes_after": size}
    replacement = FileReplacement(
        directory=files.directory, log=files.log, stamp=files.stamp, aside=list(result.superseded)
    )
    if written:
        replacement.new_log = job.target
        replacement.result = written.digest
        replacement.renumbered = result.renumbered
    older = {"older_generations": list(map(os.path.basename, result.superseded))} if result.superseded else {}
    reason = msg("framed anew") if job.keeps_numbers else msg("folded and framed anew")
    subject = Subject(session.id, session.title, before - size, reason, facts | older)
    return PlanItem([subject], [session], replacement=replacement)
