"""The real DSH cannot tell a vacuumed log from its original, now or after an upgrade."""

import driver
import pytest

from tests.cleanup import damage
from tests.cleanup.furnishing import ids, record_path, tree

LATEST = driver.RELEASES[-1]


def verdict(release, home, session_id):
    answer = driver.resume(release, home.root, session_id)
    assert answer["ok"], answer["error"]
    return answer["messages_sha256"], answer["stats"]


def vacuum_all(home):
    driver.age_logs(home.root)
    return home.json("vacuum", "--all")


@pytest.mark.parametrize(
    ("scenario", "writer", "readers"),
    [
        ("compaction", "0.1.1rc1", ["0.1.1rc1", "0.1.5rc1", LATEST]),
        ("retry", "0.1.1rc1", ["0.1.1rc1", LATEST]),
        ("killed", "0.1.1rc1", [LATEST]),
        ("surrogate", "0.1.1rc1", [LATEST]),
        ("user-fork", "0.1.2rc1", ["0.1.2rc1", LATEST]),
        ("coding", "0.1.5rc1", ["0.1.5rc1", LATEST]),
        ("compaction", LATEST, [LATEST]),
    ],
)
def test_history_and_statistics_are_the_same(recorded, home_at, scenario, writer, readers):
    root, ledger = recorded(writer, scenario)
    home, session_id = home_at(root), list(ledger)[-1]
    expected = [verdict(release, home, session_id) for release in readers]
    assert ids(vacuum_all(home)["done"]) == sorted(ledger)
    assert [verdict(release, home, session_id) for release in readers] == expected


@pytest.mark.parametrize("release", ["0.1.2rc1", LATEST])
def test_dsh_appends_to_a_vacuumed_log_and_undo_then_refuses(recorded, home_at, release):
    root, (session_id,) = recorded(release, "chat")
    home = home_at(root)
    turns = home.listed()[session_id]["turns"]
    vacuum_all(home)
    driver.record(release, root, "reopen")
    assert home.listed()[session_id]["turns"] == turns + 1
    assert driver.resume(release, root, session_id)["ok"]
    assert "DSH has written to it since" in home.json("undo", status=3)["error"]["message"]


def test_a_cache_record_from_the_other_numbering_is_never_trusted(recorded, home_at):
    release = "0.1.2rc1"
    root, (session_id,) = recorded(release, "chat")
    home = home_at(root)
    assert record_path(home, session_id).exists()
    logs, expected = tree(home.sessions), verdict(release, home, session_id)
    vacuum_all(home)
    assert verdict(release, home, session_id) == expected
    home.json("undo")
    assert tree(home.sessions) == logs
    assert verdict(release, home, session_id) == expected


def test_an_upgraded_session_needs_no_older_generation_and_keeps_its_title(recorded, home_at):
    root, (upgraded,) = recorded("0.1.2rc1", "chat")
    driver.record(LATEST, root, "reopen")
    (untouched,) = driver.record("0.1.2rc1", root, "coding").keys() - {upgraded}
    home = home_at(root)
    expected = verdict(LATEST, home, upgraded)
    vacuum_all(home)
    assert [path.name for path in home.sessions.glob(f"*/{upgraded}/*.zstd")] == ["session.v4.jsonl.zstd"]
    assert verdict(LATEST, home, upgraded) == expected
    with driver.web(LATEST, root) as web:
        titles = {
            item["sessionId"]: item["projections"]["values"]["title"] for item in web.call("session/list")["items"]
        }
    assert titles == {each: home.listed()[each]["title"] for each in (upgraded, untouched)}


def test_a_vacuum_without_a_backup_leaves_a_log_that_an_unseen_dsh_can_go_on_with(recorded, home_at):
    release = "0.1.1rc1"
    root, (session_id,) = recorded(release, "chat")
    home = home_at(root)
    expected = verdict(release, home, session_id)
    (log,) = home.sessions.glob("*/*/*.zstd")
    earlier, added = damage.split_before_last_turn(log)
    log.write_bytes(earlier)
    driver.age_logs(root)
    assert ids(home.json("vacuum", session_id, "--no-backup", "--yes")["done"]) == [session_id]
    log.write_bytes(log.read_bytes() + added)
    assert verdict(release, home, session_id) == expected
