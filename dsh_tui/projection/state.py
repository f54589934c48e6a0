"""What a session is doing, from its events and from whether a DSH has it loaded. Silence decides nothing."""

from typing import Literal

from msgspec import Struct

from dsh_tui.projection.summary import Summary

Name = Literal[
    "waiting", "running", "retrying", "compacting", "stuck", "crashed", "errored", "idle", "stopped", "closed", "blank"
]
WORKING = frozenset({"running", "retrying", "compacting"})
LIVE = WORKING | {"waiting"}

_QUESTIONS = ("ask_user_question", "exit_plan_mode")
_STOPS = ("aborted", "interrupted", "blocked", "max-tokens")


class State(Struct, frozen=True, gc=False):
    name: Name
    activity: str = ""  # the running tool, "thinking", "approval" or "question"
    reason: str = ""
    since: int = 0


def _busy(summary: Summary) -> State:
    pending = summary.pending
    for approval in pending.approvals.values():
        return State("waiting", "approval", approval.name, approval.since)
    for call in pending.calls.values():
        if call.name in _QUESTIONS:
            return State("waiting", "question", call.name, call.since)
    if pending.retry:
        return State("retrying", "", pending.retry.name, pending.retry.since)
    if summary.compacting_since is not None:
        return State("compacting", since=summary.compacting_since)
    for call in pending.calls.values():
        return State("running", call.name, since=call.since)
    return State("running", "thinking", since=pending.since)


def state_of(summary: Summary, loaded: bool) -> State:
    if summary.turn_since is not None:
        return _busy(summary) if loaded else State("crashed", since=summary.last_active)
    if loaded and summary.compacting_since is not None:
        return State("compacting", since=summary.compacting_since)
    ending = summary.ending
    if ending is None:
        return State("blank")
    if ending.outcome == "error":
        return State("stuck" if ending.stuck else "errored", "", ending.message, ending.time)
    if ending.outcome in _STOPS:
        return State("stopped", "", ending.outcome, ending.time)
    return State("idle" if loaded else "closed", since=ending.time)
