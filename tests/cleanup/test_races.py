"""Two instances and a DSH at work on one home at once."""

import fcntl
import multiprocessing
import os
import random
import time

import pytest

from dsh_tui.cli.main import main
from tests.cleanup.furnishing import add_records, configure, rows_of, shared_rows, tree

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

PARENTS = ("a", "b", "c")
COMMANDS = (["archive"], ["archive"], ["restore"], ["restore"], ["vacuum"])


def instance(home, seed):
    chance = random.Random(seed)
    for _ in range(40):
        words = [*chance.choice(COMMANDS), *chance.sample(PARENTS, 2)] if chance.random() < 0.8 else ["undo"]
        assert main([*words, "--home", str(home.root), "--config", str(home.config)]) in (0, 3), words


def append_as_dsh_does(writer, title):
    """Lock without waiting, check the inode, and open the log by its path."""
    path = writer.directory / "session.lock"
    try:
        with path.open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(lock.fileno()).st_ino != path.stat().st_ino:
                return False
            time.sleep(0.002)
            assert writer.path.exists(), "it was moved while its lock was held"
            writer.title(title)
            writer.flush()
            return True
    except BlockingIOError, FileNotFoundError:
        return False


def test_nothing_is_lost_and_no_family_is_split(home):
    configure(home, live_window="0s")
    writers = [each for name in PARENTS for each in (home.session(name), home.session(f"{name}1", parent=name))]
    add_records(home, *(each.id for each in writers))
    rows, chance, written = shared_rows(home), random.Random(0), {each.id: [] for each in writers}
    instances = [multiprocessing.get_context("fork").Process(target=instance, args=(home, seed)) for seed in (1, 2)]
    for process in instances:
        process.start()
    while any(process.is_alive() for process in instances):
        writer, title = chance.choice(writers), str(chance.random())
        if append_as_dsh_does(writer, title):
            written[writer.id].append(title)
        time.sleep(0.01)
    assert [process.exitcode for process in instances] == [0, 0]

    live = home.listed()
    assert all((name in live) == (f"{name}1" in live) for name in PARENTS)
    assert {entry["action"] for entry in home.json("log")["entries"] if entry["done"]} >= {"archive", "restore"}
    home.json("restore", *PARENTS)
    for writer in writers:
        titles = [row["data"]["title"] for row in rows_of(writer.path) if row["type"] == "session/title"]
        assert titles[1:] == written[writer.id]
    assert any(written.values()) and shared_rows(home) == rows
    assert home.json("doctor")["findings"] == []
    assert tree(home.root / "dsh-tui/archive") == tree(home.root / "dsh-tui/work") == {}
