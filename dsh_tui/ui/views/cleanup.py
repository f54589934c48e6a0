"""The plan before it runs: what goes and by which rule, and what stays and why."""

from typing import NamedTuple

import msgspec

from dsh_tui import units
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Plan, PlanItem, Subject
from dsh_tui.cleanup import rules
from dsh_tui.cleanup.stale_records import plan_drop_records
from dsh_tui.display import outcomes
from dsh_tui.display.lines import Column, Line, fit, wrap
from dsh_tui.dsh.storages import cache_bytes
from dsh_tui.text import plural
from dsh_tui.ui.bodies import Table
from dsh_tui.ui.canvas import Panel, span_at, tab_line
from dsh_tui.ui.model import Latest
from dsh_tui.ui.views.base import View
lazy from dsh_tui.ui.app import DshApp

_TABS = {
    "rules": "No rule takes anything now.",
    "blank": "There is no blank session.",
    "orphans": "Every subagent has its parent.",
    "hidden": "No session is hidden in DSH.",
    "largest": "There is no session.",
    "records": "Each of DSH's cache records has its session.",
}


class _Row(NamedTuple):
    id: str
    title: str
    reason: str
    subjects: list[Subject]  # none for what stays
    item: PlanItem | None = None


class _Survey(NamedTuple):
    snapshot: Snapshot
    plans: dict[str, Plan]
    cache: int
    backups: int


def _rows(plan: Plan) -> list[_Row]:
    going = [
        _Row(group[0].id, group[0].title or group[0].id, group[0].reason, group, item)
        for item in plan.items
        for group in ([item.subjects] if item.sessions else [[each] for each in item.subjects])
    ]
    return going + [_Row(skip.id, skip.title or skip.id, skip.reason, []) for skip in plan.skipped]


class CleanupView(View):
    def __init__(self, host: DshApp) -> None:
        columns: list[Column[_Row]] = [
            Column("", 5, self._verdict),
            Column("Session", 24, self._session_cell, grow=3),
            Column(
                "Project",
                10,
                lambda row: [(row.item.sessions[0].project if row.item and row.item.sessions else "", "muted")],
                grow=1,
                shed=1,
            ),
            Column(
                "Size",
                6,
                lambda row: [(units.size(sum(each.bytes for each in row.subjects)) if row.subjects else "", "")],
                True,
            ),
            Column("Why", 32, lambda row: [(host.in_our_terms(row.reason), "muted")], grow=2),
        ]
        self._table: Table[_Row] = Table(columns, lambda row: row.id)
        panel = Panel(self._table, lambda: [("Cleanup", "bold"), (" · everything here can be undone", "muted")])
        super().__init__(host, panel)
        panel.head, panel.caption = self._head, self._rules
        panel.on_head_click = lambda x, y: self._choose(
            span_at(self._tabs(panel.size.width - 4), x) if y == 0 else None
        )
        self._table.empty = lambda: _TABS[self._tab] if self._plan else "Working out the plan…"
        self._tab = "rules"
        self._toggled: dict[str, set[str]] = {name: set() for name in _TABS}
        self._survey: _Survey | None = None
        self._worker = Latest(self.model, "plan", rest=3)
        self._news: object = None

    @property
    def _plan(self) -> Plan | None:
        return self._survey.plans.get(self._tab) if self._survey else None

    def _goes(self, row: _Row) -> bool:
        begins_ticked = self._tab != "largest"  # being large is no fault
        return bool(row.subjects) and (not begins_ticked if row.id in self._toggled[self._tab] else begins_ticked)

    def _verdict(self, row: _Row) -> Line:
        return [("stays", "fair") if not row.subjects else ("[✓]", "accent") if self._goes(row) else ("[ ]", "muted")]

    def _session_cell(self, row: _Row) -> Line:
        return [
            (f"+{len(row.subjects) - 1} " * (len(row.subjects) > 1), "accent"),
            (row.title, "" if self._goes(row) else "muted"),
        ]

    def _tabs(self, width: int) -> Line:
        plans = self._survey.plans if self._survey and width >= 72 else {}
        counts = {name: f" {len(plan.subjects):,}" for name, plan in plans.items() if plan.items and name != "largest"}
        return tab_line([name.capitalize() + counts.get(name, "") for name in _TABS], list(_TABS).index(self._tab))

    def _rules(self) -> Line:
        if self._tab != "rules":
            return [(rules.GROUPS.get(self._tab, "DSH's cache records that have no session"), "muted")]
        settings = self.model.settings.current
        limits = {
            "one-shots": settings.one_shot_idle,
            "subagents": settings.subagent_idle,
            "families": settings.main_idle,
        }
        idle = ", ".join(f"{name} {'never' if limit is None else units.age(limit)}" for name, limit in limits.items())
        return [
            (
                f"When idle: {idle} · {f'at most {settings.max_sessions:,}' if settings.max_sessions else 'no cap'}",
                "muted",
            )
        ]

    def _ticked(self) -> list[_Row]:
        return [row for row in self._table.rows if self._goes(row)]

    def _head(self, width: int) -> list[Line]:
        lines, survey = [self._tabs(width)], self._survey
        if survey is None:
            return lines
        going = [subject for row in self._ticked() for subject in row.subjects]
        live, freed = survey.snapshot.live, sum(each.bytes for each in going)
        size = sum([each.bytes for each in live.values()])
        if self._tab == "records":
            change = f"{units.size(survey.cache)} → {units.size(max(0, survey.cache - freed))}"
            effect = [
                ("DSH's cache  ", "muted"),
                (change, "bold"),
                (f"  {plural(len(going), 'record')} to remove", "muted"),
            ]
        else:
            change = (
                f"{len(live):,} → {len(live) - len(going):,} sessions   {units.size(size)} → {units.size(size - freed)}"
            )
            effect = [
                ("DSH's store  ", "muted"),
                (change, "bold"),
                (f"   its cache {units.size(survey.cache)}", "muted"),
            ]
        notes = []
        if self._tab != "records" and (going or survey.snapshot.archived):
            notes += wrap(outcomes.archive_note(self.host.how_to("archived")), width, "muted")
        if survey.backups:
            notes += wrap(
                f"Backups hold {units.size(survey.backups)}, not free until purged: {self.host.how_to('purge')}.",
                width,
                "fair",
            )
        if self.model.pending:
            notes += wrap(
                f"DSH's records of {plural(self.model.pending, 'session')} are pending until it stops.", width, "fair"
            )
        gap: list[Line] = [[]] * (self.size.height > 16)
        return [*lines, *gap, fit(effect, width), *notes, *gap]

    def update(self) -> None:
        snapshot, data_dir = self.model.snapshot, self.model.catalog.data_dir
        guards, with_records = Guards(snapshot, self.model.settings.current, self.model.clock()), self._tab == "records"

        def compute() -> _Survey:
            plans = {"rules": rules.plan_prune(guards)} | {
                name: rules.plan_group(guards, name) for name in rules.GROUPS
            }
            if with_records:  # DSH's single-file cache can be 100 MB, so it is read for this tab alone
                plans["records"] = plan_drop_records(guards)
            return _Survey(snapshot, plans, cache_bytes(snapshot.home), data_dir.backup_bytes())

        # Sessions that merely work change no plan, so only other news is hurried.
        news = len(snapshot.live), len(self.model.jobs), guards.settings, with_records
        if not snapshot.scanning and (news != self._news or not with_records):
            self._worker.request(compute, self._take, urgent=news != self._news)
            self._news = news

    def entered(self) -> None:
        self._news = None
        self.update()

    def tick(self) -> None:
        self.update()

    def _take(self, survey: _Survey, follow: bool = True) -> None:
        self._survey = survey
        self._table.show(_rows(self._plan) if self._plan else [], follow)
        self.host.redraw()

    def _choose(self, index: int | None) -> None:
        if index is not None:
            self._tab = list(_TABS)[index % len(_TABS)]
            if self._survey:
                self._take(self._survey, follow=False)
            self.update()

    def hints(self) -> dict[str, str]:
        run = "remove ticked" if self._tab == "records" else "archive ticked"
        return {
            "run": run,
            "mark": "tick",
            "next": "group",
            "auto": "",
            "vacuum_all": "",
            "doctor": "",
            "purge": "",
            "undo": "",
            "open": "show",
            "settings": "",
        }

    def do_next(self) -> None:
        self._choose(list(_TABS).index(self._tab) + 1)

    def do_previous(self) -> None:
        self._choose(list(_TABS).index(self._tab) - 1)

    def do_mark(self) -> None:
        if row := self._table.current:
            self._toggled[self._tab] ^= {row.id}
            self._table.invalidate()
            self._table.move(1)

    def do_mark_all(self) -> None:
        self._toggled[self._tab] ^= {row.id for row in self._ticked() or self._table.rows}
        self._table.invalidate()

    def do_open(self) -> None:
        if (row := self._table.current) and (session := self.model.snapshot.families.by_id.get(row.id)):
            self.host.reveal(session)

    def do_run(self) -> None:
        if plan := self._plan:
            rows = self._ticked()
            items = [row.item for row in rows if row.item and row.item.sessions]
            if rows and not items:
                items = [PlanItem([subject for row in rows for subject in row.subjects])]
            self.host.changes.run(msgspec.structs.replace(plan, items=items, skipped=[]))
