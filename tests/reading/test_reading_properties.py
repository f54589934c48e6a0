"""Seeded properties and fuzzing. FUZZ_ROUNDS=100 makes each run a hundred times as long."""

import contextlib
import json
import os
import random
import re
from datetime import date

import msgspec
import pytest

from dsh_tui.catalog import summaries
from dsh_tui.catalog.filter import Filter
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.session_reader import Reading
from dsh_tui.catalog.usage import parse_period
from dsh_tui.display import contract
from dsh_tui.dsh import frames, reader, skimming
from dsh_tui.dsh.home import stamp_of
from dsh_tui.errors import BadUsage
from dsh_tui.settings import DEFAULTS
from tests.reading.logs import append, frame, lines_of, random_history, rewrite

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
each_seed = pytest.mark.parametrize("seed", range(12 * ROUNDS))
ODD_VALUES = (None, True, -1, 1.5, 10**30, 10**400, 1e300, "", "x", "\ud800", [], [None], [{}], {}, {"type": 7})


def history(home, rng):
    format = rng.choice([0, 0, 3, 4])
    lineage = rng.choice([{}, {"seedLength": rng.randrange(80)} if format == 0 else {"isSeeded": True}])
    return random_history(home.writer("a", format=format, compressed=rng.random() < 0.7, **lineage), rng).path


def folded(path):
    return summaries.decode(summaries.fold(summaries.job_for(str(path), stamp_of(path), None)))


def viewed(reading):
    for _ in reading.advance():
        pass
    return reading.view()


@each_seed
def test_any_pieces_equal_the_whole_also_across_restarts(home, seed):
    rng = random.Random(seed)
    path = history(home, rng)
    if path.suffix == ".zstd":
        path.write_bytes(b"".join(map(frame, lines_of(path))))
    content, catalog, reading = path.read_bytes(), home.catalog(), Reading(str(path))
    path.write_bytes(b"")
    cuts = sorted(rng.sample(range(1, len(content)), 25))
    for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
        append(path, content[start:end])
        catalog = home.catalog() if rng.random() < 0.3 else catalog
        sessions, whole = catalog.refresh().live.values(), folded(path)
        assert [(each.summary, each.rows) for each in sessions] in ([(whole.summary, whole.cursor.lines)], [])
        viewed(reading)
    (session,) = sessions
    assert list(session.problems) == whole.cursor.problems()
    assert reading.view() == viewed(Reading(str(path)))
    assert reading.detail.summary == session.summary


@each_seed
def test_the_size_of_a_read_changes_nothing(home, monkeypatch, seed):
    rng = random.Random(seed)
    path = history(home, rng)
    whole, view = folded(path), viewed(Reading(str(path)))
    monkeypatch.setattr(frames, "_READ_BYTES", rng.choice([50, 700, 5000]))
    monkeypatch.setattr(frames, "_TEXT_BYTES", rng.choice([100, 3000, 1 << 20]))
    assert (folded(path), viewed(Reading(str(path)))) == (whole, view)


def paced_stream(rng, seq):
    """Rows of format 0 as a slow model leaves them, and some that are longer than a skim looks."""
    for number in range(rng.randrange(2, 700)):
        steps, at = rng.choice([0, 0, 2, 15, 15, 15, 90, 400]), {"turn": 1, "step": 1}
        if steps:
            data = at | {"index": 0, "dt": rng.choices([0, 7, -1, 120], k=steps), "texts": ["],"] * (steps + 1)}
            yield {"type": rng.choice(["text-chunks", "reasoning-chunks"]), "seq0": seq, "time0": number, "data": data}
        else:
            chunk = {"type": rng.choice(["finish", "usage"]), "usage": {"inputTokens": seq}}
            yield {"type": "assistant/chunk", "seq": seq, "time": number, "data": at | {"chunk": chunk}}
        seq += steps + 1


@each_seed
@pytest.mark.parametrize("fault", ["none", "lost", "repeated", "swapped", "renumbered", "cut short", "timeless"])
def test_skimming_a_stream_finds_all_that_reading_each_row_finds(home, monkeypatch, seed, fault):
    rng = random.Random(seed)
    writer = home.session("a", format=0)
    lines = [msgspec.json.encode(row) + b"\n" for row in paced_stream(rng, writer.seq)]
    assert skimming.skim(lines, writer.seq).count(True) <= sum(b'"type":"usage"' in line for line in lines) + 1
    at = rng.randrange(len(lines) - 1)
    first, second = lines[at : at + 2]
    lines[at : at + 2] = {
        "none": [first, second],
        "lost": [second],
        "repeated": [first, first, second],
        "swapped": [second, first],
        "renumbered": [first.replace(b',"time', b'1,"time', 1), second],
        "timeless": [re.sub(rb'("time0?":)\d+', rb"\1null", first), second],
        "cut short": [first.rstrip(b"}\n") + b"\n", second],
    }[fault]
    append(writer.path, frame(b"".join(lines)))
    skimmed = folded(writer.path)
    monkeypatch.setattr(reader, "skim", lambda lines, first_seq: None)
    assert skimmed == folded(writer.path)
    assert bool(skimmed.cursor.problems()) == (fault != "none")


def damage_bytes(path, rng):
    content = bytearray(path.read_bytes())
    for _ in range(rng.randint(1, 4)):
        at, filler = rng.randrange(len(content)), rng.choice([b"", b"\n", b"\0" * 9, frames.MAGIC, rng.randbytes(3)])
        content[at : at + rng.choice([0, 1, 40])] = filler
    path.write_bytes(content)


def damage_values(path, rng):
    def spoil(value):
        if rng.random() < 0.02:
            return rng.choice(ODD_VALUES)
        if isinstance(value, dict):
            return {key: spoil(member) for key, member in value.items() if rng.random() > 0.01}
        return list(map(spoil, value)) if isinstance(value, list) else value

    rewrite(path, lambda rows: list(map(spoil, rows)), separators=(",", ":"))


@each_seed
@pytest.mark.parametrize("damage", [damage_bytes, damage_values])
def test_no_damage_makes_a_reader_fail(home, seed, damage):
    rng = random.Random(seed)
    path = history(home, rng)
    intact = path.read_bytes()
    for _ in range(3):
        path.write_bytes(intact)
        damage(path, rng)
        assert folded(path).error == ""
        snapshot, report = home.catalog().refresh(), viewed(Reading(str(path))).report
        assert len(snapshot.live) + len(snapshot.skipped) == 1
        for session in snapshot.live.values():
            shown = json.loads(contract.encode(contract.full_session(session, report, snapshot, PriceBook(DEFAULTS))))
            assert min(msgspec.structs.astuple(session.tokens)) >= 0
            assert shown["latency"]["total_ms"] >= 0
    assert [home.run(command)[0] for command in ("list", "usage")] == [0, 0]
    assert all(home.run("show", each.id)[0] == 0 for each in snapshot.live.values() if each.id)


def test_any_filter_or_day_is_understood_or_refused_in_words(home):
    home.session("a")
    families, rng = home.catalog().refresh().families, random.Random(1)
    words = 'state kind is project model age size tokens health context : ： < >= = ! - " , . % \\ / 7 0 2027 d MB y'
    parts = [*words.split(), " ", " ", "\n", "²", "٣", "İ", "ſ", "\ud800", "9" * 30, "run", "today"]
    understood = 0
    for _ in range(4000 * ROUNDS):
        text = "".join(rng.choices(parts, k=rng.randint(1, 7)))
        with contextlib.suppress(BadUsage):
            understood += Filter(text, families, 0).select(families.all, lambda each: each) in ([], families.all)
        with contextlib.suppress(BadUsage):
            parse_period(text, None, date(2027, 1, 2)).before(date(2027, 1, 2))
    assert understood > 2000 * ROUNDS
