"""What the catalog asks of a store."""

from typing import Protocol

from msgspec import Struct

from dsh_tui.dsh.home import SessionFiles, Skipped, Stamp
from dsh_tui.dsh.logs import LooseLog
from dsh_tui.messages import Message, msg

READ_ONLY = msg("nothing can be changed here: these are loose or exported logs, and not a DSH home")


class LooseSession(Struct, frozen=True, kw_only=True, tag=True, gc=False):
    """A session that is only a log, as it was when we looked."""

    path: str  # for a log in a ZIP, as if the ZIP were a folder
    log: LooseLog
    stamp: Stamp
    bytes: int

    @property
    def key(self) -> str:
        return self.path

    @property
    def cache_key(self) -> str:
        return self.path


type Stored = SessionFiles | LooseSession
"""Each has a `key`, `log`, `path`, `stamp`, `bytes` and `cache_key`."""


class SessionStore(Protocol):
    refusal: Message | None  # why nothing in it can be changed

    def scan(self, skipped: list[Skipped]) -> dict[str, Stored]:
        """Every session, by key. What cannot be read as one is added to `skipped`."""

    def look_at(self, key: str) -> Stored | None:
        """One session as it is now, or None if there is none. May raise `OSError`."""
