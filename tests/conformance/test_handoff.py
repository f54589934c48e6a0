"""Handoff by the agent, and reopening, with the real DSH on the other side."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import driver
import psutil
import pytest
import zstandard
from driver import Call, Reply, until
from rig.config import Setup

from dsh_tui.dsh import program
from dsh_tui.dsh.home import locate
from dsh_tui.errors import DshFailure
from tests.terminal import DSH_TUI, Terminal

LATEST = driver.RELEASES[-1]
each_cli = pytest.mark.parametrize("release", ["0.1.5rc1", LATEST])
NOTES = "# Handoff\n\nNext, fix the rounding.\n"
WRITES = driver.write("HANDOFF.md", NOTES)
READS = Reply(calls=(Call("read", {"file_path": "HANDOFF.md"}),))


class User:
    """Runs our command in the environment that keeps DSH on the mock."""

    def __init__(self, dsh: driver.Cli, project: Path) -> None:
        self.dsh, self.project, self.file = dsh, project, project / "HANDOFF.md"
        self.config = project.parent / f"{project.name}.toml"
        self.url = getattr(dsh, "url", "")
        project.mkdir(exist_ok=True)

    @property
    def environment(self) -> dict[str, str]:
        return self.dsh.env | {"DSH_TUI_WEB_URL": self.url, "DSH_TUI_SAME_CONTAINER": "1"}

    def start(self, *words: object) -> subprocess.Popen[str]:
        argv = [sys.executable, "-m", "dsh_tui", *map(str, words), "--config", str(self.config), "--json"]
        pipe = subprocess.PIPE
        return subprocess.Popen(
            argv, env=self.environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        )

    def value(self, *words: object) -> dict:
        envelope = json.loads(self.start(*words).communicate(timeout=120)[0])
        assert envelope["ok"], envelope
        return envelope["value"]

    def handoff(self, session_id: str, *options: object) -> dict:
        return self.value("handoff", session_id, *options)["done"][0]

    def failure(self, session_id: str, *options: object) -> str:
        process = self.start("handoff", session_id, "--agent", *options)
        message = json.loads(process.communicate(timeout=120)[0])["error"]["message"]
        assert process.returncode in (1, 3)
        assert "Without --agent" in message
        return message

    def state(self, session_id: str) -> str:
        return self.value("show", session_id)["state"]

    def prompts(self, session_id: str) -> list[str]:
        rows = map(json.loads, self.value("export", session_id, "--format", "jsonl")["text"].split("\n")[:-1])
        said = [row["data"] for row in rows if row["type"] == "user/message"]
        return [each["content"][0]["text"] for each in said if each["source"]["kind"] == "user"]

    def session(self) -> str:
        """One finished turn, made the way that this DSH's user would."""
        if isinstance(self.dsh, driver.Web):
            self.dsh.prompt(session_id := self.dsh.create(self.project), "Fix the totals.", Reply("Fixed."))
            until(lambda: self.value("list", session_id, "state:idle")["sessions"])
            return session_id
        script = self.dsh.queue_new(Reply("Fixed."))
        assert self.dsh.headless("Fix the totals.", self.project).returncode == 0
        return script.id

    def stall(self, session_id: str) -> None:
        self.dsh.mock.stalled.clear()
        self.dsh.queue(session_id, driver.STALL)

    def check_successor(self, old: str, done: dict) -> None:
        listed = {each["id"]: each for each in self.value("list")["sessions"]}
        assert listed[done["reopened"]]["cwd"] == str(self.project)
        assert listed[done["reopened"]]["continues"] == old
        assert self.prompts(done["reopened"]) == [done["prompt"]]
        assert str(self.file) in done["prompt"]


@pytest.fixture(autouse=True)
def interruptible():
    """A test run in the background ignores Ctrl+C, and so would the commands that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def user_of(tmp_path):
    return lambda dsh: User(dsh, tmp_path / "project")


@pytest.fixture
def acp(tmp_path, user_of):
    with driver.cli(LATEST, tmp_path / "dsh") as cli:
        yield user_of(cli)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driver.web(LATEST, tmp_path_factory.mktemp("web") / "dsh") as running:
        yield running


@pytest.fixture
def web(server, user_of):
    return user_of(server)


@each_cli
@pytest.mark.parametrize(("route", "start"), [("acp", driver.cli), ("web", driver.web)])
def test_the_agent_writes_the_file_and_a_fresh_session_starts_from_it(tmp_path, user_of, release, route, start):
    with start(release, tmp_path / "dsh") as dsh:
        user = user_of(dsh)
        old, key = user.session(), "sk-" + "a1" * 16
        user.file.write_text("Written by hand.\n")
        dsh.queue(old, READS, driver.write("HANDOFF.md", f"{NOTES}Use {key}\n"), Reply("Written."))
        dsh.queue_new(READS, Reply("Carrying on."))
        done = user.handoff(old, "--agent", "--reopen", "--yes")
        assert (done["route"], done["masked"]) == (route, 1)
        assert user.file.read_text() == f"{NOTES}Use [masked]\n"
        assert Path(done["kept"]).read_text() == "Written by hand.\n"
        user.check_successor(old, done)

        until(lambda: user.state(done["reopened"]) in ("idle", "closed"))
        assert "\nNext, fix the rounding.\n" in user.value("handoff", done["reopened"], "-o", "-")["text"]
        from_log = user.value("handoff", old, "-o", "-")["text"]
        assert "Fixed." in from_log
        assert "Write a handoff" not in from_log


def test_acp_never_approves_a_permission(acp):
    old = acp.session()
    acp.dsh.queue(old, driver.needs_approval("HANDOFF.md"))
    assert "asked for 1 permission" in acp.failure(old)
    assert list(acp.project.iterdir()) == []


def test_acp_notices_a_refused_write_and_a_provider_error(acp):
    old = acp.session()
    acp.file.write_text("Written by hand.\n")
    acp.dsh.queue(old, WRITES, Reply("Done!"))  # refused, since it did not read the file first
    assert "finished without writing" in acp.failure(old)
    acp.dsh.queue(old, Reply(status=400, error="Insufficient balance"))
    assert "Insufficient balance" in acp.failure(old)
    assert {path.name: path.read_text() for path in acp.project.iterdir()} == {"HANDOFF.md": "Written by hand.\n"}


def test_acp_notices_that_a_read_only_session_wrote_nothing(acp):
    old = acp.session()
    last = json.loads(acp.value("export", old, "--format", "jsonl")["text"].splitlines()[-1])
    row = {"type": "sandbox/mode", "seq": last["seq"] + 1, "time": last["time"], "data": {"mode": "read-only"}}
    with open(acp.value("show", old)["path"], "ab") as log:
        log.write(zstandard.compress(json.dumps(row).encode() + b"\n"))
    acp.dsh.queue(old, WRITES, Reply("Done!"))
    assert "finished without writing" in acp.failure(old)


def test_a_dsh_that_dies_over_acp_is_noticed(acp):
    acp.stall(old := acp.session())
    process = acp.start("handoff", old, "--agent")
    assert acp.dsh.mock.stalled.wait(60)
    for child in psutil.Process(process.pid).children(recursive=True):
        child.kill()
    message = json.loads(process.communicate(timeout=60)[0])["error"]["message"]
    assert "DSH ended before it answered" in message
    assert "0.1.5" not in message


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_cancelling_acp_closes_the_turn_and_leaves_no_dsh(acp, how):
    acp.stall(old := acp.session())
    process = acp.start("handoff", old, "--agent")
    assert acp.dsh.mock.stalled.wait(60)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    out, err = process.communicate(timeout=60)
    assert json.loads(out)["error"]["code"] == "cancelled"
    assert "spends tokens" in err
    assert "Traceback" not in err
    assert children
    assert not psutil.wait_procs(children, 10)[1]
    assert acp.state(old) == "stopped"


def test_acp_times_out(acp):
    acp.stall(old := acp.session())
    acp.config.write_text('dsh.timeout = "6s"')
    assert "did not finish within 6s" in acp.failure(old)
    assert acp.value("list", "is:loaded")["sessions"] == []


def test_a_headless_reopen_needs_a_yes_and_reports_a_provider_error(acp):
    old = acp.session()
    assert acp.handoff(old, "--reopen")["reopened"] is None
    assert len(acp.value("list")["sessions"]) == 1
    acp.dsh.queue_new(Reply(status=400, error="Insufficient balance"))
    envelope = json.loads(acp.start("handoff", old, "--reopen", "--yes").communicate(timeout=120)[0])
    assert "Insufficient balance" in envelope["error"]["message"]
    assert "Fix the totals." in acp.file.read_text()


def test_cancelling_a_headless_reopen_ends_dsh(acp):
    old = acp.session()
    acp.dsh.queue_new(driver.STALL)
    process = acp.start("handoff", old, "--reopen", "--yes")
    assert acp.dsh.mock.stalled.wait(60)
    children = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    assert json.loads(process.communicate(timeout=60)[0])["error"]["code"] == "cancelled"
    assert not psutil.wait_procs(children, 10)[1]


@pytest.mark.parametrize("start", [driver.cli, driver.web])
def test_a_format_0_session_is_converted_and_followed(tmp_path, user_of, monkeypatch, start):
    plain, shim = Setup.home_patch, Path(driver.__file__).with_name("rig") / "inspect_shim.mjs"
    converting = {"insert": [{"id": "inspect_shim", "name": shim.as_uri()}]}  # a wheel's DSH cannot convert without it
    monkeypatch.setattr(Setup, "home_patch", lambda setup: [*plain(setup), converting])
    (old,) = driver.record("0.1.1rc1", tmp_path / "dsh", "chat", workspaces=tmp_path / "workspaces")
    with start(LATEST, tmp_path / "dsh") as dsh:
        dsh.queue(old, WRITES)
        assert Path(user_of(dsh).handoff(old, "--agent")["path"]).read_text() == NOTES


def test_a_fork_is_reached_only_through_the_web(tmp_path, user_of):
    _, fork = driver.record(LATEST, tmp_path / "dsh", "user-fork", workspaces=tmp_path / "workspaces")
    with driver.web(LATEST, tmp_path / "dsh") as dsh:
        user = user_of(dsh)
        dsh.queue(fork, WRITES)
        user.url = ""
        assert "fork" in user.failure(fork)
        user.url = dsh.url
        assert Path(user.handoff(fork, "--agent")["path"]).read_text() == NOTES


def test_a_loaded_session_needs_the_right_url(web):
    old, url = web.session(), web.url
    web.url = ""
    assert "set dsh.url" in web.failure(old)
    web.url = f"{url}stale"
    message = web.failure(old)
    assert "paste the new URL" in message
    assert url.partition("token=")[2] not in message
    assert web.prompts(old) == ["Fix the totals."]


def test_dsh_itself_refuses_acp_if_the_session_was_loaded_since_we_looked(web, monkeypatch):
    old, home = web.session(), locate(web.dsh.env["DSH_HOME"])
    monkeypatch.setattr("os.environ", web.dsh.env)
    with pytest.raises(DshFailure, match="already owned"):
        program.prompt_session(str(web.dsh.dsh), home, old, str(web.project), "Go.", lambda doing: None)


def test_web_notices_a_missing_file_a_provider_error_and_a_hidden_session(web):
    old = web.session()
    web.file.write_text("Written by hand.\n")
    assert "finished without writing" in web.failure(old)
    web.dsh.queue(old, Reply(status=400, error="Insufficient balance"))
    assert "Insufficient balance" in web.failure(old)
    web.dsh.call("workspace/archiveSession", sessionId=old)
    assert "hidden" in web.failure(old)
    assert [path.name for path in web.project.iterdir()] == ["HANDOFF.md"]


def test_web_leaves_a_permission_to_the_user_and_times_out(web):
    old = web.session()
    web.config.write_text('dsh.timeout = "4s"')
    web.dsh.queue(old, driver.needs_approval("HANDOFF.md"))
    assert "did not finish within 4s" in web.failure(old)
    until(lambda: web.state(old) == "stopped")
    assert not web.file.exists()


def test_cancelling_over_the_web_stops_our_turn(web):
    web.stall(old := web.session())
    process = web.start("handoff", old, "--agent")
    assert web.dsh.mock.stalled.wait(60)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate(timeout=60)[0])["error"]["code"] == "cancelled"
    until(lambda: web.state(old) == "stopped")


def test_giving_up_leaves_the_users_own_turn_running(web):
    web.stall(old := web.session())
    web.dsh.prompt(old, "A long job.")
    assert web.dsh.mock.stalled.wait(60)
    web.config.write_text('dsh.timeout = "1s"')
    assert "stays in DSH's queue" in web.failure(old)
    assert web.state(old) == "running"


def test_a_server_that_dies_in_the_turn_is_noticed(tmp_path, user_of):
    with driver.web(LATEST, tmp_path / "dsh") as dsh:
        user = user_of(dsh)
        user.stall(old := user.session())
        process = user.start("handoff", old, "--agent")
        assert dsh.mock.stalled.wait(60)
        for each in [*psutil.Process(dsh.pid).children(recursive=True), psutil.Process(dsh.pid)]:
            each.kill()
        assert "ended in the middle" in json.loads(process.communicate(timeout=60)[0])["error"]["message"]
        assert "cannot be reached" in user.failure(old)


@pytest.mark.parametrize("start", [driver.cli, driver.web])
def test_the_app_asks_the_agent_reopens_and_offers_to_archive(tmp_path, user_of, start):
    with start(LATEST, tmp_path / "dsh") as dsh:
        user = user_of(dsh)
        old = user.session()
        dsh.queue(old, WRITES, Reply("Written."))
        dsh.queue_new(READS, Reply("Carrying on."))
        environment = user.environment | {"LANG": "C.UTF-8", "TERM": "xterm-256color"}
        with Terminal([*DSH_TUI, "--config", user.config], (160, 48), env=environment) as terminal:

            def agree(question):
                terminal.expect(question, 120)
                terminal.drain(0.4)
                terminal.send("y")

            terminal.expect("Uncached input")
            terminal.send("h")
            terminal.expect("not written yet")
            terminal.send("B")
            agree("Ask the agent?")
            terminal.expect("by the agent ·", 120)
            assert "Next, fix the rounding." in terminal.text and user.file.read_text() == NOTES
            terminal.send("O")
            agree("Start a fresh session?")
            agree("Archive the old one")
            terminal.expect("in use" if user.url else "1 archived")  # dsh web keeps the old one loaded
            terminal.expect("↳ Continues")
        assert user.value("list")["sessions"][0]["continues"] == old


def test_a_prompt_that_a_killed_dsh_left_in_its_queue_runs_only_after_a_yes(tmp_path):
    with driver.web(LATEST, tmp_path / "dsh") as web:
        user = User(web, tmp_path / "project")
        session_id = user.session()
        user.stall(session_id)
        web.prompt(session_id, "Think hard.")
        assert web.mock.stalled.wait(60)
        web.prompt(session_id, "Deploy it.")
        until(lambda: "Deploy it." in user.value("handoff", session_id, "-o", "-")["text"])
        psutil.Process(web.pid).kill()
    with driver.cli(LATEST, tmp_path / "dsh") as cli:
        user = User(cli, tmp_path / "project")
        assert "1 queued prompt" in user.failure(session_id)
        assert "Deploy it." not in user.prompts(session_id)
        cli.queue(session_id, Reply("Deployed."), WRITES, Reply("Written."))
        assert user.handoff(session_id, "--agent", "--yes")["queued"] == ["Deploy it."]
        assert "Deploy it." in user.prompts(session_id)


@each_cli
def test_a_long_commands_output_is_seen_to_fail_and_goes_with_its_session(tmp_path, release):
    with driver.cli(release, tmp_path / "dsh") as cli:
        user, temporary = User(cli, tmp_path / "project"), tmp_path / "temp"
        temporary.mkdir()
        cli.env["TMPDIR"] = str(temporary)
        noisy = Call("bash", {"command": "seq 300000; exit 3", "description": "Count"})
        script = cli.queue_new(Reply(calls=(noisy,)), Reply("Counted."))
        assert cli.headless("Count.", user.project).returncode == 0

        def spilled():
            return [path for path in temporary.glob("dsh-s*/**/*") if path.is_file()]

        handoff = user.value("handoff", script.id, "-o", "-")["text"]
        if "no sandbox backend is usable" in handoff:
            pytest.skip("DSH runs no command without bubblewrap or Landlock")
        assert "(exit code 3)" in handoff
        assert spilled()
        user.value("delete", script.id, "--yes")
        assert spilled() == []
