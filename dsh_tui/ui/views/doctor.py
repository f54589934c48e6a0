"""What stops a session or DSH from opening, and the ways back."""

from functools import partial

from dsh_tui.catalog.session import Session
from dsh_tui.display.lines import Column, Line, wrap
from dsh_tui.display.outcomes import STOPS
from dsh_tui.doctor.diagnose import Finding, diagnose
from dsh_tui.doctor.plan import safe_choices
from dsh_tui.text import plural
from dsh_tui.ui.bodies import Page, Table
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.dialog import Question
from dsh_tui.ui.exporting import export
from dsh_tui.ui.model import Job
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp

_COLUMNS: list[Column[Finding]] = [
    Column("Stops", 11, lambda finding: [STOPS[finding.stops]]),
    Column("Session", 14, lambda finding: [(finding.title or finding.id or finding.path, "")], grow=1),
    Column("Cause", 18, lambda finding: [(finding.cause, "muted")], grow=2),
    Column(
        "Repair",
        8,
        lambda finding: [
            ("lossless", "good")
            if finding.safe_fix
            else ("choose", "fair")
            if finding.fixes
            else ("none" if finding.stops == "nothing" else "by hand", "muted")
        ],
    ),
]


class DoctorView(View):
    def __init__(self, host: DshApp) -> None:
        self._table: Table[Finding] = Table(_COLUMNS, lambda finding: (finding.path, finding.code))
        about = Panel(Page(self._about), lambda: [("Cause and remedy", "bold")])
        super().__init__(host, Panel(self._table, self._title), about)
        about.active = False
        self._table.empty = lambda: (
            "Checking every row of every log…" if self._job in self.model.jobs else self._verdict
        )
        self._verdict = ""
        self._job: Job | None = None
        self._wanted: Session | None = None

    def _title(self) -> Line:
        return [("Doctor", "bold"), (f" · {plural(len(self._table.rows), 'finding')}", "muted")]

    def _about(self, width: int, height: int) -> list[Line]:
        finding = self._table.current
        if finding is None:
            return []
        stops, role = STOPS[finding.stops]
        lines = wrap(f"Stops {stops}: {finding.cause}.", width, f"bold {role}") + wrap(
            f"Remedy: {finding.remedy}.", width
        )
        return lines + wrap(finding.path, width, "muted")

    def opened(self) -> None:
        self._examine()

    def look_for(self, session: Session | None) -> None:
        self._wanted = session

    def _examine(self) -> None:
        def work(job: Job) -> None:
            catalog, progress = self.model.catalog, job.progress("Checking")
            snapshot = catalog.refresh()
            # What the list has flagged is examined first, since it is what the user came for.
            flagged = {
                key for key, each in (snapshot.live | snapshot.archived).items() if each.problems or each.unknown_events
            }
            job.post(partial(self._take, diagnose(snapshot, catalog.data_dir, flagged), "The check was cancelled."))
            findings = diagnose(snapshot, catalog.data_dir, progress=progress)
            job.post(partial(self._take, findings, "No fault found. DSH should open every session in this home."))

        if self._job:
            self._job.cancelled.set()
        self._job = self.model.run("doctor", work)

    def _take(self, findings: list[Finding], verdict: str) -> None:
        self._verdict = verdict
        self._table.show(findings)
        if wanted := next((each for each in findings if self._wanted and each.id == self._wanted.id), None):
            self._table.select((wanted.path, wanted.code))
            self._wanted = None
        self.host.redraw()

    def _session(self) -> Session | None:
        finding = self._table.current
        return self.model.snapshot.get(finding.directory) if finding and finding.directory else None

    def hints(self) -> dict[str, str]:
        finding, hints = self._table.current, {"back": ""}
        if finding and finding.fixes and not self.model.read_only:
            hints["open"] = "repair this"
        if safe_choices(list(self._table.rows)):
            hints["run"] = "all lossless repairs"
        return hints | ({"export": "", "handoff": ""} if self._session() else {}) | {"undo": ""}

    def do_run(self) -> None:
        self.host.changes.repair(safe_choices(list(self._table.rows)), True, self._examine)

    def do_open(self) -> None:
        finding, session = self._table.current, self._session()
        if finding is None or not finding.fixes:
            return
        self.host.require_writable()
        fixes = {str(number): fix for number, fix in enumerate(finding.fixes, 1)}

        def content(width: int) -> list[Line]:
            options = [
                line
                for key, fix in fixes.items()
                for line in wrap(f"{key}. {fix.text}.", width, "" if fix.safe else "fair")
            ]
            return [
                *wrap(finding.cause, width, "bold"),
                [],
                *options,
                [],
                *wrap("The damaged file is kept, so this can be undone.", width, "muted"),
            ]

        def answered(key: str) -> None:
            if key == "e":
                self.do_export()
            elif key:
                self.host.changes.repair([(finding, fixes[key])], False, self._examine)

        choices = {key: fix.name.replace("-", " ").capitalize() for key, fix in fixes.items()} | (
            {"e": "Export first"} if session and not finding.safe_fix else {}
        )
        self.host.dialog.ask(
            Question(f"Repair {finding.title or finding.id or 'a stray file'}", content, choices), answered
        )

    def do_export(self) -> None:
        if session := self._session():
            export(self.host, session)

    def do_handoff(self) -> None:
        if session := self._session():
            self.host.show("handoff").open(session)
