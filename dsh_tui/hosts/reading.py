"""Read one session, search all of them, and export one."""

import time
from collections.abc import Generator
from contextlib import closing

from dsh_tui.api.host import Activity, Observer
from dsh_tui.api.queries import Export, ExportPart, ExportTotals, Hits, ReadReport, Search, SessionReport
from dsh_tui.catalog.session import Session
from dsh_tui.dsh.problems import Problem
from dsh_tui.hosts.workbench import Workbench, counting
from dsh_tui.messages import msg
lazy from dsh_tui.catalog import search as searching
lazy from dsh_tui.catalog import session_reader
lazy from dsh_tui.handoff import export as exporting

_READINGS_KEPT = 4
_PART_EVERY = 0.3  # seconds
_EXPORT_PART_BYTES = 1 << 16


def report(bench: Workbench, query: ReadReport, observer: Observer) -> SessionReport:
    session = bench.session(query.key, observer)
    noticed: list[Problem] = []
    details = session_reader.read_report(session.log, noticed)
    subagents = bench.catalog.snapshot.families_of(session).tree(session)[1:]
    left_out = session.left_out(noticed) + [entry for each in subagents for entry in each.left_out()]
    return SessionReport(details, left_out)


class Readings:
    """The last few sessions that were read in full, so that going back to one costs only what is new."""

    def __init__(self) -> None:
        self._idle: dict[str, session_reader.Reading] = {}

    def views(self, session: Session, observer: Observer) -> Generator[session_reader.View]:
        reading = self._idle.pop(session.path, None) or session_reader.Reading(session.log)  # taken out while in use
        shown = time.monotonic()
        for _ in reading.advance():
            observer(Activity(msg("Reading the log")))
            if time.monotonic() - shown > _PART_EVERY:
                yield reading.view()
                shown = time.monotonic()
        view = reading.view()
        self._idle[session.path] = reading
        for oldest in list(self._idle)[:-_READINGS_KEPT]:
            self._idle.pop(oldest, None)
        yield view


def search(bench: Workbench, query: Search, observer: Observer) -> Generator[Hits]:
    query.words.pattern()  # a bad one is refused before the scan
    if query.key:
        sessions = [bench.session(query.key, observer)]
    else:
        snapshot = bench.snapshot(observer)
        sessions = snapshot.all
        if snapshot.skipped:
            yield Hits(left_out=list(snapshot.skipped))
    count = 0
    with closing(searching.search(sessions, query.words, counting(observer, msg("Searching")))) as results:
        for found in results:
            matches = found.matches[: query.limit - count] if query.limit > 0 else found.matches
            count += len(matches)
            is_last = 0 < query.limit <= count
            if matches or found.left_out:
                yield Hits(session=found.session, matches=matches, left_out=found.left_out, reached_limit=is_last)
            if is_last:
                return


def export(bench: Workbench, query: Export, observer: Observer) -> Generator[ExportPart]:
    content = exporting.Export(bench.session(query.key, observer), query.format, query.mask)
    part = bytearray()
    for piece in content:
        part += piece
        if len(part) >= _EXPORT_PART_BYTES:
            observer(Activity(msg("Exporting")))
            yield ExportPart(bytes(part))
            part.clear()
    yield ExportPart(bytes(part), ExportTotals(content.masked, content.dropped, content.skipped))
