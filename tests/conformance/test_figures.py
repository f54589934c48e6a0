"""Our figures for logs that the real DSH wrote, against what the model served and what DSH itself counted."""

import json
from collections import Counter

import driver
import pytest

LATEST = driver.RELEASES[-1]
COUNTS = ("input", "cache_read", "cache_write", "output")
SCENARIOS = dict.fromkeys(driver.RELEASES, ("all",)) | {"0.1.2rc1": ("coding", "compaction", "fork", "retry")}
WITH_A_USER = ("approval", "question", "user-fork", "stuck")


def served(entries, *purposes):
    return {
        name: sum(each["usage"].get(why, {}).get(name, 0) for each in entries for why in purposes) for name in COUNTS
    }


def counted(tokens):
    return {name: tokens[name] for name in COUNTS}


def assert_equals_ledger(home, ledger):
    listed = home.listed()
    assert listed.keys() == ledger.keys()
    for session_id, entry in ledger.items():
        ours = listed[session_id]
        assert counted(ours["tokens"]) == served([entry], "agent", "compaction"), entry["scenario"]
        assert counted(ours["compaction_tokens"]) == served([entry], "compaction")
        assert (ours["compactions"], ours["parent"], ours["cwd"]) == (
            entry["compactions"],
            entry["parent"],
            entry["cwd"],
        )
        assert ours["problems"] == []
    for grouping in ("day", "week", "month", "project", "model"):
        rows = home.json("usage", "--by", grouping)["rows"]
        total = {name: sum(row["tokens"][name] for row in rows) for name in COUNTS}
        assert total == served(ledger.values(), "agent", "compaction")


def assert_equals_projection_cache(home):
    """Returns how many records could be compared. One that DSH left behind its log says nothing."""
    compared = 0
    for session in home.catalog().refresh().live.values():
        path = home.root / "storages/session_projcache/sessions" / f"{session.id}.json"
        rows = json.loads(path.read_text())["record"]["rows"] if path.exists() else {}
        if "sessionStats" not in rows or session.state.name == "crashed":
            continue
        stats, pressure = rows["sessionStats"]["val"], rows["contextPressure"]["val"]
        ours = home.json("show", session.id)
        change = pressure["surfaceTokens"] - pressure["sampledSurfaceTokens"]
        assert ours["context"]["used"] == pressure["pressureTokens"] + change
        assert (ours["turns"], ours["steps"]) == (stats["turns"], stats["steps"])
        assert (ours["latency"]["llm_ms"], ours["latency"]["tool_ms"]) == (stats["llmMs"], stats["toolMs"])
        assert ours["latency"]["first_token_ms"] == pytest.approx(stats["ttftMs"] / stats["ttftSteps"])
        compared += 1
    return compared


@pytest.mark.parametrize("release", driver.RELEASES)
def test_every_release(recorded, home_at, release):
    root, ledger = recorded(release, *SCENARIOS[release])
    driver.age_logs(root)
    home = home_at(root)
    assert_equals_ledger(home, ledger)
    if release != "0.1.1rc1":  # it keeps no record outside the web profile
        assert assert_equals_projection_cache(home) >= len(ledger) - 1
    listed = home.listed()
    for session_id, entry in ledger.items():
        assert (listed[session_id]["state"] == "crashed") == (entry["scenario"] == "killed")
        assert (listed[session_id]["kind"] == "main") == (entry["parent"] is None)
        if entry["kind"] != "fork":  # a fork's report covers the calls that it inherited too
            calls = Counter({tool["name"]: tool["calls"] for tool in home.json("show", session_id)["tools"]})
            assert calls == Counter(entry["tool_calls"])


def test_approvals_questions_forks_and_overflows(recorded, home_at):
    root, ledger = recorded(LATEST, *WITH_A_USER)
    home = home_at(root)
    assert_equals_ledger(home, ledger)
    assert assert_equals_projection_cache(home) == 4
    listed = home.listed()
    assert [(listed[each]["kind"], listed[each]["state"]) for each in ledger] == [
        ("main", "closed"),
        ("main", "crashed"),
        ("main", "crashed"),
        ("main", "closed"),
        ("fork", "closed"),
        ("main", "stuck"),
    ]


def test_conversion_to_a_new_format_counts_nothing_twice(recorded, home_at):
    root, ledger = recorded("0.1.1rc1", "compaction", "retry")
    home = home_at(root)
    assert_equals_ledger(home, ledger)
    ledger = driver.record(LATEST, root, "reopen")
    assert {session["format"] for session in home.listed().values()} == {4}
    assert_equals_ledger(home, ledger)
