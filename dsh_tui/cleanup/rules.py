"""The three layers of automatic archiving, the ready-made groups, and archive retention. All pure."""

import heapq
from collections.abc import Callable

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.changes.guards import Guards, is_finished_one_shot
from dsh_tui.changes.plan import Obstacle, Plan, PlanItem, item_of
from dsh_tui.messages import Message, Text, msg
from dsh_tui.projection.state import StateName
from dsh_tui.settings import Settings

_LARGEST = 20
GROUPS = {
    "blank": msg("Blank sessions"),
    "orphans": msg("Orphaned subagents"),
    "hidden": msg("Hidden in DSH"),
    "largest": msg("The {count} largest", count=_LARGEST),
}


def active_at(tree: list[Session]) -> int:
    """A restore counts as activity, or the rules would take the session straight back."""
    return max([max(each.last_active, each.restored) for each in tree])


class _Planner:
    def __init__(self, guards: Guards) -> None:
        self._guards = guards
        self._families = guards.snapshot.families
        self.trees = {each.key: self._families.tree(each) for each in self._families.all}
        self.oldest_first = sorted(self._families.all, key=lambda each: (active_at(self.trees[each.key]), each.key))
        self.taken: set[str] = set()
        self._items: dict[str, PlanItem] = {}
        self._staying: dict[str, tuple[Session, Obstacle]] = {}

    def take(self, head: Session, rule: str, reason: Text) -> None:
        if head.key in self.taken or head.key in self._staying:
            return
        tree = self.trees[head.key]
        if obstacle := self._guards.against_rule(tree):
            self._staying[head.key] = head, obstacle
            return
        for member in tree:  # subagents that were to go alone now go with their parent
            self._items.pop(member.key, None)
            self.taken.add(member.key)
        self._items[head.key] = item_of(tree, reason, rule)

    def plan(self) -> Plan:
        plan = Plan("archive", list(self._items.values()), by_rule=True)
        for session, obstacle in self._staying.values():
            if session.key not in self.taken:
                plan.skipped.append(obstacle.skip(session))
        return plan


def _idle_rule(session: Session, settings: Settings) -> tuple[str, int | None]:
    """Its name, and its limit."""
    if not session.header.subagent:
        return "main_idle", settings.main_idle
    if is_finished_one_shot(session):
        return "one_shot_idle", settings.one_shot_idle
    return "subagent_idle", settings.subagent_idle


def plan_prune(guards: Guards) -> Plan:
    settings = guards.settings
    planner = _Planner(guards)
    for session in planner.oldest_first:
        rule, limit = _idle_rule(session, settings)
        idle = guards.now - active_at(planner.trees[session.key])
        if limit is not None and idle >= limit:
            planner.take(session, rule, msg("idle for {age} ({rule})", age=units.age(idle), rule=rule))
    if settings.max_sessions:
        by_layer = sorted(planner.oldest_first, key=lambda each: (not each.header.subagent, each.kind != "one-shot"))
        for session in by_layer:
            if len(by_layer) - len(planner.taken) <= settings.max_sessions:
                break
            planner.take(
                session, "max_sessions", msg("more than {count:,} sessions (max_sessions)", count=settings.max_sessions)
            )
    return planner.plan()


def plan_group(guards: Guards, group: str) -> Plan:
    planner = _Planner(guards)
    families = guards.snapshot.families
    candidates = planner.oldest_first
    if group == "largest":
        roots = (each for each in candidates if families.parent(each) is None)
        candidates = heapq.nlargest(
            _LARGEST, roots, lambda root: sum(each.files.bytes for each in planner.trees[root.key])
        )
    belongs: dict[str, tuple[Callable[[Session], bool], Message]] = {
        "blank": (lambda each: each.state.name is StateName.BLANK, msg("never had a turn")),
        "orphans": (families.is_orphan, msg("its parent is gone")),
        "hidden": (lambda each: each.hidden, msg("hidden in DSH")),
        "largest": (lambda each: True, msg("among the largest")),
    }
    test, reason = belongs[group]
    for session in filter(test, candidates):
        planner.take(session, group, reason)
    return planner.plan()


def plan_retention(guards: Guards) -> Plan:
    """Only our own archive expires; the pruner plugin's is its own business."""
    plan = Plan("delete", by_rule=True)
    retention = guards.settings.archive_retention
    if retention is None:
        return plan
    families = guards.snapshot.archived_families

    def expired(session: Session) -> bool:
        return bool(session.archived and session.archived.entry and guards.now - session.archived.time >= retention)

    taken: set[str] = set()
    for head in sorted(families.all, key=lambda each: len(families.ancestors(each))):
        tree = families.tree(head)
        if head.key in taken or not all(map(expired, tree)):
            continue
        if obstacle := guards.against_retention(tree):
            plan.skipped.append(obstacle.skip(head))
        elif taken.isdisjoint(keys := [each.key for each in tree]):
            taken.update(keys)
            plan.items.append(
                item_of(tree, msg("archived over {age} ago", age=units.age(retention)), "archive_retention")
            )
    return plan


def next_due(guards: Guards) -> float:
    """The earliest moment at which time alone can change a plan."""
    settings = guards.settings
    snapshot = guards.snapshot
    limits = [limit for limit in (settings.one_shot_idle, settings.subagent_idle, settings.main_idle) if limit]
    moments = [each.written + settings.live_window for each in snapshot.live.values()]
    moments += [active_at([each]) + limit for each in snapshot.live.values() for limit in limits]
    if settings.archive_retention:
        moments += [
            each.archived.time + settings.archive_retention for each in snapshot.archived.values() if each.archived
        ]
    return min((moment for moment in moments if moment > guards.now), default=float("inf"))
