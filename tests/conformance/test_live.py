"""Following a real DSH while it works."""

import json
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import driver
import pytest
from driver import until

from dsh_tui import system
from dsh_tui.catalog.monitor import Monitor
from dsh_tui.projection.state import WORKING
from dsh_tui.settings import SettingsFile

LATEST = driver.RELEASES[-1]


@contextmanager
def following(home):
    """Gives a function that returns a session as it was last published."""
    published = []
    monitor = Monitor(home.catalog(), SettingsFile(home.config), published.append)
    thread = threading.Thread(target=monitor.run)
    thread.start()
    try:
        until(lambda: published)
        yield lambda session_id: published[-1].families.by_id.get(session_id)
    finally:
        monitor.stop.set()
        thread.join()


def freeze_in_a_turn(pid, home, session_id):
    """A signal sent on sight could land between two turns."""
    os.kill(pid, signal.SIGSTOP)
    if home.catalog().refresh().find(session_id).state.name in WORKING:
        return True
    os.kill(pid, signal.SIGCONT)
    time.sleep(0.3)
    return False


@pytest.mark.parametrize(("release", "has_proc"), [("0.1.1rc1", True), (LATEST, True), (LATEST, False)])
def test_a_session_appears_moves_and_crashes_with_its_dsh(home, monkeypatch, release, has_proc):
    monkeypatch.setattr(system, "HAS_PROC", system.HAS_PROC and has_proc)
    with following(home) as session, driver.live(release, home.root) as live:
        (session_id,) = live.ids
        spent = until(lambda: session(session_id), 10).tokens.total
        until(lambda: session(session_id).tokens.total > spent and session(session_id).state.name in WORKING)
        (process,) = home.catalog().refresh().processes
        assert (process.pid, process.lockless) == (live.pid, release == "0.1.1rc1")
        until(lambda: freeze_in_a_turn(live.pid, home, session_id))
        os.kill(live.pid, signal.SIGKILL)
        until(lambda: session(session_id).state.name == "crashed", 10)
        assert session(session_id).tokens.total == home.listed()[session_id]["tokens"]["total"]


@pytest.mark.parametrize("wait", ["approval", "question"])
def test_a_wait_raises_exactly_one_alert(home, tmp_path, wait):
    output = tmp_path / "events"
    with (
        output.open("w") as out,
        home.spawn("watch", "--json", "--no-cleanup", stdout=out, stderr=subprocess.PIPE, text=True) as watch,
    ):
        try:
            assert "Watching" in watch.stderr.readline()
            with driver.live(LATEST, home.root, wait=wait) as live:
                until(output.read_text, 20)
                ours = home.listed()[live.ids[0]]
                time.sleep(5)  # a second alert would come with a later sweep
                events = [json.loads(line) for line in output.read_text().splitlines()]
        finally:
            watch.terminate()
    assert (ours["state"], ours["activity"]) == ("waiting", wait)
    assert [(event["event"], event["id"]) for event in events] == [(wait, live.ids[0])]
