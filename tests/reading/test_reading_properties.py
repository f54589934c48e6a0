"""What holds for any log, however it is written, cut up or damaged, and for any filter."""

import contextlib
import json
import re
from datetime import date

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_tui.catalog import summaries
from dsh_tui.catalog.filter import Filter
from dsh_tui.catalog.periods import parse_period
from dsh_tui.catalog.prices import PriceBook
from dsh_tui.catalog.session_reader import Reading
from dsh_tui.display import contract
from dsh_tui.dsh import frames, reader, skimming
from dsh_tui.dsh.home import stamp_of
from dsh_tui.errors import BadUsage
from dsh_tui.settings import DEFAULTS
from tests.reading.logs import append, examples, frame, lines_of, random_history, rewrite

ODD_VALUES = (None, True, -1, 1.5, 10**30, 10**400, 1e300, "", "x", "\ud800", [], [None], [{}], {}, {"type": 7})


FILTER_WORDS = 'state kind is project model age size tokens health context : ： < >= = ! - " , . % \\ / 7 0 2027 d MB y'
FILTER_PARTS = [*FILTER_WORDS.split(), " ", "\n", "²", "٣", "İ", "ſ", "\ud800", "9" * 30, "run", "today"]

bulk_randoms = st.randoms(use_true_random=True)  # only its seed is drawn: thousands of choices are too many to shrink


@st.composite
def histories(draw):
    """Each writes itself into a home, and gives the path of its log."""
    format = draw(st.sampled_from([0, 3, 4]))
    options = {"format": format, "compressed": draw(st.booleans())}
    if draw(st.booleans()):
        options |= {"seedLength": draw(st.integers(0, 80))} if format == 0 else {"isSeeded": True}
    rng = draw(bulk_randoms)
    return lambda home: random_history(home.writer("a", **options), rng).path


def folded(path):
    return summaries.decode(summaries.fold(summaries.job_for(str(path), stamp_of(path), None)))


def viewed(reading):
    for _ in reading.advance():
        pass
    return reading.view()


@examples(0.5)
@given(history=histories(), data=st.data())
def test_any_pieces_equal_the_whole_also_across_restarts(new_home, history, data):
    home = new_home()
    path = history(home)
    if path.suffix == ".zstd":
        path.write_bytes(b"".join(map(frame, lines_of(path))))
    content = path.read_bytes()
    catalog = home.catalog()
    reading = Reading(str(path))
    path.write_bytes(b"")
    places = data.draw(st.sets(st.integers(0, 1 << 20), min_size=10, max_size=25), label="cuts")
    cuts = sorted({1 + place % (len(content) - 1) for place in places})  # its length varies with the clock
    restarts = data.draw(st.sets(st.integers(0, 25)), label="restarts")
    for number, (start, end) in enumerate(zip([0, *cuts], [*cuts, len(content)], strict=True)):
        append(path, content[start:end])
        if number in restarts:
            catalog = home.catalog()
        sessions, whole = catalog.refresh().live.values(), folded(path)
        assert [(each.summary, each.rows) for each in sessions] in ([(whole.summary, whole.cursor.lines)], [])
        viewed(reading)
    (session,) = sessions
    assert list(session.problems) == whole.cursor.problems()
    assert reading.view() == viewed(Reading(str(path)))
    assert reading.detail.summary == session.summary


@given(history=histories(), read_bytes=st.integers(50, 5000), text_bytes=st.sampled_from([100, 3000, 1 << 20]))
def test_the_size_of_a_read_changes_nothing(new_home, history, read_bytes, text_bytes):
    path = history(new_home())
    whole, view = folded(path), viewed(Reading(str(path)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frames, "_READ_BYTES", read_bytes)
        patch.setattr(frames, "_TEXT_BYTES", text_bytes)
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


@pytest.mark.parametrize("fault", ["none", "lost", "repeated", "swapped", "renumbered", "cut short", "timeless"])
@examples(0.5)
@given(rng=bulk_randoms)
def test_skimming_a_stream_finds_all_that_reading_each_row_finds(new_home, fault, rng):
    writer = new_home().session("a", format=0)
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
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "skim", lambda lines, first_seq: None)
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


@pytest.mark.parametrize("damage", [damage_bytes, damage_values])
@given(history=histories(), rng=bulk_randoms)
def test_no_damage_makes_a_reader_fail(new_home, damage, history, rng):
    home = new_home()
    path = history(home)
    damage(path, rng)
    assert folded(path).error == ""
    snapshot = home.catalog().refresh()
    report = viewed(Reading(str(path))).report
    assert len(snapshot.live) + len(snapshot.skipped) == 1
    for session in snapshot.live.values():
        shown = json.loads(contract.encode(contract.full_session(session, report, snapshot, PriceBook(DEFAULTS))))
        assert min(msgspec.structs.astuple(session.tokens)) >= 0
        assert shown["latency"]["total_ms"] >= 0
    assert [home.run(command)[0] for command in ("list", "usage")] == [0, 0]
    assert all(home.run("show", each.id)[0] == 0 for each in snapshot.live.values() if each.id)


def test_any_filter_or_day_is_understood_or_refused_in_words(home):
    home.session("a")
    families = home.catalog().refresh().families
    understood = []

    @examples(40)
    @given(st.lists(st.sampled_from(FILTER_PARTS), min_size=1, max_size=7).map("".join))
    def check(text):
        understood.append(False)
        with contextlib.suppress(BadUsage):
            assert Filter(text, families, now=0, prices=PriceBook(DEFAULTS)).select(
                families.all, lambda each: each
            ) in ([], families.all)
            understood[-1] = True
        with contextlib.suppress(BadUsage):
            parse_period(text, None, date(2027, 1, 2)).before(date(2027, 1, 2))

    check()
    assert sum(understood) > len(understood) / 2
