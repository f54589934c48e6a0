"""DSH's projection cache and workspaces follow the sessions, and are edited only while it is stopped."""

import os

import pytest

from dsh_tui.dsh import storages
from dsh_tui.units import DAY
from tests.cleanup.furnishing import (
    SHARED_CACHE,
    WORKSPACES,
    add_records,
    add_workspace,
    ids,
    record_path,
    running_dsh,
    shared_rows,
    tree,
    workspace_members,
)

NAMES = ("a", "b", "c")


@pytest.fixture(autouse=True)
def furnished(home):
    for name in NAMES:
        home.session(name, age=DAY if name == "a" else 30 * DAY, format=0)
    add_records(home, *NAMES)
    add_workspace(home, *NAMES)


def complete_what_waits(home):
    home.json("unpin", "a")


def test_the_cache_shrinks_with_the_sessions_in_one_write_and_grows_back(home, monkeypatch):
    rows, record, saves, save = shared_rows(home), record_path(home, "b").read_bytes(), [], storages.SharedCache.save
    monkeypatch.setattr(storages.SharedCache, "save", lambda cache: saves.append(save(cache)))
    value = home.json("prune")
    assert value["after"]["cache_bytes"] < value["before"]["cache_bytes"] / 2
    assert (list(shared_rows(home)), record_path(home, "b").exists(), len(saves)) == (["a"], False, 1)
    home.json("undo")
    assert (shared_rows(home), record_path(home, "b").read_bytes()) == (rows, record)


def test_shared_files_wait_until_dsh_stops(home):
    before = tree(home.root)
    with running_dsh(home, "0.2.1-rc.2"):
        home.json("archive", "b")
        value = home.json("delete", "c", "--yes")
        assert value["pending"] == 2
        assert "Reload DSH's page to see the change." in value["notes"]
        assert all(tree(home.root)[name] == before[name] for name in (SHARED_CACHE, WORKSPACES))
        assert not record_path(home, "b").exists()
    home.json("list"), home.json("prune", "--dry-run")
    assert len(shared_rows(home)) == 3
    complete_what_waits(home)
    assert (list(shared_rows(home)), workspace_members(home)) == (["a"], ["a", "b"])


def test_a_restore_cancels_the_pruning_that_waited(home):
    rows = shared_rows(home)
    with running_dsh(home, "0.2.1-rc.2"):
        home.json("archive", "b"), home.json("restore", "b")
    complete_what_waits(home)
    assert (shared_rows(home), workspace_members(home)) == (rows, list(NAMES))


@pytest.mark.parametrize("meanwhile", [[], [["archive", "b"], ["restore", "b"]], [["vacuum", "b"], ["undo"]]])
def test_a_restore_gives_back_the_place_that_dsh_dropped(home, meanwhile):
    home.json("archive", "b")
    add_workspace(home, "a", "c")
    with running_dsh(home, "0.2.1-rc.2"):
        assert home.json("restore", "b")["pending"] == 1
        for words in meanwhile:
            home.json(*words)
    complete_what_waits(home)
    assert workspace_members(home) == list(NAMES)
    assert shared_rows(home)["b"]["rows"]["title"]["val"] == "Title of b"


def test_an_edit_that_fails_holds_up_nothing_else(home):
    home.json("archive", "b")
    cache = home.root / SHARED_CACHE
    content = cache.read_bytes()
    cache.write_bytes(content[:50])
    value = home.json("restore", "b")
    assert (ids(value["done"]), value["pending"]) == (["b"], 1)
    assert "session_projcache.json cannot be read" in value["notes"][-1]
    assert ids(home.json("pin", "b")["done"]) == ["b"]
    cache.write_bytes(content)
    complete_what_waits(home)
    assert "b" in shared_rows(home)


def test_records_with_no_session_can_be_removed_and_put_back(home):
    add_records(home, *NAMES, "gone", "starting")
    os.utime(record_path(home, "gone"), (0, 0))
    rows = shared_rows(home)
    assert ids(home.json("prune", "--group", "records")["done"]) == ["gone"]
    assert "gone" not in shared_rows(home) and not record_path(home, "gone").exists()
    home.json("undo")
    assert shared_rows(home) == rows and record_path(home, "gone").exists()
