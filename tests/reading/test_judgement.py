"""What the figures are taken to mean: stuck or not, the cache's part in health, time in tools, holidays."""

import re
import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.demo.writer import Call, usage
from dsh_tui.projection.health import assess
from dsh_tui.units import MINUTE
from tests.reading.logs import SPENT, examples

REFUSED = "INVALID_REQUEST", "bad escape at column {}"


@pytest.mark.parametrize(
    ("turns", "state"),
    [
        ([REFUSED] * 2, "errored"),
        ([REFUSED] * 3, "stuck"),
        ([("UNKNOWN", "no such tool (request a{}f)")] * 4, "stuck"),
        ([REFUSED, REFUSED, None, REFUSED], "errored"),
        ([REFUSED, ("INVALID_REQUEST", "another cause"), REFUSED], "errored"),
        ([("SERVER", "busy")] * 5, "errored"),
        ([("QUOTA", "top up")] * 5, "errored"),
        ([*[REFUSED] * 3, None], "closed"),
    ],
)
def test_a_session_is_stuck_when_turn_after_turn_fails_alike_for_a_cause_of_its_own(home, turns, state):
    log = home.session("a")
    for number, failure in enumerate(turns):
        if failure is None:
            log.exchange("Again", "Done", SPENT)
        else:
            log.start_turn("Again")
            log.end_step()
            log.end_turn("error", failure[0], failure[1].format(977 * number))
    assert home.listed()["a"]["state"] == state
    assert ("failed in the same way" in " ".join(home.run("show", "a")[1].split())) == (state == "stuck")


@pytest.mark.parametrize("format", [0, 4])
def test_the_first_request_is_no_cache_miss_to_health(home, format):
    log = home.writer("a", format=format)
    log.exchange("One", "Done", usage(9000, 0, 10))
    first = home.listed()["a"]
    assert (first["health"]["score"], first["cache_hit"]) == (100, 0)
    log.exchange("Two", "Done", usage(1000, 9000, 10))
    second = home.listed()["a"]
    assert (second["health"]["score"], second["cache_hit"]) == (94, pytest.approx(9 / 19))


@examples(20)
@given(used=st.integers(0, 999), compactions=st.integers(0, 6), cache_hit=st.floats(0, 1) | st.just(0.975))
def test_the_deductions_shown_add_up_to_the_score(used, compactions, cache_hit):
    health = assess(used, 1000, compactions, cache_hit)
    whole = health.whole_deductions()
    assert health.score + sum(whole) == 100
    assert whole == pytest.approx([health.context, health.compactions, health.cache], abs=0.999)


@pytest.mark.parametrize(("cached", "advice"), [(900, "Nothing to do"), (600, "misses often"), (0, "no cache hits")])
def test_advice_fits_the_hit_rate(home, cached, advice):
    log = home.writer("a")
    for _ in range(12):
        log.exchange("More", "Done", usage(1000 - cached, cached, 10))
    assert advice in home.run("show", "a")[1]


def test_waiting_for_an_answer_is_not_time_in_a_tool(home):
    calls = [Call("ask_user_question", {}, ms=10 * MINUTE)]
    log = home.writer("a")
    log.exchange("Ask", "Thanks", SPENT, calls)
    log.exchange("Run", "Done", SPENT, [Call("bash", {}, ms=500)])
    shown = home.json("show", "a")
    assert {tool["name"]: tool["ms"] for tool in shown["tools"]} == {"ask_user_question": 0, "bash": 500}
    assert shown["latency"]["tool_ms"] == 10 * MINUTE + 500  # which stays DSH's own figure


@pytest.mark.parametrize(
    ("day", "factor"), [("2027-02-09", 1), ("2027-05-03", 1), ("2027-10-05", 1), ("2027-03-09", 2)]
)
def test_a_public_holiday_has_no_peak_hours(home, day, factor):
    log = home.writer("a")
    log.clock = int(datetime.fromisoformat(f"{day}T02:00").replace(tzinfo=UTC).timestamp() * 1000)
    log.exchange("One", "Done", usage(1_000_000, 0, 0))
    assert home.listed()["a"]["cost"]["amount"] == pytest.approx(0.15 * factor)


def test_a_warm_command_does_not_import_the_holidays(home, monkeypatch):
    log = home.writer("a")
    log.clock = int(datetime(2027, 3, 9, 2, tzinfo=UTC).timestamp() * 1000)
    log.exchange("One", "Done", SPENT)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")

    def imports_them():
        process = home.spawn("usage", "--json", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        return bool(re.search(r"\| +holidays\.", process.communicate()[1]))

    assert (imports_them(), imports_them()) == (True, False)
