"""Make a `Session` of a log's record, who has it loaded, and its surroundings."""

import os

from dsh_tui.catalog.liveness import Liveness
from dsh_tui.catalog.session import Archived, Session, project_name
from dsh_tui.catalog.summaries import Record, last_active_of
from dsh_tui.catalog.surroundings import Surroundings
from dsh_tui.dsh.events import Header
from dsh_tui.dsh.home import SessionFiles, Skipped, decode_id
from dsh_tui.dsh.problems import Problem, note_malformed
from dsh_tui.dsh.storages import id_digest
from dsh_tui.messages import clauses, msg
from dsh_tui.projection.health import health_of
from dsh_tui.projection.spending import summed
from dsh_tui.projection.state import state_of
from dsh_tui.projection.summary import Summary
from dsh_tui.stores.store import Stored

_SECOND_DIRECTORY = Problem("duplicate", msg("another directory holds a session with the same id"))
_SECOND_LOG = Problem("duplicate", msg("another log holds a session with the same id"))
_TAKEN_OVER = Problem("taken-over", msg("DSH's SQLite store has taken it over, and what came since is not read"))


def _guessed_header(stored: Stored, summary: Summary) -> Header:
    """For a log that has lost its own."""
    if isinstance(stored, SessionFiles):
        return Header(decode_id(os.path.basename(stored.directory)), stored.generation, summary.last_active)
    return Header(os.path.basename(stored.path), format=0, created=summary.last_active)


def _kind_of(header: Header, summary: Summary) -> str:
    if header.subagent:
        return summary.mode if summary.mode in ("one-shot", "continuable") else "subagent"
    return "fork" if header.fork else "main"


def _title_of(header: Header, summary: Summary) -> str:
    """A forked subagent inherits its parent's title, so its label says more."""
    return (header.subagent and summary.label) or summary.title or project_name(header.cwd) or header.id


def _problems_of(record: Record, being_written: bool) -> list[Problem]:
    found = [each for each in record.cursor.problems() if each.code != "torn" or not being_written]
    if record.summary.malformed_seq is not None:
        note_malformed(found, record.summary.malformed_seq)
    return found


class SessionBuilder:
    def __init__(self, liveness: Liveness) -> None:
        self.surroundings = Surroundings()
        self.duplicate_ids: set[str] = set()
        self._liveness = liveness

    def build(self, stored: Stored, record: Record, archived: Archived | None) -> Session | Skipped:
        cursor = record.cursor
        summary = record.summary
        if record.error or (cursor.header is None and not summary.last_active):
            problems = clauses(problem.message for problem in cursor.problems())
            return Skipped(stored.path, record.error or problems or msg("the log is empty"))
        key = stored.key
        around = self.surroundings
        header = cursor.header or _guessed_header(stored, summary)
        last_active = last_active_of(header, cursor, summary)
        loaded = False
        if isinstance(stored, SessionFiles) and not archived:
            loaded = self._liveness.is_loaded(stored, header, summary, last_active)
        found = _problems_of(record, being_written=loaded)
        if header.id in self.duplicate_ids and not archived:
            found.append(_SECOND_DIRECTORY if isinstance(stored, SessionFiles) else _SECOND_LOG)
        if around.marks.in_sqlite and id_digest(header.id) in around.marks.in_sqlite:
            found.append(_TAKEN_OVER)
        title = _title_of(header, summary)
        return Session(
            key=key,
            id=header.id,
            title=title,
            words=f"{title}\n{header.id}\n{header.cwd or ''}\n{summary.model}".casefold(),
            kind=_kind_of(header, summary),
            state=state_of(summary, loaded, read_whole=not any(each.is_loss for each in found)),
            health=health_of(summary),
            tokens=summed(summary.spending.own.values()),
            last_active=last_active,
            problems=tuple(found),
            header=header,
            summary=summary,
            stored=stored,
            rows=cursor.lines,
            unknown_events=tuple(cursor.unknown),
            holder=self._liveness.holders.get(key),
            writer_unseen=self._liveness.has_unseen_writer(key),
            pinned_here=header.id in around.pins,
            pinned_in_dsh=header.id in around.marks.pinned,
            hidden=header.id in around.marks.hidden,
            restored=around.notes.restored.get(header.id, 0),
            archived=archived,
        )
