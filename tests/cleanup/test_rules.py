"""The planner: examples of each layer, and what holds for any home."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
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


for_any_home = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    # The fixture is only read, and a busy machine is no fault of the planner's.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


def once_in(times):
    return st.sampled_from([False] * (times - 1) + [True])


RARELY = once_in(25)
AGES = st.sampled_from((40 * DAY, 41 * DAY, 8 * DAY, DAY, 10 * MINUTE, MINUTE, 0))
IDLE_LIMITS = st.sampled_from((None, 0, 3 * MINUTE, 7 * DAY))


class World:
    """A home in memory, whose sessions are variations on those of a real one."""

    def __init__(self, draw, real):
        self.now = units.now()
        self.sessions = {}
        self._home = real.home
        models = {each.id: each for each in real.live.values()}
        kinds = st.lists(st.sampled_from(sorted(models)), min_size=1, max_size=30)
        for number, kind in enumerate(draw(kinds, label="sessions")):
            self._add(draw, f"s{number}", models[kind])
        self.settings = replace(
            DEFAULTS,
            one_shot_idle=draw(IDLE_LIMITS, label="one_shot_idle"),
            subagent_idle=draw(IDLE_LIMITS, label="subagent_idle"),
            main_idle=draw(IDLE_LIMITS, label="main_idle"),
            max_sessions=draw(st.sampled_from((0, 1, 5, 15)), label="max_sessions"),
            archive_retention=7 * DAY,
        )
        self.scheduled = frozenset(each for each in self.sessions if draw(RARELY, label=f"{each} is scheduled"))
        has_old_dsh = draw(once_in(5), label="a DSH without locks runs")
        self.processes = (Process(1, 0, "0.1.1", lockless=True),) if has_old_dsh else ()

    def _add(self, draw, name, model):
        parents = st.sampled_from([*self.sessions, "gone"])
        parent = draw(parents, label="parent") if model.header.subagent else None
        active = self.now - draw(AGES, label="age")
        generation = draw(st.sampled_from((4, 0)), label="generation")
        self.sessions[name] = replace(
            model,
            id=name,
            header=replace(model.header, id=name, parent=parent),
            key=name,
            stored=replace(model.files, directory=name, stamp=(0, 0, active * 10**6), generation=generation),
            last_active=active,
            holder=1 if draw(RARELY, label="held") else None,
            pinned_here=draw(RARELY, label="pinned here"),
            pinned_in_dsh=draw(RARELY, label="pinned in DSH"),
            restored=self.now if draw(RARELY, label="restored") else 0,
            problems=(Problem("seq-gap", ""),) if draw(RARELY, label="damaged") else (),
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
def real(home):
    home.session("main")
    home.session("continuable", parent="main")
    home.session("one-shot", parent="main", mode="one-shot")
    unfinished = home.session("unfinished", parent="main", mode="one-shot", turns=0)
    unfinished.start_turn("Go")
    unfinished.flush()
    return home.catalog().refresh()


@for_any_home
@given(data=st.data())
def test_a_plan_takes_all_that_is_due_and_nothing_that_is_protected(real, data):
    world = World(data.draw, real)
    plan = rules.plan_prune(world.guards(world.sessions))
    cap = world.settings.max_sessions
    taken = [subject.id for subject in plan.subjects]
    left = {key: each for key, each in world.sessions.items() if key not in taken}
    assert len(set(taken)) == len(taken)
    for item in plan.items:
        head = item.sessions[0]
        assert world.may_go(head)
        assert {each.id for each in item.sessions} == {each.id for each in world.under(head)}
        assert world.is_due(head) or len(world.sessions) > cap > 0
    free = [each for each in left.values() if world.may_go(each)]
    assert not any(map(world.is_due, free))
    assert not (free and len(left) > cap > 0)
    assert {skip.id for skip in plan.skipped} <= left.keys()


@for_any_home
@given(data=st.data())
def test_a_plan_does_not_depend_on_the_order_of_the_scan(real, data):
    world = World(data.draw, real)
    shuffled = {key: world.sessions[key] for key in data.draw(st.permutations(list(world.sessions)))}
    orders = (world.sessions, shuffled)
    first, second = ({each.id for each in rules.plan_prune(world.guards(live)).subjects} for live in orders)
    assert first == second


def test_retention_takes_only_whole_expired_families_without_a_pin(real, tmp_path):
    deleted = []

    @for_any_home
    @given(data=st.data())
    def holds(data):
        world = World(data.draw, real)
        live = {key: each for key, each in world.sessions.items() if data.draw(once_in(5), label=f"{key} is live")}
        archived = {
            key: replace(each, archived=Archived(tmp_path, each.last_active, ""))
            for key, each in world.sessions.items()
            if key not in live
        }
        taken = {each.id for each in rules.plan_retention(world.guards(live, archived)).subjects}
        deleted.extend(taken)
        for session in map(world.sessions.get, taken):
            assert world.now - session.last_active >= 7 * DAY and not world.has_pin(session)
            assert {each.id for each in world.under(session)} <= taken <= archived.keys()

    holds()
    assert len(deleted) > 100
