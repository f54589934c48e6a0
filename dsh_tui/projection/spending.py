"""Tokens, by all that their price depends on: the quarter of an hour, the model, and the length of the prompt."""

from bisect import bisect_left
from collections.abc import Iterable

from msgspec import Struct, field, structs

from dsh_tui.dsh.events import Usage
from dsh_tui.messages import Message

SLOT = 15 * 60 * 1000
"""Every time zone and every price starts on a quarter of an hour, so nothing finer need be kept."""

TIER_STARTS = (0, 32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)
"""The lengths of prompt beyond which some maker charges more."""

_MOST_OPEN_SAMPLES = 64


class Tokens(Struct, array_like=True, gc=False):
    input: int = 0  # uncached
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0  # part of the output
    reasoning_reports: int = 0
    requests: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    @property
    def cache_hit(self) -> float | None:
        prompt = self.prompt
        return self.cache_read / prompt if prompt else None

    def add(self, other: Tokens, sign: int = 1) -> None:
        if sign != 1:
            other = Tokens(*[sign * count for count in structs.astuple(other)])
        self.input += other.input
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write
        self.output += other.output
        self.reasoning += other.reasoning
        self.reasoning_reports += other.reasoning_reports
        self.requests += other.requests


def tokens_of(usage: Usage) -> Tokens:
    read = usage.cache_read or 0
    write = usage.cache_write or 0
    reasoning_reports = 0 if usage.reasoning is None else 1
    requests = 1 if usage.input or read or write or usage.output else 0  # failed requests can report all zeros
    return Tokens(usage.input, read, write, usage.output, usage.reasoning or 0, reasoning_reports, requests)


def summed(parts: Iterable[Tokens]) -> Tokens:
    total = Tokens()
    for part in parts:
        total.add(part)
    return total


class Bucket(Struct, frozen=True, array_like=True, gc=False):
    time: int
    provider: str
    model: str
    compaction: bool = False
    longer_than: int = 0  # the highest of `TIER_STARTS` that the prompts were longer than


def bucket_for(usage: Usage | None, time: int, provider: str, model: str, *, compaction: bool = False) -> Bucket:
    """DeepSeek's prices have no tiers, and most requests are to its models, so those are not split."""
    if usage is None or model.startswith("deepseek"):
        return Bucket(time - time % SLOT, provider, model, compaction)
    longer_than = TIER_STARTS[max(0, bisect_left(TIER_STARTS, usage.prompt) - 1)]
    return Bucket(time - time % SLOT, provider, model, compaction, longer_than)


class CacheBreak(Struct, frozen=True, gc=False):
    turn: int
    step: int
    tokens: int  # sent before, and paid for in full again
    cause: Message | None
    bucket: Bucket


class _Counted(Struct, array_like=True, gc=False):
    turn: int
    step: int
    tokens: Tokens
    bucket: Bucket | None  # None once it turned out to be inherited
    answered: bool

    def is_same_report(self, other: _Counted) -> bool:
        return (self.turn, self.step, self.tokens) == (other.turn, other.step, other.tokens)


class Spending(Struct, array_like=True, gc=False):
    own: dict[Bucket, Tokens] = {}
    agent: Tokens = field(default_factory=Tokens)  # over the whole log, without compaction
    recent: list[_Counted] = []  # samples that a later report of the same request would replace
    first: _Counted | None = None  # the conversation's first request

    @property
    def warm_cache_hit(self) -> float | None:
        """Without the first request, which had nothing to hit."""
        first = self.first.tokens if self.first else Tokens()
        prompt = self.agent.prompt - first.prompt
        return (self.agent.cache_read - first.cache_read) / prompt if prompt else None

    def sample(self, turn: int, step: int, usage: Usage, bucket: Bucket, answered: bool) -> None:
        """Format 0 reports each request twice, and not always as neighbours."""
        tokens = tokens_of(usage)
        kept = []
        is_counted = False
        for earlier in self.recent:
            if earlier.step == step and earlier.turn == turn:
                is_counted = earlier.tokens == tokens and earlier.bucket == bucket
                if not is_counted:
                    self._take_back(earlier)
            elif not earlier.answered:
                kept.append(earlier)
        kept.append(_Counted(turn, step, tokens, bucket, answered))
        self.recent = kept if len(kept) <= _MOST_OPEN_SAMPLES else kept[1:]
        if not is_counted:
            if self.first is None and tokens.prompt:
                self.first = _Counted(turn, step, tokens, bucket=None, answered=True)
            self.agent.add(tokens)
            self.charge(bucket, tokens)

    def charge(self, bucket: Bucket, tokens: Tokens, sign: int = 1) -> None:
        total = self.own.get(bucket)
        if total is None:
            total = self.own[bucket] = Tokens()
        total.add(tokens, sign)

    def _take_back(self, counted: _Counted) -> None:
        self.agent.add(counted.tokens, sign=-1)
        if self.first and self.first.is_same_report(counted):
            self.first = None
        if counted.bucket:
            self.charge(counted.bucket, counted.tokens, sign=-1)
            if self.own[counted.bucket] == Tokens():
                del self.own[counted.bucket]

    def new_attempt(self, turn: int, step: int | None = None) -> None:
        """What is reported from now on for this step, or this whole turn, is another request."""
        self.recent = [each for each in self.recent if each.turn != turn or step not in (None, each.step)]

    def disown(self) -> None:
        self.own = {}
        for counted in self.recent:
            counted.bucket = None
