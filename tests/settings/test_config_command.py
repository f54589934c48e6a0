"""The `config` and `completion` commands."""

import shutil
import subprocess

import pytest

from dsh_tui import settings
from dsh_tui.cli.command_list import COMMANDS
from dsh_tui.units import DAY

TOKEN = "t0k" * 8
URL = f"http://127.0.0.1:3080/?token={TOKEN}"


def test_a_change_keeps_comments_order_and_line_ends(home):
    before = '# Mine\r\n[cleanup]\r\nmain_idle = "7d"  # a week\r\n\r\n# Last\r\n[display]\r\ntheme = "light"\r\n'
    home.config.write_bytes(before.encode())
    assert home.run("config", "main_idle", "2 weeks")[0] == 0
    assert home.config.read_bytes().decode() == before.replace("7d", "2 weeks")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "cleanup.auto = true",
        'cleanup.auto = true\ndisplay.theme = "light"\ncleanup.dry_run = true\n',
        "cleanup = { auto = true }",
        '[cleanup]\nauto = true\n[cost]\ncurrency = "CNY"\n[[cost.prices]]\nmodel = "m"\nusd = [1, 2, 3]',
        '[[cost.prices]]\nmodel = "m"\nusd = [1, 2, 3]\n[cleanup]\nauto = true\n[cost]\ncurrency = "CNY"',
        'cost.currency = "CNY"\n[cleanup]\nauto = true',
    ],
)
@pytest.mark.parametrize(
    ("key", "typed"),
    [
        ("cleanup.main_idle", "1d"),
        ("cost.holidays", "2027-02-09"),
        ("cost.prices", '[{model = "x", usd = [1, 2, 3]}]'),
        ("alerts.command", 'jq -r ".message" >> C:\\log'),
    ],
)
def test_any_layout_takes_a_change_and_a_reset_with_the_rest_unharmed(home, text, key, typed):
    def others():
        return {name: value for name, value in settings.written(home.config).items() if name != key}

    home.config.write_text(text)
    before = others()
    home.json("config", key, typed)
    assert getattr(settings.load(home.config), key.partition(".")[2]) != settings.SETTINGS[key].default
    assert key in settings.written(home.config)
    assert others() == before
    home.json("config", key, "--reset")
    assert settings.written(home.config) == before


def test_a_value_can_follow_an_equals_sign(home):
    home.json("config", "main_idle=3d")
    assert settings.load(home.config).main_idle == 3 * DAY
    assert home.run("config", "cleanup.main_idle")[1] == "3d\n"


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (("main_idle", "7"), 2),
        (("main_idel", "7d"), 2),
        (("theme", "neon"), 2),
        (("keys.archve", "z"), 2),
        (("keys.pin", "hyper+z"), 2),
        (("keys.pin", "z"), 2),
        (("auto", "on", "--reset"), 2),
        (("auto", "on", "--read-only"), 3),
        (("auto", "on", "--dry-run"), 0),
    ],
)
def test_what_is_refused_or_rehearsed_leaves_the_file(home, words, status):
    home.config.write_text('keys.archive = "z"')
    assert home.run("config", *words)[0] == status
    assert home.config.read_text() == 'keys.archive = "z"'


def test_a_faulty_file_is_listed_and_can_be_mended(home):
    home.config.write_text("cleanup = 3\n[dispaly]\ntheme = 'light'\n")
    status, out, err = home.run("config")
    assert (status, "cleanup.main_idle" in out, "cleanup is not a setting" in err) == (2, True, True)
    assert "must be a section" in home.json("config", "auto", "on", status=2)["error"]["message"]
    assert "not in force yet: dispaly.theme" in home.run("config", "cleanup", "--reset")[2]
    home.json("config", "dispaly.theme", "--reset")
    assert home.json("config")["settings"]["display.theme"] == "dark"


def test_a_section_and_the_keys_can_be_listed(home):
    home.json("config", "keys.archive", "z")
    keys = home.json("config", "keys")["settings"]
    assert (keys["keys.archive"], keys["keys.help"]) == ("z", "?")
    assert set(home.json("config", "dsh")["settings"]) == {"dsh.url", "dsh.program", "dsh.timeout"}


@pytest.mark.parametrize("key", ["dsh.url", "dsh.uri", "url", "cleanup.auto", "dsh.program", "dsh.timeout"])
@pytest.mark.parametrize("json", [(), ("--json",)])
def test_the_urls_token_is_never_shown_even_if_misplaced(home, key, json):
    printed = [home.run("config", key, URL, *json), home.run("config", f"{key}={URL}", *json), home.run("config", URL)]
    home.config.write_text(f'{key} = "{URL}"')
    printed += [home.run("config", *json), home.run("config", key, *json), settings.shown(home.config)]
    assert TOKEN not in str(printed)


def test_the_file_is_private_and_a_link_to_it_stays_a_link(home, tmp_path):
    home.config.unlink()
    (real := tmp_path / "dotfile.toml").touch()
    home.config.symlink_to(real)
    home.json("config", "dsh.url", URL)
    assert home.config.is_symlink()
    assert (settings.load(real).url, real.stat().st_mode & 0o777) == (URL, 0o600)


@pytest.mark.parametrize("shell", ["bash", "zsh", "tcsh"])
def test_completion_knows_every_command(home, shell):
    script = home.run("completion", shell)[1]
    assert [name for name in COMMANDS if name not in script] == []


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_an_option(home):
    typing = """COMP_WORDS=(dsh-tui handoff --reo); COMP_CWORD=2; _shtab_dsh_tui; echo "${COMPREPLY[@]}" """
    script = home.run("completion", "bash")[1] + typing
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == ["--reopen"]
