"""The planner: examples of each layer, and what holds for any home."""

import random

import pytest
from msgspec.structs import replace

from dsh_tui import units
from dsh_tui.catalog.session import Archived
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.guards import Guards
from dsh_tui.cleanup import rules
from dsh_tui.dsh.problems import Problem
from dsh_tui.dsh.processes import Process
from dsh_tui.dsh.storages import Marks
from dsh_tui.settings import DEFAULTS
from dsh_tui.units import DAY, MINUTE
from tests.cleanup.furnishing import add_workspace, configure, held, ids, reasons, write_json


def rules_of(value):
    return {each["id"]: each["rule"] for each in value["done"]}


def test_each_layer_takes_its_own_by_default(home):
    working = home.session("working", age=0)
    home.session("errand", age=5 * MINUTE, parent="working", mode="one-shot")
    home.session("fresh-errand", age=150_000, parent="working", mode="one-shot")
    home.session("wanted", age=8 * DAY, parent="working")
    home.session("recent", age=6 * DAY)
    home.session("forgotten", age=8 * DAY, parent="recent")
    home.session("ancient", age=8 * DAY)
    home.session("waiting", age=9 * DAY)
    home.session("active-child", parent="waiting")
    with held(working):
        value = home.json("prune")
    assert rules_of(value) == {"errand": "one_shot_idle", "forgotten": "subagent_idle", "ancient": "main_idle"}
    assert list(reasons(value)) == ["wanted"]


def test_the_cap_takes_one_shots_then_subagents_then_the_oldest(home):
    for name, days in (("oldest", 5), ("newest", 1)):
        home.session(name, age=days * DAY)
    home.session("helper", age=3 * DAY, parent="newest")
    home.session("errand", age=2 * DAY, parent="newest", mode="one-shot")
    for cap, taken in ((3, "errand"), (2, "helper"), (1, "oldest")):
        configure(home, one_shot_idle="never", max_sessions=cap)
        assert rules_of(home.json("prune")) == {taken: "max_sessions"}


def test_idleness_comes_from_events_and_a_restore_counts_as_activity(home):
    home.session("copied", age=30 * DAY).path.touch()
    assert "live_window" in reasons(home.json("prune"))["copied"]
    configure(home, live_window="0s")
    assert ids(home.json("prune")["done"]) == ["copied"]
    home.json("undo")
    assert home.json("prune")["done"] == []


def test_dshs_own_pins_and_schedules_protect(home):
    for name in ("pinned", "scheduled", "fired"):
        home.session(name, age=30 * DAY)
    add_workspace(home, pinned=["pinned"])
    tasks = {"1": {"sessionId": "scheduled", "status": "active"}, "2": {"sessionId": "fired", "status": "done"}}
    write_json(home.root / "storages/schedule.json", {"tables": {"tasks": tasks}})
    assert ids(home.json("prune")["done"]) == ["fired"]


@pytest.mark.parametrize("group", ["blank", "orphans", "hidden"])
def test_a_ready_made_group_takes_only_its_members(home, group):
    home.session("blank", turns=0), home.session("orphans", parent="gone"), home.session("hidden")
    add_workspace(home, hidden=["hidden"])
    assert ids(home.json("prune", "--group", group)["done"]) == [group]


def test_a_mistyped_settings_path_does_not_pass_for_the_defaults(home):
    home.session("ancient", age=30 * DAY)
    home.config.unlink()
    assert home.json("prune", status=2)["error"]["code"] == "settings"


class World:
    """A random home, in memory."""

    def __init__(self, seed, models, home):
        self.random, self.now, self.sessions = random.Random(seed), units.now(), {}
        for number in range(self.random.randint(1, 30)):
            self._add(f"s{number}", models)
        choice, idle = self.random.choice, (None, 0, 3 * MINUTE, 7 * DAY)
        limits = {name: choice(idle) for name in ("one_shot_idle", "subagent_idle", "main_idle")}
        self.settings = replace(DEFAULTS, max_sessions=choice((0, 1, 5, 15)), archive_retention=7 * DAY, **limits)
        self.scheduled = frozenset(each for each in self.sessions if self._rarely())
        self.processes = (Process(1, 0, "0.1.1", True),) if self.random.random() < 0.2 else ()
        self._home = home

    def _rarely(self):
        return self.random.random() < 0.04

    def _add(self, name, models):
        model = self.random.choice(models)
        parent = self.random.choice([*self.sessions, "gone"]) if model.header.subagent else None
        active = self.now - self.random.choice((0, MINUTE, 10 * MINUTE, DAY, 8 * DAY, 40 * DAY, 41 * DAY))
        files = replace(
            model.files, directory=name, stamp=(0, 0, active * 10**6), generation=self.random.choice((0, 4))
        )
        self.sessions[name] = replace(
            model,
            id=name,
            header=replace(model.header, id=name, parent=parent),
            key=name,
            stored=files,
            last_active=active,
            holder=1 if self._rarely() else None,
            pinned_here=self._rarely(),
            pinned_in_dsh=self._rarely(),
            restored=self.now if self._rarely() else 0,
            problems=(Problem("seq-gap", ""),) if self._rarely() else (),
        )

    def guards(self, live, archived=None):
        marks = Marks(scheduled=self.scheduled)
        snapshot = Snapshot(self._home, live, archived or {}, marks=marks, processes=self.processes)
        return Guards(snapshot, self.settings, self.now)

    def line(self, session):
        """The session and its ancestors."""
        return [session, *(self.line(self.sessions[session.owner]) if session.owner in self.sessions else [])]

    def under(self, session):
        return [each for each in self.sessions.values() if session.id in [up.id for up in self.line(each)]]

    def has_pin(self, session):
        return any(each.pinned for each in self.under(self.line(session)[-1]))

    def is_protected(self, session):
        finished = session.kind == "one-shot" and session.state.name == "closed"
        return bool(
            self.has_pin(session)
            or session.holder
            or session.problems
            or session.id in self.scheduled
            or self.now - session.last_active < self.settings.live_window
            or (self.processes and not session.files.generation and not finished)
        )

    def may_go(self, session):
        finished = session.kind == "one-shot" and session.state.name == "closed"
        loaded = any(up.holder or (self.processes and not up.files.generation) for up in self.line(session)[1:])
        return not any(map(self.is_protected, self.under(session))) and (finished or not loaded)

    def is_due(self, session):
        name = {"main": "main", "one-shot": "one_shot"}.get(session.kind, "subagent")
        limit = getattr(self.settings, "subagent_idle" if session.state.name == "crashed" else f"{name}_idle")
        active = max(max(each.last_active, each.restored) for each in self.under(session))
        return limit is not None and self.now - active >= limit


@pytest.fixture
def worlds(home):
    home.session("main"), home.session("continuable", parent="main")
    home.session("one-shot", parent="main", mode="one-shot")
    unfinished = home.session("unfinished", parent="main", mode="one-shot", turns=0)
    unfinished.start_turn("Go")
    unfinished.flush()
    snapshot = home.catalog().refresh()
    models = sorted(snapshot.live.values(), key=lambda each: each.id)
    return [World(seed, models, snapshot.home) for seed in range(400)]


def test_a_plan_takes_all_that_is_due_and_nothing_that_is_protected(worlds):
    for seed, world in enumerate(worlds):
        plan, cap = rules.plan_prune(world.guards(world.sessions)), world.settings.max_sessions
        taken = [subject.id for subject in plan.subjects]
        left = {key: each for key, each in world.sessions.items() if key not in taken}
        assert len(set(taken)) == len(taken), seed
        for item in plan.items:
            head = item.sessions[0]
            assert world.may_go(head), seed
            assert {each.id for each in item.sessions} == {each.id for each in world.under(head)}, seed
            assert world.is_due(head) or len(world.sessions) > cap > 0, seed
        free = [each for each in left.values() if world.may_go(each)]
        assert not any(map(world.is_due, free)), seed
        assert not (free and len(left) > cap > 0), seed
        assert {skip.id for skip in plan.skipped} <= left.keys(), seed


def test_a_plan_does_not_depend_on_the_order_of_the_scan(worlds):
    for seed, world in enumerate(worlds):
        orders = (world.sessions, dict(reversed(world.sessions.items())))
        first, second = ({each.id for each in rules.plan_prune(world.guards(live)).subjects} for live in orders)
        assert first == second, seed


def test_retention_takes_only_whole_expired_families_without_a_pin(worlds, tmp_path):
    deleted = 0
    for seed, world in enumerate(worlds):
        archived = {
            key: replace(each, archived=Archived(tmp_path, each.last_active, ""))
            for key, each in world.sessions.items()
            if world.random.random() < 0.8
        }
        live = {key: each for key, each in world.sessions.items() if key not in archived}
        taken = {each.id for each in rules.plan_retention(world.guards(live, archived)).subjects}
        deleted += len(taken)
        for session in map(world.sessions.get, taken):
            assert world.now - session.last_active >= 7 * DAY and not world.has_pin(session), seed
            assert {each.id for each in world.under(session)} <= taken <= archived.keys(), seed
    assert deleted > 100
