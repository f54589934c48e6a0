"""Alerts come from events, once each."""

import json

import msgspec
import pytest

from dsh_tui.catalog.alerts import Alerts
from dsh_tui.demo.writer import usage
from dsh_tui.display import notify
from dsh_tui.settings import DEFAULTS
from dsh_tui.units import MINUTE, now
from tests.reading.logs import READ, SPENT, hold_lock, until


class Listener:
    def __init__(self, home):
        self.catalog, self.alerts = home.catalog(), Alerts(now() - 1000)
        assert self.heard() == []

    def heard(self, at=None):
        self.last = self.alerts.check(self.catalog.refresh(), at or now(), 2 * MINUTE)
        return [alert.kind for alert in self.last]


def ask(writer):
    writer.answer(SPENT, calls=[READ])
    approval = writer.ask_approval()
    writer.flush()
    return approval


def test_an_approval_is_told_once_and_only_if_it_lasts(home):
    listener, writer = Listener(home), home.writer("a", 0)
    with hold_lock(writer):
        writer.start_turn("Go")
        quick = ask(writer)
        assert listener.heard(writer.clock + 1900) == []
        writer.event("approval/decided", {"id": quick})
        writer.end_step()
        writer.flush()
        assert listener.heard(writer.clock + MINUTE) == []
        for _ in range(2):
            writer.start_step()
            ask(writer)
            assert listener.heard(writer.clock) == []
            assert listener.heard(writer.clock + 3000) == ["approval"]
            writer.title("Renamed while it waits")
            writer.flush()
            assert listener.heard(writer.clock + MINUTE) == []


@pytest.mark.parametrize(
    ("lineage", "took", "ending", "expected"),
    [
        ({}, 3 * MINUTE, ("completed",), ["finished"]),
        ({}, MINUTE, ("completed",), []),
        ({}, 3 * MINUTE, ("aborted",), []),
        ({}, 1, ("error", "SERVER"), ["errored"]),
        ({}, 1, ("error", "CONTEXT_WINDOW_EXCEEDED"), ["stuck"]),
        ({"origin": "subagent"}, 3 * MINUTE, ("completed",), []),
        ({"origin": "subagent"}, 1, ("error", "SERVER"), ["errored"]),
    ],
)
def test_endings(home, lineage, took, ending, expected):
    listener, writer = Listener(home), home.writer("a", 0, **lineage)
    writer.start_turn("Go")
    writer.answer(SPENT, "Done", ms=took)
    writer.end_turn(*ending)
    assert listener.heard() == expected
    writer.title("Renamed")
    writer.flush()
    assert listener.heard() == []


def test_a_crash_is_told_and_silence_is_not(home):
    writer = home.writer("a")
    writer.start_turn("Go")
    writer.flush()
    with hold_lock(writer):
        listener = Listener(home)
        assert listener.heard(now() + 600 * MINUTE) == []
    assert (listener.heard(), listener.heard()) == (["crashed"], [])


def test_nothing_from_before_the_start_is_told(home):
    crashed, errored, waiting = (home.writer(name) for name in ("crashed", "errored", "waiting"))
    for writer in (crashed, errored, waiting):
        writer.start_turn("Go")
        writer.flush()
    errored.end_turn("error", "SERVER")
    ask(waiting)
    with hold_lock(waiting):
        listener = Listener(home)
        with hold_lock(crashed):  # as a cleanup would
            assert listener.heard() == []
        assert listener.heard() == []


def test_health_is_told_each_time_it_falls_below_60(home):
    listener, writer = Listener(home), home.writer("a", 0)
    heard = []
    for prompt in (1000, 990_000, 995_000, 1000, 990_000):
        writer.exchange("Go", "Done", usage(prompt // 2, prompt // 2, 1))
        heard.append(listener.heard())
    assert heard == [[], ["health"], [], [], ["health"]]


def test_log_text_reaches_the_users_command_only_on_stdin(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listener, writer, title = Listener(home), home.writer("a", 0), "$(touch ran) \x1b]0;x\x07"
    writer.title(title)
    writer.start_turn("Go")
    writer.end_turn("error", "SERVER")
    assert listener.heard() == ["errored"]
    settings = msgspec.structs.replace(DEFAULTS, command="cat > part; mv part event; exit 7", terminal=True)
    failures = []
    notify.run_command(listener.last[0], settings, failures.append)
    assert until(lambda: list(map(str, failures))) == ["alerts.command ended with status 7"]
    assert json.loads((tmp_path / "event").read_text())["title"] == title
    assert not (tmp_path / "ran").exists()
    codes = notify.terminal_codes(listener.last[0], settings)
    assert (codes[:4], codes.count("\x1b"), codes.count("\x07")) == ("\x1b]9;", 1, 1)
