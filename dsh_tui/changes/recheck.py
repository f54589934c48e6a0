"""Check a plan against the home as it is now. The user agreed to what was shown, so what has changed is left alone."""

from dsh_tui.catalog.session import Session
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.locks import MOVED
from dsh_tui.changes.plan import Obstacle, Plan, PlanItem
from dsh_tui.messages import msg, remedy

_NEW_SUBAGENT = msg("it has a new subagent since the plan was made")


def obstacle_to(plan: Plan, item: PlanItem, guards: Guards) -> Obstacle | None:
    sessions = [found for each in item.sessions if (found := guards.snapshot.get(each.key))]
    if len(sessions) < len(item.sessions):
        return Obstacle(MOVED)
    if plan.action in ("archive", "delete"):
        return _against_taking(plan, item, sessions, guards)
    if plan.action == "drop-records":
        if any(each.id in guards.everything.by_id for each in item.subjects):
            return Obstacle(msg("its session has come back since the plan was made"))
        return guards.against_dropping_records()
    if plan.action == "move":
        if not {each.key for each in guards.everything.tree(sessions[0])} <= item.family:
            return Obstacle(_NEW_SUBAGENT)
        return against_move(guards, sessions)
    if plan.action == "restore":
        return guards.against_restore(sessions)
    if (
        plan.action == "vacuum"
        and item.replacement
        and item.replacement.aside
        and (older := guards.older_dsh(sessions[0]))
    ):
        return Obstacle(msg("{dsh} needs its older generation", dsh=older))
    if item.replacement and item.replacement.directory:
        return guards.against_rewrite_in(item.replacement.directory)
    return None


def against_move(guards: Guards, sessions: list[Session]) -> Obstacle | None:
    head = sessions[0]
    for each in sessions:
        obstacle = guards.against_rewrite(each)
        if each.damaged and not obstacle:
            obstacle = Obstacle(msg("its log is damaged; {remedy}", remedy=remedy("doctor", "dsh-tui doctor")))
        if obstacle and each is not head:
            return Obstacle(msg("its subagent {id}: {reason}", id=each.id, reason=obstacle.reason), obstacle.code)
        if obstacle:
            return obstacle
    for ancestor in guards.everything.ancestors(head):
        if obstacle := guards.in_use(ancestor):
            return Obstacle(msg("its parent {id}: {reason}", id=ancestor.id, reason=obstacle.reason))
    return None


def _against_taking(plan: Plan, item: PlanItem, sessions: list[Session], guards: Guards) -> Obstacle | None:
    for_good = plan.action == "delete"
    tree = (guards.everything if for_good else guards.snapshot.families).tree(sessions[0])
    if not {each.key for each in tree} <= {each.key for each in sessions}:
        return Obstacle(_NEW_SUBAGENT)
    if not plan.by_rule:
        return guards.against_removal(sessions, for_good=for_good)
    if [each.restored for each in sessions] != [each.restored for each in item.sessions]:
        return Obstacle(msg("it was restored since the plan was made"))
    return guards.against_retention(sessions) if for_good else guards.against_rule(sessions)
