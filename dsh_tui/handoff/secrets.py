"""Mask what looks like a password, a key or a token, in text that is likely to be committed or pasted."""

import re

from dsh_tui.handoff import key_shapes
from dsh_tui.messages import Message, counted
lazy from dsh_tui.handoff.named_secrets import named_values

MASK = "[masked]"


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def mask(text: str) -> str:
    for pattern in key_shapes.PATTERNS:
        text = re.sub(pattern, _hide, text, flags=re.ASCII)  # compiled at first use, off the screen's thread
    parts = []
    position = 0
    for start, end in named_values(text):
        parts += [text[position:start], MASK]
        position = end
    return "".join([*parts, text[position:]])


def count(before: str, after: str) -> int:
    return after.count(MASK) - before.count(MASK)


def describe(masked: int) -> Message:
    return counted(
        "{count:,} value that looked like a key or token", "{count:,} values that looked like keys or tokens", masked
    )
