"""With every translated letter two cells wide, no view shows English or breaks its frame."""

import re

import pytest

from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.language import choose_language
from dsh_tui.text import cells
from tests.commands.pseudo_locale import english_in, furnish, pseudo_locale

KEYS = re.compile(r"[A-Za-z]|esc|enter|space|pgup|pgdn|home|end|tab|shift|ctrl")
TYPED = set(re.findall("[a-z]+", "state running waiting idle stuck project model kind is pinned hidden orphan"))
TYPED |= {
    "flagged",
    "loaded",
    "age",
    "size",
    "tokens",
    "health",
    "context",
    "to",
    "cost",
    "provider",
    "USD",
    "usage",
    "md",
    "kB",
    "MB",
    "true",
    "false",
}
TOURS = {
    "list": "space space P s S o",
    "detail": "enter G ] ] ] ] enter /",
    "each state": "z j j j j j j z enter escape k enter escape k enter escape k enter escape k enter",
    "filter": "/ 没 有 enter",
    "usage": "2 w w w b b b b enter escape c /",
    "money": "2 w w w + H e escape $ enter",
    "cleanup": "3 x escape ] ] ] ] ]",
    "archive and log": "4 enter 5 enter escape j",
    "search": "f 问 题 enter i R C f 没 enter",
    "doctor": "d enter escape j enter escape x",
    "help": "? pagedown pagedown pagedown pagedown pagedown pagedown",
    "palette": ": up down",
    "changes": "G D escape V escape A escape p u X B ! y",
}


@pytest.fixture
def translated(home, monkeypatch):
    furnish(home)
    with pseudo_locale(monkeypatch):
        choose_language()
        yield


def untranslated(text, home):
    """A word that a frame or an ellipsis has cut, or a piece of a wrapped path, cannot be judged."""
    whole_words = re.sub(r"[!-~]*…|(?<=[│╮╯])[!-~]+|[!-~]+(?=[│╭╰])", " ", text)
    paths = " ".join(map(str, home.sessions.rglob("*")))
    return {word for word in english_in(whole_words, TYPED) if not KEYS.fullmatch(word) and word not in paths}


def check_frames(lines, width):
    assert {cells(line) for line in lines} == {width}
    for line in lines:
        assert line[0] not in "╭│╰" or line[-1] in "╮│┃╯ ", line


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
@pytest.mark.parametrize("tour", TOURS)
def test_a_view_is_translated_and_keeps_its_frame(home, translated, app_on, tour, size):
    async def journey(user):
        for key in TOURS[tour].split():
            await user.press(key)
            await user.until(lambda: user.app.dialog or not user.app.jobs.awaited)
            await user.pilot.pause(0.1)
            check_frames(user.lines, size[0])
            assert untranslated(user.text, home) == set(), user.text

    app_on(journey, size)


def test_the_settings_are_explained_in_the_language(translated, app_on):
    async def journey(user):
        await user.press(",")
        await user.see("cleanup.auto")
        check_frames(user.lines, 200)
        start = next(cells(line.partition("Ｍｅａｎｉｎｇ")[0]) for line in user.lines if "Ｍｅａｎｉｎｇ" in line)
        meanings = [line[start:] for line in user.lines if re.match(r"│ \w+\.\w", line)]
        assert len(meanings) > len(ACTIONS) and english_in("\n".join(meanings)) == set()

    app_on(journey, (200, 120))


def test_the_handoff_is_framed_in_the_language(home, translated, app_on):
    """The document itself is for the next agent, and stays English."""

    async def journey(user):
        await user.press("h")
        await user.see("ｎｏｔ ｗｒｉｔｔｅｎ")
        check_frames(user.lines, 80)
        assert untranslated("\n".join([user.lines[2], *user.lines[-2:]]), home) == set()

    app_on(journey)
