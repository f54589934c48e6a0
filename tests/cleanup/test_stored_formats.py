"""Every later release must still open what version 1 stored.

`version_1` is a home that dsh-tui left while DSH ran, killed in the middle of its seventh change. Never regenerate it.
"""

import shutil
from pathlib import Path

import pytest

from tests.cleanup.furnishing import add_workspace, configure, ids, shared_rows, tree, workspace_members

STORED = Path(__file__).with_name("version_1")


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(STORED, home.root, dirs_exist_ok=True)


def test_pins_usage_manifests_and_the_journal_are_read(home):
    assert [key for key, each in home.listed().items() if each["pinned"]] == ["pinned"]
    assert sorted(home.listed("--archived")) == ["halfway", "halfway-child", "shelved"]
    tokens = home.json("usage")["total"]["tokens"]
    assert (tokens["input"], tokens["cache_read"], tokens["output"]) == (700, 6300, 350)  # one seventh is deleted
    assert [(each["action"], ids(each["done"]), each["undone"]) for each in home.json("log")["entries"]] == [
        ("pin", ["pinned"], False),
        ("archive", ["restored"], True),
        ("restore", ["restored"], False),
        ("vacuum", ["vacuumed"], False),
        ("archive", ["shelved"], False),
        ("delete", ["deleted"], False),
    ]
    snapshot = home.catalog().refresh()
    assert snapshot.find("restored").restored > snapshot.find("restored").last_active
    assert snapshot.find("shelved").archived.reason == "by hand"
    assert tree(home.root) == tree(STORED)


def test_the_unfinished_change_and_the_pending_edits_are_completed(home):
    assert ids(home.json("undo")["done"]) == ["halfway", "halfway-child"]
    assert (shared_rows(home), workspace_members(home)) == ({}, ["shelved"])


def test_an_archive_entry_and_a_backup_can_be_put_back(home):
    add_workspace(home)
    home.json("restore", "shelved")
    assert (list(shared_rows(home)), workspace_members(home)) == (["shelved"], ["shelved"])
    (original,) = STORED.glob("dsh-tui/backups/*/*.orig")
    home.json("undo", 4)
    assert original.read_bytes() in tree(home.sessions).values()


@pytest.mark.parametrize("name", ["pins.json", "notes.json", "usage.jsonl", "pending.json", "intent.json"])
def test_what_a_newer_release_stored_stops_cleanup_and_is_left_alone(home, name):
    configure(home, main_idle="0s", live_window="0s")
    path = home.root / "dsh-tui" / name
    newer = path.read_text().replace('"version": 1', '"version": 2').replace('"version":1', '"version":2')
    path.write_text(newer)
    status, _, err = home.run("prune")
    assert status and "a newer dsh-tui wrote it" in err
    assert (path.read_text(), tree(home.sessions)) == (newer, tree(STORED / "sessions"))
