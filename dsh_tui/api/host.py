"""What a front end can ask of a machine with DSH sessions on it, be it this one or another."""

from collections.abc import Callable, Generator
from enum import StrEnum, auto
from typing import Protocol

from msgspec import Struct

from dsh_tui.api.query import Query
from dsh_tui.messages import Text
lazy from dsh_tui.api.requests import Proposal, Request
lazy from dsh_tui.api.updates import Update, Watch
lazy from dsh_tui.changes.plan import Outcome


class Trigger(StrEnum):
    """How the user ordered a change, for the journal."""

    KEY = auto()
    COMMAND = auto()


class Activity(Struct, frozen=True):
    doing: Text
    share: float | None = None


type Observer = Callable[[Activity], None]
"""Told a few times a second how a call is getting on. It may raise `Cancelled` to stop the call."""


def unobserved(activity: Activity) -> None:
    pass


class Host(Protocol):
    """Every call blocks, may be made from any thread, and raises only `Failure`."""

    @property
    def read_only(self) -> bool: ...

    def watch(self, order: Watch) -> Generator[Update]:
        """Until the generator or the host is closed. The first update is a `SessionsChanged`."""

    def query[Result](self, query: Query[Result], observer: Observer = unobserved) -> Generator[Result]: ...

    def prepare(self, request: Request, observer: Observer = unobserved, *, dry_run: bool = False) -> Proposal:
        """Plan a change. Unless it is a dry run, the host keeps the plan until a commit, a discard or its closing."""

    def commit(self, proposal: int, observer: Observer = unobserved, *, consented: bool = False) -> Outcome:
        """The plan is checked again first. It is refused if it needs a consent that was not given."""

    def discard(self, proposal: int) -> None: ...

    def close(self) -> None:
        """A change that is under way stops after its present family, and is concluded."""


def ask[Result](host: Host, query: Query[Result], observer: Observer = unobserved) -> Result:
    """For a query that has one result."""
    (result,) = host.query(query, observer)
    return result
