"""One journey presses the key of every action, and sees what it does."""

import asyncio
import contextlib
import logging
import re

import pytest
from textual import events

from dsh_tui.display.actions import ACTIONS
from dsh_tui.errors import Refused
from dsh_tui.messages import msg
from dsh_tui.ui import debug_log
from dsh_tui.ui.app import Next
from dsh_tui.units import DAY, HOUR
from tests.cleanup.furnishing import tree

# An action, and what is then on the screen; or a key that is no action's, such as the answer to a question.
JOURNEY = [
    ("down", "╭─ Title of s01"),
    ("bottom", "╭─ Title of s39"),
    ("up", "╭─ Title of s38"),
    ("page_up", "╭─ Title of s21"),
    ("page_down", "╭─ Title of s38"),
    ("top", "╭─ Title of s00"),
    ("fold", "└ Title of child"),
    ("sort", "by state"),
    ("reverse", "by state, reversed"),
    ("pause", "· paused"),
    ("pause", "reversed ─"),
    ("mark", "1 marked"),
    ("mark_all", "41 marked"),
    ("mark_all", "s sort"),
    ("filter", "Filter words"),
    *"s05",
    "enter",
    ("copy", "clipboard: s05"),
    ("zoom", "Cost Size Age"),
    ("pane", "esc back"),
    ("next", "Steps per turn"),
    ("previous", "Uncached input"),
    ("transcript", "Answer 2"),
    "/",
    *"Answer",
    ("open", "2 of 2 matching"),
    ("next_match", "1 of 2 matching"),
    ("previous_match", "2 of 2 matching"),
    ("back", "G follow"),
    ("back", "/s05"),
    ("pin", "Pinned 1 session"),
    ("undo", "Unpinned 1 session"),
    ("vacuum", "Vacuum?"),
    "escape",
    ("delete", "Delete for good?"),
    "escape",
    ("move", "Move to the directory"),
    "escape",
    ("export", "Export to"),
    "escape",
    ("handoff", "not written yet"),
    ("edit", "edited"),
    ("agent", "Ask the agent?"),
    "escape",
    ("reopen", "Start a fresh session?"),
    "escape",
    ("sessions", "/s05"),
    ("archive", "Archived 1 session"),
    ("archived", "Archive · 1"),
    ("restore", "Restored 1 session"),
    ("usage", "By day"),
    ("group", "By week"),
    ("split", "By week and model"),
    ("heat_map", "peak hours cost"),
    ("price", "is now taken to cost"),
    "escape",
    ("measure", "Cost ·"),
    "w",
    "w",
    ("span", "the beginning to today"),
    ("cleanup", "main_idle"),
    ("run", "Archive?"),
    "escape",
    ("auto", "Turn on automatic cleanup?"),
    "escape",
    ("vacuum_all", "Vacuum?"),
    "escape",
    ("purge", "Nothing to purge"),
    ("log", "restore"),
    ("search", "Search every conversation"),
    *"answer",
    ("open", "81 hits"),
    ("in_tools", "prompts, answers and tools"),
    ("regex", "· regex ·"),
    ("match_case", "0 hits"),
    ("doctor", "No fault found"),
    ("settings", "cleanup.auto"),
    ("theme", "Theme:"),
    ("alert", "No session needs you"),
    ("help", "Where you were"),
    ("palette", "Commands"),
]
LEAVING = {"quit": None, "demo": Next.DEMO}
NEED_A_TERMINAL = {"repaint", "suspend"}  # test_terminal.py presses these


def key_of(action_id):
    return ACTIONS[action_id].keys.split()[0]


def test_no_action_is_left_out():
    pressed = {step[0] for step in JOURNEY if isinstance(step, tuple)}
    assert pressed | LEAVING.keys() | NEED_A_TERMINAL == ACTIONS.keys()


def test_each_key_does_what_it_says_and_the_debug_log_has_no_conversation(home, app_on, tmp_path, monkeypatch, caplog):
    for number in range(40):
        home.session(f"s{number:02}", age=HOUR + number * DAY // 2, turns=2, cwd=str(tmp_path), format=0)
    home.session("child", age=HOUR, parent="s00")
    monkeypatch.setenv("VISUAL", "true")
    monkeypatch.setattr("textual.app.App.suspend", lambda app: contextlib.nullcontext())
    caplog.set_level("DEBUG", "dsh_tui")

    async def journey(user):
        for step in JOURNEY:
            if isinstance(step, str):
                await user.press(step)
            else:
                await user.press(key_of(step[0]))
                await user.see(step[1])
            if not user.app.dialog:
                await user.finish()

    app_on(journey, (120, 24))
    assert "action vacuum_all" in caplog.text and "job Search took" in caplog.text
    assert not re.search(r"Title|Prompt|[Aa]nswer|s05", caplog.text)


def test_the_debug_log_goes_where_the_variable_says(tmp_path, monkeypatch):
    monkeypatch.setenv(debug_log.VARIABLE, str(tmp_path / "debug.log"))
    monkeypatch.setattr(logging.getLogger("dsh_tui"), "handlers", [])
    debug_log.start()
    debug_log.failed(Refused(msg("{title} is in use", title="A secret plan")))
    logging.getLogger("dsh_tui").handlers[0].close()
    assert (tmp_path / "debug.log").read_text().endswith("Refused: {title} is in use\n")


@pytest.mark.parametrize("action_id", LEAVING)
def test_a_key_leaves_the_app(app_on, action_id):
    async def journey(user):
        await user.press(key_of(action_id))
        await user.until(lambda: user.app.return_code == 0)
        assert user.app.return_value is LEAVING[action_id]

    app_on(journey)


def test_keys_that_arrive_at_once_each_find_what_the_one_before_left(home, app_on):
    for name in ("apple", "pear", "plum"):
        home.session(name)

    async def journey(user):
        burst(user, ["2", "1", "slash", *"pex", "backspace", *"ar", "enter", "p"])
        await user.see("Pinned 1 session")

    app_on(journey)
    assert list(home.listed("is:pinned")) == ["pear"]


def test_a_key_given_to_another_action_is_taken_from_its_own(home, app_on):
    home.session("s")
    home.config.write_text('[keys]\npin = "d"\nusage = ","')

    async def journey(user):
        await user.press("p")
        await asyncio.sleep(0.2)
        assert not user.app.jobs.awaited and "Pinned" not in user.words
        await user.press("d")
        await user.see("Pinned 1 session")
        await user.press(",")
        await user.see("By day")
        await user.press(":", *"doctor", "enter")
        await user.see("No fault found")

    app_on(journey)


@pytest.mark.parametrize("action_id", ["pin", "archive", "delete", "move", "vacuum"])
def test_a_change_with_no_row_under_the_cursor_touches_nothing(home, app_on, action_id):
    home.session("s", format=0)
    before = tree(home.sessions)

    async def journey(user):
        await user.press("/", "z", "z", "enter", key_of(action_id))
        await user.finish()
        assert user.app.dialog is None

    app_on(journey)
    assert tree(home.sessions) == before and home.json("log")["entries"] == []


def test_loose_logs_can_be_read_and_a_change_is_refused_with_the_reason(home, app_on):
    log = home.session("s").path

    async def journey(user):
        await user.press("t")
        await user.see("Answer 1")
        await user.press("a")
        await user.see("not a DSH home")
        await user.press("3")
        await user.see("nothing can be changed here")
        await user.press("A")
        await user.see("cannot be shown from loose logs")

    app_on(journey, root=log)


def burst(user, keys):
    for key in keys:
        user.app.post_message(events.Key(key, key if len(key) == 1 else None))


def test_questions_come_one_at_a_time_and_each_is_deaf_at_first(home, app_on):
    for name in ("a", "b", "c"):
        home.session(name)

    async def journey(user):
        await user.press("D")
        await user.answer("escape")
        await user.finish()
        burst(user, "DjD")
        await user.until(lambda: user.app.dialog)
        await asyncio.sleep(0.5)
        assert len(user.app.screen_stack) == 2
        burst(user, "yy")
        await user.see("2 in DSH")
        await user.answer("escape")
        await user.finish()

    app_on(journey, (160, 24))
    assert len(home.listed()) == 2


def test_a_question_waits_for_the_typing_to_end(home, app_on):
    home.session("a", format=0, turns=9)

    async def journey(user):
        burst(user, ["V", "slash"])
        for _ in range(15):
            await user.press("y")
            await asyncio.sleep(0.1)
        assert user.app.dialog is None and "y" * 15 in user.text
        await user.press("escape")
        await user.see("Vacuum?")
        await user.answer("escape")
        await user.finish()

    app_on(journey)
    assert home.json("log")["entries"] == []


def test_undo_waits_for_the_change_that_was_ordered_before_it(home, app_on):
    home.session("a")
    home.session("b", age=2 * DAY)

    async def journey(user):
        await user.press("p")
        await user.finish()
        burst(user, "jau")
        await user.see("Restored 1 session")

    app_on(journey)
    assert (len(home.listed()), list(home.listed("is:pinned"))) == (2, ["a"])


def test_a_paste_keeps_its_place_among_the_keys(home, app_on):
    home.session("a")

    async def journey(user):
        burst(user, "f")
        user.app.post_message(events.Paste("Answer\n"))
        burst(user, ["enter"])
        await user.see("Answer · 1 hit")

    app_on(journey)


def test_a_question_takes_escape_and_enter_wherever_their_actions_went(home, app_on):
    home.session("a")
    home.config.write_text('[keys]\nback = "backspace"\nopen = "l"\nquit = "f10"')

    async def journey(user):
        for key in ("escape", "enter", "f10"):
            await user.press("D")
            await user.answer(key)
            await user.finish()
        assert user.app.return_code is None

    app_on(journey)
    assert len(home.listed()) == 1
