"""Log text for a handoff: masked, cut to a number of bytes, and inert as Markdown."""

from functools import cache

from dsh_tui.handoff import markdown, secrets
from dsh_tui.text import truncate

SHORTENED = "\n[… shortened …]\n"


def _ends(raw: bytes, most: int) -> str:
    if len(raw) <= most:
        return raw.decode()
    head = raw[: most * 2 // 3]
    tail = raw[len(raw) - most // 3 :]
    return head.decode(errors="ignore") + SHORTENED + tail.decode(errors="ignore")


class Quoter:
    """It masks before it cuts, so that no half of a key is left."""

    def __init__(self, mask: bool) -> None:
        self.masks = mask
        self._mask = cache(secrets.mask if mask else str)

    def block(self, text: str, most_bytes: int) -> str:
        """A long text keeps its start and its end."""
        raw = self._mask(text).encode()
        room = most_bytes
        while len((quoted := markdown.block(_ends(raw, room))).encode()) > most_bytes + 100:
            room //= 2  # controls and backticks make a quote longer than its text
        return quoted

    def span(self, text: str, most: int = 200) -> str:
        """At most so many characters, and twice as many bytes."""
        masked = self._mask(text)
        room = most
        while len((quoted := markdown.span(truncate(masked, room))).encode()) > 2 * most:
            room = room * 3 // 4
        return quoted
