"""A DSH that we cannot see, or cannot name, is not taken for none."""

import os
import shlex
import sys

import psutil
import pytest

from dsh_tui import system
from dsh_tui.demo.writer import Call
from dsh_tui.dsh.command_line import command_for, newest_format_of, program_in
from dsh_tui.units import HOUR, MINUTE
from tests.cleanup.furnishing import WORKSPACES, add_records, add_workspace, shared_rows
from tests.reading.logs import SPENT
from tests.reading.test_liveness import dsh, state, working

HOST = "node_modules/@deepseek-ai/dsh-desktop-host/lib/index.js"


def enter_container(monkeypatch):
    monkeypatch.delenv(system.SAME_CONTAINER_VARIABLE)
    monkeypatch.setattr(system, "pid_namespace", lambda: 4026532200)


@pytest.mark.parametrize("place", ["no locks", "no lock file", "windows path", "shared disk", "container"])
def test_a_recent_write_in_an_open_turn_is_running_where_a_holder_would_not_show(home, monkeypatch, place):
    cwd = "C:\\work" if place == "windows path" else "/work"
    writer = working(home, format=0 if place == "no locks" else 4, cwd=cwd)
    if place == "no lock file":
        (writer.directory / "session.lock").unlink()
    if place == "container":
        enter_container(monkeypatch)
    monkeypatch.setattr(system, "is_shared", lambda path: place == "shared disk")
    assert state(home) == ("running", "thinking")
    for words in (["archive"], ["delete", "--yes"], ["vacuum"]):
        assert "cannot see" in home.json(*words, "a", status=3)["error"]["message"]
    writer.clock -= HOUR
    writer.backdate()
    assert state(home) == ("crashed", None)
    assert home.json("archive", "a")["done"]


@pytest.mark.parametrize("namespace", [4026531836, None])
def test_outside_a_container_a_lock_that_nobody_holds_means_a_crash(home, monkeypatch, namespace):
    working(home, format=4)
    enter_container(monkeypatch)
    monkeypatch.setattr(system, "pid_namespace", lambda: namespace)
    assert state(home) == ("crashed", None)


def test_in_a_container_dshs_records_wait_until_we_are_told_that_it_hides_no_dsh(home, monkeypatch):
    home.session("a"), home.session("b", format=0)
    add_records(home, "a", "b")
    add_workspace(home, "a", "b")
    records = (home.root / WORKSPACES).read_bytes()
    enter_container(monkeypatch)
    assert "DSH_TUI_SAME_CONTAINER=1" in " ".join(home.json("delete", "a", "--yes")["notes"])
    (vacuumed,) = home.json("vacuum", "b")["done"]
    assert vacuumed["rows_after"] == vacuumed["rows_before"]
    assert ((home.root / WORKSPACES).read_bytes(), list(shared_rows(home))) == (records, ["a", "b"])
    monkeypatch.setenv(system.SAME_CONTAINER_VARIABLE, "1")
    assert home.json("pin", "b")["pending"] == 0
    assert (home.root / WORKSPACES).read_bytes() != records
    assert list(shared_rows(home)) == ["b"]


def test_an_old_log_that_was_only_copied_is_not_running(home):
    working(home, age=30 * 24 * HOUR, format=0)
    assert state(home) == ("crashed", None)


def test_a_tool_may_be_silent_for_longer_than_a_stream(home):
    writer = working(home, age=10 * MINUTE, format=0)
    writer.backdate()
    assert state(home) == ("crashed", None)
    writer.answer(SPENT, calls=[Call("bash", {"command": "make"})])
    writer.backdate()
    assert state(home) == ("running", "bash")


def test_a_dsh_that_we_saw_die_left_a_crash_until_another_writes(home, tmp_path):
    catalog = home.catalog()
    with dsh(tmp_path / "bin", home.root, "0.1.1"):
        writer = working(home, format=0)
        assert catalog.refresh().find("a").state.name == "running"
    assert catalog.refresh().find("a").state.name == "crashed"
    writer.answer(SPENT)
    writer.flush()
    assert catalog.refresh().find("a").state.name == "running"


@pytest.mark.parametrize(
    ("command", "is_dsh"),
    [
        (f"'/Applications/DeepSeek Harness.app/Contents/MacOS/DeepSeek Harness' --expose-internals /a.asar/{HOST}", 1),
        (f"'C:\\Apps\\DeepSeek Harness.exe' --expose-internals 'C:/a/{HOST}'".replace("/", "\\"), 1),
        (f"'/opt/DeepSeek Harness/app --expose-internals /opt/{HOST}'", 1),
        ("node --import tsx/esm apps/cli/src/bin.ts web", 1),
        ("node -r a -r b --import=c --max-old-space-size=4096 /src/x/apps/cli/lib/bin.js", 1),
        ("node /usr/lib/node_modules/@deepseek-ai/dsh/lib/bin.js web", 1),
        ("node /home/dev/.npm/_npx/1/node_modules/.bin/dsh web", 1),
        ("/venv/runtime/deepseek-harness-sdk-runtime-linux-x64", 1),
        ("node --max-old-space-size 4096 /usr/bin/dsh web", 1),
        ("node --title x --stack-size 900 --no-warnings /usr/bin/dsh", 1),
        ("node --title dsh server.js", 0),
        ("node --inspect server.js dsh", 0),
        ("node --max-old-space-size 4096 build dsh", 0),
        ("bash -c 'cd ~/deepseek-harness && make'", 0),
        ("bash -lc 'cd /src/dsh'", 0),
        ("bash deepseek-harness-notes.sh", 0),
        ("python build.py /src/deepseek-harness", 0),
        ("python -m dsh_tui --home /srv/dsh", 0),
        ("node server.js dsh", 0),
        (f"vim /opt/{HOST}", 0),
        ("man dsh", 0),
    ],
)
def test_dsh_is_told_by_its_command_line(command, is_dsh):
    assert (program_in(shlex.split(command)) is not None) == is_dsh


def test_an_environment_that_reads_as_empty_may_be_of_this_home(home, tmp_path, monkeypatch):
    with dsh(tmp_path / "bin", tmp_path / "another home", "0.2.1") as child:
        assert child.pid not in [each.pid for each in home.catalog().refresh().processes]
        monkeypatch.setattr(psutil.Process, "environ", lambda process: {})
        assert child.pid in [each.pid for each in home.catalog().refresh().processes]


def test_the_program_can_be_a_command_or_a_path_with_spaces(tmp_path, monkeypatch):
    directory = tmp_path / "my tools"
    directory.mkdir()
    (directory / "npx").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", f"{directory}{os.pathsep}{os.environ['PATH']}")
    assert command_for(str(directory / "npx")) == [str(directory / "npx")]
    assert command_for("npx -y @deepseek-ai/dsh") == [str(directory / "npx"), "-y", "@deepseek-ai/dsh"]
    assert command_for("no-such-program 'x") is None
    tags = ("", "@latest", "@0.1.1-rc.2", "@0.1.5", "@0.2.1")
    assert [newest_format_of(["npx", f"@deepseek-ai/dsh{tag}"]) for tag in tags] == [None, None, 0, 3, 4]
