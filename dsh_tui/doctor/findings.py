"""What the doctor found, what it stops, and what can be done about it."""

from functools import reduce
from typing import Literal

from msgspec import Struct

from dsh_tui.doctor.fixes import ExaminedLog, Fix
from dsh_tui.messages import Text, msg

type Stops = Literal["nothing", "session", "dsh"]

SET_ASIDE = Fix("set-aside", msg("Move the whole session out to the backups"))
MOVE_OUT = Fix("move-out", msg("Move it out to the backups"), safe=True)


class Finding(Struct):
    code: str
    path: str
    cause: Text
    stops: Stops
    advice: Text = ""
    fixes: list[Fix] = []
    id: str | None = None
    title: str = ""
    examined: ExaminedLog | None = None
    target: str | None = None  # where it belongs

    @property
    def safe_fix(self) -> Fix | None:
        return next((fix for fix in self.fixes if fix.safe), None)

    @property
    def remedy(self) -> Text:
        if self.advice or not self.fixes:
            return self.advice
        if self.safe_fix:
            return self.safe_fix.text
        choices = [fix.text for fix in self.fixes]
        return reduce(lambda first, second: msg("{first}; or {second}", first=first, second=second), choices)

    @property
    def directory(self) -> str | None:
        """That of its session."""
        return self.examined.files.directory if self.examined else None
