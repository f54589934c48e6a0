"""All that a front end sees of the core: the host, its requests and queries, their results, and pure functions on them.

Each name is imported when it is first used.
"""

lazy from dsh_tui.api.exporting import export_format_of, export_name, save_export, save_text
lazy from dsh_tui.api.host import Activity, Host, Observer, Trigger, ask
lazy from dsh_tui.api.inventory import Inventory, ListSessions, WeighBackups
lazy from dsh_tui.api.queries import (
    CleanupPlans,
    Diagnose,
    DraftHandoff,
    Export,
    ExportFormat,
    ExportTotals,
    Hits,
    PlanCleanup,
    ReadHandoff,
    ReadJournal,
    ReadReport,
    ReadSession,
    ReadWholeEntry,
    Search,
)
lazy from dsh_tui.api.query import Query
lazy from dsh_tui.api.requests import (
    RECORDS,
    RULES,
    Archive,
    AskAgentForHandoff,
    Consent,
    Delete,
    Move,
    Pin,
    Proposal,
    Prune,
    Purge,
    Reopen,
    Repair,
    Request,
    Restore,
    Selection,
    SetPrice,
    SetSetting,
    Undo,
    Vacuum,
    WriteHandoff,
)
lazy from dsh_tui.api.updates import (
    AlertRaised,
    AutoStatus,
    Cleaned,
    Cleaning,
    CleanupFailed,
    SessionsChanged,
    Status,
    StatusChanged,
    Update,
    Watch,
)
lazy from dsh_tui.catalog.alerts import Alert
lazy from dsh_tui.catalog.budgets import (
    WARNING_SHARE,
    Glance,
    Scope,
    Standing,
    calendar_standings,
    glance,
    session_standings,
)
lazy from dsh_tui.catalog.data_dir import DataDir
lazy from dsh_tui.catalog.filter import Filter
lazy from dsh_tui.catalog.list_prices import Rates
lazy from dsh_tui.catalog.periods import Period, parse_period
lazy from dsh_tui.catalog.prices import Cost, PriceBook, Quote, Source
lazy from dsh_tui.catalog.routes import Route, idle_prices, routes
lazy from dsh_tui.catalog.search import Match, as_literals
lazy from dsh_tui.catalog.search import Query as SearchWords
lazy from dsh_tui.catalog.session import Session
lazy from dsh_tui.catalog.session_reader import View
lazy from dsh_tui.catalog.snapshot import Families, Snapshot, Stats, changed_since
lazy from dsh_tui.catalog.spenders import left_out_of
lazy from dsh_tui.catalog.usage import CALENDAR, GROUPINGS, WEEK_HOURS, Group, Usage, parse_groupings, usage
lazy from dsh_tui.changes.journal import Entry as JournalEntry
lazy from dsh_tui.changes.journal import undone
lazy from dsh_tui.changes.plan import NOT_UNDOABLE, Outcome, Skip, Subject
lazy from dsh_tui.cleanup.rules import GROUPS
lazy from dsh_tui.doctor.findings import Checkup, Finding
lazy from dsh_tui.doctor.fixes import Fix
lazy from dsh_tui.dsh.codec import Json, dump
lazy from dsh_tui.dsh.home import Skipped
lazy from dsh_tui.dsh.releases import LATEST as LATEST_RELEASE
lazy from dsh_tui.handoff.document import Handoff
lazy from dsh_tui.handoff.output import HANDOFF_NAME, file_notes
lazy from dsh_tui.handoff.quoting import Quoter
lazy from dsh_tui.projection.detail import Report, Step, ToolUse
lazy from dsh_tui.projection.health import FEW_REQUESTS, Health
lazy from dsh_tui.projection.spending import Bucket, CacheBreak, Tokens, summed
lazy from dsh_tui.projection.state import LIVE, TROUBLED, WORKING, State, StateName
lazy from dsh_tui.projection.transcript import Entry as TranscriptEntry
