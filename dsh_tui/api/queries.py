"""The questions that a host answers. A session is named by its `key`."""

from enum import StrEnum

from msgspec import Struct

from dsh_tui.api.query import Query
from dsh_tui.catalog.session import Session
from dsh_tui.dsh.home import Skipped
lazy from dsh_tui.catalog import search, session_reader
lazy from dsh_tui.changes import journal, plan
lazy from dsh_tui.doctor import findings
lazy from dsh_tui.handoff import document
lazy from dsh_tui.projection import detail, transcript

# Aliases are resolved late, so that one query does not import the code of all the others.
type _Report = detail.Report
type _View = session_reader.View
type _Entry = transcript.Entry
type _Words = search.Query
type _Matches = list[search.Match]
type _Handoff = document.Handoff
type _Entries = list[journal.Entry]
type _Findings = list[findings.Finding]
type _Checkup = findings.Checkup
type _Previews = dict[str, plan.Outcome]


class SessionReport(Struct, frozen=True):
    report: _Report
    left_out: list[Skipped]  # of the session and its subagents


class ReadReport(Query[SessionReport], frozen=True):
    key: str


class ReadSession(Query[_View], frozen=True):
    """The report and the transcript: in parts while a long log is read, then complete. Asking again is cheap."""

    key: str


class ReadWholeEntry(Query[str], frozen=True):
    """All of a text of which the transcript has only the start."""

    key: str
    entry: _Entry


class Hits(Struct, frozen=True, kw_only=True):
    session: Session | None = None
    matches: _Matches = []
    left_out: list[Skipped] = []
    reached_limit: bool = False


class Search(Query[Hits], frozen=True):
    """The most recently active session first."""

    words: _Words
    limit: int = 0
    key: str | None = None  # to search only this session


class ExportFormat(StrEnum):
    MARKDOWN = "md"
    JSONL = "jsonl"


class ExportTotals(Struct, frozen=True):
    masked: int
    dropped: int
    left_out: list[Skipped]


class ExportPart(Struct, frozen=True):
    content: bytes
    totals: ExportTotals | None = None  # on the last part


class Export(Query[ExportPart], frozen=True):
    key: str
    format: ExportFormat
    mask: bool = True


class DraftHandoff(Query[_Handoff], frozen=True):
    key: str
    mask: bool = True


class ReadHandoff(Query[str], frozen=True):
    """A handoff that has been written, as the agent or an editor left it."""

    path: str


class ReadJournal(Query[_Entries], frozen=True):
    pass


class Diagnose(Query[_Checkup], frozen=True, kw_only=True):
    names: list[str] = []  # ids as typed, or the paths of findings; with none, the whole home
    release: str | None = None  # of DSH, to judge by; else the newest that the home is known to use
    only_flagged: bool = False  # what the scan has already noticed, which is quick
    after_repair_of: _Findings = []  # to read again only the sessions of these


class CleanupPlans(Struct, frozen=True):
    previews: _Previews  # by the group of `Prune`
    cache_bytes: int  # of DSH's projection cache


class PlanCleanup(Query[CleanupPlans], frozen=True, kw_only=True):
    now: int
    with_records: bool = False  # DSH's single-file cache can be 100 MB, so it is read only for this
