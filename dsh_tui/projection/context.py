"""How full the context is: the last prompt's size, corrected by DSH's estimate of what changed since."""

from msgspec import Struct

from dsh_tui.dsh import events as e
lazy from dsh_tui.dsh.rows import Row

_SAMPLES = frozenset({e.Sample, e.Attempt, e.Answer})
_MESSAGES = frozenset({e.Answer, e.UserMessage, e.SystemMessage, e.DeveloperMessage, e.ToolResult})
_SHADOWS = frozenset({e.Compaction, e.Prune})
READS = _SAMPLES | _MESSAGES | _SHADOWS

_OVERHEAD = 4


def _units(text: str) -> int:
    """DSH measures in UTF-16 code units."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def block_price(block: e.Block) -> int:
    if block.inner:
        return sum(map(block_price, block.inner)) + _OVERHEAD
    return (_units(block.text) + 3) // 4 + (_units(block.name) + 3) // 4 + _OVERHEAD


def price(message: e.Message) -> int:
    if not message.blocks and not isinstance(message, (e.UserMessage, e.ToolResult)):
        return 0
    if isinstance(message, e.SystemMessage):
        return (sum(_units(block.text) for block in message.blocks) + 3) // 4 + _OVERHEAD
    return sum(map(block_price, message.blocks)) + _OVERHEAD


class Context(Struct, array_like=True, gc=False):
    prompt: int = 0
    change: int = 0
    shadow: tuple[int, int] | None = None  # the seq and size of what the next row may replace

    @property
    def used(self) -> int | None:
        return max(0, self.prompt + self.change) if self.prompt else None

    def feed(self, rows: list[Row]) -> None:
        """Nothing before the last sample matters, so nearly all messages are never decoded."""
        start = 0
        for index in range(len(rows) - 1, -1, -1):
            row = rows[index]
            if row.kind in _SAMPLES and (sample := row.event()) and sample.usage and sample.usage.prompt:
                start = index
                self.prompt = sample.usage.prompt
                self.change = 0
                self.shadow = None
                break
        for row in rows[start:]:
            if row.kind in _SHADOWS and (shadow := row.event()):
                self.shadow = row.seq, shadow.shadowed_token_count
            elif row.kind in _MESSAGES and (message := row.content()):
                if message.surface == "append":
                    self.change += price(message)
                elif message.surface == "replace" and self.shadow and self.shadow[0] == row.seq - 1:
                    self.change += price(message) - self.shadow[1]
