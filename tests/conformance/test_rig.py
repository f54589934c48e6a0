"""The rig makes DSH do what it claims, judged by raw log rows and DSH's own answers."""

import fcntl
import json
import subprocess
from pathlib import Path

import driver
import psutil
import pytest
import zstandard
from driver import Reply, until

LATEST = driver.RELEASES[-1]
each_cli = pytest.mark.parametrize("release", ["0.1.5rc1", LATEST])


def rows(home: Path, session_id: str) -> list[dict]:
    (log,) = home.glob(f"sessions/*/{session_id}/session*.jsonl.zstd")
    text = zstandard.ZstdDecompressor().stream_reader(log.read_bytes(), read_across_frames=True).read()
    return [json.loads(line) for line in text.split(b"\n")[:-1]]


def data(log: list[dict], kind: str) -> list[dict]:
    return [row["data"] for row in log if row["type"] == kind]


def waiting_for(log: list[dict]) -> str | None:
    if log[-1]["type"] == "approval/asked":
        return "approval"
    return "question" if log[-1]["type"] == "tool/call" and log[-1]["data"]["name"] == "ask_user_question" else None


def test_approvals_and_questions_are_left_as_the_ledger_says(recorded):
    home, ledger = recorded(LATEST, "approval", "question")
    logs = [rows(home, session_id) for session_id in ledger]
    assert [entry["waiting"] for entry in ledger.values()] == [None, "approval", "question"]
    assert [waiting_for(log) for log in logs] == [None, "approval", "question"]
    assert [decision["outcome"] for decision in data(logs[0], "approval/decided")] == ["allowed-once"]


def test_a_user_fork_has_a_parent_no_origin_and_turns_of_its_own(recorded):
    home, ledger = recorded(LATEST, "user-fork")
    parent, child = ledger
    header, *events = rows(home, child)
    assert header["parentSession"] == ledger[child]["parent"] == parent
    assert "origin" not in header
    (cut,) = (row["seq"] for row in events if row["type"] == "session/end-seed")
    assert events[:cut] == rows(home, parent)[1 : cut + 1]
    assert len(data(events[cut:], "turn/end")) == ledger[child]["turns"] == 2
    assert driver.resume(LATEST, home, child)["ok"]


def test_a_stuck_session_overflows_and_cannot_compact(recorded):
    home, ledger = recorded(LATEST, "stuck")
    ((session_id, entry),) = ledger.items()
    log = rows(home, session_id)
    assert data(log, "turn/end")[-1]["reason"]["error"]["code"] == "CONTEXT_WINDOW_EXCEEDED"
    assert ["error" in end for end in data(log, "compaction/end")] == [True, True]
    assert (entry["compactions"], entry["failed_compactions"]) == (0, 2)


@pytest.mark.parametrize("wait", ["approval", "question"])
def test_a_waiting_session_is_held_by_a_live_process(tmp_path, wait):
    with driver.live(LATEST, tmp_path, wait=wait) as live:
        assert waiting_for(rows(tmp_path, live.ids[0])) == wait
        assert psutil.Process(live.pid).environ()["DSH_HOME"] == str(tmp_path)
        (path,) = tmp_path.glob("sessions/*/*/session.lock")
        with path.open() as lock, pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert not psutil.pid_exists(live.pid)


@each_cli
def test_headless_and_acp_play_the_queued_replies(tmp_path, release):
    home, project = tmp_path / "dsh", tmp_path / "project"
    project.mkdir()
    with driver.cli(release, home) as cli:
        cli.queue_new(driver.ERROR)
        assert cli.headless("Fail.", project).returncode == 1
        session = cli.queue_new(Reply("Ready."))
        assert cli.headless("Begin.", project).stdout.strip() == "Ready."

        cli.queue(session.id, driver.write("HANDOFF.md", "Next steps\n"), driver.needs_approval("other.txt"))
        argv, pipe = [cli.dsh, "--profile", "acp"], subprocess.PIPE
        with subprocess.Popen(argv, env=cli.env, cwd=project, stdin=pipe, stdout=pipe, text=True) as acp:

            def exchange(**message) -> dict:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=acp.stdin, flush=True)
                return next(answer for answer in map(json.loads, acp.stdout) if "id" in answer)

            target = {"sessionId": session.id}
            exchange(id=1, method="initialize", params={"protocolVersion": 1, "clientCapabilities": {}})
            exchange(id=2, method="session/resume", params={**target, "cwd": str(project), "mcpServers": []})
            asked = exchange(
                id=3, method="session/prompt", params={**target, "prompt": [{"type": "text", "text": "Go"}]}
            )
            assert asked["method"] == "session/request_permission"
            ended = exchange(id=asked["id"], result={"outcome": {"outcome": "cancelled"}})
            assert ended["result"]["stopReason"] == "end_turn"
    assert (project / "HANDOFF.md").read_text() == "Next steps\n"
    assert not (project / "other.txt").exists()


@each_cli
def test_web_prompts_recorded_and_new_sessions(recorded, tmp_path, release):
    home, (old,) = recorded(release, "chat")
    with driver.web(release, home) as web:
        assert "/?token=" in web.url
        web.prompt(old, "Go on.", driver.STALL)
        assert web.mock.stalled.wait(60)
        assert [item["sessionId"] for item in web.call("session/list")["items"] if item["running"]] == [old]

        web.prompt(web.create(tmp_path), "Write it down.", driver.write("HANDOFF.md", "Next steps\n"))
        assert until((tmp_path / "HANDOFF.md").exists)
        hidden = web.create(tmp_path)
        assert web.call("workspace/archiveSession", sessionId=hidden)["archivedSessionIds"] == [hidden]
        if release == LATEST:
            assert web.call("workspace/unarchiveSession", sessionId=hidden)["archivedSessionIds"] == []
    assert not psutil.pid_exists(web.pid)
