"""Settings files as people write them."""

import re
from datetime import date
from pathlib import Path

import pytest

from dsh_tui import settings
from dsh_tui.display.appearance import ROLES, check_appearance
from dsh_tui.errors import BadSettings
from dsh_tui.units import DAY, HOUR, MINUTE

MANUAL = Path(__file__).parents[2] / "docs" / "settings.md"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.toml"


@pytest.fixture
def load(path):
    def written(text):
        path.write_bytes(text.encode())
        return settings.load(path)

    return written


def test_no_file_gives_defaults_that_clean_nothing_by_themselves(path):
    chosen = settings.load(path)
    assert (chosen.auto, chosen.auto_vacuum, chosen.archive_retention) == (False, False, None)
    assert (chosen.one_shot_idle, chosen.main_idle, chosen.max_sessions) == (3 * MINUTE, 7 * DAY, 400)


@pytest.mark.parametrize(
    ("key", "written", "meant"),
    [
        ("cleanup.main_idle", '"2 Weeks"', 14 * DAY),
        ("cleanup.main_idle", '"1h 30m"', 90 * MINUTE),
        ("cleanup.main_idle", '" 1.5 days "', 36 * HOUR),
        ("cleanup.main_idle", '"７天"', 7 * DAY),
        ("cleanup.main_idle", '"Never"', None),
        ("cleanup.main_idle", "false", None),
        ("cleanup.max_sessions", '"1,000"', 1000),
        ("cleanup.max_sessions", '"never"', 0),
        ("cleanup.auto", '"Yes"', True),
        ("cleanup.auto", '"false"', False),
        ("cleanup.auto", "1", True),
        ("cost.currency", '"cny"', "CNY"),
        ("cost.holidays", "2027-02-09", (date(2027, 2, 9),)),
        ("cost.holidays", '["2027-02-09"]', (date(2027, 2, 9),)),
        ("dsh.url", '"dsh web: http://127.0.0.1:3080/"', "http://127.0.0.1:3080/"),
    ],
)
def test_values_are_read_as_meant(load, key, written, meant):
    assert getattr(load(f"{key} = {written}"), key.partition(".")[2]) == meant


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cleanup.main_idle = 7", "cleanup.main_idle must be a duration with a unit.*not 7"),
        ("cleanup.main_idle = 0", "cleanup.main_idle must be a duration with a unit"),
        ('cleanup.main_idle = "-3d"', "cleanup.main_idle must be"),
        ('cleanup.archive_retention = "0s"', 'cleanup.archive_retention must be at least "1d"'),
        ("cleanup.max_sessions = -1", "cleanup.max_sessions must be a whole number"),
        ("cleanup.max_sessions = true", "cleanup.max_sessions must be a whole number"),
        ('cleanup.max_sessions = "1,5"', "cleanup.max_sessions must be a whole number"),
        ('[cleanup]\nmain-idle = "1d"', "did you mean cleanup.main_idle"),
        ("[claenup]\nauto = true", "claenup.auto is not a setting; did you mean cleanup.auto"),
        ("auto = true", "did you mean cleanup.auto"),
        ("[cleanup.auto]\non = true", "cleanup.auto must be true or false"),
        ("[cleanup]\nmain_idle = 7d", "line 2"),
        ('[[cost.prices]]\nmodel = "m"', "m has no price"),
        ('[[cost.prices]]\nmodel = "m"\nusd = [1, 2]', r"cost.prices must be .*\[hit, miss, output\]"),
        ("keys.pin = true", "keys.pin must be keys"),
    ],
)
def test_a_bad_value_names_its_key_and_what_is_allowed(load, text, message):
    with pytest.raises(BadSettings, match=message):
        load(text)


def test_a_file_saved_on_windows(load):
    assert load("\ufeff# 设置\r\n[cleanup]\r\nauto = true\r\n").auto


def test_keys_can_be_a_list_or_a_digit(load):
    assert load('[keys]\npin = ["z", "f2"]\nlog = 9').keys == {"pin": "z f2", "log": "9"}


def test_the_last_good_settings_stay_in_force(path):
    path.write_text('cleanup.main_idle = "1d"')
    file = settings.SettingsFile(path)
    assert not file.reload()
    path.write_text('cleanup.main_idle = "one day"')
    assert file.reload()
    assert not file.reload()
    assert (file.current.main_idle, "cleanup.main_idle" in str(file.error)) == (DAY, True)
    path.write_text('cleanup.main_idle = "48h"')
    assert file.reload()
    assert (file.current.main_idle, file.error) == (2 * DAY, "")


def test_an_editor_halfway_through_saving_does_not_bring_the_default_rules(path, monkeypatch):
    path.write_text('cleanup.main_idle = "never"')
    file = settings.SettingsFile(path)
    path.unlink()
    monkeypatch.setattr("time.sleep", lambda _: path.write_text('cleanup.main_idle = "90d"'))
    file.reload()
    assert file.current.main_idle == 90 * DAY


def test_a_file_out_of_reach_is_not_taken_for_none(path):
    path.symlink_to(path.with_name("unmounted"))
    assert "cannot be read" in str(settings.SettingsFile(path).error)
    path.with_name("plain").touch()
    assert "cannot be read" in str(settings.SettingsFile(path.with_name("plain") / "config.toml").error)


def test_a_theme_that_is_added_later_clears_the_error(path):
    path.write_text('display.theme = "mine"')
    file = settings.SettingsFile(path, lambda chosen: check_appearance(chosen, path))
    assert "display.theme must be one of" in str(file.error)
    (path.parent / "themes").mkdir()
    (path.parent / "themes" / "mine.toml").write_text("".join(f'{role} = "cyan"\n' for role in ROLES))
    assert file.reload()
    assert (file.current.theme, file.error) == ("mine", "")


def test_the_variable_comes_before_the_files_url(load, monkeypatch):
    chosen = load('dsh.url = "http://127.0.0.1:1/"')
    monkeypatch.setenv(settings.URL_VARIABLE, "http://127.0.0.1:2/")
    assert chosen.web_url == "http://127.0.0.1:2/"


def test_the_manual_gives_every_setting_with_its_default_and_every_role():
    text = MANUAL.read_text()
    rows = dict(re.findall(r"^\| `(\w+\.\w+)` \| `(.*?)` \|", text, re.MULTILINE))
    assert rows == {key: settings.as_toml(setting.default) for key, setting in settings.SETTINGS.items()}
    assert [role for role in ROLES if f"\n{role} = " not in text] == []


def test_the_manuals_examples_are_valid(load, path):
    *examples, theme = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (path.parent / "themes").mkdir()
    (path.parent / "themes" / "dusk.toml").write_text(theme)
    for example in [*examples, 'display.theme = "dusk"']:
        check_appearance(chosen := load(example), path)
        assert chosen != settings.DEFAULTS
