"""What the doctor found, what it stops, and what can be done about it."""

from functools import reduce
from typing import Literal

from msgspec import Struct

from dsh_tui.doctor.fixes import ExaminedLog, Fix
from dsh_tui.doctor.release import Release
from dsh_tui.dsh.releases import LATEST
from dsh_tui.messages import Message, Text, counted, msg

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
    seq: int | None = None  # of the first event with this fault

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


class Checkup(Struct, frozen=True, kw_only=True):
    release: Release
    findings: list[Finding]
    notices: list[Finding] = []  # what is amiss outside the logs, and so is no fault of the home's
    refused_later: list[str] = []  # the ids of sessions that only the latest release would refuse

    @property
    def faults(self) -> int:
        return sum(finding.stops != "nothing" for finding in self.findings)

    @property
    def verdict(self) -> Message:
        if not self.findings:
            return msg("No fault found.")
        if self.faults:
            return counted("{count:,} fault found.", "{count:,} faults found.", self.faults)
        return counted(
            "{count:,} finding, and no fault that is known to stop DSH.",
            "{count:,} findings, and no fault that is known to stop DSH.",
            len(self.findings),
        )

    @property
    def warning(self) -> Message:
        """For when some are refused later."""
        return counted(
            "DSH {release} would refuse {count:,} session",
            "DSH {release} would refuse {count:,} sessions",
            len(self.refused_later),
            release=LATEST,
        )

    def updated_by(self, later: Checkup) -> Checkup:
        """`later` is about only the sessions that had findings, after a repair."""
        treated = {finding.id for finding in self.findings}
        return Checkup(
            release=later.release,
            findings=later.findings,
            notices=[each for each in self.notices if each.id not in treated] + later.notices,
            refused_later=sorted({*self.refused_later}.difference(treated).union(later.refused_later)),
        )
