"""Files written by `handoff` and `export`, and what happens without a working DSH."""

import fcntl
import json
import os
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import zstandard

from dsh_tui import settings
from dsh_tui.demo.writer import Call, usage
from dsh_tui.dsh import program
from dsh_tui.errors import Refused
from dsh_tui.handoff import agent

SPENT = usage(100, 900, 50)
KEY = "sk-" + "a1" * 16


@pytest.fixture
def project(home, tmp_path):
    """The working directory of the session `s`. Its DSH program does not exist."""
    (directory := tmp_path / "project").mkdir()
    home.session("s", cwd=str(directory))
    home.config.write_text(f'dsh.program = "{tmp_path / "dsh-program"}"\n')
    return directory


def install_dsh(project, source):
    program = project.with_name("dsh-program")
    program.write_text(f"#!{sys.executable}\nimport os, sys\n{source}\n")
    program.chmod(0o700)


def error_of(home, *words, status=1):
    return home.json(*words, status=status)["error"]["message"]


def test_no_earlier_file_is_lost_and_none_is_kept_twice(home, project):
    file = project / "HANDOFF.md"
    for text in ("first", "second"):
        file.write_text(text)
        os.utime(file, (0, 0))
        assert Path(home.json("handoff", "s")["done"][0]["kept"]).read_text() == text
    assert home.json("handoff", "s")["done"][0]["kept"] is None
    assert len(list(project.iterdir())) == 3
    assert "Answer 1" in file.read_text()


def test_a_link_named_like_the_file_is_not_written_through(home, project, tmp_path):
    (target := tmp_path / "profile").write_text("mine")
    (project / "HANDOFF.md").symlink_to(target)
    home.json("handoff", "s")
    assert target.read_text() == "mine"


def test_a_missing_directory_is_named_and_output_gets_round_it(home, project, tmp_path):
    project.rmdir()
    assert f"{project}, does not exist here; name a file with --output" in error_of(home, "handoff", "s")
    assert "does not exist" in error_of(home, "handoff", "s", "-o", f"{tmp_path}/nowhere/")
    assert home.json("handoff", "s", "-o", tmp_path)["done"][0]["path"] == str(tmp_path / "HANDOFF.md")
    assert "does not exist" in error_of(home, "handoff", "s", "-o", tmp_path, "--reopen", status=3)


@pytest.mark.parametrize("command", ["handoff", "export"])
def test_nothing_is_written_among_the_logs_or_when_read_only(home, project, command):
    assert "can stop DSH" in error_of(home, command, "s", "-o", next(home.sessions.iterdir()), status=3)
    assert "--read-only" in error_of(home, command, "s", "-o", project, "--read-only", status=3)
    assert list(project.iterdir()) == []


def test_a_dry_run_writes_and_starts_nothing(home, project):
    install_dsh(project, "open('started', 'w')")
    assert home.json("handoff", "s", "--agent", "--reopen", "--yes", "--dry-run")["done"][0]["route"] == "acp"
    assert list(project.iterdir()) == []


def test_a_pasted_prompt_links_the_two_sessions(home, project):
    done = home.json("handoff", "s", "--reopen")["done"][0]
    assert done["reopened"] is None
    home.writer("next").exchange(done["prompt"], "On it.", SPENT)
    assert home.listed()["next"]["continues"] == "s"


def test_a_missing_dsh_is_named_and_the_log_offered(home, project):
    (project / "HANDOFF.md").write_text("mine")
    message = error_of(home, "handoff", "s", "--agent")
    assert "DSH was not found" in message
    assert "Without --agent" in message
    assert [path.name for path in project.iterdir()] == ["HANDOFF.md"]


def test_a_dsh_without_acp_is_quoted(home, project):
    install_dsh(project, """sys.exit('Error: profile "acp" does not exist')""")
    assert 'needs 0.1.5 or later): Error: profile "acp" does not exist' in error_of(home, "handoff", "s", "--agent")


def test_a_dsh_that_refuses_the_session_is_quoted(home, project):
    refusal = {"code": -32603, "message": "Internal error", "data": {"details": "already owned"}}
    answer = f"json.dumps({{'jsonrpc': '2.0', 'id': json.loads(line)['id'], 'error': {refusal}}})"
    install_dsh(project, f"import json\nfor line in sys.stdin: print({answer}, flush=True)")
    assert "DSH refused: already owned" in error_of(home, "handoff", "s", "--agent")


def test_the_web_token_does_not_reach_the_agents_commands(home, project, monkeypatch):
    monkeypatch.setenv("DSH_TUI_WEB_URL", "http://127.0.0.1:1/?token=x")
    install_dsh(project, "open('seen', 'w').write(' '.join(name for name in os.environ if name.startswith('DSH')))")
    program.run_headless(str(project.with_name("dsh-program")), home.catalog().home, str(project), "Go.", str)
    assert set((project / "seen").read_text().split()) == {"DSH_HOME", "DSH_TUI_SAME_CONTAINER"}


def test_a_server_that_is_down_is_named_without_its_token(home, project, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DSH_TUI_WEB_URL", f"http://127.0.0.1:{reserved.getsockname()[1]}/?token=hush")
        message = error_of(home, "handoff", "s", "--agent")
    assert "cannot be reached" in message
    assert "hush" not in message


def test_sessions_that_dsh_cannot_prompt_are_refused_before_it_starts(home, project):
    cwd = str(project)
    home.session("child", parent="s", cwd=cwd)
    home.session("fork", parentSession="s", cwd=cwd)
    home.session("old", cwd=cwd)
    home.json("archive", "old")
    with (home.session("held", cwd=cwd).directory / "session.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name, reason in {"child": "its parent", "fork": "a fork", "old": "restore it", "held": "loaded"}.items():
            assert reason in error_of(home, "handoff", name, "--agent", status=3)


@pytest.mark.parametrize(("url", "lockless"), [("", [True]), ("http://127.0.0.1:1/?token=x", [True, False])])
def test_a_format_0_session_never_gets_a_second_writer(home, project, url, lockless):
    home.session("old", format=0, cwd=str(project))
    sessions, chosen = home.catalog().refresh(), settings.parse({"dsh.url": url})
    catalog = SimpleNamespace(snapshot=SimpleNamespace(processes=[SimpleNamespace(lockless=each) for each in lockless]))
    assert agent.route_for(catalog, chosen, sessions.find("s")) == ("web" if url else "acp")
    with pytest.raises(Refused, match="may have this session loaded"):
        agent.route_for(catalog, chosen, sessions.find("old"))


@pytest.mark.parametrize("format", [0, 4])
def test_a_log_whose_seq_falls_back_gives_up_all_its_work(home, format):
    log = home.writer("s", format=format)
    log.exchange("Before the fault.", "Early answer.", SPENT)
    log.seq = 3
    log.exchange("After the fault.", "Late answer.", SPENT)
    for command in ("handoff", "export"):
        text = home.json(command, "s", "-o", "-")["text"]
        assert all(words in text for words in ("Before the fault.", "After the fault.", "Late answer.", "falls back"))
    assert [hit["snippet"] for hit in home.json("search", "fault")["hits"]] == ["After the fault.", "Before the fault."]


def test_jsonl_is_the_logs_own_rows(home):
    log = home.session("s", format=0)
    with zstandard.open(log.path) as file:
        assert home.run("export", "s", "--format", "jsonl")[1].encode() == file.read()


def test_jsonl_stays_json_whatever_the_log_holds(home):
    log = home.writer("s", compressed=False)
    log.exchange("half \ud83d and \x9b2J and \u2028", "Yes.", SPENT)
    with log.path.open("ab") as file:
        file.write(b"not json\n")
    log.exchange("Later.", "Yes.", SPENT)
    status, out, err = home.run("export", "s", "--format", "jsonl")
    rows = [json.loads(line) for line in out.splitlines()]
    said = [row["data"]["content"][0]["text"] for row in rows if row["type"] == "user/message"]
    assert said == ["half \ufffd and \x9b2J and \u2028", "Later."]
    assert (status, "\x9b" in out, "left out 1 line" in err) == (0, False, True)


def test_markdown_reads_in_order_and_masks_what_a_tool_wrote(home, tmp_path):
    write = Call("write", {"file_path": "keys.txt", "content": f"first\n{KEY}\n"}, "Written.")
    home.writer("s").exchange("Save it.", "Saved.", SPENT, [write, Call("bash", {"command": "ls"}, "No.", True)])
    status, _, err = home.run("export", "s", "-o", file := tmp_path / "s.md")
    text = file.read_text()
    places = [text.index(each) for each in ("Save it.", "first\n[masked]", "Written.", '"ls"', "**Failed**", "Saved.")]
    assert (status, places) == (0, sorted(places))
    assert "Masked 1 value" in err
    assert KEY in home.run("export", "s", "--no-mask")[1]
