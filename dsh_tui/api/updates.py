"""What a host tells whoever watches it."""

from enum import StrEnum, auto

from msgspec import Struct

from dsh_tui.api.inventory import Inventory
from dsh_tui.catalog.alerts import Alert
from dsh_tui.messages import Text
lazy from dsh_tui.changes.plan import Outcome


class Cleaning(StrEnum):
    NEVER = auto()
    BY_SETTING = auto()
    ALWAYS = auto()


class Watch(Struct, frozen=True, kw_only=True):
    cleaning: Cleaning = Cleaning.BY_SETTING
    as_service: bool = False  # it starts cleaning at once, and vacuums on a timer and not only at its start
    once: bool = False  # one scan and one round of cleanup
    dry_run: bool = False


class AutoStatus(StrEnum):
    UNKNOWN = auto()  # until the first look
    ON = auto()
    OFF = auto()
    DRY_RUN = "dry run"
    PAUSED = auto()
    ELSEWHERE = auto()


class Status(Struct, frozen=True, kw_only=True):
    auto: AutoStatus = AutoStatus.UNKNOWN
    pending: int = 0  # sessions whose records wait for DSH to stop
    backup_bytes: int = 0
    journal_bytes: int = 0  # which grows with every change and refusal, by any instance
    settings_serial: int = 0  # which rises when the settings file changes
    troubles: tuple[Text, ...] = ()  # what cannot be read, and so pauses cleanup
    notice: Text = ""


class SessionsChanged(Struct, frozen=True, tag=True):
    inventory: Inventory


class StatusChanged(Struct, frozen=True, tag=True):
    status: Status


class AlertRaised(Struct, frozen=True, tag=True):
    alert: Alert


type _Outcome = Outcome  # an alias is resolved late, and the app starts without the code that changes things


class Cleaned(Struct, frozen=True, tag=True):
    outcome: _Outcome


class CleanupFailed(Struct, frozen=True, tag=True):
    message: Text


type Update = SessionsChanged | StatusChanged | AlertRaised | Cleaned | CleanupFailed
