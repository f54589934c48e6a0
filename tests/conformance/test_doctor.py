"""The real DSH refuses each damaged log, and resumes it after the repair."""

import functools
from pathlib import Path

import driver
import pytest

from tests.cleanup import damage

OLDEST, LATEST = driver.RELEASES[0], driver.RELEASES[-1]


@pytest.fixture(scope="session")
def healthy(recorded):
    @functools.cache
    def verdict(release):
        root, (session_id, _) = recorded(release, "chat", "unicode")
        return driver.resume(release, root, session_id)

    return verdict


@pytest.fixture
def patient(recorded, home_at):
    def prepare(release):
        root, (session_id, _) = recorded(release, "chat", "unicode")
        home = home_at(root)
        assert home.json("doctor")["findings"] == []
        (log,) = home.sessions.glob(f"*/{session_id}/*.zstd")
        return home, session_id, Path(log)

    return prepare


@pytest.mark.parametrize(
    ("release", "harm"),
    [
        (OLDEST, damage.zeros_after),
        (OLDEST, damage.repeated_frame),
        (OLDEST, damage.stale_marker),
        (OLDEST, damage.one_frame),
        (OLDEST, damage.stray_file),
        (LATEST, damage.skippable_frame),
        (LATEST, damage.one_frame),
        (LATEST, damage.duplicate),
        (LATEST, damage.misplaced),
        (LATEST, damage.misnamed),
    ],
)
def test_a_repair_that_loses_nothing_gives_back_the_same_history(patient, healthy, release, harm):
    home, session_id, log = patient(release)
    harm(log)
    assert not driver.resume(release, home.root, session_id)["ok"]
    assert home.json("doctor", "--repair")["findings"] == []
    assert driver.resume(release, home.root, session_id)["messages_sha256"] == healthy(release)["messages_sha256"]


@pytest.mark.parametrize(
    ("release", "harm", "fix", "loses_messages"),
    [
        (OLDEST, damage.bad_frame, "cut", True),
        (OLDEST, damage.two_histories, "keep-later", False),
        (OLDEST, damage.no_header, "rebuild-header", False),
        (LATEST, damage.zeros_inside, "cut", None),
        (LATEST, damage.missing_events, "cut", True),
        (LATEST, damage.two_histories, "cut", False),
        (LATEST, damage.no_header, "rebuild-header", False),
        (LATEST, damage.plain_among_compressed, "convert", False),
    ],
)
def test_a_chosen_repair_makes_the_session_resume(patient, healthy, release, harm, fix, loses_messages):
    home, session_id, log = patient(release)
    cwd = home.listed()[session_id]["cwd"]
    home.session("neighbour", cwd=cwd, format=0 if release == OLDEST else 4)
    harm(log)
    assert not driver.resume(release, home.root, session_id)["ok"]
    assert home.json("doctor", "--repair", status=1)["done"] == []
    assert home.json("doctor", session_id, "--fix", fix)["findings"] == []
    verdict = driver.resume(release, home.root, session_id)
    assert verdict["ok"], verdict["error"]
    if loses_messages is not None:
        assert (verdict["messages_sha256"] != healthy(release)["messages_sha256"]) == loses_messages


def test_an_empty_top_generation_hides_the_one_below(patient):
    home, session_id, log = patient(OLDEST)
    damage.empty_top_generation(log)
    assert not driver.resume(LATEST, home.root, session_id)["ok"]
    assert home.json("doctor", "--repair")["findings"] == []
    assert driver.resume(LATEST, home.root, session_id)["ok"]


def test_a_torn_tail_stops_nothing(patient):
    home, session_id, log = patient(LATEST)
    damage.torn_tail(log)
    assert [each["stops"] for each in home.json("doctor")["findings"]] == ["nothing"]
    assert driver.resume(LATEST, home.root, session_id)["ok"]


def test_a_log_renumbered_under_a_live_dsh_is_rejoined_with_its_backup(patient, healthy):
    home, session_id, log = patient(OLDEST)
    earlier, added = damage.split_before_last_turn(log)
    log.write_bytes(earlier)
    driver.age_logs(home.root)
    home.json("vacuum", session_id)
    log.write_bytes(log.read_bytes() + added)
    assert not driver.resume(OLDEST, home.root, session_id)["ok"]
    assert home.json("doctor", "--repair")["findings"] == []
    assert driver.resume(OLDEST, home.root, session_id)["messages_sha256"] == healthy(OLDEST)["messages_sha256"]
