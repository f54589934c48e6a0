"""What a report is about."""

from typing import NamedTuple

from dsh_tui.api import PriceBook, Report, Session, Snapshot
from dsh_tui.messages import Message, remedy


class Subject(NamedTuple):
    session: Session
    snapshot: Snapshot
    prices: PriceBook
    report: Report | None  # None while the log is being read
    now: int
    typed_id: str = ""  # what the user called it, for the commands that are suggested

    def remedy(self, action: str) -> Message:
        return remedy(action, f"dsh-tui {action} {self.typed_id or self.session.id}")
