"""Archive by rule or by ready-made group, and drop the cache records that have no session."""

from msgspec.structs import replace

from dsh_tui import units
from dsh_tui.api.host import Observer
from dsh_tui.api.queries import CleanupPlans, PlanCleanup
from dsh_tui.api.requests import RECORDS, RULES, Prune
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Outcome, Plan, rehearse
from dsh_tui.cleanup import rules
from dsh_tui.cleanup.stale_records import plan_drop_records
from dsh_tui.dsh.storages import cache_bytes
from dsh_tui.errors import BadUsage
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.hosts.workbench import Workbench
from dsh_tui.messages import Message, bare_remedy, msg


def _plan(guards: Guards, group: str) -> Plan:
    if group == RULES:
        return rules.plan_prune(guards)
    if group == RECORDS:
        return plan_drop_records(guards)
    if group not in rules.GROUPS:
        raise BadUsage(msg("there is no group {group}", group=group))
    return rules.plan_group(guards, group)


def plans(bench: Workbench, query: PlanCleanup, observer: Observer) -> CleanupPlans:
    guards = Guards(bench.snapshot(observer), bench.settings.current, query.now)
    groups = [RULES, *rules.GROUPS]
    if query.with_records:
        groups.append(RECORDS)
    return CleanupPlans({group: rehearse(_plan(guards, group)) for group in groups}, cache_bytes(bench.home))


def _only(plan: Plan, ids: set[str]) -> Plan:
    """A family goes only if all of it was ticked. Cache records go one by one."""
    items = [item for item in plan.items if item.sessions and ids.issuperset(each.id for each in item.subjects)]
    for item in plan.items:
        if not item.sessions and (ticked := [each for each in item.subjects if each.id in ids]):
            items.append(replace(item, subjects=ticked))
    return replace(plan, items=items, skipped=[])


def _effect(before: dict[str, int], after: dict[str, int]) -> Message:
    store = msg(
        "DSH's store: {sessions:,} → {sessions_after:,} sessions, {size} → {size_after}",
        sessions=before["sessions"],
        sessions_after=after["sessions"],
        size=units.size(before["bytes"]),
        size_after=units.size(after["bytes"]),
    )
    if "cache_bytes" not in after:
        return msg("{store}.", store=store)
    size, size_after = units.size(before["cache_bytes"]), units.size(after["cache_bytes"])
    return msg("{store}; its cache: {size} → {size_after}.", store=store, size=size, size_after=size_after)


def _add_effect(outcome: Outcome, snapshot: Snapshot, cache_before: int) -> None:
    archived = outcome.done if outcome.action == "archive" else []
    before = {"sessions": len(snapshot.live), "bytes": snapshot.stats.live_bytes, "cache_bytes": cache_before}
    after = {
        "sessions": before["sessions"] - len(archived),
        "bytes": before["bytes"] - sum(each.bytes for each in archived),
    }
    if not outcome.dry_run:
        after["cache_bytes"] = cache_bytes(snapshot.home)
    outcome.facts |= {"before": before, "after": after}
    outcome.left_out = list(snapshot.skipped)
    if outcome.done:
        outcome.notes.insert(0, _effect(before, after))
    if archived:
        how = bare_remedy("archived", "dsh-tui delete --archived")
        outcome.notes.append(msg("Archiving frees no disk space; deleting from the archive does: {how}.", how=how))


def prune(job: Preparation, request: Prune) -> Prepared:
    guards, cache_before = job.guards(), cache_bytes(job.bench.home)
    plan = _plan(guards, request.group)
    if request.only is not None:
        plan = _only(plan, set(request.only))
    return job.propose(plan, review=True, annotate=lambda outcome: _add_effect(outcome, guards.snapshot, cache_before))
