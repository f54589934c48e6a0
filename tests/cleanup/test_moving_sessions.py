"""`move`, by command: which sessions go where, what goes along, and the way back."""

import os
import unicodedata
from pathlib import Path

import pytest

from dsh_tui import api
from dsh_tui.changes import swaps
from dsh_tui.demo.writer import usage
from dsh_tui.dsh.directories import rebased
from dsh_tui.dsh.home import project_key
from dsh_tui.hosts.local import LocalHost
from dsh_tui.settings import SettingsFile
from tests.cleanup.furnishing import (
    WORKSPACES,
    add_records,
    add_workspace,
    configure,
    held,
    ids,
    read_json,
    reasons,
    record_path,
    rows_of,
    running_dsh,
    shared_rows,
    tree,
    write_json,
)

OLD = "/home/dev/webshop"


@pytest.fixture
def folder(tmp_path):
    def make(name):
        path = tmp_path.resolve() / name
        path.mkdir(parents=True, exist_ok=True)
        return str(path)

    return make


@pytest.fixture
def new(folder):
    return folder("新商店")


def directories(home, *options):
    return {key: each["cwd"] for key, each in home.listed(*options).items()}


def log_of(home, session_id):
    return Path(home.listed()[session_id]["path"])


def workspaces(home):
    document = read_json(home.root / WORKSPACES)
    table = document["tables"]["workspaces"]
    assert sorted(document["global"]["workspaceIds"]) == sorted(table)
    assert len({each["path"] for each in table.values()}) == len(table)
    return {each["path"]: each["sessionIds"] for each in table.values()}


def go_on(home, writer):
    """As DSH does, wherever the session is now."""
    writer.path = log_of(home, writer.id)
    writer.exchange("One more", "Thing", usage(1, 1, 1))
    writer.flush()


@pytest.mark.parametrize(
    ("cwd", "old", "expected"),
    [
        ("/a/b", "/a/b/", "/new"),
        ("/a/b/c d/e", "/a/b", "/new/c d/e"),
        ("/a/bc", "/a/b", None),
        ("/a", "/a/b", None),
        ("/a/B", "/a/b", None),
        ("/a/b\\c", "/a/b", None),
        ("/家/项目/前端", "/家/项目", "/new/前端"),
        (unicodedata.normalize("NFD", "/café/x"), "/café", "/new/x"),
        ("/a", "/", "/new/a"),
        ("C:\\Users\\Me\\Shop\\Api", "c:/users/me/shop/", "/new/Api"),
        ("C:\\Users\\Me\\Shopping", "C:\\Users\\Me\\Shop", None),
        ("D:\\项目\\前端", "d:", "/new/项目/前端"),
        ("D:\\x", "C:\\", None),
        ("\\\\?\\C:\\x\\y", "C:\\x", "/new/y"),
        ("\\\\nas\\share\\x\\y", "\\\\NAS\\share\\x", "/new/y"),
        ("C:\\x", "/", None),
        (None, "/", None),
    ],
)
def test_what_lies_under_a_path(cwd, old, expected):
    assert rebased(cwd, old, "/new") == expected


@pytest.mark.parametrize("compressed", [True, False])
def test_a_family_moves_whole_and_comes_back_byte_for_byte(home, new, compressed):
    for generation in (0, 3, 4):
        parent = home.session("parent", format=generation, compressed=compressed)
    home.session("child", parent="parent", compressed=compressed)
    home.session("other", compressed=compressed)
    (parent.directory / "plugin").mkdir()
    (parent.directory / "plugin/state").write_text("kept")
    home.json("pin", "parent")
    rows = {log.name: rows_of(log) for log in parent.directory.glob("*.jsonl*")}
    listed = home.listed()
    before = tree(home.root)

    planned = home.json("move", "child", "--to", new, "--dry-run")
    assert tree(home.root) == before
    assert home.json("move", "child", "--to", f"{new}/")["done"] == planned["done"]
    assert [(each["id"], each["from"], each["to"]) for each in planned["done"]] == [
        ("parent", OLD, new),
        ("child", OLD, new),
    ]
    assert directories(home) == {"parent": new, "child": new, "other": OLD}
    moved = home.sessions / project_key(new) / "parent"
    for name, (header, *events) in rows.items():
        assert rows_of(moved / name) == [header | {"cwd": new}, *events]
    assert (moved / "plugin/state").read_text() == "kept"
    for field in ("pinned", "last_active", "tokens", "title", "problems"):
        assert home.listed()["parent"][field] == listed["parent"][field]
    assert reasons(home.json("move", "parent", "--to", new)) == {"parent": "already there"}

    home.json("undo")
    assert tree(home.sessions) == {name[9:]: each for name, each in before.items() if name.startswith("sessions/")}
    assert directories(home) == dict.fromkeys(listed, OLD)


def test_a_home_from_windows_keeps_the_layout_of_its_projects(home, folder):
    api_folder = folder("srv/api")
    front = folder("srv/前端")
    for name, rest in {"a": "code\\API", "b": "Code\\前端", "gone": "code\\old", "beside": "code2"}.items():
        home.session(name, cwd=f"C:\\Users\\me\\{rest}")
    value = home.json("move", "--from", "c:\\users\\ME\\code\\", "--to", folder("srv"), status=3)
    assert reasons(value) == {"gone": f"{folder('srv')}/old is not a directory"}
    assert {each["id"]: each["to"] for each in value["done"]} == {"a": api_folder, "b": front}


def test_tilde_relative_paths_and_links(home, new, monkeypatch):
    home.session("s", cwd=str(Path.home() / "shop"))
    (Path.home() / "link").symlink_to(new)
    monkeypatch.chdir(Path.home())
    home.json("move", "--from", "~/shop/", "--to", "link")
    assert directories(home) == {"s": new}
    home.json("move", "--from", "link", "--to", "~")
    assert directories(home) == {"s": os.path.realpath(Path.home())}


def test_where_subagents_go(home, new, folder):
    elsewhere = folder("elsewhere")
    places = {"inside": f"{OLD}/src", "lost": f"{OLD}/gone", "outside": elsewhere, "nowhere": "/gone"}
    home.session("parent")
    for name, cwd in places.items():
        home.session(name, parent="parent", cwd=cwd)
    source = folder("新商店/src")
    assert reasons(home.json("move", "parent", "--to", new)) == {"outside": "it works in a directory of its own"}
    assert directories(home) == {"parent": new, "inside": source, "lost": new, "outside": elsewhere, "nowhere": new}
    home.json("undo")
    assert directories(home) == places | {"parent": OLD}


def test_a_session_without_a_directory_gets_one_and_loses_it_again(home, new):
    writer = home.session("s", cwd=None)
    home.json("move", "s", "--to", new)
    go_on(home, writer)
    home.json("undo")
    assert (directories(home), log_of(home, "s").parent) == ({"s": None}, writer.directory)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["s"], 2, "--to"),
        (["--to", "."], 2, "either some ids or --from"),
        (["s", "--from", OLD, "--to", "."], 2, "either some ids or --from"),
        (["s", "--to", "/no/such"], 3, "/no/such is not a directory"),
        (["s", "--to", "C:\\shop"], 3, "C:\\shop is not a directory"),
        (["s", "--to", __file__], 3, "is not a directory"),
        (["nobody", "--to", "."], 3, "has the id nobody"),
        (["--from", "/home/dev/web", "--to", "."], 3, "no session is under /home/dev/web"),
        (["--from", "/home/dev/WebShop", "--to", "."], 3, f"in another case there is {OLD}"),
        (["--from", "C:Usersme", "--to", "."], 3, "quote a Windows path"),
        (["s", "--to", ".", "--read-only"], 3, "--read-only"),
    ],
)
def test_bad_input_names_its_cause(home, words, status, cause):
    home.session("s")
    before = tree(home.sessions)
    assert cause in home.json("move", *words, status=status)["error"]["message"]
    assert tree(home.sessions) == before


def test_a_family_stays_while_a_member_is_in_use_or_damaged(home, new):
    home.session("parent", format=0)
    child = home.session("child", parent="parent")
    before = tree(home.sessions)

    def refusal():
        return home.json("move", "parent", "--to", new, status=3)["error"]["message"]

    with held(child):
        assert "its subagent child: in use" in refusal()
    with running_dsh(home, "0.1.1"):
        assert "takes no locks" in refusal()
    assert tree(home.sessions) == before
    child.path.write_bytes(child.path.read_bytes() + bytes(64))
    assert "its subagent child: its log is damaged" in refusal()


def test_what_changes_after_the_plan_stops_the_move(home, new):
    older = home.session("s", format=3)
    home.session("s")
    host = LocalHost(str(home.root), SettingsFile(home.config), api.Trigger.KEY)
    for change, cause in (
        (lambda: (older.title("By an older DSH"), older.flush()), "written to since"),
        (lambda: home.session("child", parent="s"), "a new subagent"),
    ):
        proposal = host.prepare(api.Move(new, api.Selection(ids=["s"])))
        change()
        assert cause in str(host.commit(proposal.id).refusals[0].reason)
    host.close()
    assert set(directories(home).values()) == {OLD}


def test_a_place_that_is_taken_leaves_the_whole_family_where_it_was(home, new):
    home.session("parent")
    home.session("child", parent="parent")
    write_json(home.sessions / project_key(new) / "child/something", {})
    before = tree(home.sessions)
    assert "already exists" in home.json("move", "parent", "--to", new, status=3)["error"]["message"]
    assert tree(home.sessions) == before


def test_the_last_change_of_directory_is_outranked_and_undo_keeps_later_turns(home, new, folder):
    old = folder("old")
    writer = home.session("s", cwd=old)
    writer.event("working-directory/change", {"cwd": folder("old/src")})
    writer.backdate()
    original = writer.path.read_bytes()
    source = folder("新商店/src")
    home.json("move", "s", "--to", new)
    last = rows_of(log_of(home, "s"))[-1]
    assert (last["type"], last["seq"], last["data"]) == ("working-directory/change", writer.seq, {"cwd": source})
    home.json("undo")
    assert writer.path.read_bytes() == original

    home.json("move", "s", "--to", new)
    writer.seq += 1
    go_on(home, writer)
    home.session("born", parent="s", cwd=new, age=-5000)
    home.json("undo")
    assert directories(home) == {"s": old, "born": old}
    assert (home.listed()["s"]["turns"], home.listed()["s"]["problems"]) == (2, [])
    assert rows_of(log_of(home, "s"))[-1]["data"] == {"cwd": f"{old}/src"}


def test_a_torn_log_moves_only_if_dsh_will_then_follow_its_header(home, new, folder):
    old = folder("old")
    writer = home.session("s", cwd=old)
    writer.event("working-directory/change", {"cwd": old})
    writer.flush()
    torn = b"\x28\xb5\x2f\xfd\x04"
    writer.path.write_bytes(writer.path.read_bytes() + torn)
    assert "torn" in home.json("move", "s", "--to", new, status=3)["error"]["message"]
    os.rmdir(old)
    home.json("move", "s", "--to", new)
    assert log_of(home, "s").read_bytes().endswith(torn)


def test_records_and_workspaces_follow_and_return(home, new):
    for name in "abc":
        home.session(name)
    home.session("ungrouped")
    add_records(home, "a", "b")
    add_workspace(home, "a", "b", "c")
    before = read_json(home.root / WORKSPACES)
    home.json("move", "b", "a", "ungrouped", "--to", new)
    assert workspaces(home) == {OLD: ["c"], new: ["a", "b"]}
    for record in (read_json(record_path(home, "a"))["record"], shared_rows(home)["a"]):
        assert (record["identity"]["cwd"], record["rows"]["title"]["val"]) == (new, "Title of a")
        assert list(record["rows"]) == ["title"]  # another row would have the old directory
    home.json("undo")
    assert read_json(home.root / WORKSPACES) == before
    assert shared_rows(home)["a"]["identity"]["cwd"] == OLD


def test_edits_wait_for_dsh_and_use_a_workspace_that_it_made_meanwhile(home, new):
    home.session("a")
    home.session("b")
    add_records(home, "a", "b")
    add_workspace(home, "a", "b")
    with running_dsh(home, "0.2.1"):
        assert home.json("move", "a", "b", "--to", new)["pending"] == 2
        home.json("archive", "b")
        assert workspaces(home) == {OLD: ["a", "b"]}
        document = read_json(home.root / WORKSPACES)
        document["global"]["workspaceIds"].append("theirs")
        document["tables"]["workspaces"]["theirs"] = {"path": new, "sessionIds": []}
        document["tables"]["workspaces"]["w"]["sessionIds"] = []  # DSH drops what no longer belongs
        write_json(home.root / WORKSPACES, document)
    assert home.json("restore", "b")["pending"] == 0
    assert workspaces(home) == {OLD: [], new: ["a", "b"]}
    assert [row["identity"]["cwd"] for row in shared_rows(home).values()] == [new, new]


def test_archived_sessions_move_and_are_restored_to_the_new_place(home, new):
    home.session("parent")
    home.session("child", parent="parent")
    home.session("shelved")
    add_records(home, "child", "shelved")
    add_workspace(home, "parent", "shelved")
    home.json("archive", "child", "shelved")
    assert ids(home.json("move", "--from", OLD, "--to", new)["done"]) == ["child", "parent", "shelved"]
    assert directories(home, "--archived") == {"child": new, "shelved": new}
    home.json("undo", 1)
    assert {path.parent.name for path in home.sessions.glob("*/*")} == {project_key(new)}
    assert workspaces(home) == {OLD: [], new: ["parent", "shelved"]}
    assert read_json(record_path(home, "shelved"))["record"]["identity"]["cwd"] == new
    assert shared_rows(home)["shelved"]["identity"]["cwd"] == new


def test_changes_are_undone_in_order(home, new, folder):
    for generation in (0, 4):
        home.session("s", turns=20, format=generation)
    configure(home, live_window="0s")
    before = tree(home.sessions)
    home.json("vacuum", "s")
    home.json("move", "s", "--to", new)
    home.json("move", "s", "--to", folder("third"))
    moved = tree(home.sessions)
    assert "undo entry 3 first" in home.json("undo", 1, status=3)["error"]["message"]
    assert "moved again since" in home.json("undo", 2, status=3)["error"]["message"]
    assert tree(home.sessions) == moved
    for number in (3, 2, 1):
        home.json("undo", number)
    assert tree(home.sessions) == before


def test_the_doctor_uses_a_backup_from_before_the_move_without_moving_it_back(home, new):
    home.session("s", turns=20, format=0)
    configure(home, live_window="0s")
    home.json("vacuum", "s")
    home.json("move", "s", "--to", new)
    log = log_of(home, "s")
    log.write_bytes(log.read_bytes()[:-4] + bytes(4))
    os.utime(log, (1e9, 1e9))
    home.json("doctor", "s", "--fix", "use-backup")
    assert (directories(home), home.listed()["s"]["turns"]) == ({"s": new}, 20)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("renames", [1, 3], ids=["while they leave", "while they arrive"])
def test_turns_that_dsh_adds_between_a_crash_and_its_recovery_stay(home, new, renames):
    parent = home.session("parent")
    home.session("child", parent="parent")
    if not (child := os.fork()):
        rename = swaps.rename
        left = iter(range(renames))
        swaps.rename = lambda *paths: os._exit(0) if next(left, None) is None else rename(*paths)
        try:
            home.run("move", "parent", "--to", new)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    go_on(home, parent)
    home.json("pin", "parent")
    assert directories(home) == dict.fromkeys(("parent", "child"), OLD if renames == 1 else new)
    assert home.listed()["parent"]["turns"] == 2
