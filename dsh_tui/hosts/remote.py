"""Another machine as a host, through a command such as `ssh box dsh-tui serve --stdio`."""

import contextlib
from collections.abc import Generator, Sequence

from dsh_tui.api.host import Observer, Trigger, unobserved
from dsh_tui.api.inventory import Inventory
from dsh_tui.api.query import Query
from dsh_tui.api.requests import Proposal, Request
from dsh_tui.api.updates import SessionsChanged, Update, Watch
from dsh_tui.changes.plan import Outcome
from dsh_tui.errors import Cancelled, Failure
from dsh_tui.hosts import wire
from dsh_tui.hosts.connection import Connection
from dsh_tui.hosts.encoding import encode
from dsh_tui.messages import msg

_GREETING_SECONDS = 60.0  # ssh may be asking for a passphrase
_CONCLUDING_SECONDS = 30.0  # for a change that is under way when the host is closed


class RemoteHost:
    def __init__(
        self, argv: Sequence[str], trigger: Trigger, *, read_only: bool = False, patience: float = _GREETING_SECONDS
    ) -> None:
        """Starts the command, and waits for the host at its other end. Once the connection is lost, it stays so."""
        self._connection = Connection(argv)
        try:
            self._connection.await_greeting(patience)
            hello = self._connection.start(lambda call: wire.Hello(call, trigger, read_only))
            welcome = hello.result(wire.Welcome, unobserved)
        except BaseException:
            self._connection.close(patience=0.2)
            raise
        self.read_only = welcome.read_only

    def watch(self, order: Watch) -> Generator[Update]:
        updates = self._connection.start(lambda call: wire.Follow(call, order)).results(Update, unobserved)
        try:
            with contextlib.closing(updates):
                for update in updates:
                    yield SessionsChanged(update) if isinstance(update, Inventory) else update
        except Cancelled:
            if not self._connection.is_closed:
                raise Failure(msg("the host was stopped at its own end")) from None

    def query[Result](self, query: Query[Result], observer: Observer = unobserved) -> Generator[Result]:
        asking = self._connection.start(lambda call: wire.Ask(call, encode(query)))
        yield from asking.results(wire.result_type(type(query)), observer)

    def prepare(self, request: Request, observer: Observer = unobserved, *, dry_run: bool = False) -> Proposal:
        preparing = self._connection.start(lambda call: wire.Prepare(call, request, dry_run))
        proposal = preparing.result(Proposal, observer)
        if preparing.is_cancelled:
            self.discard(proposal.id)
            raise Cancelled
        return proposal

    def commit(self, proposal: int, observer: Observer = unobserved, *, consented: bool = False) -> Outcome:
        """A change that was finished before the host heard of a cancel has its outcome all the same."""
        was_lost = self._connection.is_lost
        try:
            return self._connection.start(lambda call: wire.Commit(call, proposal, consented)).result(Outcome, observer)
        except Failure as failure:
            if was_lost or not self._connection.is_lost:
                raise
            unknown = msg("only the host's log can tell how far the change got, as {cause}", cause=failure.message)
            raise Failure(unknown) from failure

    def discard(self, proposal: int) -> None:
        with contextlib.suppress(Failure):  # a host that has lost its client discards everything
            self._connection.start(lambda call: wire.Discard(call, proposal)).result(type(None), unobserved)

    def close(self) -> None:
        self._connection.close(patience=_CONCLUDING_SECONDS)
