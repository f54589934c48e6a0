"""Pin, archive, restore, delete and undo, as the commands do them."""

import errno
import hashlib
import os
import shutil
import socket
import stat
import tempfile
from pathlib import Path

import pytest

from dsh_tui import system
from dsh_tui.catalog.cache import cache_directory
from dsh_tui.cleanup import by_hand
from dsh_tui.units import DAY
from tests.cleanup.furnishing import (
    add_records,
    add_workspace,
    executor_of,
    held,
    ids,
    reasons,
    running_dsh,
    text_of,
    tree,
    workspace_members,
)


@pytest.fixture
def family(home):
    return [home.session("parent"), home.session("child", parent="parent"), home.session("grandchild", parent="child")]


def test_a_family_goes_together_and_comes_back_byte_for_byte(home, family):
    home.session("fork", parentSession="parent", isSeeded=True)
    before = tree(home.sessions)
    assert ids(home.json("archive", "parent")["done"]) == ["child", "grandchild", "parent"]
    assert list(home.listed()) == ["fork"]
    home.json("restore", "grandchild")
    assert tree(home.sessions) == before
    assert tree(home.root / "dsh-tui/archive") == {}


def test_a_format_0_session_gains_no_lock_file(home):
    home.session("old", format=0)
    before = tree(home.sessions)
    home.json("archive", "old")
    home.json("undo")
    assert tree(home.sessions) == before


@pytest.mark.parametrize("session_id", ["3f2b8c1e-0000-4000-8000-000000000000", "..", "a/b c", "会话 🐛", "x" * 250])
def test_any_id_is_accepted(home, session_id):
    home.session(session_id)
    add_records(home)
    for command in (["archive"], ["restore"], ["vacuum"], ["delete", "--yes"]):
        assert ids(home.json(*command, session_id)["done"]) == [session_id]
    assert tree(home.sessions) == tree(home.root / "dsh-tui/backups") == {}


@pytest.mark.parametrize("command", [["archive"], ["delete", "--yes"]])
def test_one_member_in_use_keeps_the_family(home, family, command):
    before = tree(home.sessions)
    with held(family[2]):
        refusal = home.json(*command, "parent", status=3)
    assert "its subagent grandchild: in use" in refusal["error"]["message"]
    assert tree(home.sessions) == before
    assert [entry["result"] for entry in home.json("log")["entries"]] == ["refused"]


def test_only_a_finished_one_shot_leaves_a_parent_that_is_in_use(home, family):
    home.session("errand", parent="parent", mode="one-shot")
    with held(family[0]):
        value = home.json("archive", "errand", "child", status=3)
    assert ids(value["done"]) == ["errand"]
    assert "its parent is in use" in reasons(value)["child"]


def test_pins_refuse_and_say_where_to_unpin(home):
    home.session("ours"), home.session("theirs")
    add_workspace(home, pinned=["theirs"])
    home.json("pin", "ours")
    assert reasons(home.json("delete", "ours", "theirs", "--yes", status=3)) == {
        "ours": "pinned; unpin it first",
        "theirs": "pinned in DSH; unpin it there first",
    }
    home.json("undo")
    assert ids(home.json("archive", "ours")["done"]) == ["ours"]


def test_beside_a_dsh_without_locks_only_a_closed_turn_may_be_archived(home):
    home.session("quiet", format=0)
    busy = home.session("busy", format=0)
    busy.start_turn("More")
    busy.backdate()
    with running_dsh(home, "0.1.1-rc.1") as process:
        assert f"process {process.pid}" in reasons(home.json("delete", "quiet", "--yes", status=3))["quiet"]
        value = home.json("archive", "quiet", "busy", status=3)
    assert (ids(value["done"]), list(reasons(value))) == (["quiet"], ["busy"])
    assert "next prompt fails" in value["notes"][0]


def test_delete_leaves_none_of_the_text_anywhere(home):
    for generation in (0, 4):
        home.session("leak", format=generation, title="hunter2")
    home.session("early", parent="leak", title="hunter2 again")
    home.session("other")
    add_records(home, "leak", "early", "other")
    add_workspace(home, "leak", "other", hidden=["leak"])
    spill = Path(tempfile.gettempdir(), "dsh-spill-a", f"session-{hashlib.sha256(b'leak').hexdigest()[:12]}")
    spill.mkdir(parents=True)
    (spill / "output.txt").write_text("hunter2")
    for words in (["vacuum", "--all"], ["archive", "early"], ["pin", "leak"], ["unpin", "leak"]):
        home.json(*words)
    spent = home.json("usage")["total"]["tokens"]

    value = home.json("delete", "leak", "--yes")
    assert (ids(value["done"]), value["files"], value["workspaces"]) == (["early", "leak"], 2, 1)
    assert not value["detached"]
    left = tree(home.root) | tree(cache_directory()) | tree(spill.parent)
    secrets = (b"hunter2", b"Title of leak", b"Title of early")
    assert [name for name, content in left.items() if any(each in text_of(content) for each in secrets)] == []
    assert [name for name in left if "leak" in name or "early" in name] == []
    assert workspace_members(home) == ["other"]
    assert home.json("usage")["total"]["tokens"] == spent
    assert "cannot be undone" in home.json("undo", status=3)["error"]["message"]


def test_delete_needs_consent_and_names_the_forks_that_keep_a_copy(home):
    home.session("source"), home.session("copy", parentSession="source", isSeeded=True)
    assert home.json("delete", "source", status=2)["error"]["code"] == "usage"
    assert (
        "in 1 session, with the long tool output that it refers to: copy"
        in home.json("delete", "source", "--dry-run")["notes"][0]
    )
    assert len(home.listed()) == 2


@pytest.mark.parametrize(
    "words", [["archive", "parent"], ["delete", "parent", "--yes"], ["vacuum", "--all"], ["prune"]]
)
def test_a_dry_run_writes_nothing_and_shows_what_a_real_run_does(home, family, words):
    home.session("ancient", age=30 * DAY)
    before = tree(home.root)
    assert home.json(*words, "--read-only", status=3)["error"]["code"] == "refused"
    rehearsed = home.json(*words, "--dry-run")
    assert tree(home.root) == before
    real = home.json(*words)
    assert real["done"] and (real["done"], real["skipped"]) == (rehearsed["done"], rehearsed["skipped"])


def test_a_restore_offers_the_subagents_that_went_earlier(home, family):
    home.json("archive", "child")
    home.json("archive", "parent")
    value = home.json("restore", "parent", "--dry-run")
    assert ids(value["done"]) == ["parent"]
    assert "dsh-tui restore child" in value["notes"][0]
    assert len(home.json("restore", "parent", "--subagents")["done"]) == 3


def test_a_restore_clears_a_stub_but_never_makes_an_id_double(home):
    writer = home.session("main")
    home.json("archive", "main")
    namesake = home.session("main", cwd="/elsewhere")
    assert "already has a session" in home.json("restore", "main", status=3)["error"]["message"]
    shutil.rmtree(namesake.directory)
    writer.directory.mkdir()
    with held(writer):
        assert "DSH is opening" in home.json("restore", "main", status=3)["error"]["message"]
    assert ids(home.json("restore", "main")["done"]) == ["main"]


@pytest.mark.parametrize("entry", [1, 2])
def test_undo_tells_two_archived_sessions_with_one_id_apart(home, entry):
    for number in (1, 2):
        home.session("main", title=f"Run {number}", cwd=f"/run/{number}")
        home.session(f"helper-{number}", parent="main")
        home.json("archive", "main")
    home.json("undo", entry)
    assert {key: each["title"] for key, each in home.listed().items()} == {
        "main": f"Run {entry}",
        f"helper-{entry}": f"Title of helper-{entry}",
    }


def test_of_two_marked_namesakes_only_one_is_restored(home):
    for cwd in ("/one", "/two"):
        home.session("main", cwd=cwd)
        home.json("archive", "main")
    executor = executor_of(home)
    plan = by_hand.plan_restore(executor.guards(), list(executor.catalog.snapshot.archived.values()))
    outcome = executor.run(plan, "key")
    assert (len(outcome.done), len(outcome.refusals)) == (1, 1)
    assert len(list(home.sessions.glob("*/main"))) == 1


def test_what_the_pruner_plugin_archived_can_be_restored(home):
    home.session("pruned")
    before = tree(home.sessions)
    home.sessions.rename(home.root / "sessions-archive")
    home.sessions.mkdir()
    assert list(home.listed("--archived")) == ["pruned"]
    home.json("restore", "pruned")
    assert tree(home.sessions) == before


def test_undo_goes_back_change_by_change_and_passes_over_automatic_ones(home):
    home.session("a"), home.session("b"), home.session("c"), home.session("ancient", age=30 * DAY)
    home.json("archive", "a", "b")
    home.json("archive", "c")
    assert home.run("watch", "--once")[0] == 0
    assert [ids(home.json("undo")["done"]) for _ in range(2)] == [["c"], ["a", "b"]]
    assert home.json("undo", status=3)["error"]["code"] == "not-found"
    assert ids(home.json("undo", 3)["done"]) == ["ancient"]
    assert "undone already" in home.json("undo", 3, status=3)["error"]["message"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda home, writer: writer.title("Renamed") or writer.flush(), "written to since"),
        (lambda home, writer: home.session("parent", format=4), "written to since"),
        (lambda home, writer: home.session("newborn", parent="parent"), "new subagent"),
        (lambda home, writer: home.json("pin", "parent"), "pinned"),
    ],
)
def test_what_changed_since_the_user_agreed_is_left_alone(home, change, reason):
    writer, executor = home.session("parent", format=3), executor_of(home)
    plan = by_hand.plan_delete(executor.guards(), list(executor.catalog.snapshot.live.values()))
    change(home, writer)
    (refusal,) = executor.run(plan, "key").refusals
    assert reason in str(refusal.reason)
    assert "parent" in home.listed()


def test_a_session_on_another_file_system_stays(home, family, monkeypatch):
    def across_devices(source, target):
        raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))

    monkeypatch.setattr(Path, "rename", across_devices)
    assert "another file system" in home.json("archive", "parent", status=3)["error"]["message"]
    assert len(home.listed()) == 3


def test_a_bare_root_gets_our_data_beside_it(home, family, tmp_path):
    home.root = home.sessions.rename(tmp_path / "root")
    home.json("archive", "parent")
    assert tree(home.root) == {}
    assert len(home.json("undo")["done"]) == 3
    assert (tmp_path / "root.dsh-tui/journal.jsonl").exists()


def test_all_that_we_write_is_private(home, family):
    for words in (["vacuum", "--all"], ["archive", "child"], ["pin", "parent"]):
        home.json(*words)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in home.root.glob("dsh-tui/**/*")}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_files_that_a_file_manager_leaves_stop_nothing(home, family):
    for directory in ("work", "returning", "archive", "backups"):
        (home.root / "dsh-tui" / directory).mkdir(parents=True)
        (home.root / "dsh-tui" / directory / ".DS_Store").touch()
    assert [home.json(command, "parent")["pending"] for command in ("archive", "restore")] == [0, 0]


@pytest.mark.parametrize("name", ["dsh-tui/pins.json", "storages/workspace.json", "storages/schedule.json"])
@pytest.mark.parametrize("words", [["prune"], ["delete", "ancient", "--yes"], ["vacuum", "--all"]])
def test_nothing_is_cleaned_up_while_a_record_is_unreadable(home, name, words):
    home.session("ancient", age=30 * DAY)
    before = tree(home.sessions)
    (home.root / name).parent.mkdir()
    (home.root / name).write_text("{")
    assert Path(name).name in home.json(*words, status=3)["error"]["message"]
    assert tree(home.sessions) == before


@pytest.mark.parametrize(
    "words",
    [["pin", "a"], ["delete", "a"], ["prune"], ["vacuum", "--all"], ["doctor", "--repair"], ["watch", "--once"]],
)
def test_on_windows_a_change_is_refused_and_can_still_be_previewed(home, monkeypatch, words):
    home.session("a", age=30 * DAY)
    before = tree(home.root)
    monkeypatch.setattr(system, "CAN_LOCK", False)
    assert "Windows" in home.json(*words, status=3)["error"]["message"]
    assert home.run(*words, "--dry-run")[0] == 0
    assert tree(home.root) == before


def test_a_dsh_web_that_is_gone_stops_nothing_and_its_token_is_never_shown(home, family, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DSH_TUI_WEB_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/?token=hunter2")
        status, out, err = home.run("delete", "parent", "--yes")
    assert status == 0
    assert "cannot be reached" in out and "Reload DSH's page" in out
    assert "hunter2" not in out + err + str(tree(home.root))


def test_an_undo_that_was_cut_short_is_finished_by_the_next(home, monkeypatch):
    for name in "abc":
        home.session(name)
    home.run("pin", "a")
    home.run("archive", "b", "c")

    def interrupt_after_one(done, total):
        if done:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("dsh_tui.cli.terminal.Terminal.observe", lambda self, step: interrupt_after_one(step.share, 1))
        assert home.run("undo")[0] == 130
    assert len(home.listed()) == 2
    home.json("undo")
    assert len(home.listed()) == 3 and home.listed()["a"]["pinned"]


def test_a_sessions_directory_that_is_a_link_still_stands_for_its_home(home, tmp_path):
    home.session("a", age=10**10)
    home.run("pin", "a")
    home.sessions.rename(tmp_path / "store")
    home.sessions.symlink_to(tmp_path / "store")
    home.root = home.sessions
    assert home.json("prune")["done"] == [] and home.listed()["a"]["pinned"]


@pytest.mark.parametrize("mode", [[], ["--json"]])
def test_no_error_repeats_the_web_token(home, mode):
    status, out, err = home.run("config", "dsh.url", "dsh", "web:", "http://127.0.0.1:1/?token=hush", *mode)
    assert status == 2 and "hush" not in out + err
