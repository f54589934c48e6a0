"""Nothing goes that the user was not shown, and a deletion leaves nothing behind."""

import os
import shutil

import pytest
from msgspec.structs import replace

from dsh_tui import system, units
from dsh_tui.cleanup.forecast import forecast
from dsh_tui.demo.writer import Call, usage
from dsh_tui.dsh.storages import id_digest
from dsh_tui.settings.schema import DEFAULTS
from dsh_tui.system import cache_directory
from dsh_tui.units import DAY
from tests.cleanup.furnishing import (
    add_records,
    configure,
    ids,
    read_json,
    reasons,
    record_path,
    running_dsh,
    tree,
    write_json,
)

SPENT = usage(100, 900, 50)


@pytest.fixture
def long_archived(home, monkeypatch):
    home.session("old", age=400 * DAY), home.session("stale", age=30 * DAY)
    long_ago = units.now() - 300 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(units, "now", lambda: long_ago)
        home.json("archive", "old")
    return home


@pytest.mark.parametrize("typed", ["6M", "６Ｍ", "1y6m", "6m", "23h"])
def test_a_retention_that_may_be_misread_is_refused(long_archived, typed):
    home = long_archived
    assert home.run("config", "archive_retention", typed)[0] == 2
    configure(home, archive_retention=typed)
    assert (home.run("watch", "--once")[0], list(home.listed("--archived"))) == (2, ["old"])


def test_config_says_how_it_read_a_value_and_what_would_go(long_archived):
    home = long_archived
    _, out, err = home.run("config", "archive_retention", "6mo")
    assert "read as 180 days" in out
    assert "delete  old" in err and "archive stale" in err
    assert home.json("config", "main_idle", "1H30M")["done"][0]["read_as"] == "1 hour 30 minutes"
    assert home.json("config")["read_as"]["cleanup.archive_retention"] == "180 days"


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({"archive_retention": "90d"}, ["auto", "true"]),
        ({"auto": True}, ["archive_retention", "90d"]),
        ({"auto": True, "archive_retention": "90d", "dry_run": True}, ["dry_run", "--reset"]),
        ({"auto": True, "archive_retention": "90d", "typo": 1}, ["cleanup.typo", "--reset"]),
    ],
)
def test_a_setting_that_would_delete_at_once_takes_a_yes(long_archived, before, change):
    home = long_archived
    configure(home, **before)
    written = home.config.read_text()
    status, _, err = home.run("config", *change)
    assert (status, "delete  old" in err, home.config.read_text()) == (2, True, written)
    assert ids(home.json("config", *change, "--yes")["forecast"]["delete"]) == ["old"]
    assert home.config.read_text() != written


def copy_elsewhere(home, writer):
    return shutil.copytree(writer.directory, home.sessions / "--elsewhere--" / writer.id)


@pytest.mark.parametrize("longer", ["in place", "misplaced"])
def test_of_two_copies_repair_keeps_the_longer(home, longer):
    writer = home.session("s")
    short = writer.path.read_bytes()
    for _ in range(4):
        writer.exchange("More", "Done", SPENT)
    misplaced = copy_elsewhere(home, writer) / writer.path.name
    (misplaced if longer == "in place" else writer.path).write_bytes(short)
    before = tree(home.sessions)
    assert home.json("doctor", "--repair")["findings"] == []
    (session,) = home.json("list")["sessions"]
    assert (session["turns"], session["path"]) == (5, str(writer.path))
    home.json("undo")
    assert tree(home.sessions) == before


def test_copies_that_went_separate_ways_are_left_to_the_user(home):
    writer = home.session("s")
    shared = writer.path.read_bytes(), writer.seq
    writer.exchange("One way", "Done", SPENT)
    copy_elsewhere(home, writer)
    writer.path.write_bytes(shared[0])
    writer.seq = shared[1]
    writer.turn -= 1
    writer.exchange("Another", "Done", SPENT)
    value = home.json("doctor", "--repair", status=1)
    assert (value["done"], [each["fixes"][0]["lost_turns"] for each in value["findings"]]) == ([], [2, 2])


@pytest.mark.parametrize("linked", ["project", "session"])
def test_a_link_is_no_second_copy(home, linked):
    writer = home.session("s")
    if linked == "project":
        (home.sessions / "--alias--").symlink_to(writer.directory.parent)
    else:
        (home.sessions / "--alias--").mkdir()
        (home.sessions / "--alias--/s").symlink_to(writer.directory)
    assert [each["path"] for each in home.json("list")["sessions"]] == [str(writer.path)]
    assert home.json("doctor")["findings"] == []
    assert (home.run("doctor", "s", "--fix", "set-aside")[0], writer.path.exists()) == (3, True)


@pytest.mark.parametrize("absence", ["link", "mount point"])
def test_records_stay_while_their_sessions_may_be_on_a_disk_that_is_away(home, tmp_path, absence):
    project = home.session("s").directory.parent
    add_records(home, "s")
    identity = {"cwd": "/home/dev/webshop", "createdAt": units.now() - DAY}
    write_json(record_path(home, "s"), {"record": {"identity": identity, "rows": {}}})
    os.utime(record_path(home, "s"), (0, 0))
    shutil.rmtree(project)
    if absence == "link":
        project.symlink_to(tmp_path / "unmounted")
    else:
        project.mkdir()
        os.utime(project, (0, 0))
    value = home.json("prune", "--group", "records")
    assert (value["done"], str(project) in reasons(value)["s"]) == ([], True)
    project.unlink() if absence == "link" else project.rmdir()
    assert ids(home.json("prune", "--group", "records")["done"]) == ["s"]


def test_a_subagent_whose_parent_cannot_be_read_is_no_orphan_to_take(home):
    home.session("parent").path.write_bytes(b"")
    home.session("child", parent="parent")
    assert reasons(home.json("prune", "--group", "orphans")) == {"child": "its parent cannot be read"}


def upgraded(home):
    clock = units.now() - DAY
    for generation in (3, 4):
        writer = home.writer("s", format=generation)
        writer.clock = clock
        writer.exchange("Prompt", "Answer " * 50, SPENT)
        writer.backdate()
    return writer.directory / "session.v3.jsonl.zstd"


def test_a_vacuum_says_that_it_takes_an_older_generation(home):
    older = upgraded(home)
    plan = home.json("vacuum", "s", "--dry-run")
    assert plan["done"][0]["older_generations"] == [older.name]
    assert "no longer finds the session" in plan["notes"][0]


@pytest.mark.parametrize("how", ["running", "program"])
def test_an_older_generation_stays_for_a_dsh_that_needs_it(home, how):
    older = upgraded(home)
    with running_dsh(home, "0.1.5") as process:
        if how == "program":
            process.kill(), process.wait()
            (program := home.root.parent / "release-0.1.5/dsh").chmod(0o700)
            home.config.write_text(f'[dsh]\nprogram = "{program}"')
        assert "older generation of 1 session stays" in " ".join(home.json("vacuum", "s")["notes"])
    assert older.exists()
    home.config.write_text("")
    configure(home, live_window="0s")
    assert home.json("vacuum", "s")["done"] and not older.exists()


def test_a_subagent_of_a_pinned_family_is_not_deleted_and_not_archived_unwarned(home):
    home.session("parent"), home.session("child", parent="parent")
    home.json("pin", "parent")
    assert "family has a pin" in reasons(home.json("delete", "child", "--yes", status=3))["child"]
    assert home.json("archive", "--filter", "kind:subagent")["done"] == []
    assert "has a pin" in home.json("archive", "child")["notes"][0]


def spill_file(directory, name):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / name).write_text("secret")
    return directory / name


def mention(writer, *paths):
    calls = [Call("bash", {}, f"tail\n[output truncated; full output: {path}]") for path in paths]
    writer.exchange("Run", "Done", SPENT, calls)
    writer.backdate()


def test_spilled_output_goes_with_the_last_session_that_refers_to_it(home, tmp_path):
    temporary = tmp_path / "user/tmp"
    shared = spill_file(temporary / "dsh-spill-a1" / f"session-{id_digest('source')[:12]}", "0a1b-bash.txt")
    unnamed = spill_file(shared.parent, "2c3d-bash.txt")
    long = spill_file(temporary / "dsh-subprocess-b2", "dsh-subprocess-7-1-0a1b2c-stdout.log")
    anothers = spill_file(long.parent, "dsh-subprocess-7-2-3d4e5f-stdout.log")
    mention(home.session("source"), shared, long)
    mention(home.writer("fork", parentSession="source", isSeeded=True), shared)
    home.json("delete", "source", "--yes")
    assert [each.exists() for each in (shared, unnamed, long, anothers)] == [True, False, False, True]
    home.json("delete", "fork", "--yes")
    assert not shared.parent.exists()


def test_a_path_from_a_log_reaches_only_spill_files(home, tmp_path):
    temporary, name = tmp_path / "user/tmp", "dsh-subprocess-7-1-0a1b2c-stdout.log"
    precious = spill_file(tmp_path / "dsh-subprocess-mine", name)
    (temporary / "dsh-subprocess-link").symlink_to(precious.parent)
    notes = spill_file(temporary / "dsh-subprocess-c3", "notes.txt")
    (notes.parent / name).symlink_to(precious)
    roundabout = notes.parent / "../../../dsh-subprocess-mine" / name
    mention(
        home.session("s"), precious, notes, notes.parent / name, temporary / "dsh-subprocess-link" / name, roundabout
    )
    home.json("delete", "s", "--yes")
    assert precious.exists() and notes.exists()


def test_reminders_and_feedback_go_once_dsh_has_stopped(home):
    home.session("s"), home.session("child", parent="s"), home.session("other")
    schedule, feedback = (home.root / "storages" / name for name in ("schedule.json", "message_feedback.json"))
    tasks = {f"task of {each}": {"sessionId": each, "status": "active"} for each in ("s", "other")}
    write_json(schedule, {"tables": {"tasks": tasks}})
    write_json(feedback, {"tables": {"sessions": {each: {"items": ["a note"]} for each in ("child", "other")}}})
    with running_dsh(home, "0.2.1"):
        assert "reminders" in " ".join(home.json("delete", "s", "--yes")["notes"])
        assert len(read_json(schedule)["tables"]["tasks"]) == 2
    home.json("pin", "other")
    assert list(read_json(schedule)["tables"]["tasks"]) == ["task of other"]
    assert list(read_json(feedback)["tables"]["sessions"]) == ["other"]


def test_a_title_goes_from_the_cache_of_where_the_home_used_to_be(home, home_at):
    home.session("s", title="A private matter")
    home.listed()
    moved = home_at(home.root.rename(home.root.with_name("moved")))
    moved.json("delete", "s", "--yes")
    assert not any(b"private matter" in content for content in tree(cache_directory()).values())


def test_a_filter_chooses_and_what_is_protected_stays(home):
    for name in ("a", "b", "pinned"):
        home.session(name, age=9 * DAY, turns=9, format=0)
    home.session("recent")
    home.json("pin", "pinned")
    assert ids(home.json("vacuum", "--filter", "age>7d !is:pinned")["done"]) == ["a", "b"]
    value = home.json("archive", "--filter", "age>7d")
    assert (ids(value["done"]), list(reasons(value))) == (["a", "b"], ["pinned"])
    assert home.json("delete", "--filter", "age>7d", "--yes")["done"] == []
    assert home.run("delete", "--archived")[0] == home.run("delete")[0] == home.run("archive")[0] == 2
    assert home.run("delete", "recent", "--archived", "--yes")[0] == 3
    assert ids(home.json("delete", "--archived", "--filter", '"title of a"', "--yes")["done"]) == ["a"]
    assert ids(home.json("delete", "--archived", "--yes")["done"]) == ["b"]
    assert sorted(home.listed()) == ["pinned", "recent"]


def test_no_plan_promises_what_lies_on_another_file_system(home, monkeypatch):
    home.session("old", age=30 * DAY)
    monkeypatch.setattr(system, "rename_scope", lambda path: str(path).startswith(str(home.sessions)))
    for words in (["prune"], ["vacuum", "--all"], ["delete", "--filter", "old"]):
        plan = home.json(*words, "--dry-run")
        assert (plan["done"], "another file system" in reasons(plan)["old"]) == ([], True)
    status, out, _ = home.run("watch", "--once")
    assert (status, "another file system" in out) == (1, True)


@pytest.mark.parametrize(
    ("change", "asks"),
    [
        ({"main_idle": DAY}, True),
        ({"subagent_idle": DAY}, True),
        ({"one_shot_idle": 0}, True),
        ({"max_sessions": 10}, True),
        ({"live_window": 0}, True),
        ({"main_idle": 30 * DAY}, False),
        ({"main_idle": None}, False),
        ({"max_sessions": 0}, False),
    ],
)
def test_a_stricter_rule_asks_even_if_nothing_is_due_yet(home, change, asks):
    before = replace(DEFAULTS, auto=True)
    assert forecast(home.catalog().refresh(), before, replace(before, **change), now=0).needs_consent == asks
