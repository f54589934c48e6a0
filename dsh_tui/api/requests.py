"""The changes that a host makes, and what it proposes before it makes one."""

from enum import StrEnum, auto

from msgspec import Struct

from dsh_tui.changes.plan import Outcome
from dsh_tui.messages import Text
lazy from dsh_tui.doctor import findings as doctor_findings

type _Findings = list[doctor_findings.Finding]

RULES, RECORDS = "rules", "records"
"""The groups of `Prune` besides the ready-made ones."""


class Selection(Struct, frozen=True, kw_only=True):
    """Sessions by name; or, if none is named, all that match the filter, with what is protected passed over."""

    keys: list[str] = []
    ids: list[str] = []  # as typed
    filter: str | None = None

    @property
    def is_named(self) -> bool:
        return bool(self.keys or self.ids)


class _Request(Struct, frozen=True, tag=True):
    pass


class Pin(_Request, frozen=True):
    sessions: Selection
    pinned: bool = True


class Archive(_Request, frozen=True):
    sessions: Selection


class Restore(_Request, frozen=True):
    """Its outcome has the fact `left_behind`: the ids of subagents that went earlier, and stay in the archive."""

    sessions: Selection
    with_earlier_subagents: bool = False


class Delete(_Request, frozen=True):
    sessions: Selection
    only_archived: bool = False


class Move(_Request, frozen=True):
    """Either the named sessions or all that are `under` a path. What is done has the facts `from` and `to`."""

    to: str  # as typed, like `under`
    sessions: Selection = Selection()
    under: str | None = None


class Prune(_Request, frozen=True):
    group: str = RULES
    only: list[str] | None = None  # the ids that the user has left ticked


class Vacuum(_Request, frozen=True):
    """Raises `NoRoom` if only a vacuum without backups would fit on the disk."""

    sessions: Selection
    without_backup: bool = False


class Purge(_Request, frozen=True):
    pass


class Repair(_Request, frozen=True):
    findings: _Findings
    fix: str | None = None  # by name, for one finding; else every fix that loses nothing


class Undo(_Request, frozen=True):
    entry: int | None = None  # else the user's last change


class SetSetting(_Request, frozen=True):
    key: str
    typed: str | None  # None for its default


class SetPrice(_Request, frozen=True, kw_only=True):
    """All as typed. What is done has the fact `matches`: each provider/model in use that the pattern fits."""

    pattern: str
    remove: bool = False
    input: str = ""
    output: str = ""
    cache_read: str = ""
    cache_write: str = ""
    like: str = ""
    times: str = ""
    free: bool = False
    since: str = ""


class WriteHandoff(_Request, frozen=True):
    """Raises `NoPlace` if it needs an `output`. The path that it wrote is the fact `path` of what is done."""

    key: str
    output: str | None = None
    mask: bool = True
    text: str | None = None  # in place of the one from the log


class AskAgentForHandoff(_Request, frozen=True):
    key: str
    output: str | None = None
    mask: bool = True


class Reopen(_Request, frozen=True):
    """What is done has the facts `prompt` and, once there is one, `reopened`: the id of the fresh session."""

    key: str
    path: str  # of the handoff


type Request = (
    Pin
    | Archive
    | Restore
    | Delete
    | Move
    | Prune
    | Vacuum
    | Purge
    | Repair
    | Undo
    | SetSetting
    | SetPrice
    | WriteHandoff
    | AskAgentForHandoff
    | Reopen
)


class Consent(StrEnum):
    NONE = auto()
    REVIEW = auto()  # a key asks first; a command line is explicit enough
    ASK = auto()  # ask whoever is there; a script may go on
    REQUIRED = auto()  # the host refuses without a yes


class Proposal(Struct, frozen=True, kw_only=True):
    id: int
    preview: Outcome  # all that a dry run prints
    consent: Consent = Consent.NONE
    question: Text = ""  # where the preview's own action does not make one
    warnings: list[Text] = []  # to be read before the answer
    consequences: list[Outcome] = []  # of a setting: what automatic cleanup would now delete, and archive
