"""What users' logs are like, and the right figures for each."""

import json
import shutil
import tracemalloc

import pytest

from dsh_tui.demo.writer import usage
from dsh_tui.dsh import frames
from tests.reading.logs import PER_REQUEST, READ, SPENT, append, frame, lines_of, rewrite

each_format = pytest.mark.parametrize("format", [0, 3, 4])


def only(home):
    (session,) = home.listed().values()
    return session


def figures(session):
    return {key: value for key, value in session.items() if key not in ("path", "bytes")}


def chunk(writer, turn, step, spent):
    writer.event("assistant/chunk", {"turn": turn, "step": step, "chunk": {"type": "usage", "usage": spent}})


def message(writer, turn, step, spent):
    data = {"turn": turn, "step": step, "message": {"content": []}, "usage": spent}
    writer.event("assistant/message", data, surfaceOp="append")


@each_format
@pytest.mark.parametrize("compressed", [True, False])
def test_a_plain_session(home, format, compressed):
    home.session("a", turns=3, format=format, compressed=compressed)
    session = only(home)
    assert session["tokens"] == {
        "input": 300, "cache_read": 2700, "cache_write": 0, "output": 150, "reasoning": None, "total": 3150,
    }  # fmt: skip
    assert (session["turns"], session["steps"], session["state"], session["problems"]) == (3, 3, "closed", [])
    assert session["context"] == {"used": 1000 + 2 + 4 + 4, "window": 1_000_000}  # "Answer 3", its block, its message
    assert session["health"]["score"] == 94


@each_format
def test_good_turns_after_a_second_writer_are_read(home, format):
    writer = home.session("a", turns=2, format=format)
    writer.seq -= 3
    writer.exchange("More", "Done", SPENT)
    session = only(home)
    assert (session["turns"], session["tokens"]["total"]) == (3, 3 * PER_REQUEST)
    assert "seq falls back" in session["problems"][0]


def test_a_gap_among_packed_chunks_is_noticed(home):
    writer = home.session("a", format=0)
    rewrite(writer.path, lambda rows: [row for row in rows if row["type"] != "text-chunks"], separators=(",", ":"))
    assert "events are missing" in only(home)["problems"][0]


def test_a_result_after_crash_repair_reuses_a_seq(home):
    writer = home.writer("a")
    writer.start_turn("Go")
    writer.answer(SPENT, calls=[READ])
    writer.end_turn("interrupted")
    writer.seq -= 1
    writer.end_step()
    writer.flush()
    session = home.json("show", "a")
    assert (session["state"], session["tokens"]["total"], session["latency"]["tool_ms"]) == ("stopped", PER_REQUEST, 0)
    assert session["problems"]


def test_a_fall_to_the_start_is_not_a_forks_inheritance(home):
    writer = home.session("a", format=0)
    rewrite(writer.path, lambda rows: [rows[0] | {"parentSession": "p", "seedLength": writer.seq}, *rows[1:]])
    writer.exchange("Own", "Done", SPENT)
    assert only(home)["tokens"]["total"] == PER_REQUEST
    writer.seq = 3
    writer.exchange("Also own", "Done", SPENT)
    assert only(home)["tokens"]["total"] == 2 * PER_REQUEST


def test_a_frame_written_twice_counts_once(home):
    writer = home.session("a", turns=2)
    append(writer.path, frame(b"".join(lines_of(writer.path)[-6:])))
    session = only(home)
    assert (session["steps"], session["tokens"]["total"]) == (2, 2 * PER_REQUEST)
    assert "repeated" in session["problems"][0]


def test_unknown_events_are_no_damage_and_are_named_unless_ignorable(home):
    writer = home.session("a")
    writer.event("teams/huddle", {})
    writer.event("plugin:quiet", {}, ignorable=True)
    writer.exchange("More", "Done", SPENT)
    session = only(home)
    assert (session["problems"], session["turns"]) == ([], 2)
    assert (home.listed("is:flagged"), home.json("show", "a")["unknown_events"]) == ({}, ["teams/huddle"])
    assert "teams/huddle" in home.run("show", "a")[1]
    assert [each["code"] for each in home.json("doctor", status=1)["findings"]] == ["unknown-events"]


@pytest.mark.parametrize(
    ("code", "compaction_error", "state"),
    [("CONTEXT_WINDOW_EXCEEDED", None, "stuck"), ("SERVER", "too long", "stuck"), ("SERVER", None, "errored")],
)
def test_stuck_outranks_a_good_score(home, code, compaction_error, state):
    writer = home.session("a")
    writer.start_turn("More")
    if compaction_error:
        writer.compact("", 0, SPENT, compaction_error)
    writer.end_turn("error", code)
    assert (only(home)["state"], only(home)["health"]["tier"]) == (state, "healthy")
    writer.exchange("Again", "Done", SPENT)
    assert only(home)["state"] == "closed"


@each_format
def test_only_summaries_are_compactions_and_their_tokens_count(home, format):
    writer = home.session("a", format=format)
    for _ in range(10):
        writer.event("compaction/prune", {"shadowedTokenCount": 5})
    writer.compact("", 0, SPENT, error="failed")
    writer.compact("12345678", 600, usage(1000, 0, 30))
    writer.flush()
    session = only(home)
    assert (session["compactions"], session["compaction_tokens"]["total"]) == (1, 1030)
    assert (session["tokens"]["total"], session["cache_hit"]) == (PER_REQUEST + 1030, 0.9)
    assert session["context"]["used"] == 1010 - 600 + 10


def test_only_the_highest_generation_counts(home):
    old = home.session("a", format=0)
    assert only(home)["format"] == 0
    new = home.session("a", turns=2)
    session = only(home)
    assert (session["format"], session["tokens"]["total"]) == (4, 2 * PER_REQUEST)
    assert session["bytes"] == old.path.stat().st_size + new.path.stat().st_size


def test_a_newer_format_is_read_and_says_so(home):
    home.session("a", format=12)
    assert only(home)["tokens"]["total"] == PER_REQUEST
    assert "newer format 12" in only(home)["problems"][0]


def test_billions_of_tokens(home):
    writer = home.writer("a")
    for _ in range(3):
        writer.exchange("Go", "Done", usage(0, 2_100_000_000, 1))
    assert only(home)["tokens"]["total"] == home.json("usage")["total"]["tokens"]["total"] == 6_300_000_003


def test_nothing_is_left_out_silently(home):
    good = home.session("good")
    project = good.directory.parent
    for name, content in (("empty/session.jsonl", b""), ("junk/session.jsonl.zstd", b"junk"), ("loose.jsonl", b"")):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(content)
    renamed = home.session("renamed").path
    renamed.rename(renamed.with_name("session.v4 (1).jsonl.zstd"))
    (home.sessions / "--unmounted--").symlink_to("nowhere")
    (home.sessions / "--loop--").symlink_to("--loop--")
    (home.sessions / ".segments").mkdir()
    (project / "unwritten").mkdir()
    (project / "unwritten/session.lock").touch()
    value = home.json("list")
    assert [session["id"] for session in value["sessions"]] == ["good"]
    paths = [each["path"] for each in value["skipped"]]
    assert {path.removeprefix(f"{project}/").removeprefix(f"{home.sessions}/") for path in paths} == {
        "empty/session.jsonl", "junk/session.jsonl.zstd", "loose.jsonl", "renamed", "--unmounted--", "--loop--",
        ".segments",
    }  # fmt: skip
    assert home.run("list")[2].count("skipped") == 7


def test_an_empty_listing_says_where_it_looked(home):
    assert str(home.sessions) in home.run("list")[1]


def test_a_fork_of_a_fork_spends_only_its_own(home):
    writer = home.writer("a", isSeeded=True, parentSession="p")
    for marker in ({"inherited": True}, {"inherited": True}, {}, {}):
        writer.exchange("Go", "Done", SPENT)
        writer.event("session/end-seed", marker)
    writer.flush()
    session = only(home)
    assert (session["kind"], session["turns"], session["tokens"]["total"]) == ("fork", 4, 2 * PER_REQUEST)


def test_interleaved_reports_of_usage_are_not_doubled(home):
    writer = home.writer("a", format=0)
    for report in (chunk, message):
        report(writer, 1, 1, usage(10, 0, 1))
        report(writer, 1, 2, usage(200, 0, 20))
    writer.flush()
    assert only(home)["tokens"]["total"] == 231


def test_a_failed_attempt_counts_beside_its_retry(home):
    writer = home.writer("a", format=0)
    chunk(writer, 1, 1, usage(10, 0, 1))
    writer.event("llm/retry-started", {"turn": 1, "step": 1})
    chunk(writer, 1, 1, usage(200, 0, 5))
    message(writer, 1, 1, usage(200, 0, 20))
    chunk(writer, 1, 2, usage(0, 0, 0))
    writer.flush()
    assert (only(home)["tokens"]["total"], only(home)["context"]["used"]) == (231, 200)
    assert home.json("usage")["total"]["requests"] == 2


@pytest.mark.parametrize(
    "data",
    [
        {"turn": 1, "step": 1, "message": {"source": {"model": "m", "usage": usage(7, 7, 7)}}, "usage": SPENT},
        {"turn": 1, "step": 1, "usage": SPENT, "message": {"source": {"model": "m"}}},
        {"turn": 1, "step": 1, "message": {"source": {"model": "m"}}, "usage": {"details": {"a": 1}} | SPENT},
        {"turn": 1, "step": 1, "message": {"source": {"model": "m"}}, "usage": {"note": "}"} | SPENT},
        {
            "turn": 1,
            "step": 1,
            "message": {"source": {"model": "m"}},
            "stream": [{"type": "chunk", "time": 1, "chunk": {"type": "usage", "usage": SPENT}}],
        },
    ],
)
def test_usage_is_found_wherever_it_stands(home, data):
    writer = home.writer("a")
    writer.event("assistant/message", data)
    writer.flush()
    assert (only(home)["tokens"]["total"], only(home)["model"]) == (PER_REQUEST, "m")


@each_format
@pytest.mark.parametrize("spelling", [{}, {"sort_keys": True}, {"sort_keys": True, "separators": (",", ":")}])
def test_rows_that_another_tool_wrote_again(home, format, spelling):
    writer = home.session("a", format=format, title="修复 🐛")
    writer.exchange("Read", "Done", SPENT, [READ])
    before = figures(home.json("show", "a"))
    rewrite(writer.path, list, **spelling)
    assert figures(home.json("show", "a")) == before


def test_a_plain_log_saved_on_windows(home):
    path = home.session("a", compressed=False, cwd="C:\\Users\\李\\shop\\").path
    before = figures(only(home))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert figures(only(home)) == before
    assert list(home.listed("project:shop")) == ["a"]


def test_a_header_below_a_stray_line_still_counts(home):
    path = home.session("a", compressed=False).path
    path.write_bytes(b"# my log\n" + path.read_bytes())
    assert only(home)["cwd"] == "/home/dev/webshop"
    assert "no header" in only(home)["problems"][0]


def test_a_lone_surrogate_loses_no_row(home):
    writer = home.session("a", title="Half \ud83d")
    writer.exchange("Go", "half \ud83d", SPENT)
    session = only(home)
    assert (session["title"], session["tokens"]["total"], session["problems"]) == ("Half \ufffd", 2 * PER_REQUEST, [])


@pytest.mark.parametrize("compressed", [True, False])
def test_a_torn_tail_heals(home, compressed):
    writer = home.session("a", compressed=compressed)
    size = writer.path.stat().st_size
    writer.exchange("More", "Done", SPENT)
    whole = writer.path.read_bytes()
    writer.path.write_bytes(whole[: size + 30])
    assert (only(home)["turns"], only(home)["problems"]) == (1, ["torn tail: the last write is incomplete"])
    append(writer.path, whole[size + 30 :])
    assert (only(home)["turns"], only(home)["problems"]) == (2, [])


def test_a_damaged_frame_costs_only_its_own_rows(home):
    writer = home.session("a")
    start = writer.path.stat().st_size
    for _ in range(3):
        writer.exchange("More", "Done", SPENT)
    content = bytearray(writer.path.read_bytes())
    content[start + 60] ^= 0xFF
    writer.path.write_bytes(content)
    assert only(home)["tokens"]["total"] == 3 * PER_REQUEST
    assert "a frame is damaged" in only(home)["problems"][0]


def test_a_header_that_shares_its_frame(home):
    path = home.session("a").path
    path.write_bytes(frame(b"".join(lines_of(path))))
    assert (only(home)["turns"], only(home)["problems"]) == (1, ["the header shares its frame with events"])


def test_one_id_in_two_projects_is_flagged_and_spent_once(home):
    writer = home.session("a")
    shutil.copytree(writer.directory, home.sessions / "--copy--/a")
    assert [len(each["problems"]) for each in home.json("list")["sessions"]] == [1, 1]
    assert home.json("usage")["total"]["tokens"]["total"] == PER_REQUEST


def test_a_row_over_the_limit_is_skipped_and_named(home, monkeypatch):
    monkeypatch.setattr(frames, "MAX_ROW_BYTES", 1 << 20)
    writer = home.session("a")
    writer.say("x" * (8 << 20))
    writer.exchange("More", "Done", SPENT)
    assert only(home)["turns"] == 2
    assert "over the limit" in only(home)["problems"][0]


@pytest.mark.parametrize("one_frame", [True, False])
def test_memory_follows_the_longest_row_and_not_the_log(home, one_frame):
    writer = home.session("a")
    row = json.dumps({"type": "tool/result", "seq": -1, "time": 1, "data": {"content": "x" * 400_000}}, separators=",:")
    rows = [row.replace("-1", str(writer.seq + number), 1).encode() + b"\n" for number in range(300)]
    append(writer.path, frame(b"".join(rows)) if one_frame else b"".join(map(frame, rows)))
    catalog = home.catalog()
    tracemalloc.start()
    try:
        session = catalog.refresh().find("a")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (session.rows, session.problems) == (1 + writer.seq + 300, ())
    assert peak < 30e6  # of 120 MB
