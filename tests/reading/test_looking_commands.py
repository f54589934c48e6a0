"""list, show and status, as a user types them."""

import os
import re
import subprocess

import pytest

from dsh_tui.cli.main import main
from dsh_tui.demo.writer import Call, usage
from dsh_tui.projection.health import assess
from dsh_tui.units import DAY, HOUR
from tests.reading.logs import SPENT, hold_lock

HOSTILE = "a\x1b]52;c;eA==\x07\x1b[2J\x9b1m\u202e\x00\x7f\r[/nope]\ud83d"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("", "big child new old"),
        ("CHECKOUT", "new"),
        ("修复：日志", "old"),
        ('"the checkout" fix', "new"),
        ("!checkout !kind:subagent", "big old"),
        ("state:err", "big"),
        ("state: errored", "big"),
        ("state：errored", "big"),
        ("C:\\work", "old"),
        ('!"cost>1" "fix the"', "new"),
        ("！checkout age>1w", "old"),
        ("kind:one-shot,fork", "child"),
        ("is:orphan", "child"),
        ("project:billing", "old"),
        ("project:C:\\work", "old"),
        ("age>7d", "old"),
        ("age > 7 days", "old"),
        ("age<2h size<1 MB", "new"),
        ("tokens>500k", "big"),
        ("tokens>500,000", "big"),
        ("health<80", "big"),
        ("health:healthy", "child new old"),
        ("context>=90%", "big"),
        ("!tokens＞500k", "child new old"),
        ("tokens≥500k", "big"),
        ("tokens ＜＝ 500k age》7d", "old"),
        ("“the checkout”", "new"),
        ('project:"billing","no such"', "old"),
        ('project:nothing、"billing"', "old"),
        ("project:C:/work/billing/", "old"),
        ('!"(state:idle)" !"web*"', "big child new old"),
    ],
)
def test_filters(home, typed, expected):
    home.session("new", HOUR, title="Fix the checkout")
    home.session("old", 9 * DAY, title="修复：日志", cwd="C:\\work\\billing")
    home.session("child", parent="gone", mode="one-shot")
    big = home.writer("big")
    big.start_turn("Go")
    big.answer(usage(900_000, 0, 0), "Done")
    big.end_turn("error", "SERVER")
    assert " ".join(sorted(home.listed(typed))) == expected


@pytest.mark.parametrize("typed", ["project:~/work", "project:~/work/", 'project:"~/work"', "~/work"])
def test_a_path_in_a_filter_can_begin_at_the_home_directory(home, typed):
    home.session("mine", cwd=os.path.expanduser("~/work"))
    home.session("other", cwd="/srv/work")
    assert (list(home.listed(typed)), list(home.listed(f"!{typed}"))) == (["mine"], ["other"])


@pytest.mark.parametrize("typed", ["state:asleep", "age>7", "size:5k", "health>many", "size>1,5MB"])
def test_a_bad_filter_says_what_is_allowed(home, typed):
    error = home.json("list", typed, status=2)["error"]
    assert re.match("[a-z]+", typed)[0] in error["message"]


@pytest.mark.parametrize(
    ("used", "window", "compactions", "cache_hit", "score", "tier"),
    [
        (300, 1000, 0, 1, 100, "healthy"),
        (650, 1000, 0, 1, 80, "healthy"),
        (2000, 1000, 0, 1, 60, "fair"),
        (2000, None, 9, 0.1, 40, "sub-healthy"),
        (0, 1000, 3, 1 - 2.5 / 60, 80, "healthy"),  # 79.5 rounds up
        (1000, 1000, 5, 0.5, 0, "unhealthy"),
    ],
)
def test_health(used, window, compactions, cache_hit, score, tier):
    health = assess(used, window, compactions, cache_hit)
    assert (health.score, health.tier) == (score, tier)


def test_unknown_figures_are_null(home):
    home.writer("a")
    shown = home.json("show", "a")
    assert (shown["state"], shown["health"], shown["cache_hit"], shown["model"]) == ("blank", None, None, None)
    assert shown["context"] == {"used": None, "window": None}
    assert home.run("show", "a")[0] == 0


def test_ids_by_their_start(home):
    for session_id in ("session-4f2a", "session-4f2ab", "4f9"):
        home.session(session_id)
    assert home.json("show", "4f2a")["id"] == "session-4f2a"
    assert home.json("show", "session-4f9")["id"] == "4f9"
    assert "ambiguous" in home.json("show", "4f", status=3)["error"]["message"]
    assert home.json("show", "zz", status=3)["error"]["code"] == "not-found"


def test_status_is_one_line(home):
    writer = home.session("a")
    writer.start_turn("Go")
    writer.answer(SPENT, calls=[Call("ask_user_question", {})])
    writer.flush()
    with hold_lock(writer):
        assert re.fullmatch(r"1 needs you · 1 in DSH, [\d.]+ k?B\n", home.run("status")[1])


@pytest.mark.parametrize("name", ["sessions", ".sessions"])
def test_a_sessions_root_stands_for_a_home(home, capfd, name):
    home.session("a")
    assert main(["list", "--json", "--home", str(home.sessions.rename(home.root / name))]) == 0
    assert '"id":"a"' in capfd.readouterr().out


@pytest.mark.parametrize("as_json", [(), ("--json",)])
@pytest.mark.parametrize(
    "words", [("list",), ("show", "a"), ("usage", "--by", "project"), ("usage", "--by", "model"), ("show", "\x1b[2J")]
)
def test_log_text_never_reaches_the_terminal_as_an_escape(home, words, as_json):
    writer = home.writer(HOSTILE, cwd=f"/{HOSTILE}")
    writer.model = HOSTILE
    writer.title(HOSTILE)
    writer.event(HOSTILE.encode(errors="ignore").decode()[-15:], {})
    writer.exchange(HOSTILE, HOSTILE, SPENT, [Call(HOSTILE, {}, HOSTILE)])
    writer.start_turn("Go")
    writer.end_turn("error", HOSTILE, HOSTILE)
    (writer.directory.parent / "\x1b[2J.jsonl").touch()
    _, out, err = home.run(*words, *as_json)
    assert "2J" in out + err
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", out + err)


@pytest.mark.parametrize(
    ("words", "also_unused"),
    [
        (("list",), ()),
        (("show", "a"), ()),
        (("status",), ("tomllib",)),
        (("list", "--help"), ("msgspec", "sqlite3", "zstandard")),
    ],
)
def test_a_small_command_imports_no_screen_and_no_pool(home, words, also_unused):
    home.session("a")
    home.config.unlink()
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    child = home.spawn(*words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    imported = {line.rpartition("|")[2].strip() for line in child.communicate()[1].splitlines()}
    assert (child.returncode, "argparse" in imported) == (0, True)
    assert imported.isdisjoint({"textual", "plotext", "watchfiles", "multiprocessing", *also_unused})


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["list", "!price>1"], '"price>1"'),
        (["list", "stat:crashed"], '"stat:crashed"'),
        (["list", "stat：crashed"], "not a field"),
        (["list", "price", ">", "1"], "not a field"),
        (["list", "last_active>7d"], "not a field"),
        *(
            (["delete", "--yes", "--filter", typed], says)
            for says, filters in {
                "not a field": ("!项目:webshop", "状态：crashed", "!状态：崩溃", "!размер>1"),
                "at most one !": (
                    *("!(state:crashed)", "!!state:idle", "!+cost:1", "!price≥1", "!project==web", "project:!web"),
                    *("!project:'web'", '!project:"a"b', "!project:a,state:idle", "!project~web", "!>1M"),
                ),
                "no wildcards": ("project:web*", "!model:*pro", "!*.py", "!project:^web"),
                "a comma separates": ("state:idle OR state:closed", "NOT state:idle", "!project:a|b"),
                "a path that begins": ("!project:.", "!project:../web", "!project:$HOME/web", "!project:~nobody9"),
                "lacks its value": ("!project:a, b",),
            }.items()
            for typed in filters
        ),
        (["list", "state>running"], "say state:running"),
        (["list", "state!=idle"], "say !state:idle"),
        (["list", "state: kind:fork"], "lacks its value"),
        (["list", "age>6M"], "months from minutes"),
        (["delete", "--filter", "age>"], "lacks its value"),
        (["delete", "--filter", " "], "needs a term"),
        (["usage", "--since", "6m"], "not a day"),
        (["usage", "--by", "day", "--by", "model"], "both day and model"),
        (["list", "--home", "elsewhere"], "--home takes one value"),
        (["--home", "elsewhere", "list"], "--home takes one value"),
        (["export", "a", "--output", ""], "not empty"),
        (["search", "-e", "[[:alpha:]]"], "no [:alpha:]"),
    ],
)
def test_what_would_be_misread_is_refused_with_the_cause(home, words, says):
    home.session("a")
    status, _, err = home.run(*words)
    assert (status, says in err) == (2, True), err


def test_a_bracket_in_a_set_is_searched_for_without_a_warning(home, recwarn):
    home.writer("a").exchange("See [this]", "Done", usage(1, 0, 1))
    assert (len(home.json("search", "-e", "[[]this")["hits"]), list(recwarn)) == (1, [])
