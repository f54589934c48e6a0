"""Automatic cleanup, a step at a time on a clock that the test moves."""

import contextlib
import threading

import pytest

from dsh_tui import system, units
from dsh_tui.api.updates import Cleaning, Watch
from dsh_tui.hosts.auto_cleanup import Caretaker
from dsh_tui.units import DAY, HOUR, MINUTE, SECOND
from tests.cleanup.furnishing import add_records, configure, executor_of, running_dsh, shared_rows


class Instance:
    """One dsh-tui that is left running."""

    def __init__(self, home, clock, always):
        self.executor = executor_of(home)
        self.reports = []
        self._clock = clock
        order = Watch(cleaning=Cleaning.ALWAYS if always else Cleaning.BY_SETTING, as_service=always)
        self.caretaker = Caretaker(self.executor, order, self.reports.append)

    def after(self, span=5 * SECOND, sees_changes=True):
        """The changes made since, as (action, trigger, ids), and the errors."""
        known = len(self.executor.journal.entries())
        self.executor.settings.reload()
        if sees_changes:
            self.executor.catalog.refresh()
        self.caretaker.step()
        self._clock[0] += span
        self.caretaker.step()
        entries = self.executor.journal.entries()[known:]
        return [(each.action, each.trigger, sorted(one.id for one in each.done)) for each in entries if each.changed]


@pytest.fixture
def start(home, monkeypatch):
    clock = [units.now()]
    monkeypatch.setattr(units, "now", lambda: clock[0])
    with contextlib.ExitStack() as stack:

        def start(always=True):
            instance = Instance(home, clock, always)
            stack.callback(instance.caretaker.run_once, threading.Event())  # which lets go of its lock
            return instance

        yield start


def test_the_app_cleans_only_while_it_is_switched_on(home, start):
    home.session("first", age=30 * DAY)
    app = start(always=False)
    assert (app.after(), app.caretaker.status) == ([], "off")
    assert not (home.root / "dsh-tui").exists()
    configure(home, auto=True)
    assert app.after() == [("archive", "start", ["first"])]
    configure(home, auto=False)
    home.session("second", age=30 * DAY)
    assert app.after() == []


def test_a_session_goes_when_it_falls_due_and_the_timer_finds_what_events_missed(home, start):
    home.session("parent", age=0), home.session("errand", age=0, parent="parent", mode="one-shot")
    watch = start()
    assert watch.after(2 * MINUTE + 50 * SECOND) == []
    assert watch.after(15 * SECOND) == [("archive", "event", ["errand"])]
    watch.after()
    home.session("unseen", age=30 * DAY)
    assert watch.after(MINUTE, sees_changes=False) == []
    assert watch.after(HOUR, sees_changes=False) == [("archive", "timer", ["unseen"])]


def test_one_instance_cleans_and_another_takes_over(home, start):
    first, second = start(), start()
    first.after(), second.after()
    assert (first.caretaker.status, second.caretaker.status) == ("on", "elsewhere")
    first.caretaker.run_once(threading.Event())
    home.session("ancient", age=30 * DAY)
    assert second.after() == [("archive", "start", ["ancient"])]


@pytest.mark.parametrize(
    "spoil", [lambda path: path.write_text("[cleanup]\nmain_idel = 1"), lambda path: path.unlink()]
)
def test_cleanup_pauses_without_good_settings(home, start, spoil):
    configure(home, main_idle="60d")
    home.session("kept", age=30 * DAY)
    watch = start()
    watch.after()
    spoil(home.config)
    home.session("ancient", age=90 * DAY)
    assert (watch.after(), watch.caretaker.status) == ([], "paused")
    configure(home, main_idle="60d")
    assert watch.after() == [("archive", "event", ["ancient"])]


def test_a_settings_file_that_is_empty_while_it_is_saved_archives_nothing(home, start):
    configure(home, main_idle="never")
    home.session("kept", age=30 * DAY)
    watch = start()
    watch.after()
    home.config.write_text("")
    assert watch.after(300) == []
    configure(home, main_idle="never")
    assert watch.after() == []


def test_a_dry_run_is_logged_once(home, start):
    configure(home, dry_run=True)
    home.session("ancient", age=30 * DAY)
    watch = start()
    assert watch.after() == watch.after(2 * HOUR) == []
    assert [entry["result"] for entry in home.json("log")["entries"]] == ["dry-run"]


def test_an_obstacle_that_the_plan_cannot_see_is_logged_once(home, start, tmp_path):
    directory = home.session("linked", age=30 * DAY).directory
    directory.symlink_to(directory.rename(tmp_path / "elsewhere"))
    watch = start()
    assert watch.after() == watch.after(2 * HOUR) == []
    (entry,) = home.json("log")["entries"]
    assert entry["result"] == "refused" and "link" in entry["reason"]


def test_retention_is_off_by_default_and_spares_pins(home, start):
    home.session("plain"), home.session("pinned")
    home.json("archive", "plain", "pinned"), home.json("pin", "pinned")
    watch = start()
    assert watch.after(400 * DAY) == []
    configure(home, archive_retention="500d")
    assert watch.after() == []
    assert [(action, ids) for action, _, ids in watch.after(101 * DAY)] == [("delete", ["plain"])]


def test_auto_vacuum_runs_at_start_and_in_watch_at_each_reconciliation(home, start):
    configure(home, auto_vacuum=True)
    home.session("first")
    app = start(always=False)
    assert app.after() == [("vacuum", "start", ["first"])]
    home.session("second")
    assert app.after(2 * HOUR) == []
    watch = start()
    assert watch.after() == [("vacuum", "start", ["second"])]
    home.session("third")
    assert watch.after(2 * HOUR) == [("vacuum", "timer", ["third"])]


def test_edits_complete_when_dsh_exits_even_with_cleanup_off(home, start):
    home.session("gone")
    add_records(home, "gone")
    with running_dsh(home, "0.2.1-rc.2"):
        home.json("archive", "gone")
        app = start(always=False)
        app.after()
        assert list(shared_rows(home)) == ["gone"]
    app.executor.catalog.update()
    app.after(sees_changes=False)
    assert shared_rows(home) == {}


def test_on_windows_it_pauses_and_says_why(home, start, monkeypatch):
    monkeypatch.setattr(system, "CAN_LOCK", False)
    home.session("ancient", age=30 * DAY)
    watch = start()
    assert (watch.after(), watch.caretaker.status) == ([], "paused")
    assert ["Windows" in str(each.message) for each in watch.reports] == [True]
