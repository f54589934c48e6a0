"""What a session is doing, from its events and from whether a DSH has it loaded. Silence decides nothing."""

from enum import StrEnum, auto

from msgspec import Struct

from dsh_tui.projection.summary import Summary


class StateName(StrEnum):
    """In order of urgency."""

    WAITING = auto()
    RUNNING = auto()
    RETRYING = auto()
    COMPACTING = auto()
    STUCK = auto()
    CRASHED = auto()
    DAMAGED = auto()
    ERRORED = auto()
    IDLE = auto()
    STOPPED = auto()
    CLOSED = auto()
    BLANK = auto()


WORKING = frozenset({StateName.RUNNING, StateName.RETRYING, StateName.COMPACTING})
TROUBLED = (StateName.STUCK, StateName.CRASHED, StateName.DAMAGED, StateName.ERRORED)
LIVE = WORKING | {StateName.WAITING}

QUESTIONS = ("ask_user_question", "exit_plan_mode")
_STOPS = ("aborted", "interrupted", "blocked", "max-tokens")


class State(Struct, frozen=True, gc=False):
    name: StateName
    activity: str = ""  # the running tool, "thinking", "approval" or "question"
    reason: str = ""
    since: int = 0


def _busy(summary: Summary) -> State:
    pending = summary.pending
    for approval in pending.approvals.values():
        return State(StateName.WAITING, "approval", approval.name, approval.since)
    for call in pending.calls.values():
        if call.name in QUESTIONS:
            return State(StateName.WAITING, "question", call.name, call.since)
    if pending.retry:
        return State(StateName.RETRYING, reason=pending.retry.name, since=pending.retry.since)
    if summary.compacting_since is not None:
        return State(StateName.COMPACTING, since=summary.compacting_since)
    for call in pending.calls.values():
        return State(StateName.RUNNING, call.name, since=call.since)
    return State(StateName.RUNNING, "thinking", since=pending.since)


def state_of(summary: Summary, loaded: bool, read_whole: bool = True) -> State:
    if summary.turn_since is not None:
        return _busy(summary) if loaded else State(StateName.CRASHED, since=summary.last_active)
    if loaded and summary.compacting_since is not None:
        return State(StateName.COMPACTING, since=summary.compacting_since)
    ending = summary.ending
    if ending is None:
        return State(StateName.BLANK if read_whole else StateName.DAMAGED)
    if ending.outcome == "error":
        return State(StateName.STUCK if ending.stuck else StateName.ERRORED, reason=ending.message, since=ending.time)
    if ending.outcome in _STOPS:
        return State(StateName.STOPPED, reason=ending.outcome, since=ending.time)
    return State(StateName.IDLE if loaded else StateName.CLOSED, since=ending.time)
