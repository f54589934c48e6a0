"""The catalog reads only what changed, and its cache can never make it wrong."""

import os
import shutil
import sqlite3
import subprocess
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from dsh_tui import workers
from dsh_tui.catalog import cache
from dsh_tui.display import listing
from dsh_tui.dsh import frames, logs, reader
from dsh_tui.stores import directories
from dsh_tui.units import HOUR
from tests.reading.logs import PER_REQUEST, SPENT, examples


@pytest.fixture
def reads(monkeypatch):
    """The offset at which each read of a log began."""
    offsets = []

    def spy(log, problems, offset):
        offsets.append(offset)
        return frames.LineReader(log, problems, offset)

    monkeypatch.setattr(reader, "LineReader", spy)
    return offsets


def totals(snapshot):
    return {each.id: each.tokens.total // PER_REQUEST for each in snapshot.live.values()}


def test_an_idle_refresh_opens_no_log(home, reads):
    home.session("a")
    catalog = home.catalog()
    snapshot = catalog.refresh()
    assert catalog.refresh() is catalog.update(snapshot.live) is snapshot
    assert home.catalog().refresh() == snapshot
    assert reads == [0]


def test_an_append_costs_its_own_frames_even_after_a_restart(home, reads):
    writer = home.session("a")
    home.catalog().refresh()
    size = writer.path.stat().st_size
    writer.exchange("More", "Done", SPENT)
    assert totals(home.catalog().refresh()) == {"a": 2}
    assert reads == [0, size]


def test_the_archive_and_back_reads_nothing_again(home, reads):
    home.session("a")
    home.json("archive", "a")
    assert (home.listed(), home.json("status")["archived"]) == ({}, 1)
    assert home.run("status")[1].startswith("0 in DSH, 0 B · 1 archived, ")
    assert home.listed("--archived")["a"]["tokens"]["total"] == PER_REQUEST
    home.json("restore", "a")
    assert home.listed()["a"]["tokens"]["total"] == PER_REQUEST
    assert reads == [0]


@pytest.mark.parametrize("trusts_directories", [False, True])
def test_logs_that_shrink_are_replaced_gain_a_generation_or_vanish(home, monkeypatch, trusts_directories):
    if trusts_directories:
        monkeypatch.setattr(directories, "_COARSEST_CLOCK", 0)
    catalog, writer = home.catalog(), home.session("a", format=3)
    first = writer.path.read_bytes()
    writer.exchange("More", "Done", SPENT)
    assert totals(catalog.refresh()) == totals(catalog.refresh()) == {"a": 2}
    writer.path.write_bytes(first)
    assert totals(catalog.refresh()) == {"a": 1}
    writer.path.write_bytes(b"")
    home.session("a", turns=4, format=3, title="Longer, in the same inode")
    assert totals(catalog.refresh()) == {"a": 4}
    home.session("a", turns=5)
    assert totals(catalog.refresh()) == {"a": 5}
    shutil.rmtree(writer.directory)
    assert totals(catalog.refresh()) == {}
    assert b"Title of" not in catalog.cache.path.read_bytes()


def test_a_pin_changes_only_its_own_session(home):
    home.session("a")
    home.session("b")
    catalog = home.catalog()
    untouched = catalog.refresh().find("b")
    for command, pinned in (("pin", True), ("unpin", False)):
        home.json(command, "a")
        assert catalog.refresh().find("a").pinned is pinned
    assert catalog.snapshot.find("b") is untouched


def test_another_version_of_the_fold_trusts_no_record(home, monkeypatch, reads):
    home.session("a")
    home.catalog().refresh()
    monkeypatch.setattr(cache, "fold_version", lambda: 1)
    assert totals(home.catalog().refresh()) == {"a": 1}
    assert reads == [0, 0]


def flip_a_bit(path):
    path.write_bytes(path.read_bytes().replace(b"Title", b"Tutle"))


def change_the_schema(path):
    path.unlink()
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE entries (other)")
    database.close()


def spoil_the_types(path):
    with sqlite3.connect(path) as database:
        database.execute("UPDATE entries SET value = 7")
    database.close()


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_bit,
        change_the_schema,
        spoil_the_types,
        lambda path: path.write_bytes(b"junk" * 999),
        lambda path: os.truncate(path, 5000),
    ],
)
def test_a_damaged_cache_is_built_again(home, reads, damage):
    home.session("a")
    before = home.listed()
    damage(home.catalog().cache.path)
    assert home.listed() == home.listed() == before
    assert reads == [0, 0]


def test_it_works_with_no_place_for_a_cache(home, monkeypatch):
    home.session("a")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home.config))
    assert list(home.listed()) == ["a"]


def test_instances_share_a_cache(home):
    writer, first, second = home.session("a"), home.catalog(), home.catalog()
    for turns, catalog in enumerate((first, second, second, first), 2):
        writer.exchange("More", "Done", SPENT)
        assert totals(catalog.refresh()) == totals(home.catalog().refresh()) == {"a": turns}
    first.cache.path.unlink()
    children = [home.spawn("list", "--json", stdout=subprocess.PIPE) for _ in range(3)]
    assert {child.communicate()[0].decode() for child in children} == {home.run("list", "--json")[1]}


def test_looking_writes_nothing_in_the_home_and_the_cache_is_private(home):
    home.session("a")
    before = {path: path.stat().st_mtime_ns for path in home.root.rglob("*")}
    assert [home.run(*words)[0] for words in (["list"], ["show", "a"], ["usage"], ["status"])] == [0] * 4
    assert {path: path.stat().st_mtime_ns for path in home.root.rglob("*")} == before
    assert home.catalog().cache.path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_what_cannot_be_read_is_named_until_it_can(home, monkeypatch, depth):
    log = home.session("shut", cwd="/private").path
    home.session("open")
    shut, catalog = str([log, *log.parents][depth]), home.catalog()

    def refusing(function):
        def call(path, *args, **options):
            if str(path) == shut:
                raise PermissionError(13, "Permission denied", shut)
            return function(path, *args, **options)

        return call

    with monkeypatch.context() as patch:  # modes would not stop root
        patch.setattr(os, "scandir", refusing(os.scandir))
        patch.setattr(logs, "open", refusing(open), raising=False)
        snapshot = catalog.refresh()
    assert totals(snapshot) == {"open": 1}
    assert [(each.path, each.reason) for each in snapshot.skipped] == [(shut, "Permission denied")]
    assert (totals(catalog.refresh()), catalog.snapshot.skipped) == ({"open": 1, "shut": 1}, ())


def test_a_log_that_breaks_the_fold_harms_no_other(home, monkeypatch):
    bad, read_rows = str(home.session("bad").path), reader.read_rows
    home.session("good")
    monkeypatch.setattr(reader, "read_rows", lambda log, *rest: 1 / 0 if log == bad else read_rows(log, *rest))
    snapshot = home.catalog().refresh()
    assert (totals(snapshot), [each.path for each in snapshot.skipped]) == ({"good": 1}, [bad])


def no_semaphores(*args):
    raise OSError(38, "Function not implemented")


@pytest.mark.parametrize("can_start", [True, False])
def test_workers_give_the_same_rows_newest_first(home, monkeypatch, can_start):
    if not can_start:
        monkeypatch.setattr(workers, "ProcessPoolExecutor", no_semaphores)
    for number in range(1, 7):
        home.session(f"s{number}", age=number * 10**6, turns=number)
    alone = home.catalog().refresh()
    home.catalog().cache.path.unlink()
    monkeypatch.setattr(workers, "POOL_FROM_BYTES", 0)
    monkeypatch.setattr(workers, "_BATCH_BYTES", 1)
    monkeypatch.setattr(workers, "_HEARTBEAT_SECONDS", 60)  # workers can be slow to start
    published = []
    assert home.catalog().refresh(publish=published.append) == alone
    assert (totals(published[0]), published[0].scanning) == ({"s1": 1}, (1, 6))


@pytest.mark.parametrize("namesakes", [False, True])
@pytest.mark.parametrize("few", [2, 64])
@examples(0.1)
@given(rng=st.randoms(use_true_random=True))
def test_following_changes_gives_what_starting_afresh_gives(new_home, monkeypatch, namesakes, few, rng):
    home = new_home()
    catalog = home.catalog()
    kept = listing.Listing()
    writers = {}
    monkeypatch.setattr(listing, "_FEW", few)

    def order(row):
        return -row.tokens // 3000  # with ties

    def shown(lister, snapshot):
        lister.follow(snapshot.live, snapshot.families)
        lister.sort(order, afresh=False)
        choices = product((lister.every, lister.every[::2]), (None, (), snapshot.live))
        rows = [[structs.astuple(row) for row in lister.rows(*choice)] for choice in choices]
        return rows, snapshot.stats, vars(snapshot.families)

    for turn in range(40):
        for name in rng.sample("abcdefgh", rng.randint(1, 2)):
            if name not in writers:  # parents may be missing, or form a loop
                parent, age = rng.choice([None, *"abcdefgh"]), (2 * turn + ord(name) * 100) * HOUR
                namesake = namesakes and rng.random() < 0.3
                writers[name] = home.session(rng.choice("ab") if namesake else name, age, parent=parent, cwd=f"/{name}")
            elif rng.random() < 0.15:
                shutil.rmtree(writers.pop(name).directory)
            else:
                writers[name].exchange("Go on", "Done", SPENT)
        snapshot = catalog.refresh()
        afresh = shown(listing.Listing(), structs.replace(snapshot))
        assert shown(kept, snapshot) == afresh
        assert namesakes or len(kept.rows(kept.every, None)) == len(snapshot.live)


@pytest.mark.parametrize("reverse", [False, True])
def test_no_row_moves_until_the_next_sort(home, reverse):
    home.session("parent", age=9 * HOUR)
    writers = [home.session(name, age=age * HOUR, parent="parent") for age, name in enumerate("xyz", 1)]
    catalog, lister = home.catalog(), listing.Listing()

    def shown():
        snapshot = catalog.refresh()
        lister.follow(snapshot.live, snapshot.families)
        return [row.session.id for row in lister.rows(lister.every, snapshot.live)]

    shown()
    lister.sort(lambda row: -row.tokens, reverse)
    before = shown()
    writers[1].exchange("Go on", "Done", SPENT)
    home.session("new")
    assert shown() == [*before, "new"]


def test_a_file_that_was_empty_beside_the_log_is_weighed_when_it_fills(home, monkeypatch):
    monkeypatch.setattr(directories, "_COARSEST_CLOCK", -1)
    writer, catalog = home.session("a"), home.catalog()
    (writer.directory / "spill").touch()
    catalog.refresh(), catalog.refresh()
    (writer.directory / "spill").write_bytes(b"x" * 5000)
    assert catalog.refresh().stats.live_bytes == writer.path.stat().st_size + 5000


def test_a_log_that_is_overwritten_with_another_makes_duplicates(home):
    first, second, catalog = home.session("a"), home.session("b", turns=2), home.catalog()
    catalog.refresh()
    shutil.copy(first.path, second.path)
    assert [each.problems[0].code for each in catalog.refresh().live.values()] == ["duplicate"] * 2
