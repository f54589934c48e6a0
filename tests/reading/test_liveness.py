"""State comes from events and from who has the session loaded, by /proc and by the portable way."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
import watchfiles

from dsh_tui import system
from dsh_tui.catalog.monitor import Monitor
from dsh_tui.demo.writer import Call
from dsh_tui.settings import SettingsFile
from dsh_tui.units import HOUR
from tests.reading.logs import READ, SPENT, hold_lock, until

_STAND_IN = """import fcntl, sys
locks = [open(path) for path in sys.argv[1:]]
for lock in locks:
    fcntl.flock(lock, fcntl.LOCK_EX)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(params=["proc", "portable"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(system, "HAS_PROC", system.HAS_PROC and request.param == "proc")


@contextmanager
def dsh(directory, root, release, *locks):
    """A process that looks like DSH from outside."""
    directory.mkdir(exist_ok=True)
    (directory / "package.json").write_text(json.dumps({"name": "@deepseek-ai/dsh", "version": release}))
    (directory / "dsh").write_text(_STAND_IN)
    command, pipe = [sys.executable, directory / "dsh", *locks], subprocess.PIPE
    with subprocess.Popen(command, env=os.environ | {"DSH_HOME": str(root)}, stdin=pipe, stdout=pipe) as child:
        child.stdout.readline()
        yield child


def working(home, session_id="a", age=0, **options):
    writer = home.writer(session_id, age, **options)
    writer.start_turn("Go")
    writer.flush()
    return writer


def state(home):
    session = home.listed()["a"]
    return session["state"], session["activity"]


def test_waiting_comes_from_events_and_never_from_silence(home):
    writer = working(home, age=10**9)
    at = {"turn": 1, "step": 1}
    story = [
        (lambda: None, ("running", "thinking")),
        (lambda: writer.event("llm/retry", at), ("retrying", None)),
        (lambda: writer.event("llm/retry-started", at), ("running", "thinking")),
        (lambda: writer.answer(SPENT, calls=[READ]), ("running", "read")),
        (lambda: writer.event("approval/asked", {"id": "x", "toolName": "read"}), ("waiting", "approval")),
        (lambda: writer.event("approval/decided", {"id": "x"}), ("running", "read")),
        (writer.end_step, ("running", "thinking")),
        (lambda: writer.event("compaction/start", {}), ("compacting", None)),
        (lambda: writer.event("compaction/end", {}), ("running", "thinking")),
        (lambda: writer.answer(SPENT, calls=[Call("ask_user_question", {})]), ("waiting", "question")),
        (writer.end_step, ("running", "thinking")),
        (writer.end_turn, ("idle", None)),
    ]
    with hold_lock(writer):
        for happen, expected in story:
            happen()
            writer.flush()
            assert state(home) == expected
    assert state(home) == ("closed", None)


@pytest.mark.usefixtures("either_way")
def test_a_lock_is_seen_until_its_holder_dies(home, tmp_path):
    lock, catalog = working(home).directory / "session.lock", home.catalog()
    working(home, "other")
    with dsh(tmp_path / "bin", home.root, "0.2.1", lock) as child:
        snapshot = catalog.refresh()
        assert (snapshot.find("a").state.name, snapshot.find("a").holder) == ("running", child.pid)
        assert snapshot.find("other").state.name == "crashed"
    assert catalog.update().find("a").state.name == "crashed"


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("release", "same_home", "expected"),
    [("0.1.1-rc.2", True, "running"), ("0.1.1-rc.2", False, "crashed"), ("0.1.5-rc.1", True, "crashed")],
)
def test_without_locks_a_session_lives_while_an_old_dsh_does(home, tmp_path, release, same_home, expected):
    catalog = home.catalog()
    working(home, "earlier", age=HOUR, format=0).backdate()
    with dsh(tmp_path / "bin", home.root if same_home else tmp_path, release):
        writer = working(home, format=0)
        os.utime(writer.path, (0, 0))  # or the recent write alone would say that it runs
        assert catalog.refresh().find("a").state.name == expected
        assert catalog.snapshot.find("earlier").state.name == "crashed"
    assert catalog.update().find("a").state.name == "crashed"


@pytest.mark.usefixtures("either_way")
def test_the_first_session_of_a_new_dsh_never_looks_crashed(home, tmp_path):
    catalog = home.catalog()
    catalog.refresh()
    with dsh(tmp_path / "bin", home.root, "0.1.1"):
        directory = str(working(home, format=0).directory)
        assert catalog.update([directory]).find("a").state.name == "running"


def test_a_log_that_grows_with_no_writer_in_sight_is_running(home):
    writer, catalog = working(home), home.catalog()
    assert catalog.refresh().find("a").state.name == "crashed"
    writer.answer(SPENT, calls=[READ])
    writer.flush()
    assert catalog.refresh().find("a").state.name == "running"


@contextmanager
def following(home, refresh="1h"):
    """Gives the monitor, and a function for the turns of each session as last published."""
    home.config.write_text(f'[display]\nrefresh = "{refresh}"\n')
    published, ticked = [], threading.Event()
    monitor = Monitor(home.catalog(), SettingsFile(home.config), published.append, ticked.set)
    thread = threading.Thread(target=monitor.run)
    thread.start()
    try:
        assert ticked.wait(20)
        yield monitor, lambda: {each.id: each.summary.turns for each in published[-1].live.values()}
    finally:
        monitor.stop.set()
        thread.join()


def test_events_alone_bring_new_changed_and_removed_sessions(home, monkeypatch):
    monkeypatch.setattr(Monitor, "_sweep_is_due", lambda self: False)
    with following(home) as (monitor, turns):
        first = home.session("a")
        until(lambda: turns() == {"a": 1})
        second = home.session("b", cwd="/elsewhere")
        first.exchange("More", "Done", SPENT)
        until(lambda: turns() == {"a": 2, "b": 1})
        shutil.rmtree(first.directory)
        until(lambda: turns() == {"b": 1})
        second.directory.parent.rename(home.root / "moved")
        until(lambda: turns() == {})
        assert monitor.notice == ""


def test_a_home_that_appears_later_is_found(home):
    home.sessions.rmdir()
    with following(home) as (_, turns):
        home.session("a")
        until(lambda: turns() == {"a": 1})


def test_running_out_of_watches_falls_back_to_sweeping(home, monkeypatch):
    def exhausted(*paths, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", exhausted)
    writer = home.session("a")
    with following(home) as (monitor, turns):
        assert "watch limit reached" in str(monitor.notice)
        writer.exchange("More", "Done", SPENT)
        home.session("b")
        until(lambda: turns() == {"a": 2, "b": 1})


def test_where_no_lock_can_be_seen_a_running_dsh_stands_in_for_it(home, tmp_path, monkeypatch):
    monkeypatch.setattr(system, "CAN_LOCK", False)
    with dsh(tmp_path / "program", home.root, "0.2.1"):
        working(home)
        assert state(home) == ("running", "thinking")
    assert state(home) == ("crashed", None)
