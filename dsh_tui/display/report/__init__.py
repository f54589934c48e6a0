"""The sections of one session's report. Each takes a `Subject` and a width, and gives lines."""

from dsh_tui.display.report.condition import context, health
from dsh_tui.display.report.identity import facts, status
from dsh_tui.display.report.subject import Subject
from dsh_tui.display.report.tables import cache_misses, tools_by_time, tools_by_tokens
from dsh_tui.display.report.totals import latency, tokens

__all__ = [
    "Subject",
    "cache_misses",
    "context",
    "facts",
    "health",
    "latency",
    "status",
    "tokens",
    "tools_by_time",
    "tools_by_tokens",
]
