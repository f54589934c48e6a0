"""Vacuum: what it rewrites, what it leaves alone, and the proof that stands between the two."""

import errno
import json

import pytest

from dsh_tui import units
from dsh_tui.changes import locks
from dsh_tui.changes.drafts import write_log
from dsh_tui.cleanup import vacuum
from dsh_tui.demo.writer import Call, usage
from dsh_tui.dsh import rewrite, stream_merging
from dsh_tui.errors import Cancelled
from tests.cleanup import damage
from tests.cleanup.furnishing import (
    add_records,
    executor_of,
    held,
    ids,
    read_json,
    reasons,
    record_path,
    rows_of,
    running_dsh,
    shared_rows,
    text_of,
    tree,
)

SPENT = usage(100, 900, 50)


def worked(home, session_id="s", **options):
    writer = home.session(session_id, turns=2, **options)
    writer.exchange("Look", "I have looked at it 🐛 \ud83d", SPENT, [Call("read", {"path": "README.md"})])
    writer.start_turn("Go on")
    writer.compact("So far", 500, SPENT)
    writer.answer(SPENT, "Done with all of it", "Let me think first")
    writer.end_step()
    writer.end_turn()
    writer.backdate()
    return writer


def report_of(home):
    return {key: value for key, value in home.json("show", "s").items() if key != "bytes"}


def messages_of(log):
    return [row["data"]["message"] for row in rows_of(log) if row["type"] == "assistant/message"]


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize("generation", [0, 3, 4])
def test_a_smaller_log_says_the_same_and_undo_gives_back_the_original(home, generation, compressed):
    log = worked(home, format=generation, compressed=compressed).path
    original, messages, report, written = log.read_bytes(), messages_of(log), report_of(home), log.stat().st_mtime_ns
    (done,) = home.json("vacuum", "s")["done"]
    assert (done["bytes_before"], done["bytes_after"]) == (len(original), log.stat().st_size)
    assert done["bytes_after"] < done["bytes_before"] and done["rows_after"] == len(rows_of(log))
    assert (messages_of(log), log.stat().st_mtime_ns) == (messages, written)
    assert without_seqs(report_of(home)) == without_seqs(report)
    assert [row["seq"] for row in rows_of(log)[1:]] == list(range(done["rows_after"] - 1))
    if compressed:
        assert [text_of(frame).count(b"\n") for frame in damage.frames_of(log)] == [1, done["rows_after"] - 1]
    home.json("undo")
    assert log.read_bytes() == original
    assert tree(home.root / "dsh-tui/backups") == {}


def without_seqs(value):
    return json.loads(json.dumps(value), object_hook=lambda each: {k: v for k, v in each.items() if k != "seq"})


def test_renumbering_keeps_every_reference_on_its_event(home):
    writer = worked(home, format=0)
    prompt = max(row["seq"] for row in rows_of(writer.path) if row["type"] == "user/message")
    writer.event("session/title", {"title": "New", "messageSeqs": [prompt], "source": {"kind": "user"}})
    writer.event("command/done", {"sourceEventSeq": prompt})
    writer.event("agent/inbox/spliced", {"start": prompt, "inserted": []})
    writer.backdate()

    def referred_to():
        events = {row["seq"]: row for row in rows_of(writer.path) if "seq" in row}
        last = {row["type"]: row for row in events.values()}
        shadow, replacement = last["compaction/summary"]["data"], last["user/message"]
        seqs = [
            *last["session/title"]["data"]["messageSeqs"],
            last["command/done"]["data"]["sourceEventSeq"],
            *shadow["shadowedSeqs"],
            *shadow["shadowedRange"].values(),
            *replacement["sourceEventSeqs"],
            replacement["surfaceOp"]["start"],
            replacement["surfaceOp"]["end"],
            *last["tool/result"]["sourceEventSeqs"],
        ]
        return [(events[seq]["type"], events[seq]["data"].get("id"), events[seq]["time"]) for seq in seqs]

    expected = referred_to()
    home.json("vacuum", "s")
    assert referred_to() == expected
    assert rows_of(writer.path)[-1]["data"]["start"] == prompt  # a position in a queue, not a seq


def test_a_fork_keeps_its_cut(home):
    inherited = home.session("source", format=0, turns=2).seq
    writer = home.session("s", format=0, turns=2, parentSession="source", seedLength=inherited)
    writer.event("session/end-seed", {})
    writer.exchange("Mine", "A turn of its own", SPENT)
    writer.backdate()
    home.json("vacuum", "s")
    header, *events = rows_of(writer.path)
    assert header["seedLength"] < inherited and events[header["seedLength"]]["type"] == "session/end-seed"


@pytest.mark.parametrize("kind", ["plugin/note", "session-log-deepseek/delivery-accepted"])
def test_format_0_with_events_that_may_hide_a_seq_is_only_framed_anew(home, kind):
    writer = worked(home, format=0)
    writer.event(kind, {"throughSeq": 9}, ignorable=True)
    writer.backdate()
    text = text_of(writer.path.read_bytes())
    assert ids(home.json("vacuum", "s")["done"]) == ["s"]
    assert text_of(writer.path.read_bytes()) == text


def test_without_a_backup_format_0_keeps_its_numbers_and_can_be_folded_later(home):
    log = worked(home, format=0).path
    original = log.read_bytes()
    assert "only recompressed" in " ".join(home.json("vacuum", "s", "--no-backup", "--yes")["notes"])
    assert text_of(log.read_bytes()) == text_of(original)
    assert log.stat().st_size < len(original)
    assert "renumbering" in reasons(home.json("vacuum", "s", "--no-backup", "--yes"))["s"]
    (done,) = home.json("vacuum", "s")["done"]
    assert done["rows_after"] < done["rows_before"]


def test_a_vacuum_for_which_no_log_has_room_fails(home, monkeypatch):
    def write_on_a_full_disk(lines, target, *more):
        if target:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_log(lines, target, *more)

    original = worked(home).path.read_bytes()
    monkeypatch.setattr(vacuum, "write_log", write_on_a_full_disk)
    status, out, err = home.run("vacuum", "--all", "--no-backup", "--yes")
    assert (status, "no room" in err, "Nothing to vacuum" in out) == (3, True, False)
    assert next(home.sessions.glob("*/s/*.zstd")).read_bytes() == original


def test_a_reference_to_a_fragment_stops_it(home):
    writer = worked(home, format=0)
    fragment = next(row["seq0"] + 1 for row in rows_of(writer.path) if row["type"] == "text-chunks")
    writer.event("command/done", {"sourceEventSeq": fragment})
    writer.backdate()
    assert "not understood" in reasons(home.json("vacuum", "s", status=3))["s"]


@pytest.mark.parametrize("generation", [0, 4])
@pytest.mark.parametrize(
    "mistake",
    [
        lambda lines: lines[:-1],
        lambda lines: lines[:5] + lines[6:],
        lambda lines: [line.replace(b"Prompt 2", b"Prompt 3") for line in lines],
        lambda lines: [line.replace(b"Done with", b"Gone with", 1) for line in lines],
        lambda lines: [
            line.replace(b'"type":"usage","usage":{"inputTokens":100', b'"type":"usage","usage":{"inputTokens":1')
            for line in lines
        ],
    ],
)
def test_a_wrong_rewrite_never_replaces_the_original(home, monkeypatch, generation, mistake):
    log, folded = worked(home, format=generation).path, rewrite.folded
    original = log.read_bytes()
    monkeypatch.setattr(rewrite, "folded", lambda *arguments: mistake(list(folded(*arguments))))
    assert home.json("vacuum", "s", status=3)["value"]["done"] == []
    assert log.read_bytes() == original


@pytest.mark.parametrize("generation", [0, 4])
def test_damage_that_came_after_the_scan_is_not_folded_away(home, generation):
    writer = worked(home, format=generation)
    writer.title("Title of s")  # no figure misses this event
    writer.backdate()
    home.listed()
    damage.zeros_inside(writer.path)
    writer.backdate()
    assert "damaged" in reasons(home.json("vacuum", "s", status=3))["s"]


def test_every_skip_has_its_reason(home):
    damage.repeated_frame(worked(home, "damaged").path)
    damage.torn_tail(worked(home, "torn").path)
    worked(home, "recent").path.touch()
    worked(home, "old", format=0), worked(home, "unreleased", format=2)
    with held(worked(home, "loaded")), running_dsh(home, "0.1.1-rc.1"):
        value = home.json("vacuum", "--all")
    expected = {"damaged": "damaged", "torn": "torn", "recent": "live_window", "old": "possibly in use"}
    expected |= {"unreleased": "format 2", "loaded": "in use by process"}
    assert value["done"] == []
    assert all(word in reasons(value)[session_id] for session_id, word in expected.items())


def test_an_archived_log_that_a_running_dsh_may_go_on_with_is_not_renumbered(home, monkeypatch):
    worked(home, "before", format=0), worked(home, "during", format=0)
    now = units.now()
    monkeypatch.setattr(units, "now", lambda: now - units.HOUR)
    home.json("archive", "before")
    with running_dsh(home, "0.1.1-rc.1"):
        monkeypatch.setattr(units, "now", lambda: now + units.HOUR)
        home.json("archive", "during")
        value = home.json("vacuum", "--all")
    assert ids(value["done"]) == ["before"] and "possibly in use" in reasons(value)["during"]


def test_a_second_run_reads_no_log(home, monkeypatch):
    worked(home), worked(home, "shelved")
    home.json("archive", "shelved")
    assert ids(home.json("vacuum", "--all")["done"]) == ["s", "shelved"]
    monkeypatch.delattr(rewrite, "folded")
    assert set(reasons(home.json("vacuum", "--all")).values()) == {"nothing to gain"}


def test_backups_are_counted_until_they_are_purged(home):
    size = worked(home).path.stat().st_size
    value = home.json("vacuum", "s")
    assert value["backup_bytes"] > size and "not free until" in value["notes"][-1]
    assert home.json("vacuum", "--purge-backups", status=2)["error"]["code"] == "usage"
    assert home.json("vacuum", "--purge-backups", "--yes")["backup_bytes"] == 0
    assert "purged" in home.json("undo", 1, status=3)["error"]["message"]


def test_undo_follows_a_session_into_the_archive_and_refuses_after_an_append(home):
    original, other = worked(home).path.read_bytes(), worked(home, "other")
    home.json("vacuum", "--all")
    home.json("archive", "s")
    other.exchange("More", "Here", SPENT)
    value = home.json("undo", 1, status=3)
    assert ids(value["done"]) == ["s"] and "written to it since" in reasons(value)["other"]
    assert original in tree(home.root / "dsh-tui/archive").values()


def test_an_older_generation_goes_unless_it_has_turns_of_its_own(home):
    for session_id in ("stale", "diverged"):
        older, newer = (home.writer(session_id, format=generation) for generation in (0, 4))
        newer.clock = older.clock
        for writer in (older, newer):
            writer.exchange("Hello", "Hello there", SPENT)
            writer.backdate()
    older.exchange("After a downgrade", "Noted", SPENT)
    home.json("vacuum", "--all")
    assert [path.parent.name for path in home.sessions.glob("*/*/session.jsonl.zstd")] == ["diverged"]


def test_after_renumbering_dshs_cache_keeps_only_the_title(home):
    worked(home, format=0), worked(home, "new")
    add_records(home, "s", "new")
    home.json("vacuum", "--all")
    for record in (shared_rows(home)["s"], read_json(record_path(home, "s"))["record"]):
        assert record["rows"] == {"title": {"ver": 1, "seq": -1, "val": "Title of s"}}
    assert "tokenUsage" in shared_rows(home)["new"]["rows"]


def test_a_cancelled_vacuum_leaves_nothing(home):
    def cancel(done, total):
        raise Cancelled

    worked(home)
    before, executor = tree(home.sessions), executor_of(home)
    sessions = list(executor.catalog.snapshot.live.values())
    with pytest.raises(Cancelled), locks.scratch(executor.data_dir) as scratch:
        vacuum.plan_vacuum(executor.catalog, executor.guards(), sessions, False, scratch, cancel)
    assert (tree(home.sessions), tree(executor.data_dir.work)) == (before, {})


def chunk(time, **fields):
    return {"type": "chunk", "time": time, "chunk": fields}


def delta(time, text):
    return chunk(time, type="text-delta", index=0, text=text)


FINISH = chunk(9, type="finish", reason={"kind": "stop"})


def test_a_fold_joins_a_split_pair_and_keeps_the_first_tokens_time():
    joined = {"type": "text-chunks", "time0": 2, "index": 0, "dt": [], "texts": ["a🐛"]}
    assert stream_merging.fold([delta(1, ""), delta(2, "a\ud83d"), delta(3, "\udc1b"), FINISH]) == {
        1: joined,
        3: FINISH,
    }


def test_a_fold_keeps_a_block_that_its_deltas_do_not_rebuild():
    end = chunk(3, type="block-end", index=0, block={"type": "text", "text": "ab", "signature": "x"})
    assert end in stream_merging.fold([delta(1, "a"), delta(2, "b"), end, FINISH]).values()


def test_an_unfinished_stream_is_left_alone():
    assert stream_merging.fold([delta(1, "a"), delta(2, "b")]) is None
