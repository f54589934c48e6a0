"""The screen keeps up with the log, the clock and other terminals, and asks before cleanup is let loose."""

import asyncio
import subprocess

import pytest

from dsh_tui import units
from dsh_tui.demo.writer import Call, usage
from dsh_tui.doctor import diagnose
from dsh_tui.ui import launch
from dsh_tui.units import DAY
from tests.cleanup import damage
from tests.cleanup.furnishing import configure

SPENT = usage(100, 900, 50)


async def elsewhere(home, *words):
    """In another terminal."""
    await asyncio.to_thread(home.spawn(*words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait)


@pytest.mark.parametrize("keys", [["A"], [",", "enter"], [":", *"auto", "enter"]])
def test_every_way_of_turning_cleanup_on_shows_what_it_would_delete(home, app_on, monkeypatch, keys):
    home.session("old", age=400 * DAY)
    long_ago = units.now() - 300 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(units, "now", lambda: long_ago)
        home.json("archive", "old")
    configure(home, archive_retention="90d")
    written = home.config.read_text()

    async def journey(user):
        await user.press(keys[0])
        await user.pilot.pause(0.2)
        await user.press(*keys[1:])
        await user.see("Turn on automatic cleanup?", "Title of old", "There is no way back")
        await user.answer("escape")
        await user.finish()

    app_on(journey)
    assert (home.config.read_text(), list(home.listed("--archived"))) == (written, ["old"])


def test_the_next_match_survives_a_log_that_was_cut(home, app_on):
    log = home.session("s", turns=9)
    damage.bad_frame(log.path)

    async def journey(user):
        await user.press("t", "/")
        await user.type("Answer")
        await user.press("enter")
        await user.see("matching entries")
        await elsewhere(home, "doctor", "s", "--fix", "cut")
        await user.lose_sight_of("Answer 9")
        await user.press("n", "n", "N")
        await user.see("Answer 1")

    app_on(journey)


def test_a_hit_is_shown_without_running_its_regular_expression_on_the_screens_thread(home, app_on):
    home.writer("s").exchange("needle\n" + "a" * 60 + "!", "Done", SPENT)

    async def journey(user):
        await user.press("f")
        await user.type("needle|(a+)+$")
        await user.press("enter", "R")
        await user.see("1 hit")
        await user.press("enter")
        await user.see("1 of 1 matching entries", "aaaa!")

    app_on(journey)


@pytest.mark.parametrize("read_only", [False, True])
def test_the_log_shows_a_refusal_made_elsewhere(home, app_on, hold, read_only):
    hold(home.session("s"))
    home.json("pin", "s")

    async def journey(user):
        await user.press("5")
        await user.see("pin")
        await asyncio.sleep(2.5)  # until nothing else would have it read the journal again
        await elsewhere(home, "archive", "s")
        await user.see("refused")

    app_on(journey, read_only=read_only)


def test_the_usage_period_moves_on_at_midnight(home, app_on):
    home.session("s")
    home.config.write_text('[display]\nrefresh = "1s"')
    now = [units.now()]

    async def journey(user):
        await user.press("2")
        await user.see(f"{units.local(now[0] - 29 * DAY, '%Y-%m-%d')} to today")
        now[0] += DAY
        await user.see(f"{units.local(now[0] - 29 * DAY, '%Y-%m-%d')} to today")

    app_on(journey, clock=lambda: now[0])


def test_leaving_help_does_not_run_the_doctor_again(home, app_on, monkeypatch):
    home.session("s")
    examined, examine = [], diagnose.examine
    monkeypatch.setattr(diagnose, "examine", lambda log: examined.append(log) or examine(log))

    async def journey(user):
        await user.press("d")
        await user.see("No fault found")
        await user.press("?", "escape")
        await user.finish()

    app_on(journey)
    assert len(examined) == 1


def test_the_last_entry_unfolds_into_sight(home, app_on):
    log = home.session("s", turns=9)
    log.start_turn("Go")
    log.answer(SPENT, calls=[Call("bash", {}, "\n".join(f"row {number}." for number in range(12)))])
    log.end_step()
    log.flush()

    async def journey(user):
        await user.press("t")
        await user.see("row 1.")
        await user.press("enter")
        await user.see("row 0.", "row 11.")

    app_on(journey)


def test_totals_searches_and_exports_name_a_log_that_is_not_read_whole(home, app_on, tmp_path):
    damage.bad_frame(home.session("s", turns=4, title="Hurt").path)

    async def journey(user):
        await user.see("1 not read whole", "≥")
        await user.press("e", "ctrl+u")
        await user.type(str(tmp_path / "s.jsonl"))
        await user.press("enter")
        await user.see("It is incomplete")
        await user.press("2")
        await user.see("Not read whole: Hurt")
        await user.press("f", "x", "enter")
        await user.see("0 hits", "Not read whole: Hurt")

    app_on(journey)


def test_a_key_that_does_not_apply_says_where_it_does(home, app_on):
    home.session("s")

    async def journey(user):
        await user.press("B")
        await user.see("does not apply here. First open the handoff: press h")

    app_on(journey)


def test_the_demo_takes_keys_that_are_given_as_a_list(home):
    home.config.write_text('[keys]\narchive = ["a", "f2"]')
    with launch.opened_demo(home.config, read_only=False) as app:
        assert app.state.keymap.keys("archive") == ["a", "f2"]
