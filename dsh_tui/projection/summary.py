"""The fold behind a row of the list. It is small enough to cache, and every other view builds on it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from dsh_tui.dsh import events as e
from dsh_tui.dsh.sources import PERSON
from dsh_tui.projection import context, pending
from dsh_tui.projection.context import Context
from dsh_tui.projection.failures import OVERFLOW, FailureRun
from dsh_tui.projection.pending import Pending
from dsh_tui.projection.spending import Bucket, Spending, bucket_for, tokens_of
lazy from dsh_tui.dsh.rows import Row

HANDOFF_MARK = "It is the handoff of session "
"""Ends the first prompt of a reopened session, so that the log itself links the two however it was started."""

_LONGEST_TEXT = 500
_MOST_CARRIED_BYTES = 4 << 20
# Loading or renaming a session also appends to its log, and is no activity.
_ACTIVITY = (context.READS | pending.READS | {e.CompactionStart, e.CompactionEnd, e.Command}) - {
    e.SystemMessage,
    e.DeveloperMessage,
}


class Ending(Struct, frozen=True, array_like=True, gc=False):
    """How the last turn ended."""

    outcome: str
    message: str
    stuck: bool
    time: int
    took: int
    repeats: int = 0  # how many turns running failed like this, if that is why it is stuck


class Summary(Struct, array_like=True, gc=False):
    title: str = ""
    label: str = ""
    mode: str = ""
    provider: str = ""
    model: str = ""
    window: int | None = None
    turns: int = 0
    steps: int = 0
    counted_turn: int = -1
    compactions: int = 0
    failed_compactions: int = 0
    last_active: int = 0
    turn_since: int | None = None
    compacting_since: int | None = None
    compaction_failed: bool = False  # in the current turn
    ending: Ending | None = None
    continues: str | None = None  # the id that the first prompt names as handing off; None before that prompt
    malformed_seq: int | None = None
    spending: Spending = field(default_factory=Spending)
    context: Context = field(default_factory=Context)
    pending: Pending = field(default_factory=Pending)
    failures: FailureRun = field(default_factory=FailureRun)

    def feed(self, rows: list[Row]) -> None:
        handler_of = _HANDLERS.get
        for row in rows:
            if handler := handler_of(row.kind):
                if (event := row.event()) is not None:
                    handler(self, event, row.time)
                elif self.malformed_seq is None:
                    self.malformed_seq = row.seq
        self.last_active = max([self.last_active, *[row.time for row in rows if row.kind in _ACTIVITY]])
        if self.continues is None:
            self._look_for_handoff(rows)
        self.context.feed(rows)
        self.pending.feed(rows)

    def bucket_of(self, event: e.Answer | e.Compaction, time: int) -> Bucket:
        provider = event.provider or self.provider
        model = event.model or self.model
        return bucket_for(event.usage, time, provider, model, compaction=type(event) is e.Compaction)

    def _look_for_handoff(self, rows: list[Row]) -> None:
        for row in rows:
            if row.kind is e.UserMessage and (message := row.event()) and message.source == PERSON:
                _, marked, rest = e.text_of(message.blocks).partition(HANDOFF_MARK)
                self.continues = rest.strip().removesuffix(".")[:_LONGEST_TEXT] if marked else ""
                return

    def _sample(self, event: e.Sample, time: int) -> None:
        if event.usage:
            bucket = bucket_for(event.usage, time, self.provider, self.model)
            self.spending.sample(event.turn, event.step, event.usage, bucket, answered=False)

    def _answer(self, event: e.Answer, time: int) -> None:
        self.failures.turns = 0
        if event.usage:
            self.spending.sample(event.turn, event.step, event.usage, self.bucket_of(event, time), answered=True)
        if not self.model:
            self.provider = event.provider
            self.model = event.model

    def _retry_started(self, event: e.RetryStarted, time: int) -> None:
        self.spending.new_attempt(event.turn, event.step)

    def _step_end(self, event: e.StepEnd, time: int) -> None:
        self.steps += 1
        if event.turn != self.counted_turn:
            self.turns += 1
            self.counted_turn = event.turn

    def _turn_start(self, event: e.TurnStart, time: int) -> None:
        self.turn_since = time
        self.compaction_failed = False
        self.spending.new_attempt(event.turn)

    def _turn_end(self, event: e.TurnEnd, time: int) -> None:
        self.failures.take(event)
        overflows = event.code == OVERFLOW or self.compaction_failed
        stuck = event.outcome == "error" and (overflows or self.failures.is_hopeless)
        repeats = self.failures.turns if stuck and not overflows else 0
        took = 0 if self.turn_since is None else max(0, time - self.turn_since)
        self.ending = Ending(event.outcome, (event.message or event.code)[:_LONGEST_TEXT], stuck, time, took, repeats)
        self.turn_since = self.compacting_since = None

    def _compaction_start(self, event: e.CompactionStart, time: int) -> None:
        self.compacting_since = time

    def _compaction(self, event: e.Compaction, time: int) -> None:
        self.compactions += 1
        if event.usage:
            self.spending.charge(self.bucket_of(event, time), tokens_of(event.usage))

    def _compaction_end(self, event: e.CompactionEnd, time: int) -> None:
        self.compacting_since = None
        if event.error is not None:
            self.failed_compactions += 1
            self.compaction_failed = True

    def _reload(self, event: e.Reload, time: int) -> None:
        self.compacting_since = None

    def _cut(self, event: e.Cut, time: int) -> None:
        self.spending.disown()

    def _title(self, event: e.Title, time: int) -> None:
        self.title = event.title[:_LONGEST_TEXT]

    def _descriptor(self, event: e.Descriptor, time: int) -> None:
        self.mode = event.mode
        self.label = (event.label or "")[:_LONGEST_TEXT]

    def _request_header(self, event: e.RequestHeader, time: int) -> None:
        self.provider = event.provider
        self.model = event.model

    def _request_context(self, event: e.RequestContext, time: int) -> None:
        self.window = event.context_window or None


def cheapest_pieces(pieces: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """The same rows, cut just after answers: `feed` must decode the tool results that a piece ends in."""
    carried: list[Row] = []
    for rows in pieces:
        end = next((end for end in range(len(rows), 0, -1) if rows[end - 1].kind is e.Answer), 0)
        if end or sum(len(row.line) for row in carried) > _MOST_CARRIED_BYTES:
            yield carried + rows[:end]
            carried = []
        carried += rows[end:]
    yield carried


_HANDLERS: dict[type[e.Event], Callable[[Summary, Any, int], None]] = {
    e.Sample: Summary._sample,
    e.Attempt: Summary._sample,
    e.Answer: Summary._answer,
    e.RetryStarted: Summary._retry_started,
    e.StepEnd: Summary._step_end,
    e.TurnStart: Summary._turn_start,
    e.TurnEnd: Summary._turn_end,
    e.CompactionStart: Summary._compaction_start,
    e.Compaction: Summary._compaction,
    e.CompactionEnd: Summary._compaction_end,
    e.Reload: Summary._reload,
    e.Cut: Summary._cut,
    e.Title: Summary._title,
    e.Descriptor: Summary._descriptor,
    e.RequestHeader: Summary._request_header,
    e.RequestContext: Summary._request_context,
}
READS = frozenset(_HANDLERS) | _ACTIVITY | context.READS
