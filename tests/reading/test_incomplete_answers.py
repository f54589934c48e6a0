"""An answer that leaves something out says so, and damage costs no more than it must."""

import os
import random
import signal
import tracemalloc

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui import workers
from dsh_tui.demo.writer import usage
from dsh_tui.dsh.storages import id_digest
from dsh_tui.dsh.writer import encode_log
from dsh_tui.errors import Failure
from tests.cleanup import damage
from tests.reading.logs import SPENT, append, examples, frame, lines_of

COMMANDS = (["list"], ["status"], ["usage"], ["search", "answer"], ["show", "hurt"], ["handoff", "hurt", "-o", "-"])
EXPORTS = (["export", "hurt"], ["export", "hurt", "--format", "jsonl"])


def cut_short(home, log):
    log.path.write_bytes(log.path.read_bytes()[:-20])


def flipped_byte(home, log):
    damage.bad_frame(log.path)


def bad_row(home, log):
    append(log.path, frame(b'{"type":"user/mess\n'))


def negative_usage(home, log):
    log.exchange("More", "Answer", usage(-5, 0, 1))


def taken_over(home, log):
    (home.sessions / ".segments").mkdir()
    (home.sessions / ".segments" / f"{id_digest('hurt')}.json").write_text("{}")


@pytest.mark.parametrize("harm", [cut_short, flipped_byte, bad_row, negative_usage, taken_over])
def test_every_answer_names_a_log_that_it_could_not_read_whole(home, harm):
    home.session("sound")
    harm(home, log := home.session("hurt", turns=4))
    for words in (*COMMANDS, *EXPORTS):
        named = [each["path"] for each in home.json(*words)["skipped"] if each.get("id")]
        assert named == [str(log.path)], words
        _, out, err = home.run(*words)
        assert "not read whole" in out if words == ["status"] else str(log.path) in err, words
    assert str(log.path) in home.run("usage", "--csv")[2]
    assert {key: each["complete"] for key, each in home.listed().items()} == {"sound": True, "hurt": False}
    assert str(log.path) in home.run("doctor", "--json")[1]


@pytest.mark.parametrize("words", [("delete", "hurt", "--yes"), ("doctor", "hurt", "--fix", "set-aside")])
def test_usage_still_counts_and_names_a_damaged_session_that_has_gone(home, words):
    flipped_byte(home, home.session("hurt", turns=4))
    total = home.json("usage")["total"]["tokens"]
    home.json(*words)
    assert home.listed() == {}
    after = home.json("usage")
    assert (after["total"]["tokens"], [each["id"] for each in after["skipped"]]) == (total, ["hurt"])
    assert home.json("usage", "--until", "2020-01")["skipped"] == []


def test_rot_that_the_cache_has_not_seen_is_named_by_what_reads_the_log(home):
    log = home.session("hurt", turns=4)
    home.listed()
    before = log.path.stat()
    damage.bad_frame(log.path)
    os.utime(log.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert log.path.stat().st_size == before.st_size
    for words in (*COMMANDS[3:], *EXPORTS):
        assert [each["id"] for each in home.json(*words)["skipped"]] == ["hurt"], words


def test_a_session_of_which_nothing_can_be_read_is_not_blank(home):
    log = home.session("hurt")
    header, rest = damage.frames_of(log.path)
    log.path.write_bytes(header + damage.spoiled(rest))
    assert home.listed()["hurt"]["state"] == "damaged"
    assert " 0 " not in home.run("list")[1].splitlines()[1]


def test_a_sessions_folder_on_a_disk_that_is_gone_is_named(home, tmp_path):
    home.sessions.rmdir()
    home.sessions.symlink_to(tmp_path / "unmounted")
    assert [each["path"] for each in home.json("usage")["skipped"]] == [str(home.sessions)]


def test_a_search_that_stops_at_its_limit_says_so(home):
    home.session("a", turns=3)
    assert [home.json("search", "prompt", "-n", limit)["reached_limit"] for limit in (2, 9)] == [True, False]


def test_sizes_cover_the_archive_and_the_backups(home):
    home.session("a", turns=30, format=0), home.session("b")
    home.json("vacuum", "a"), home.json("archive", "b")
    status = home.json("status")
    sizes = [status[f"{name}_bytes"] for name in ("live", "archived", "backup")]
    assert all(sizes) and status["bytes"] == sum(sizes)
    assert all(word in home.run("status")[1] for word in ("1 in DSH", "1 archived", "backups"))


def prose_rows(rng, count):
    words = ["".join(rng.choices("etaoinshr", k=6)) for _ in range(60)]
    return [
        b'{"type":"x","seq":%d,"data":"%b"}\n' % (n, " ".join(rng.choices(words, k=40)).encode()) for n in range(count)
    ]


def test_a_log_that_repeats_itself_is_cut_into_frames_too():
    rows = prose_rows(random.Random(0), 300) * 24
    frames = list(encode_log(rows, compressed=True))
    assert max(len(zstandard.decompress(each)) for each in frames) < 0.3 * sum(map(len, rows))
    assert sum(map(len, frames)) <= 1.1 * len(zstandard.compress(b"".join(rows), 9)) + (64 << 10)


@pytest.mark.parametrize("seed", range(3))
def test_one_bad_byte_in_a_rewritten_log_costs_one_of_several_frames(tmp_path, seed):
    path = tmp_path / "session.jsonl.zstd"
    rows = prose_rows(random.Random(seed), 1500)
    frames = list(encode_log(rows, compressed=True))
    assert len(frames) > 4
    assert sum(map(len, frames)) <= 1.1 * len(zstandard.compress(b"".join(rows), 9))

    @examples(4)
    @given(at=st.integers(0, len(frames) - 1), bit=st.integers(0, 7), data=st.data())
    def check(at, bit, data):
        hurt = bytearray(frames[at])
        hurt[data.draw(st.integers(0, 13) | st.integers(0, 1 << 20), label="byte") % len(hurt)] ^= 1 << bit
        path.write_bytes(b"".join([*frames[:at], hurt, *frames[at + 1 :]]))
        assert set(rows) - set(lines_of(path)) <= set(zstandard.decompress(frames[at]).splitlines(keepends=True))

    check()


@pytest.mark.parametrize("filler", [b"\n", b" \r\n", b"x\n"])
def test_a_flood_of_lines_takes_little_memory_and_costs_no_event(home, filler):
    log = home.session("a")
    append(log.path, frame(filler * 8_000_000))
    log.exchange("More", "Done", SPENT)
    tracemalloc.start()
    try:
        session, findings = home.listed()["a"], home.json("doctor", status=1)["findings"]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (session["turns"], len(findings), "thousands of" in session["problems"][0]) == (2, 1, True)
    assert peak < 60_000_000


def die_while_marked(marks):
    for mark in marks:
        if mark.exists():
            mark.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
    return len(marks)


def test_a_killed_worker_is_replaced_once(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    marks = [tmp_path / "first", tmp_path / "second"]

    def run():
        jobs = [[], marks, []]
        return [each for batch in workers.map_in_processes(die_while_marked, jobs, lambda job: 10**7) for each in batch]

    marks[0].touch()
    assert run() == [0, 2, 0]
    marks[0].touch(), marks[1].touch()
    with pytest.raises(Failure, match="worker process was killed"):
        run()
