import os
import random
import re
from pathlib import Path

import pyte
import pytest
from rich.cells import cell_len
from textual.color import Color

from dsh_tui.demo.writer import Call, LogWriter, usage
from dsh_tui.display.actions import ACTIONS, GROUPS
from dsh_tui.display.appearance import load_palette, theme_files
from dsh_tui.display.lines import cells
from dsh_tui.ui.output_diff import Mirror
from dsh_tui.units import DAY, HOUR

SNAPSHOTS = Path(__file__).with_name("snapshots")
NOW = 1_798_891_200_000  # 2027-01-02 12:00 UTC
NOISE = "[bold]x[/] [/nope] [@click=app.quit]y \x1b[31m \x1b[2J \x1b]0;t\x07 \x9b1m \r\x08\u202e \ud83d 中文 👩‍💻"
TOUR = (
    "enter",
    "]",
    "]",
    "]",
    "]",
    "escape",
    "h",
    "escape",
    "2",
    "b",
    "b",
    "b",
    "3",
    "4",
    "5",
    "d",
    "escape",
    ",",
    "?",
    ":",
)


def furnish(home):
    """Plain logs with fixed times, so that every figure on screen is the same each run."""
    cast = (("Audit every module", 12, HOUR), ("修复日志解析", 3, 2 * DAY), ("Release checklist", 5, 9 * DAY))
    for index, (title, turns, age) in enumerate(cast):
        writer = LogWriter(home.sessions, f"s{index}", NOW - age, compressed=False)
        writer.window = 100_000
        writer.title(title)
        for turn in range(turns):
            calls = [Call("read", {"file_path": f"src/{n}.py"}, "print()\n" * 40) for n in range(1 + turn % 3)]
            writer.exchange(f"Look at part {turn}", "It is sound.", usage(2000, 15_000 * (turn % 5), 300), calls)
            if turn % 5 == 4:
                writer.compact("So far, so good.", 50_000, usage(900, 60_000, 200))
        writer.backdate()


@pytest.mark.parametrize(
    ("name", "size", "keys", "ready"),
    [
        ("list-80x24", (80, 24), "", "Release"),
        ("list-60x16", (60, 16), "", "Release"),
        ("list-160x48", (160, 48), "", "step 24"),
        ("overview-80x24", (80, 24), "enter", "24.0s"),
        ("trends-200x60", (200, 60), "]", "turn 12"),
        ("steps-80x24", (80, 24), "enter ] ]", "12.2"),
        ("transcript-80x24", (80, 24), "t", "It is sound"),
        ("usage-80x24", (80, 24), "2", "2027-01-02"),
        ("cleanup-80x24", (80, 24), "3", "main_idle"),
        ("delete-80x24", (80, 24), "D", "no way back"),
    ],
)
def test_layout(home, app_on, monkeypatch, name, size, keys, ready):
    """Run with UPDATE_SNAPSHOTS=1 to accept a change."""
    furnish(home)
    monkeypatch.setenv("HOME", str(home.root.parent))
    snapshot = SNAPSHOTS / f"{name}.txt"

    async def journey(user):
        await user.press(*keys.split())
        await user.see(ready)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await user.pilot.pause(1)
            snapshot.write_text(user.text + "\n", "utf-8")
        await user.until(lambda: user.text + "\n" == snapshot.read_text("utf-8"))

    app_on(journey, size, clock=lambda: NOW)


async def tour(user):
    for key in TOUR:
        await user.press(key)
        await user.pilot.pause(0.1)
        yield user.app.screen._compositor.render_strips()


@pytest.mark.parametrize("size", [(60, 16), (200, 60), (20, 5)])
def test_hostile_text_stays_text_and_every_line_keeps_its_width(home, app_on, size):
    writer = home.writer(f"id{NOISE[:30]}", age=30 * DAY, cwd=f"/srv/{NOISE[:40]}")
    writer.model = NOISE
    writer.title(NOISE)
    writer.exchange(NOISE, NOISE, usage(5, 0, 5), [Call(NOISE, {"command": NOISE}, NOISE)])
    writer.event(NOISE[:12], {})
    writer.backdate()

    async def journey(user):
        await user.press("p")
        await user.finish()
        async for strips in tour(user):
            for strip in strips:
                assert not re.search("[\x00-\x1f\x7f-\x9f\u202e\ud800-\udfff]", strip.text), strip.text
                assert cell_len(strip.text) == size[0] and not any(each.style and each.style.link for each in strip)

    app_on(journey, size)


def test_ascii_mode_draws_nothing_else(home, app_on):
    furnish(home)
    home.config.write_text('[display]\nglyphs = "ascii"\n')

    async def journey(user):
        await user.press("space", "k", "D")
        await user.see("no way back")
        assert user.text.translate(dict.fromkeys(map(ord, "修复日志解析"))).isascii()
        await user.press("escape", "escape")
        async for _ in tour(user):
            assert user.text.translate(dict.fromkeys(map(ord, "修复日志解析"))).isascii(), user.text

    app_on(journey, (160, 48), clock=lambda: NOW)


def luminance(colour):
    linear = [c / 12.92 if c <= 0.03928 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


@pytest.mark.parametrize("name", ["dark", "light", "colorblind"])
def test_all_text_has_a_contrast_of_four_and_a_half(home, name):
    palette = load_palette(name, home.config)
    for ink in ("text", "muted", "accent", "second", "good", "fair", "poor", "bad"):
        for paper in ("background", "surface", "selection"):
            darker, lighter = sorted((luminance(palette[ink]), luminance(palette[paper])))
            assert lighter / darker >= 4.5, (ink, paper)


def colours_on(user):
    segments = (each for strip in user.app.screen._compositor.render_strips() for each in strip)
    return {each.style.color.name for each in segments if each.style and each.style.color and each.text.strip()}


def test_themes_switch_live_and_users_add_their_own(home, app_on):
    furnish(home)
    dark = theme_files(home.config)["dark"].read_text()
    (home.config.parent / "themes").mkdir()
    (home.config.parent / "themes/mine.toml").write_text(re.sub(r'accent = ".*"', 'accent = "#123456"', dark))

    async def journey(user):
        await user.press("T")
        await user.until(lambda: load_palette("light", home.config)["text"] in colours_on(user))
        assert 'theme = "light"' in home.config.read_text()
        home.config.write_text('[display]\ntheme = "mine"\n')
        await user.until(lambda: "#123456" in colours_on(user))
        home.config.write_text('[display]\ntheme = "mien"\n')
        await user.see("Cleanup is paused: display.theme must be one of")
        assert "#123456" in colours_on(user)

    app_on(journey)


def test_settings_and_keys_change_in_the_app_without_a_restart(home, app_on):
    furnish(home)
    home.config.write_text('# mine\n[keys]\nsettings = "f2"\n[dsh]\nurl = "http://127.0.0.1:1/?token=hush"\n')

    async def journey(user):
        await user.press("f2")
        await user.see("cleanup.main_idle 7d", "(hidden)")
        assert "hush" not in user.text
        await user.press("j", "j", "j", "j", "enter", "ctrl+u", "7", "enter")
        await user.see("must be a duration with a unit")
        await user.press("backspace")
        await user.type("2 weeks")
        await user.press("enter")
        await user.see("cleanup.main_idle 2 weeks")
        await user.press("3")
        await user.see("families 14d", "No rule takes anything now")

    app_on(journey, (100, 40), clock=lambda: NOW)
    assert home.config.read_text().startswith("# mine")


def test_no_key_has_two_actions():
    keys = [key for action in ACTIONS.values() for key in action.keys.split()]
    assert len(keys) == len(set(keys)) and len(ACTIONS) == sum(len(group.actions) for group in GROUPS)


@pytest.mark.parametrize("seed", range(20))
def test_sending_only_the_changes_paints_the_same_picture(seed):
    rng, mirror = random.Random(seed), Mirror()
    colours = [f"{text};{ground}" for text in ("38;2;1;2;3", "38;5;9", "39") for ground in ("48;2;9;9;9", "49")]
    styles = ["", "1", "31", *(attributes + each for attributes in ("", "1;", "1;7;", "7;", "4;") for each in colours)]
    texts = ["ab", "abab", "a b", " ", "     ", "a   b", "  a", "日志", "e\u0301"]

    def run():
        style, text = rng.choice(styles), rng.choice(texts)
        return f"\x1b[{style}m{text}\x1b[0m" if style else text

    def picture(screen):
        """A space shows only its background, unless it is reversed or underlined."""
        rows = ([screen.buffer[y][x] for x in range(screen.columns)] for y in range(screen.lines))
        return [[c.bg if c.data == " " and not (c.reverse or c.underscore) else c for c in row] for row in rows]

    whole, thinned = pyte.Screen(50, 4), pyte.Screen(50, 4)
    lines = [[run() for _ in range(8)] for _ in range(4)]
    for _ in range(40):
        rng.choice(lines)[rng.randrange(8)] = run()
        padded = ["".join(line) + " " * (50 - cells(re.sub(r"\x1b.*?m", "", "".join(line)))) for line in lines]
        output = "\n".join(f"\x1b[{y};1H{line}" for y, line in enumerate(padded, 1))
        pyte.Stream(whole).feed(output)
        pyte.Stream(thinned).feed(mirror.changes(output))
        assert picture(thinned) == picture(whole) and thinned.cursor.attrs == whole.cursor.attrs
        assert mirror.changes(output) == ""
