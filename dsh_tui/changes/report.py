"""After a change: let DSH's records and tabs catch up with it, and say what came of it."""

from msgspec.structs import replace

from dsh_tui import system
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.changes.conclusion import Conclusion
from dsh_tui.changes.dsh_records import DshRecords, EditsFailed
from dsh_tui.changes.plan import MOVES_SESSIONS, Outcome, Plan, rehearse
from dsh_tui.changes.web_tabs import Tabs, is_shown
from dsh_tui.errors import describe
from dsh_tui.messages import Message, counted, msg
from dsh_tui.settings import Settings


def _shown_in_tabs(plan: Plan) -> set[str]:
    """The rows of DSH's page that the plan adds, takes away or moves."""
    if plan.action not in (*MOVES_SESSIONS, "move"):
        return set()
    moving = [each for item in plan.items for each in item.sessions]
    if plan.action == "restore":
        return {each.id for each in moving if not each.header.subagent}
    return {each.id for each in moving if is_shown(each)}


def _records_wait(sessions: int) -> Message:
    if system.may_hide_processes():
        return counted(
            "DSH's records of {count:,} session wait, since a DSH outside this container would not show. "
            "Run dsh-tui outside it, or set {variable}=1 if DSH runs only in here.",
            "DSH's records of {count:,} sessions wait, since a DSH outside this container would not show. "
            "Run dsh-tui outside it, or set {variable}=1 if DSH runs only in here.",
            sessions,
            variable=system.SAME_CONTAINER_VARIABLE,
        )
    return counted(
        "DSH's records of {count:,} session will be brought up to date when it stops.",
        "DSH's records of {count:,} sessions will be brought up to date when it stops.",
        sessions,
    )


def report(
    plan: Plan, conclusion: Conclusion, tabs: Tabs, catalog: Catalog, settings: Settings, records: DshRecords
) -> Outcome:
    snapshot = catalog.refresh()  # which also drops deleted sessions from our cache
    if back := records.to_unhide(snapshot):
        records.forget_hidden(tabs.unhide(back))
    workspaces = 0
    edits_failed = None
    try:
        workspaces = records.settle(snapshot)
    except EditsFailed as error:
        edits_failed = msg("{problem}.", problem=describe(error))
    if back or workspaces:
        snapshot = catalog.refresh()

    titles = {subject.id: subject.title for subject in plan.subjects}  # a deletion's units have none
    done = [replace(subject, title=titles[subject.id]) for unit in conclusion.done for subject in unit.subjects]
    ids = {each.id for each in done}
    outcome = Outcome(
        action=plan.action,
        done=done,
        skipped=conclusion.skipped,
        entry=conclusion.entry,
        pending=records.count(snapshot),
        detached=bool(tabs.hidden & ids),
        workspaces=workspaces,
        files=len(done),
        for_good=plan.for_good,
        group_sizes=[len(unit.subjects) for unit in conclusion.done],
    )
    if done:
        outcome.notes += rehearse(plan).notes
        stale_rows = (ids & _shown_in_tabs(plan)) - tabs.hidden
        if stale_rows and (snapshot.processes or settings.web_url):
            outcome.notes.append(tabs.advice_to_reload())
        if outcome.pending:
            outcome.notes.append(edits_failed or _records_wait(outcome.pending))
    if conclusion.trouble:
        outcome.notes.append(conclusion.trouble)
    return outcome
