"""The plan before it runs: what goes and by which rule, and what stays and why."""

from collections import defaultdict
from functools import partial
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from dsh_tui import units
from dsh_tui.api import GROUPS, RECORDS, RULES, CleanupPlans, Outcome, PlanCleanup, Prune, Snapshot, Subject
from dsh_tui.display.language import say, say_counted, tr
from dsh_tui.display.lines import Column, Line, fit, widest, width_of, wrap
from dsh_tui.messages import Text, counted, msg
from dsh_tui.ui import changing
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import Inputs
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.canvas import tab_line
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.table import Table


class _Tab(NamedTuple):
    group: str
    name: Text
    empty: Text
    begins_ticked: bool = True


_TABS = (
    _Tab(RULES, msg("Rules"), msg("No rule takes anything now.")),
    _Tab("blank", msg("Blank"), msg("There is no blank session.")),
    _Tab("orphans", msg("Orphans"), msg("Every subagent has its parent.")),
    _Tab("hidden", msg("Hidden"), msg("No session is hidden in DSH.")),
    _Tab("largest", msg("Largest"), msg("There is no session."), begins_ticked=False),  # being large is no fault
    _Tab(RECORDS, msg("Records"), msg("Each of DSH's cache records has its session.")),
)
_STAYS = msg("stays")


class _Row(NamedTuple):
    id: str
    title: str
    reason: Text
    subjects: list[Subject]  # none for what stays


class _Survey(NamedTuple):
    snapshot: Snapshot
    plans: CleanupPlans


def _rows(preview: Outcome, group: str) -> list[_Row]:
    families = [[each] for each in preview.done] if group == RECORDS else preview.groups
    going = [_Row(each[0].id, each[0].title or each[0].id, each[0].reason, each) for each in families]
    return going + [_Row(skip.id, skip.title or skip.id, skip.reason, []) for skip in preview.skipped]


def _size_cell(row: _Row) -> Line:
    return [(units.size(sum(each.bytes for each in row.subjects)), "")] if row.subjects else []


def _limit(idle: int | None) -> Text:
    return msg("never") if idle is None else units.age(idle)


class CleanupView(View):
    ID = "cleanup"
    BINDINGS: ClassVar[list[BindingType]] = bind("open", "next", "previous", "mark", "mark_all", "run")

    def __init__(self, shell: Shell) -> None:
        columns: list[Column[_Row]] = [
            Column("verdict", "", widest([_STAYS, "[ ]"]), self._verdict),
            Column("session", msg("Session"), 24, self._session_cell, grow=3),
            Column("project", msg("Project"), 10, self._project_cell, grow=1, shed=1),
            Column("size", msg("Size"), 6, _size_cell, right=True),
            Column("why", msg("Why"), 32, lambda row: [(tr(row.reason), "muted")], grow=2),
        ]
        self._table = Table(
            columns,
            key=lambda row: row.id,
            empty=lambda: self._tab.empty if self._preview else self._planner.failure or msg("Working out the plan…"),
            inputs=lambda: self._toggled[self._tab],
        )
        panel = Panel(
            self._table,
            title=lambda: title_line(msg("Cleanup"), msg("everything here can be undone")),
            caption=self._rules,
            tabs=self._tabs,
            head=self._head,
        )
        super().__init__(shell, panel)
        self._tab = _TABS[0]
        self._toggled = defaultdict[_Tab, frozenset[str]](frozenset)
        self._survey: _Survey | None = None
        self._planner = Latest(shell.jobs, "plan", rest=3)
        self._news = Inputs()
        self._moment = Inputs()
        self._listed_tab = Inputs()

    @property
    def _preview(self) -> Outcome | None:
        return self._survey.plans.previews.get(self._tab.group) if self._survey else None

    def _is_ticked(self, row: _Row) -> bool:
        return bool(row.subjects) and (row.id in self._toggled[self._tab]) != self._tab.begins_ticked

    def _going(self) -> list[Subject]:
        return [subject for row in self._table.rows if self._is_ticked(row) for subject in row.subjects]

    def _verdict(self, row: _Row) -> Line:
        if not row.subjects:
            return [(tr(_STAYS), "fair")]
        return [("[✓]", "accent") if self._is_ticked(row) else ("[ ]", "muted")]

    def _session_cell(self, row: _Row) -> Line:
        title = (row.title, "" if self._is_ticked(row) else "muted")
        return [(f"+{len(row.subjects) - 1} ", "accent"), title] if len(row.subjects) > 1 else [title]

    def _project_cell(self, row: _Row) -> Line:
        session = self.state.snapshot.families.by_id.get(row.id)
        return [(session.project, "muted")] if session and row.subjects else []

    def _tabs(self, width: int) -> Line:
        def with_count(tab: _Tab) -> Text:
            preview = self._survey.plans.previews.get(tab.group) if self._survey else None
            return (
                f"{tr(tab.name)} {len(preview.done):,}" if preview and preview.done and tab.begins_ticked else tab.name
            )

        chosen = _TABS.index(self._tab)
        tabs = tab_line([with_count(tab) for tab in _TABS], chosen)
        return tabs if width_of(tabs) <= width else tab_line([tab.name for tab in _TABS], chosen)

    def _rules(self) -> Line:
        if self._tab.group == RECORDS:
            return [(say("DSH's cache records that have no session"), "muted")]
        if self._tab.group != RULES:
            return [(tr(GROUPS[self._tab.group]), "muted")]
        settings = self.state.settings
        rules = say(
            "When idle: one-shots {one_shots}, subagents {subagents}, families {families} · {cap}",
            one_shots=_limit(settings.one_shot_idle),
            subagents=_limit(settings.subagent_idle),
            families=_limit(settings.main_idle),
            cap=msg("at most {count:,}", count=settings.max_sessions) if settings.max_sessions else msg("no cap"),
        )
        return [(rules, "muted")]

    def _effect(self, survey: _Survey, going: list[Subject]) -> Line:
        cache = survey.plans.cache_bytes
        freed = sum(each.bytes for each in going)
        if self._tab.group == RECORDS:
            name = say("DSH's cache")
            change = f"{units.size(cache)} → {units.size(max(0, cache - freed))}"
            aside = say_counted("{count:,} record to remove", "{count:,} records to remove", len(going))
        else:
            count = len(survey.snapshot.live)
            size = survey.snapshot.stats.live_bytes
            name = say("DSH's store")
            change = say("{count:,} → {after:,} sessions", count=count, after=count - len(going))
            change += f"   {units.size(size)} → {units.size(size - freed)}"
            aside = say("its cache {size}", size=units.size(cache))
        return [(f"{name}  ", "muted"), (change, "bold"), (f"   {aside}", "muted")]

    def _notes(self, width: int, *, archives_some: bool) -> list[Line]:
        state = self.state
        notes: list[Line] = []
        if self._tab.group != RECORDS and (archives_some or state.snapshot.archived):
            how = state.how_to("archived")
            text = msg("Archiving frees no disk space; deleting from the archive does: {how}.", how=how)
            notes += wrap(text, width, "muted")
        if backups := state.status.backup_bytes:
            how = state.how_to("purge")
            text = msg("Backups hold {size}, not free until purged: {how}.", size=units.size(backups), how=how)
            notes += wrap(text, width, "fair")
        if pending := state.status.pending:
            text = counted(
                "DSH's records of {count:,} session are pending until it stops.",
                "DSH's records of {count:,} sessions are pending until it stops.",
                pending,
            )
            notes += wrap(text, width, "fair")
        return notes

    def _head(self, width: int) -> list[Line]:
        if self._survey is None:
            return []
        going = self._going()
        lines = [fit(self._effect(self._survey, going), width), *self._notes(width, archives_some=bool(going))]
        return [[], *lines, []] if self.size.height > 16 else lines

    def derive(self) -> None:
        state = self.state
        if self._listed_tab.changed(self._tab):
            self._show_rows(follow=False)
        if state.snapshot.scanning:
            return
        # Sessions that merely work change no plan, so only other news is hurried.
        with_records = self._tab.group == RECORDS
        has_news = self._news.changed(
            len(state.snapshot.live), state.own_changes, state.status.journal_bytes, state.settings, with_records
        )
        follows_the_clock = not (with_records or self._planner.failure)
        if has_news or (follows_the_clock and self._moment.changed(state.serial, state.second)):
            query = PlanCleanup(now=state.now, with_records=with_records)
            self._planner.request(partial(self._plan, query), urgent=has_news)

    async def _plan(self, query: PlanCleanup, job: Job) -> None:
        self._survey = _Survey(self.state.snapshot, await job.ask(query))
        self._show_rows(follow=True)

    def _show_rows(self, *, follow: bool) -> None:
        self._table.show(_rows(self._preview, self._tab.group) if self._preview else [], follow=follow)

    def hints(self) -> Hints:
        run = msg("remove ticked") if self._tab.group == RECORDS else msg("archive ticked")
        others = dict.fromkeys(["auto", "vacuum_all", "doctor", "purge", "undo"], "")
        return {"run": run, "mark": msg("tick"), "next": msg("group"), **others, "open": msg("show"), "settings": ""}

    def choose_tab(self, index: int) -> None:
        self._tab = _TABS[index % len(_TABS)]

    def action_next(self) -> None:
        self.choose_tab(_TABS.index(self._tab) + 1)

    def action_previous(self) -> None:
        self.choose_tab(_TABS.index(self._tab) - 1)

    def action_mark(self) -> None:
        if row := self._table.current:
            self._toggled[self._tab] ^= {row.id}
            self.move(1)

    def action_mark_all(self) -> None:
        ticked = [row for row in self._table.rows if self._is_ticked(row)]
        self._toggled[self._tab] ^= {row.id for row in ticked or self._table.rows}

    def action_open(self) -> None:
        if (row := self._table.current) and (session := self.state.snapshot.families.by_id.get(row.id)):
            self.shell.reveal(session)

    def action_run(self) -> None:
        if self._preview:
            changing.start(self.shell, Prune(self._tab.group, only=[each.id for each in self._going()]))
