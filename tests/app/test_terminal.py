"""The real program on a real pseudo-terminal."""

import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

from dsh_tui.demo.writer import Call, usage
from dsh_tui.units import now
from tests.terminal import DSH_TUI, Terminal

CRASHING = """
from dsh_tui.cli.main import run
from dsh_tui.ui.views.session_list import ListView
def crash(self):
    secret = self.session.title
    {how}
ListView.action_sort = crash
run()
"""


def app(home, *words, program=DSH_TUI, **variables):
    terminal = Terminal([*program, *words, "--home", home.root, "--config", home.config], env=os.environ | variables)
    terminal.expect("Title of a")
    return terminal


@pytest.fixture(autouse=True)
def one_session(home):
    home.session("a")


@pytest.mark.parametrize("keys", ["q", "\x03", "/\x03", "D\x03", None])
def test_every_way_out_leaves_the_terminal_sane(home, keys):
    with app(home) as terminal:
        assert not terminal.is_sane()
        terminal.drain(1.5)  # until it sleeps
        terminal.send(keys) if keys else terminal.process.send_signal(signal.SIGTERM)
        assert terminal.wait() == 0 and terminal.is_sane()


def test_ctrl_z_returns_to_the_shell_and_fg_to_the_app(home):
    with Terminal(["bash", "--norc", "-i"], env=os.environ | {"PS1": "ready> ", "HISTFILE": ""}) as terminal:
        terminal.send(shlex.join([*DSH_TUI, "--home", str(home.root)]) + "\n")
        terminal.expect("Title of a")
        terminal.drain(1.5)
        terminal.send("\x1a")
        terminal.until(lambda: b"Stopped" in terminal.output)
        assert terminal.output.rfind(b"?1049l") > terminal.output.rfind(b"?1049h")
        terminal.send("fg\n")
        terminal.until(lambda: terminal.output.rfind(b"?1049h") > terminal.output.rfind(b"?1049l"))
        terminal.until(lambda: terminal.output.rfind(b"Title of a") > terminal.output.rfind(b"?1049h"), 10)
        terminal.send("2")
        terminal.expect("By day")
        terminal.send("q")
        terminal.until(lambda: terminal.output.endswith(b"ready> "))
        terminal.send("exit\n")
        assert terminal.wait() == 0


def test_ctrl_l_paints_over_what_another_program_wrote(home):
    with app(home) as terminal:
        terminal.drain(0.5)
        picture = terminal.text
        terminal.output += b"\x1b[4;1HBroadcast message from root"
        assert terminal.text != picture
        terminal.send("\x0c")
        terminal.until(lambda: terminal.text == picture, 10)


@pytest.mark.parametrize(
    "how", ["raise KeyError(secret)", "self.shell.jobs.start('job', lambda job: job.call(lambda observer: {}[secret]))"]
)
def test_a_crash_writes_a_report_without_conversation_text(home, how):
    with app(home, program=[sys.executable, "-c", CRASHING.format(how=how)]) as terminal:
        terminal.send("s")
        assert terminal.wait() == 1 and terminal.is_sane()
    farewell = terminal.output.rpartition(b"?1049l")[2].decode()
    with open(re.search(r"is in (\S+)", farewell)[1]) as file:
        report = file.read()
    assert "KeyError" in report and "Title of a" not in report + farewell


def test_a_closed_pipe_is_silent(home):
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["list"], ["list", "--json"], ["export", "a"]):
        process = home.spawn(*words, stdout=writer, stderr=subprocess.PIPE)
        assert (process.communicate()[1], process.returncode) == (b"", 0)
    os.close(writer)


def test_the_app_without_a_terminal_says_so(home):
    status, _, error = home.run()
    assert status == 2 and "ssh -t" in error


def test_no_color_sends_no_colour_and_still_shows_the_cursor(home):
    with app(home, NO_COLOR="1") as terminal:
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
        assert {(cell.fg, cell.bg) for cell in cells} == {("default", "default")}
        assert "Title of a" in "".join(cell.data for cell in cells if cell.reverse)


def test_sixteen_colours_use_the_terminals_palette(home):
    home.session("b", age=0)
    with app(home, TERM="xterm", COLORTERM="") as terminal:
        assert not re.search(rb"[34]8;[25];", terminal.output)
        assert {"cyan", "green"} <= {cell.fg for row in terminal.screen.buffer.values() for cell in row.values()}


def test_a_locale_without_unicode_gets_ascii(home):
    with app(home, LC_ALL="C") as terminal:
        terminal.send("\r]")
        terminal.expect("Steps per turn")
        terminal.drain(1)
        assert terminal.output.isascii()


def test_an_idle_app_sends_nothing(home):
    with app(home) as terminal:
        terminal.drain(1)
        assert terminal.drain(2.5) == 0


def test_the_editor_gets_the_handoff_and_the_app_comes_back(home, tmp_path):
    home.session("b", age=0, cwd=str(tmp_path))
    with app(home, VISUAL="""sh -c 'echo "# By hand" > "$0"'""") as terminal:
        terminal.send("h")
        terminal.expect("not written yet")
        terminal.send("E")
        terminal.expect("edited")
        assert "By hand" in terminal.text


def test_one_key_leads_from_no_home_to_the_demo_which_leaves_nothing_behind(tmp_path):
    with Terminal([*DSH_TUI, "--home", tmp_path / "nowhere"], (160, 48)) as terminal:
        terminal.expect("To try the demo, press m")
        terminal.send("m")
        terminal.expect("Sessions · 45")
        terminal.send("q")
        assert terminal.wait() == 0 and terminal.is_sane()
    assert not os.listdir(os.environ["TMPDIR"]) and not (tmp_path / "nowhere").exists()


def test_a_waiting_session_rings_the_bell_and_counts_in_the_title(home, hold):
    home.config.write_text("[alerts]\nbell = true\n")
    hold(writer := home.session("b", age=0))

    def titles():
        return re.findall(rb"\x1b]2;(.*?)\x07", terminal.output)

    with app(home) as terminal:
        writer.clock = now()
        writer.start_turn("Go")
        writer.answer(usage(1, 0, 1), calls=[Call("bash", {}, "")], ms=0)
        approval = writer.ask_approval()
        writer.flush()
        terminal.until(lambda: b"\x07" in re.sub(rb"\x1b].*?\x07", b"", terminal.output))
        writer.event("approval/decided", {"id": approval})
        writer.flush()
        terminal.until(lambda: titles() == [b"dsh-tui", b"(1) dsh-tui", b"dsh-tui"])
