"""What a log says, the same for every format."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

type Count = Annotated[int, Meta(ge=0, le=1 << 40)]
type Surface = Literal["append", "replace", "none"]
"""How a message enters what the model sees."""


class Header(Struct, frozen=True, array_like=True, gc=False):
    id: str
    format: int
    created: int
    cwd: str | None = None
    parent: str | None = None
    subagent: bool = False
    fork: bool = False  # by the user, and independent of its parent
    seeded: bool = False
    inherited_events: int = 0  # known up front only in formats 0 and 1


class Usage(Struct, frozen=True, gc=False):
    input: Count = field(default=0, name="inputTokens")  # uncached
    output: Count = field(default=0, name="outputTokens")
    cache_read: Count | None = field(default=None, name="cacheReadTokens")
    cache_write: Count | None = field(default=None, name="cacheWriteTokens")
    reasoning: Count | None = field(default=None, name="reasoningTokens")  # part of the output

    @property
    def prompt(self) -> int:
        return self.input + (self.cache_read or 0) + (self.cache_write or 0)


class Block(Struct, frozen=True, gc=False):
    """`text` holds a tool call's arguments, and the JSON of a kind that has no text."""

    kind: str
    text: str = ""
    name: str = ""
    inner: tuple[Block, ...] = ()


def text_of(blocks: tuple[Block, ...], kind: str = "text") -> str:
    parts = (
        text_of(block.inner, kind) if block.inner else block.text if block.kind == kind else "" for block in blocks
    )
    return "\n".join(filter(None, parts))


class Event(Struct, gc=False):
    """Its `seq` and `time` are on the row that it came from."""


type Kinds = frozenset[type]
"""The event types that a fold reads. The reader passes over all others unparsed."""


class Cut(Event):
    """All that came before was inherited from a parent."""


class Reload(Event):
    pass


class Command(Event):
    pass


class TurnStart(Event):
    turn: Count = 0


class TurnEnd(Event):
    outcome: str
    code: str
    message: str
    status: int | None = None  # of the provider's answer, if an error came as one


class StepStart(Event):
    turn: Count = 0
    step: Count = 0


class StepEnd(Event):
    turn: Count = 0


class Fragment(Event):
    """A piece of a stream, logged while the model generates."""

    first_token: int | None


class Sample(Event):
    """What one model request used. On its own, it is the report of a request that has no answer, or none yet."""

    turn: int
    step: int
    usage: Usage | None


class Attempt(Sample):
    first_token: int | None


class Answer(Sample):
    """A model's reply. Its content is a separate view, `Reply`, that a list never pays for."""

    provider: str
    model: str


class Message(Event):
    blocks: tuple[Block, ...]
    surface: Surface


class Reply(Message):
    first_token: int | None
    withdraws: range | None = None


class UserMessage(Message):
    source: str  # "user" for a person, however the words came; else whatever injected it
    request_id: str
    withdraws: range | None = None  # the seqs that it takes back, if it is the marker of a rewind


class Queued(Struct, frozen=True):
    source: str
    blocks: tuple[Block, ...]


class QueueChange(Event):
    """At `start` of DSH's queue for the next turn or the next step, some messages go and others come."""

    target: str
    start: int
    removed: int
    inserted: tuple[Queued, ...]


class SystemMessage(Message):
    pass


class DeveloperMessage(Message):
    pass


class ToolCall(Event):
    call_id: str
    name: str
    arguments: str


class ToolResult(Message):
    call_id: str
    failed: bool
    made_up: bool  # by crash repair or a fork


class NestedCall(ToolCall):
    """A call made from code mode. Its time is inside the outer call's, and the model never sees its result."""


class NestedResult(ToolResult):
    pass


class ApprovalAsked(Event, rename="camel"):
    id: str = ""
    tool_name: str = ""
    call_id: str | None = None


class ApprovalDecided(Event):
    id: str = ""


class Retry(Event):
    message: str


class RetryStarted(Event):
    turn: Count = 0
    step: Count = 0


class CompactionStart(Event):
    pass


class CompactionEnd(Event):
    error: str | None = None


class Prune(Event, rename="camel"):
    shadowed_token_count: Count = 0


class Compaction(Event):
    shadowed_token_count: int
    summary: str
    provider: str
    model: str
    usage: Usage | None


class Title(Event):
    title: str = ""


class RequestHeader(Event):
    provider: str
    model: str
    tools: int  # a checksum, to notice a change


class RequestContext(Event, rename="camel"):
    provider: str = ""
    model: str = ""
    context_window: Count | None = None


class Descriptor(Event):
    mode: str = ""
    label: str | None = None


class Todo(Struct, frozen=True):
    content: str = ""
    status: str = ""


class Todos(Event):
    todos: tuple[Todo, ...] = ()


class Goal(Event):
    objective: str  # empty once cleared
    phase: str


class PlanMode(Event):
    active: bool = False


class Delivered(Event):
    paths: tuple[str, ...]


class DirectoryChange(Event):
    cwd: str = ""
