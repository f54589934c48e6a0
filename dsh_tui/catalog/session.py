"""One session, as the catalog knows it."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from dsh_tui.dsh.events import Header
from dsh_tui.dsh.home import SessionFiles, Skipped, Stamp
from dsh_tui.dsh.logs import Log
from dsh_tui.dsh.problems import Problem, note
from dsh_tui.dsh.storages import Place
from dsh_tui.errors import Refused
from dsh_tui.messages import Text, clauses
from dsh_tui.projection.health import HANDOFF_BELOW, Health
from dsh_tui.projection.spending import Tokens, summed
from dsh_tui.projection.state import LIVE, State, StateName
from dsh_tui.projection.summary import Summary
from dsh_tui.stores.store import READ_ONLY, Stored

KINDS = ("main", "fork", "one-shot", "continuable", "subagent")


class Archived(Struct, frozen=True):
    """When and why a session went to the archive."""

    entry: Path | None  # None in the pruner plugin's archive
    time: int
    reason: Text
    trigger: str = ""
    place: Place | None = None


class Session(Struct, frozen=True, kw_only=True, gc=False):
    key: str  # unlike the id, this is unique even in a damaged home
    id: str
    title: str
    words: str  # all that a filter's words are looked for in, case-folded
    kind: str
    state: State
    health: Health | None
    tokens: Tokens
    last_active: int
    problems: tuple[Problem, ...]
    header: Header
    summary: Summary
    stored: Stored
    rows: int
    unknown_events: tuple[str, ...] = ()  # the types, of a plugin or a newer DSH
    holder: int | None = None  # the process that holds its lock
    writer_unseen: bool = False  # its turn is under way, with a DSH that is out of our sight
    pinned_here: bool = False
    pinned_in_dsh: bool = False
    hidden: bool = False
    restored: int = 0
    archived: Archived | None = None

    @property
    def files(self) -> SessionFiles:
        """For changing it, which only a session in a directory of its own allows."""
        if not isinstance(self.stored, SessionFiles):
            raise Refused(READ_ONLY)
        return self.stored

    @property
    def log(self) -> Log:
        """What the readers take. It is opaque above the catalog."""
        return self.stored.log

    @property
    def path(self) -> str:
        """Where its log is, for people."""
        return self.stored.path

    @property
    def bytes(self) -> int:
        return self.stored.bytes

    @property
    def stamp(self) -> Stamp:
        return self.stored.stamp

    @property
    def pinned(self) -> bool:
        return self.pinned_here or self.pinned_in_dsh

    @property
    def owner(self) -> str | None:
        """The id of the session that this one is a subagent of. A user's fork belongs to nobody."""
        return self.header.parent if self.header.subagent else None

    @property
    def continues(self) -> str | None:
        """The id of the session whose handoff this one began with. A fork has only inherited that prompt."""
        return None if self.header.seeded else self.summary.continues or None

    @property
    def project(self) -> str:
        return project_name(self.header.cwd)

    @property
    def damaged(self) -> bool:
        return any(problem.is_damage for problem in self.problems)

    @property
    def losses(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.is_loss]

    def left_out(self, noticed: Iterable[Problem] = ()) -> list[Skipped]:
        """One entry if its log cannot be read whole. `noticed` is what a reading found beyond what the scan had."""
        being_written = self.holder is not None or self.state.name in LIVE
        losses = self.losses
        for problem in noticed:
            if problem.is_loss and not (being_written and problem.code == "torn"):
                note(losses, problem.code, problem.message)
        return [Skipped(self.path, clauses(each.message for each in losses), self.id)] if losses else []

    @property
    def written(self) -> int:
        return self.stored.stamp[2] // 1_000_000

    @property
    def context_share(self) -> float | None:
        used = self.summary.context.used
        window = self.summary.window
        return min(1, used / window) if used is not None and window else None

    @property
    def compaction_tokens(self) -> Tokens:
        if not self.summary.compactions:
            return Tokens()
        return summed([tokens for bucket, tokens in self.summary.spending.own.items() if bucket.compaction])

    @property
    def wants_handoff(self) -> bool:
        return self.state.name is StateName.STUCK or (self.health is not None and self.health.score < HANDOFF_BELOW)


def project_name(cwd: str | None) -> str:
    """The log may come from another operating system."""
    return (cwd or "").replace("\\", "/").rstrip("/").rpartition("/")[2] or cwd or ""
