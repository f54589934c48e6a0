"""A plan: what would change, and what stays and why. A dry run prints it, and a real run executes it."""

from collections.abc import Callable
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from dsh_tui.catalog.data_dir import Backup
from dsh_tui.catalog.session import Session
from dsh_tui.dsh.home import Skipped, Stamp
from dsh_tui.dsh.storages import Place
from dsh_tui.messages import Text, msg

type Action = Literal[
    "pin",
    "unpin",
    "archive",
    "restore",
    "delete",
    "move",
    "vacuum",
    "repair",
    "revert",
    "purge",
    "drop-records",
    "set",
    "export",
    "handoff",
    "reopen",
]
IRREVERSIBLE = ("delete", "purge")
NOT_UNDOABLE = (*IRREVERSIBLE, "revert")  # a revert is itself an undo
MOVES_SESSIONS = ("archive", "restore", "delete")
BY_HAND = ("command", "key")  # the other triggers are "event", "timer" and "start"

_WITH_ITS_PARENT = msg("goes with its parent")


class Seam(Struct, frozen=True):
    """All that a move changed in a log, so that undo needs no backup to give the same bytes back."""

    head: bytes  # the former header, as it lay in the file
    added: int  # bytes at the end
    digest: str  # the SHA-256 of the new log


class FormerHome(Struct, frozen=True):
    place: Place | None
    seams: dict[str, Seam]  # by the log's name


class Subject(Struct, omit_defaults=True):
    """What a change is about, as reported and as kept in the journal."""

    id: str
    title: str = ""
    bytes: int = 0
    reason: Text = ""
    facts: dict[str, Any] = {}  # more fields for JSON output
    place: str = ""  # its archive entry or its backup, for undo
    former: FormerHome | None = None  # for the undo of a move


class SkipCode(StrEnum):
    """The causes that code has to tell from the rest."""

    OTHER_DISK = "other-disk"
    NO_ROOM = "no-room"


class Skip(Struct, omit_defaults=True):
    id: str
    reason: Text
    title: str = ""
    refused: bool = False  # the user named it
    code: SkipCode | None = None


class Obstacle(Exception):
    """Why one item of a plan is passed over. A guard returns it, and work that is under way raises it."""

    def __init__(self, reason: Text, code: SkipCode | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.code = code

    def skip(self, about: Session | Subject, *, refused: bool = False) -> Skip:
        return Skip(about.id, self.reason, about.title, refused=refused, code=self.code)


class FileReplacement(Struct, kw_only=True):
    """Files to replace or move aside, for a vacuum, a repair, or the undoing of one. Paths are absolute."""

    directory: str | None = None  # the session's, to be locked
    log: str | None = None
    stamp: tuple[int, int, int] | None = None
    new_log: str | None = None
    result: str | None = None  # the SHA-256 of the new log
    renumbered: bool = False
    aside: list[str] = []  # to the backups
    moves: list[tuple[str, str]] = []
    backup: tuple[str, Backup] | None = None  # the one that this uses up


class Relocation(Struct, kw_only=True):
    """A session's logs, written anew for another working directory."""

    cwd: str | None
    draft: str | None  # the directory that holds them, except in a dry run
    place: Place | None  # for an undo: where it stood in DSH's workspaces
    logs: dict[str, Stamp] = {}  # the originals, by name
    seams: dict[str, Seam] = {}


class PlanItem(Struct):
    """What goes together or not at all."""

    subjects: list[Subject]
    sessions: list[Session] = []  # parents first
    warning: Text = ""
    replacement: FileReplacement | None = None
    relocations: list[Relocation] = []  # for a move: one for each session
    family: set[str] = set()  # for a move: the keys of these sessions, and of their subagents that stay

    @property
    def bytes(self) -> int:
        return sum(subject.bytes for subject in self.subjects)


class Plan(Struct):
    action: Action
    items: list[PlanItem] = []
    skipped: list[Skip] = []
    notes: list[Text] = []
    by_rule: bool = False
    undoes: int | None = None
    # For a vacuum without backups: writes an item's new log to a directory, when its turn has come.
    draft_in_turn: Callable[[PlanItem, Path], FileReplacement] | None = None

    @property
    def without_backup(self) -> bool:
        return self.draft_in_turn is not None

    @property
    def for_good(self) -> bool:
        return self.action in IRREVERSIBLE or self.without_backup

    @property
    def subjects(self) -> list[Subject]:
        return [subject for item in self.items for subject in item.subjects]

    def skip(self, session: Session, reason: Text, *, refused: bool = False) -> None:
        self.skipped.append(Skip(session.id, reason, session.title, refused=refused))


def item_of(sessions: list[Session], reason: Text, rule: str = "", warning: Text = "") -> PlanItem:
    facts = {"rule": rule} if rule else {}
    subjects = [
        Subject(each.id, each.title, each.files.bytes, _WITH_ITS_PARENT if index else reason, dict(facts))
        for index, each in enumerate(sessions)
    ]
    return PlanItem(subjects, sessions, warning)


class Outcome(Struct):
    action: Action
    done: list[Subject]
    skipped: list[Skip]
    notes: list[Text] = []
    dry_run: bool = False
    entry: int | None = None  # its number in the journal
    pending: int = 0  # edits of DSH's records that wait for it to stop
    detached: bool = False
    workspaces: int = 0
    files: int = 0
    for_good: bool = False
    group_sizes: list[int] = []  # how `done` falls into what goes together or not at all
    left_out: list[Skipped] = []  # what could not be read
    facts: dict[str, Any] = {}  # more fields for JSON output

    @property
    def groups(self) -> list[list[Subject]]:
        subjects = iter(self.done)
        return [list(islice(subjects, size)) for size in self.group_sizes]

    @property
    def refusals(self) -> list[Skip]:
        return [skip for skip in self.skipped if skip.refused]


def rehearse(plan: Plan) -> Outcome:
    warnings = list(dict.fromkeys(item.warning for item in plan.items if item.warning))
    files = sum(len(item.sessions) for item in plan.items)
    return Outcome(
        action=plan.action,
        done=plan.subjects,
        skipped=list(plan.skipped),
        notes=warnings + plan.notes,
        dry_run=True,
        files=files,
        for_good=plan.for_good,
        group_sizes=[len(item.subjects) for item in plan.items],
    )
