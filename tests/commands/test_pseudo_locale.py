"""With every translated letter two cells wide, no command prints English or a crooked table."""

import re
import shlex
import shutil
from itertools import pairwise

import pytest

from dsh_tui import settings, units
from dsh_tui.api import GROUPINGS
from dsh_tui.cli.command_list import COMMANDS
from dsh_tui.cli.main import main
from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.language import PSEUDO_VARIABLE
from dsh_tui.text import cells
from tests.commands.pseudo_locale import english_in, furnish, pseudo_locale

READING = [
    "list",
    "list --archived",
    "list 没有",
    "list state:errored",
    "status",
    "show 101",
    "show 102",
    "show 103",
    "show 104",
    "show 105",
    "show 106",
    "show 107",
    "usage",
    "usage --by week --since 7d",
    "usage --by project",
    "usage --by model",
    "usage --by session,hour 标题",
    "usage --heatmap",
    "usage --markdown --since 90d",
    "prices",
    "prices set 模型 --free",
    "search 问题",
    "search 问题 --limit 1",
    "search 没有",
    "export 101 --output 甲",
    "export 105 --output 甲",
    "handoff 101 --output 甲",
    "handoff 101 --output 甲 --dry-run",
    "doctor",
    "doctor 101",
    "log",
    "watch --once --dry-run",
    "watch --once --no-cleanup",
]
CHANGING = [
    "move 101 --to / --dry-run",
    "pin 101",
    "unpin 101",
    "archive 101",
    "archive 101 --dry-run",
    "archive --filter 标题",
    "restore 107",
    "delete 101 --yes",
    "delete --archived --dry-run",
    "prune",
    "prune --dry-run",
    "prune --group records",
    "prune --group largest --dry-run",
    "vacuum --all",
    "vacuum --all --no-backup --dry-run",
    "vacuum --purge-backups --yes",
    "doctor --repair",
    "doctor --repair --dry-run",
    "undo",
    "config cleanup.main_idle 3d",
    "config cleanup.main_idle --reset",
    "config cleanup.archive_retention 1d --dry-run",
    "config cleanup.main_idle",
]
MISTAKES = [
    "命令",
    "show",
    "show 9",
    "show 10",
    "list --选项",
    "list age>",
    "list size>甲",
    "usage --by 年",
    "usage --by day --by week",
    "usage --since 某天",
    "usage --since 2027-02 --until 2027-01",
    "undo 甲",
    "undo 99",
    "archive",
    "archive 9",
    "restore 9",
    "delete",
    "delete 101",
    "pin 101 --read-only",
    "move 101",
    "move --to .",
    "move 101 --to /无",
    "move --from /无 --to .",
    "vacuum",
    "doctor --fix 甲",
    "doctor 101 --fix 甲",
    "handoff 101",
    "handoff 101 --agent --output -",
    "config --reset",
    "config cleanup.main_idle 甲",
    "config cleanup.auto 甲",
    "config cleanup.nothing 1",
    "watch --cleanup --no-cleanup",
    "list --demo",
    "",
]


@pytest.fixture
def furnished(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    furnish(home)
    return home


@pytest.fixture
def pseudo(monkeypatch):
    with pseudo_locale(monkeypatch):
        yield


def test_the_check_notices_english(furnished):
    assert english_in(furnished.run("status")[1])


def test_every_command_is_tried():
    assert {line.split()[0] for line in READING + CHANGING} >= COMMANDS.keys() - {"completion", "serve"}


@pytest.mark.parametrize("line", READING + CHANGING)
def test_a_command_says_nothing_in_english(furnished, pseudo, line):
    status, out, err = furnished.run(*shlex.split(line))
    assert status in (0, 1) and (out or err)
    assert english_in(out + err) == set(), out + err
    assert english_in(furnished.run("log")[1]) == set()


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_is_not_told_in_english(furnished, pseudo, line):
    status, out, err = furnished.run(*shlex.split(line))
    assert status and err
    typed = (*GROUPINGS, "age", "size", "int", *COMMANDS)
    assert english_in(out + err, typed) == set(), out + err


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_help_is_translated_and_fits(pseudo, capfd, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    out = capfd.readouterr().out
    explained, _, _ = out.rpartition("\n\n")  # the examples are typed as they stand
    assert english_in(explained, COMMANDS) == set()
    assert [line for line in explained.splitlines() if line.startswith("  ") and cells(line) > 80] == []


def test_every_setting_is_explained_in_the_language(home, pseudo):
    lines = home.run("config")[1].splitlines()[1:] + home.run("config", "keys")[1].splitlines()[1:]
    assert len(lines) == len(settings.SETTINGS) + len(ACTIONS)
    assert english_in("\n".join(line.partition("  # ")[2] for line in lines)) == set()


def gaps_of(line, width):
    """The cells in which the line is blank."""
    by_cell = "".join(character * cells(character) for character in line).ljust(width)
    return {at for at, character in enumerate(by_cell) if character == " "}


@pytest.mark.parametrize("width", [80, 120, 200])
@pytest.mark.parametrize("line", ["list", "list --archived", "usage", "usage --by project", "log"])
def test_a_table_keeps_its_columns(furnished, pseudo, monkeypatch, line, width):
    monkeypatch.setenv("COLUMNS", str(width))
    table = furnished.run(*line.split())[1].partition("\n\n")[0].splitlines()
    header, *rows = table[:-1] if line.startswith("list") else table
    assert rows and max(map(cells, (header, *rows))) <= width
    blank = set.intersection(*(gaps_of(each, width) for each in (header, *rows)))
    titles = list(re.finditer(r"\S+(?: \S+)*", header))
    for left, right in pairwise(titles):
        between = range(cells(header[: left.end()]), cells(header[: right.start()]))
        assert any({at, at + 1} <= blank for at in between), f"no gap between {left[0]} and {right[0]}"


def test_a_report_keeps_its_frame(furnished, pseudo):
    lines = furnished.run("show", "104")[1].splitlines()
    assert {cells(line) for line in lines if "──" in line} == {72}
    assert max(map(cells, lines)) == 72


FOR_SCRIPTS = [f"{line} --json" for line in (*READING, *CHANGING, *MISTAKES, "config", "completion zsh")]


@pytest.mark.parametrize("line", [*FOR_SCRIPTS, "usage --csv", "export 101", "handoff 101 --output -"])
def test_what_scripts_read_is_the_same_in_every_language(furnished, pseudo, monkeypatch, tmp_path, line):
    now = units.now()
    monkeypatch.setattr(units, "now", lambda: now)
    pristine = tmp_path / "pristine"
    shutil.copytree(furnished.root, pristine)

    def answer(language):
        monkeypatch.setenv(PSEUDO_VARIABLE, language)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"cache{language}"))  # which remembers a vacuum
        shutil.rmtree(furnished.root)
        shutil.copytree(pristine, furnished.root)
        furnished.config.write_text("")
        (tmp_path / "甲").unlink(missing_ok=True)
        status, out, _ = furnished.run(*shlex.split(line))
        return status, out

    assert answer("1") == answer("")
