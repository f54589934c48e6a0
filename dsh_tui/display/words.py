"""The words for the core's codes."""

from collections.abc import Mapping

from dsh_tui.display.language import tr
from dsh_tui.messages import Message, msg

type Words = Mapping[str, Message]

STATES: Words = {
    "waiting": msg("waiting"),
    "running": msg("running"),
    "retrying": msg("retrying"),
    "compacting": msg("compacting"),
    "stuck": msg("stuck"),
    "crashed": msg("crashed"),
    "damaged": msg("damaged"),
    "errored": msg("errored"),
    "idle": msg("idle"),
    "stopped": msg("stopped"),
    "closed": msg("closed"),
    "blank": msg("blank"),
}
ACTIVITIES: Words = {"thinking": msg("thinking"), "approval": msg("approval"), "question": msg("question")}
ENDINGS: Words = {
    "aborted": msg("aborted"),
    "interrupted": msg("interrupted"),
    "blocked": msg("blocked"),
    "max-tokens": msg("max-tokens"),
    "error": msg("error"),
}
KINDS: Words = {
    "main": msg("main"),
    "fork": msg("fork"),
    "one-shot": msg("one-shot"),
    "continuable": msg("continuable"),
    "subagent": msg("subagent"),
}
TIERS: Words = {
    "healthy": msg("Healthy"),
    "fair": msg("Fair"),
    "sub-healthy": msg("Sub-healthy"),
    "unhealthy": msg("Unhealthy"),
}
ROLES: Words = {
    "prompt": msg("prompt"),
    "answer": msg("answer"),
    "reasoning": msg("reasoning"),
    "context": msg("context"),
    "call": msg("call"),
    "result": msg("result"),
    "compaction": msg("compaction"),
    "ending": msg("ending"),
}
ACTIONS: Words = {
    "pin": msg("pin"),
    "unpin": msg("unpin"),
    "archive": msg("archive"),
    "restore": msg("restore"),
    "delete": msg("delete"),
    "move": msg("move"),
    "vacuum": msg("vacuum"),
    "repair": msg("repair"),
    "revert": msg("revert"),
    "purge": msg("purge"),
    "drop-records": msg("drop"),
    "set": msg("set"),
    "export": msg("export"),
    "handoff": msg("handoff"),
    "reopen": msg("reopen"),
}
FIXES: Words = {
    "convert": msg("Convert"),
    "cut": msg("Cut"),
    "cut-turns": msg("Cut"),
    "drop-events": msg("Drop events"),
    "keep-later": msg("Keep later"),
    "mend": msg("Mend"),
    "move-out": msg("Move out"),
    "promote": msg("Promote"),
    "rebuild-header": msg("Rebuild header"),
    "reframe": msg("Reframe"),
    "rejoin": msg("Rejoin"),
    "relocate": msg("Relocate"),
    "set-aside": msg("Set aside"),
    "use-backup": msg("Use backup"),
}
RESULTS: Words = {
    "done": msg("done"),
    "refused": msg("refused"),
    "error": msg("error"),
    "dry-run": msg("dry-run"),
    "undone": msg("undone"),
}
TRIGGERS: Words = {
    "command": msg("command"),
    "key": msg("key"),
    "event": msg("event"),
    "timer": msg("timer"),
    "start": msg("start"),
}
GROUPINGS: Words = {
    "day": msg("Day"),
    "week": msg("Week"),
    "month": msg("Month"),
    "project": msg("Project"),
    "model": msg("Model"),
    "provider": msg("Provider"),
    "session": msg("Session"),
    "hour": msg("Hour"),
}
WEEKDAYS = (msg("Mon"), msg("Tue"), msg("Wed"), msg("Thu"), msg("Fri"), msg("Sat"), msg("Sun"))
MONTHS = (
    *(msg("Jan"), msg("Feb"), msg("Mar"), msg("Apr"), msg("May"), msg("Jun")),
    *(msg("Jul"), msg("Aug"), msg("Sep"), msg("Oct"), msg("Nov"), msg("Dec")),
)
USAGE_KEYS: Words = {"total": msg("total"), "unknown": msg("unknown")}
AUTO_STATUSES: Words = {
    "on": msg("on"),
    "off": msg("off"),
    "dry run": msg("dry run"),
    "paused": msg("paused"),
    "elsewhere": msg("elsewhere"),
}


def word(words: Words, code: str) -> str:
    """What has no word is shown as it is: a tool's name, or a code from a newer release."""
    return tr(words.get(code, code))
