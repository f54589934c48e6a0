"""What stops a session or DSH from opening, and the ways back."""

from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from dsh_tui.api import LATEST_RELEASE, Checkup, Diagnose, Finding, Fix, Repair, Session
from dsh_tui.display import words
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Column, Line, widest, wrap
from dsh_tui.display.outcomes import STOPS
from dsh_tui.messages import Text, counted, msg
from dsh_tui.ui import changing, relocating
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.dialogs.dialog import Question
from dsh_tui.ui.exporting import export
from dsh_tui.ui.jobs import End, Job
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import Inputs
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.body import Page
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.table import Table

_EXPORT_FIRST = "e"
_UPGRADE = "upgrade"  # the code of the row that leads to the verdict of the latest release
_MOVABLE = ("directory-gone", "foreign-directory")


def _key(finding: Finding) -> tuple[str, str, str | None]:
    return finding.path, finding.code, finding.id


def _rows(checkup: Checkup) -> list[Finding]:
    rows = list(checkup.findings)
    if checkup.refused_later:
        advice = msg("Open this row to see why, and to repair them before an upgrade")
        rows.append(Finding(_UPGRADE, "", checkup.warning, "nothing", advice, title=f"DSH {LATEST_RELEASE}"))
    return rows + checkup.notices


def _stops_cell(finding: Finding) -> Line:
    what, role = STOPS[finding.stops]
    return [(tr(what), role)]


def _repair_cell(finding: Finding) -> Line:
    if finding.safe_fix:
        return [(say("lossless"), "good")]
    if finding.fixes:
        return [(say("choose"), "fair")]
    if finding.code in _MOVABLE:
        return [(say("move"), "fair")]
    return [(say("none") if finding.stops == "nothing" else say("by hand"), "muted")]


def _choice_lines(finding: Finding, fixes: dict[str, Fix], width: int) -> list[Line]:
    lines = [*wrap(finding.cause, width, "bold"), []]
    for key, fix in fixes.items():
        lines += wrap(msg("{key}. {fix}.", key=key, fix=fix.text), width, "" if fix.safe else "fair")
    return [*lines, [], *wrap(msg("The damaged file is kept, so this can be undone."), width, "muted")]


class DoctorView(View):
    ID = "doctor"
    BINDINGS: ClassVar[list[BindingType]] = bind("open", "run", "export", "handoff", "move")

    def __init__(self, shell: Shell) -> None:
        columns: list[Column[Finding]] = [
            Column("stops", msg("Stops"), widest(what for what, _ in STOPS.values()), _stops_cell),
            Column("session", msg("Session"), 14, lambda each: [(each.title or each.id or each.path, "")], grow=1),
            Column("cause", msg("Cause"), 18, lambda each: [(tr(each.cause), "muted")], grow=2),
            Column("repair", msg("Repair"), 8, _repair_cell),
        ]
        self._table = Table(columns, key=_key, empty=self._why_empty)
        about = Panel(Page(self._about), title=lambda: title_line(msg("Cause and remedy")), active=False)
        super().__init__(shell, Panel(self._table, title=self._title), about)
        self._job: Job | None = None
        self._checkup: Checkup | None = None
        self._release: str | None = None  # if the user has asked about another than the one in use
        self._examined_after = Inputs()
        self._wanted: Session | None = None

    @property
    def session(self) -> Session | None:
        finding = self._table.current
        return self.state.snapshot.get(finding.directory) if finding and finding.directory else None

    @property
    def _findings(self) -> list[Finding]:
        return self._checkup.findings if self._checkup else []

    def _title(self) -> Line:
        findings = counted("{count:,} finding", "{count:,} findings", len(self._findings))
        was_cut_short = self._job is not None and self._job.end in (End.CANCELLED, End.FAILED)
        return title_line(msg("Doctor"), findings, msg("not all was checked") if was_cut_short else "")

    def _why_empty(self) -> Text:
        if self._job is None or self._job.end is None:
            return msg("Checking every row of every log…")
        if self._job.end is End.DONE:
            return msg("No fault found. DSH should open every session in this home.")
        return self._job.failure or msg("The check was cancelled.")

    def _about(self, width: int, height: int) -> list[Line]:
        summary: list[Line] = []
        if self._checkup and self._job and self._job.end is End.DONE:
            judged = self._checkup.release.explanation
            summary = wrap(msg("{verdict} {judged}", verdict=self._checkup.verdict, judged=judged), width, "muted")
        if (finding := self._table.current) is None:
            return summary
        what, role = STOPS[finding.stops]
        alike = sum((each.code, each.cause) == (finding.code, finding.cause) for each in self._table.rows)
        heading = msg("Stops {what}: {cause}.", what=what, cause=finding.cause)
        if finding.code in (_UPGRADE, "directory-gone"):
            heading = msg("Note: {cause}.", cause=finding.cause)
        others = counted("{count:,} other has the same cause.", "{count:,} others have the same cause.", alike - 1)
        return [
            *summary,
            *wrap(heading, width, f"bold {role}"),
            *wrap(msg("Remedy: {remedy}.", remedy=finding.remedy), width),
            *(wrap(others, width) if alike > 1 else []),
            *wrap(finding.path, width, "muted"),
        ]

    def examine(self, wanted: Session | None = None, release: str | None = None) -> None:
        """The cursor goes to what is found of the `wanted` session."""

        async def work(job: Job) -> None:
            # What the list has flagged is examined first, since it is what the user came for.
            self._take(await job.ask(Diagnose(only_flagged=True, release=release)))
            self.shell.redraw()
            self._take(await job.ask(Diagnose(release=release)))

        if self._job:
            self._job.cancel()
        self._wanted = wanted
        self._release = release
        self._examined_after.changed(self.state.own_changes)
        self._job = self.shell.jobs.start("Diagnose", work)

    def derive(self) -> None:
        if self._examined_after.changed(self.state.own_changes):  # a repair, or its undoing
            self.examine(release=self._release)

    def _take(self, checkup: Checkup) -> None:
        self._checkup = checkup
        findings = checkup.findings
        self._table.show(_rows(checkup))
        if wanted := next((each for each in findings if self._wanted and each.id == self._wanted.id), None):
            self._table.select(_key(wanted))
            self._wanted = None

    def hints(self) -> Hints:
        hints: Hints = {"back": ""}
        if (finding := self._table.current) and finding.fixes and not self.state.read_only:
            hints["open"] = msg("repair this")
        if finding and finding.code == _UPGRADE:
            hints["open"] = msg("check the upgrade")
        if finding and finding.code in _MOVABLE:
            hints["move"] = ""
        if any(each.safe_fix for each in self._table.rows):
            hints["run"] = msg("all lossless repairs")
        if self.session:
            hints |= {"export": "", "handoff": ""}
        return hints | {"undo": ""}

    async def _choose_fix(self, finding: Finding, job: Job) -> None:
        fixes = {str(number): fix for number, fix in enumerate(finding.fixes, 1)}
        choices: dict[str, Text] = {key: words.word(words.FIXES, fix.name) for key, fix in fixes.items()}
        if (session := self.session) and not finding.safe_fix:
            choices[_EXPORT_FIRST] = msg("Export first")
        title = msg("Repair {name}", name=finding.title or finding.id or msg("a stray file"))
        key = await self.shell.ask(
            Question(title=title, content=partial(_choice_lines, finding, fixes), choices=choices)
        )
        if key in fixes:
            await changing.carry_out(self.shell, job, Repair([finding], fix=fixes[key].name))
        elif session:
            export(self.shell, session)

    def action_run(self) -> None:
        self.shell.jobs.start("Repair", partial(changing.carry_out, self.shell, request=Repair(self._findings)))

    def action_open(self) -> None:
        if (finding := self._table.current) and finding.code == _UPGRADE:
            self.examine(release=LATEST_RELEASE)
        elif finding and finding.fixes:
            self.state.require_writable()
            self.shell.jobs.start("Repair", partial(self._choose_fix, finding), about=finding.path)

    def action_move(self) -> None:
        if self.session:
            relocating.move(self.shell, [self.session])

    def action_export(self) -> None:
        if self.session:
            export(self.shell, self.session)

    def action_handoff(self) -> None:
        if self.session:
            self.shell.hand_off(self.session)
