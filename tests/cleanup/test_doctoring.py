"""Each kind of damage: what the doctor says, what a repair gives, and that it can be undone."""

import pytest

from dsh_tui.demo.writer import usage
from tests.cleanup import damage
from tests.cleanup.furnishing import (
    SHARED_CACHE,
    WORKSPACES,
    add_workspace,
    held,
    ids,
    rows_of,
    running_dsh,
    text_of,
    tree,
)


@pytest.fixture(params=[0, 3])
def patient(home, request):
    home.session("neighbour", format=request.param)
    return home.session("s", turns=4, format=request.param)


def texts(home):
    return {name: text_of(content) for name, content in tree(home.sessions).items()}


def fixes_of(finding):
    return {fix["name"]: fix["lost_turns"] for fix in finding["fixes"] if fix["name"] != "set-aside"}


def test_a_healthy_home_has_no_finding(home, patient):
    home.session("child", parent="s")
    home.json("archive", "child")
    status, out, _ = home.run("doctor")
    assert (status, out.splitlines()[-1]) == (0, "No fault found.")
    assert home.json("doctor")["findings"] == []


@pytest.mark.parametrize(
    ("harm", "code", "stops"),
    [
        (damage.zeros_after, "zeros", "session"),
        (damage.repeated_frame, "repeated", "session"),
        (damage.stale_marker, "repeated", "session"),
        (damage.skippable_frame, "skippable", "session"),
        (damage.one_frame, "shared-frame", "dsh"),
        (damage.empty_top_generation, "empty", "session"),
        (damage.stray_file, "stray", "dsh"),
        (damage.duplicate, "duplicate", "dsh"),
        (damage.misplaced, "misplaced", "dsh"),
        (damage.misnamed, "misnamed", "dsh"),
    ],
)
def test_repair_mends_what_loses_nothing(home, patient, harm, code, stops):
    healthy = texts(home)
    harm(patient.path)
    damaged = tree(home.sessions)
    (finding,) = home.json("doctor", status=1)["findings"]
    assert (finding["code"], finding["stops"], finding["id"]) == (code, stops, "s")
    assert ids(home.json("doctor", "--repair", "--dry-run", status=1)["done"]) == ["s"]
    assert tree(home.sessions) == damaged

    assert home.json("doctor", "--repair")["findings"] == []
    assert texts(home) == healthy
    home.json("undo")
    assert tree(home.sessions) == damaged


def bad_frame_then_torn_tail(log):
    *frames, last = damage.frames_of(log)
    log.write_bytes(b"".join([*frames, damage.spoiled(last), last[:20]]))


@pytest.mark.parametrize(
    ("harm", "fixes", "turns"),
    [
        (damage.zeros_inside, {"cut": 0}, 3),
        (bad_frame_then_torn_tail, {"cut": 0}, 3),
        (damage.bad_frame, {"cut": 2}, 2),
        (damage.missing_events, {"cut": 2}, 2),
        (damage.two_histories, {"keep-later": 1, "cut": 1}, 4),
        (damage.no_header, {"rebuild-header": 0}, 4),
        (damage.plain_among_compressed, {"convert": 0}, 4),
    ],
)
def test_any_other_repair_must_be_chosen(home, patient, harm, fixes, turns):
    harm(patient.path)
    damaged = tree(home.sessions)
    value = home.json("doctor", "--repair", status=1)
    assert (value["done"], tree(home.sessions)) == ([], damaged)
    assert fixes_of(value["findings"][0]) == fixes
    assert "dsh-tui export s" in home.run("doctor")[1]
    for name in fixes:
        assert home.json("doctor", "s", "--fix", name)["findings"] == []
        assert home.listed()["s"]["turns"] == turns
        home.json("undo")
        assert tree(home.sessions) == damaged


def test_a_torn_tail_is_no_fault(home, patient):
    damage.torn_tail(patient.path)
    value = home.json("doctor", "--repair")
    assert (value["done"], [each["stops"] for each in value["findings"]]) == ([], ["nothing"])


def test_a_log_of_zeros_goes_with_its_directory(home, patient):
    damage.all_zeros(patient.path)
    assert ids(home.json("doctor", "--repair")["done"]) == ["s"]
    assert not patient.directory.exists()


def test_two_writers_that_took_turns_are_never_joined(home, patient):
    start = patient.seq
    patient.exchange("First writer", "Answer 5", usage(1, 1, 1))
    first_goes_on, patient.seq = patient.seq, start
    for _ in range(2):
        patient.exchange("Second writer", "Answer 5", usage(1, 1, 1))
    patient.seq = first_goes_on
    patient.exchange("First writer again", "Answer 6", usage(1, 1, 1))
    assert list(fixes_of(home.json("doctor", status=1)["findings"][0])) == ["cut"]


def test_a_reload_marker_that_a_second_history_follows_is_not_dropped_unasked(home, patient):
    patient.say("From the first writer")
    patient.seq -= 1
    patient.event("session/end-seed", {})
    patient.exchange("From the second writer", "Answer", usage(1, 1, 1))
    assert home.json("doctor", "--repair", status=1)["done"] == []


def test_no_header_is_guessed_for_a_subagent(home, patient):
    damage.no_header(home.session("child", parent="s").path)
    assert fixes_of(home.json("doctor", status=1)["findings"][0]) == {}


def test_of_two_copies_that_both_fit_the_user_picks_one(home, patient):
    twin = home.session("s", cwd="/elsewhere")
    assert home.json("doctor", "--repair", status=1)["done"] == []
    assert "name it by its path" in home.json("doctor", "s", "--fix", "set-aside", status=3)["error"]["message"]
    home.json("doctor", twin.directory, "--fix", "set-aside")
    assert home.listed()["s"]["turns"] == 4


def test_a_log_that_dsh_went_on_with_after_a_vacuum_is_rejoined(home):
    writer = home.session("s", turns=3, format=0)
    home.json("vacuum", "s")
    writer.exchange("With the old numbers", "Answer", usage(1, 1, 1))
    assert [each["fix"] for each in home.json("doctor", "--repair")["done"]] == ["rejoin"]
    assert (home.listed()["s"]["turns"], rows_of(writer.path)[-1]["seq"]) == (4, writer.seq - 1)


def test_a_vacuumed_log_with_a_bad_byte_can_go_back_to_its_backup(home, patient):
    healthy = texts(home)
    home.json("vacuum", "s")
    damage.zeros_inside(patient.path)
    patient.exchange("Added since", "Answer", usage(1, 1, 1))
    (finding,) = home.json("doctor", status=1)["findings"]
    assert fixes_of(finding)["use-backup"] == 1
    assert "at least 5 turns" in finding["remedy"]
    home.json("doctor", "s", "--fix", "use-backup")
    assert texts(home) == healthy


def test_a_fork_is_not_cut_inside_what_it_inherited(home):
    damage.missing_events(home.session("fork", format=0, turns=4, parentSession="s", seedLength=60).path)
    assert fixes_of(home.json("doctor", status=1)["findings"][0]) == {}


def test_a_session_that_may_be_loaded_is_not_repaired(home):
    locked, lockless = home.session("locked"), home.session("lockless", format=0)
    damage.zeros_after(locked.path), damage.all_zeros(lockless.path)
    with held(locked), running_dsh(home, "0.1.1-rc.1"):
        value = home.json("doctor", "--repair", status=1)
    assert (value["done"], ids(value["skipped"])) == ([], ["locked", "lockless"])


def test_events_of_a_plugin_are_named(home, patient):
    patient.event("team/assigned", {})
    patient.flush()
    (finding,) = home.json("doctor", status=1)["findings"]
    assert "team/assigned" in finding["cause"] and fixes_of(finding) == {"mend": 0}


@pytest.mark.parametrize("name", [SHARED_CACHE, WORKSPACES, None])
def test_records_that_stop_dsh_are_named(home, name):
    add_workspace(home, *["s"] * (1 if name else 2))
    if name:
        (home.root / name).write_text('{"unit":')
    (finding,) = home.json("doctor", status=1)["findings"]
    assert (finding["code"], finding["stops"]) == ("bad-record", "dsh")
