"""`watch` as a service runs it."""

import contextlib
import json
import subprocess
import threading

import pytest

from dsh_tui.units import DAY
from tests.cleanup.furnishing import configure, ids, tree


@contextlib.contextmanager
def watching(home, *words):
    with home.spawn("watch", "--json", *words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        patience = threading.Timer(60, process.kill)  # or a missing line would hang the test
        patience.start()
        try:
            yield process
        finally:
            patience.cancel()
            process.kill()


def next_event(process):
    return json.loads(process.stdout.readline())


def test_it_follows_new_sessions_and_settings_and_stops_on_sigterm(home):
    home.session("ancient", age=30 * DAY), home.session("recent")
    with watching(home, "--cleanup") as process:
        assert ids(next_event(process)["done"]) == ["ancient"]
        assert "another dsh-tui is cleaning" in home.run("watch", "--once")[2]
        home.config.write_text("[cleanup]\nmain_idel = 1")
        assert "main_idel" in next_event(process)["message"]
        configure(home, main_idle="1h")
        assert ids(next_event(process)["done"]) == ["recent"]
        home.session("newcomer", cwd="/another/project")
        assert ids(next_event(process)["done"]) == ["newcomer"]
        process.terminate()
        assert process.wait() == 0
    assert [entry["trigger"] for entry in home.json("log")["entries"]] == ["start", "event", "event"]


@pytest.mark.parametrize(("flag", "reports"), [("--no-cleanup", 0), ("--read-only", 0), ("--dry-run", 1)])
def test_it_can_be_told_to_change_nothing(home, flag, reports):
    home.session("ancient", age=30 * DAY)
    before = tree(home.root)
    status, out, _ = home.run("watch", "--once", "--json", flag)
    assert (status, len(out.splitlines()), tree(home.root)) == (0, reports, before)


def test_one_round_fails_when_it_could_not_clean(home):
    (home.root / "dsh-tui").mkdir()
    (home.root / "dsh-tui/pins.json").write_text("{")
    status, out, _ = home.run("watch", "--once")
    assert status == 1 and "pins.json cannot be read" in out


def test_it_cleans_only_while_the_setting_is_on(home):
    home.session("ancient", age=30 * DAY)
    with watching(home) as process:
        assert "automatic cleanup is off" in process.stderr.readline()
        assert list(home.listed()) == ["ancient"]
        configure(home, auto=True)
        assert ids(next_event(process)["done"]) == ["ancient"]


def test_one_round_cleans_whatever_the_setting_says(home):
    home.session("ancient", age=30 * DAY)
    assert home.run("watch", "--cleanup", "--no-cleanup")[0] == 2
    assert (home.run("watch", "--once")[0], home.listed()) == (0, {})
