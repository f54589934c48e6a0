"""The conversation as a person would read it."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, structs

from dsh_tui.dsh import events as e
from dsh_tui.dsh import sources
from dsh_tui.dsh.rows import Row
from dsh_tui.messages import Text, msg
from dsh_tui.projection.calls import subject_of

type Role = Literal["prompt", "answer", "reasoning", "context", "call", "result", "compaction", "ending"]

SPOKEN = frozenset({e.UserMessage, e.Answer})
TOOLS = frozenset({e.ToolCall, e.ToolResult, e.NestedCall, e.NestedResult})
READS = SPOKEN | TOOLS | {e.SystemMessage, e.DeveloperMessage, e.Compaction, e.TurnEnd}

_VISIBLE = ("text", "image", "file")
_KEPT_CHARACTERS = {"prompt": 8000, "answer": 8000}
_KEPT_OF_OTHERS = 240


class Entry(Struct, frozen=True, gc=False):
    seq: int
    time: int
    role: Role
    text: Text  # the log's own words, except for our notice of a withdrawal
    name: Text = ""  # of the tool, of what injected the context, or of how the turn ended
    subject: str = ""
    call_id: str = ""
    failed: bool = False
    cut_lines: int = 0  # how many lines the whole text has, if only its start is kept


def _visible(blocks: tuple[e.Block, ...]) -> str:
    flat = [inner for block in blocks for inner in block.inner or (block,)]
    parts = [block.text if block.kind == "text" else f"[{block.kind}]" for block in flat if block.kind in _VISIBLE]
    return "\n".join(parts)


def _withdrawal(row: Row, author: Text) -> Entry:
    notice = msg("The messages before this one were withdrawn, as by a rewind.")
    return Entry(row.seq, row.time, "context", notice, author)


def entries_of(row: Row) -> list[Entry]:
    event = row.content()
    seq = row.seq
    time = row.time
    match event:
        case e.UserMessage(source=sources.PERSON, withdraws=range()):
            return [_withdrawal(row, msg("the user")), Entry(seq, time, "prompt", _visible(event.blocks))]
        case e.UserMessage(withdraws=range()):
            return [_withdrawal(row, event.source)]
        case e.Reply(withdraws=range()):
            return [_withdrawal(row, msg("a plugin"))]
        case e.Message(surface="replace"):  # a pruned copy, or a compaction's checkpoint
            return []
        case e.Reply():
            texts: dict[Role, str] = {
                "reasoning": e.text_of(event.blocks, "reasoning"),
                "answer": _visible(event.blocks),
            }
            return [Entry(seq, time, role, text) for role, text in texts.items() if text.strip()]
        case e.ToolCall():
            return [Entry(seq, time, "call", event.arguments, event.name, subject_of(event)[:200], event.call_id)]
        case e.ToolResult():
            return [Entry(seq, time, "result", _visible(event.blocks), call_id=event.call_id, failed=event.failed)]
        case e.UserMessage(source=sources.PERSON):
            return [Entry(seq, time, "prompt", _visible(event.blocks))]
        case e.Message():
            source = event.source if isinstance(event, e.UserMessage) else "system"
            return [Entry(seq, time, "context", _visible(event.blocks), source)]
        case e.Compaction():
            return [Entry(seq, time, "compaction", event.summary)]
        case e.TurnEnd() if event.outcome not in ("completed", "forked"):
            return [Entry(seq, time, "ending", event.message, event.outcome, failed=event.outcome == "error")]
    return []


class Conversation:
    """Puts each result right after its call. A step's calls are held back until all have theirs."""

    def __init__(self) -> None:
        self._calls: list[list[Entry]] = []

    def take(self, entry: Entry) -> Iterator[Entry]:
        if entry.role == "call":
            self._calls.append([entry])
            return
        if entry.role == "result":
            for pair in self._calls:
                if len(pair) == 1 and pair[0].call_id == entry.call_id:
                    pair.append(structs.replace(entry, name=pair[0].name))
                    return
        yield from self.held()
        self._calls = []
        yield entry

    def held(self) -> list[Entry]:
        return [entry for pair in self._calls for entry in pair]


class Transcript:
    """Keeps only the start of long texts, so that its size follows the steps and not the log."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._conversation = Conversation()

    def feed(self, rows: list[Row]) -> None:
        for row in rows:
            if row.kind in READS:
                for entry in entries_of(row):
                    kept = _KEPT_CHARACTERS.get(entry.role, _KEPT_OF_OTHERS)
                    if isinstance(entry.text, str) and len(entry.text) > kept:
                        entry = structs.replace(entry, text=entry.text[:kept], cut_lines=entry.text.count("\n") + 1)
                    self._entries += self._conversation.take(entry)

    def entries(self) -> list[Entry]:
        return self._entries + self._conversation.held()
