import json
import re
from pathlib import Path

import pytest

from dsh_tui import workers
from dsh_tui.catalog.search import Query, search
from dsh_tui.cli.command_list import COMMANDS
from dsh_tui.demo.writer import Call, usage
from dsh_tui.units import DAY

SPENT = usage(100, 900, 50)


def found(home, *words):
    return [(hit["id"], hit["role"]) for hit in home.json("search", *words)["hits"]]


@pytest.mark.parametrize("format", [0, 3, 4])
def test_prompts_and_answers_by_default_and_tools_on_request(home, format):
    log = home.writer("s", format=format)
    log.start_turn("Find the Needle.")
    log.say("needle", kind="runtime-context")
    log.answer(SPENT, reasoning="needle", calls=[Call("bash", {"command": 'grep "needle"'}, "one needle")])
    log.end_step()
    log.answer(SPENT, "NEEDLE found, needle twice.")
    log.compact("needle", 10, SPENT)
    log.end_turn()
    assert found(home, "needle") == [("s", "answer"), ("s", "prompt")]
    assert [role for _, role in found(home, "needle", "--tools")] == ["answer", "result", "call", "prompt"]
    assert found(home, 'grep "needle"', "--tools") == [("s", "call")]
    assert found(home, "Needle", "--case-sensitive") == [("s", "prompt")]
    assert found(home, "ne+dle f") == []
    assert found(home, "ne+dle f", "--regex") == [("s", "answer")]
    assert found(home, "inputTokens") == []


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize(
    "query", ["日志", "日志 Parser", "ПРИВЕТ", "ÉTÉ", 'c:\\dir "x"', "a/b<c>&", "😀", "two\nlines"]
)
def test_any_text_is_found_however_the_log_spells_it(home, query, escaped):
    log = home.writer("s", compressed=False)
    log.exchange('修复日志 parser, привет, été, C:\\dir "x", a/b<c>&, 😀, two\nlines', "Yes.", SPENT)
    if escaped:
        rows = map(json.loads, log.path.read_text().splitlines())
        log.path.write_text("".join(json.dumps(row, sort_keys=True).replace("/b", "\\/b") + "\n" for row in rows))
    assert found(home, query) == [("s", "prompt")]


@pytest.mark.parametrize("pool_from", [0, workers.POOL_FROM_BYTES])
def test_newest_first_with_the_archive_and_up_to_a_limit(home, monkeypatch, pool_from):
    for name, days in (("middle", 2), ("new", 1), ("old", 3)):
        home.session(name, age=days * DAY, turns=2)
    home.json("archive", "middle")
    monkeypatch.setattr(workers, "POOL_FROM_BYTES", pool_from)
    hits = home.json("search", "answer", "--limit", 3)["hits"]
    assert [(hit["id"], hit["snippet"], hit["archived"]) for hit in hits] == [
        ("new", "Answer 2", False),
        ("new", "Answer 1", False),
        ("middle", "Answer 2", True),
    ]


def test_rows_that_were_written_twice_are_found_once(home):
    log = home.session("s", compressed=False)
    header, _, rows = log.path.read_bytes().partition(b"\n")
    log.path.write_bytes(header + b"\n" + rows * 2)
    assert found(home, "prompt") == [("s", "prompt")]


def test_a_log_that_vanishes_is_named_and_the_rest_searched(home):
    gone, _ = home.session("gone"), home.session("here", age=2 * DAY)
    sessions = home.catalog().refresh().live.values()
    gone.path.unlink()
    results = [(each.session.id, len(each.matches), bool(each.left_out)) for each in search(sessions, Query("answer"))]
    assert results == [("gone", 0, True), ("here", 1, False)]


@pytest.mark.parametrize("words", [(" ",), ("(", "--regex"), ("x" * 3000,)])
def test_a_bad_query_is_bad_usage(home, words):
    assert home.json("search", *words, status=2)["error"]["code"] == "usage"


def test_hits_reach_the_terminal_inert_and_no_file_keeps_them(home, tmp_path):
    log = home.writer("s")
    log.exchange("needle \x1b]0;owned\x07 \x9b2J", "Yes.", SPENT)
    out = home.run("search", "needle")[1]
    assert "needle" in out
    assert not re.search("[\x1b\x07\x9b]", out)
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"needle" in path.read_bytes()] in (
        [],
        [log.path],
    )


def test_the_manual_names_every_command_and_every_field_of_a_session(home):
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
    home.session("s")
    assert [name for name in (*COMMANDS, *home.listed()["s"]) if not re.search(f"`{name}[` ]", manual)] == []
