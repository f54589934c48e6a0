"""What comes between a plan and its first move: a fresh look at the home, and the checks that may still stop it."""

import os
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.dsh_records import DshRecords, shared_rows
from dsh_tui.changes.file_operations import UnitBuilder
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.intent import Edits, Intent
from dsh_tui.changes.plan import Plan, PlanItem
from dsh_tui.changes.recheck import obstacle_to
from dsh_tui.errors import Refused
from dsh_tui.messages import clauses, msg
from dsh_tui.settings import SettingsFile

NEEDS_RECORDS = ("archive", "delete", "move", "vacuum", "drop-records")
_EDITS_ROWS = ("archive", "delete", "move", "drop-records")


class Prepared(NamedTuple):
    intent: Intent  # with no units yet
    items: list[PlanItem]  # those that nothing stands against now
    builder: UnitBuilder


def require_records(settings: SettingsFile, snapshot: Snapshot) -> None:
    """Without them we cannot tell what is protected."""
    if trouble := settings.error or clauses(snapshot.errors):
        raise Refused(msg("nothing is cleaned up while {trouble}", trouble=trouble))


def prepare(plan: Plan, trigger: str, catalog: Catalog, settings: SettingsFile, records: DshRecords) -> Prepared:
    settings.reload()
    snapshot = catalog.refresh()
    if plan.action in NEEDS_RECORDS:
        require_records(settings, snapshot)
    # Whatever is written afterwards has to be readable now.
    catalog.data_dir.read_notes()
    records.count(snapshot)
    if plan.action in ("pin", "unpin"):
        catalog.data_dir.read_pins()

    guards = Guards(snapshot, settings.current, units.now())
    intent = Intent(
        batch=os.urandom(8).hex(),
        action=plan.action,
        trigger=trigger,
        time=guards.now,
        units=[],
        skipped=list(plan.skipped),
        undoes=plan.undoes,
    )
    items = []
    for item in plan.items:
        if obstacle := obstacle_to(plan, item, guards):
            intent.skipped.append(obstacle.skip(item.subjects[0], refused=not plan.by_rule))
        else:
            items.append(item)

    renumbered = {
        item.sessions[0].id for item in items if item.sessions and item.replacement and item.replacement.renumbered
    }
    touches_rows = items and (renumbered or plan.action in _EDITS_ROWS)
    rows = set(shared_rows(snapshot.home)) if touches_rows else set()
    if stale := renumbered & rows:  # before any log is replaced, or a crash would leave DSH wrong totals
        records.queue([Edits(defuse=sorted(stale))])
        records.settle(snapshot)
    return Prepared(intent, items, UnitBuilder(snapshot, catalog.data_dir, intent, rows, records.places(snapshot)))
