"""A session's full report: every analysis, fed by one pass over the log.

A new analysis is a module in `analyses/`, a field of `Report`, and an entry in `Detail`.
"""

from msgspec import Struct

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.projection import summary
from dsh_tui.projection.analyses.analysis import Analysis, Handler, Handlers, Position
from dsh_tui.projection.analyses.cache_breaks import CacheBreakAnalysis
from dsh_tui.projection.analyses.latency import Latency, LatencyAnalysis
from dsh_tui.projection.analyses.steps import Step, StepAnalysis, Turn
from dsh_tui.projection.analyses.tools import ToolAnalysis, ToolUse
from dsh_tui.projection.spending import CacheBreak

__all__ = ["Detail", "Latency", "Report", "Step", "ToolUse", "Turn"]


class Report(Struct, frozen=True, kw_only=True):
    latency: Latency
    tools: list[ToolUse]
    steps: list[Step]
    turns: list[Turn]
    turns_between_compactions: list[int]  # the last is the turns since the latest
    cache_breaks: list[CacheBreak]
    prunes: int


class Detail:
    def __init__(self) -> None:
        self._position = Position()
        self._handlers: dict[type[e.Event], list[Handler]] = {}
        self._latency = self._include(LatencyAnalysis(self._position))
        self._tools = self._include(ToolAnalysis())
        self._steps = self._include(StepAnalysis(self._position))
        self._cache_breaks = self._include(CacheBreakAnalysis(self._position))
        self._listen(self._position.handlers())
        self.summary = self._position.summary
        self.reads: e.Kinds = summary.READS.union(self._handlers)

    def _include[R](self, analysis: Analysis[R]) -> Analysis[R]:
        self._listen(analysis.handlers())
        return analysis

    def _listen(self, handlers: Handlers) -> None:
        for kind, handler in handlers.items():
            self._handlers.setdefault(kind, []).append(handler)

    def report(self) -> Report:
        """A copy that later rows leave alone."""
        timeline = self._steps.result()
        return Report(
            latency=self._latency.result(),
            tools=self._tools.result(),
            steps=timeline.steps,
            turns=timeline.turns,
            turns_between_compactions=timeline.turns_between_compactions,
            cache_breaks=self._cache_breaks.result(),
            prunes=timeline.prunes,
        )

    def feed(self, rows: list[Row]) -> None:
        position = self._position
        handlers_of = self._handlers.get
        fed = 0
        for index, row in enumerate(rows, 1):
            kind = row.kind
            if kind is e.Fragment and position.first_token is not None:
                continue
            if kind is e.StepEnd:  # the charts read the same figures as the list, as they stood here
                self.summary.feed(rows[fed:index])
                fed = index
            if (handlers := handlers_of(kind)) and (event := row.event()) is not None:
                for handler in handlers:
                    handler(event, row)
        self.summary.feed(rows[fed:])
