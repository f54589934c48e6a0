"""A disk with little room or none, and a run as root in someone's home. Both take root to set up."""

import contextlib
import os
import subprocess
import sys

import pytest

from dsh_tui import files
from dsh_tui.demo.writer import Call, usage
from tests.cleanup.furnishing import add_records, ids, shared_rows

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
NOBODY = 65534


@pytest.fixture(params=["tmpfs", "ext4"])
def small(request, tmp_path, home_at):
    """A home on a disk of its own. On ext4 even a directory takes a block."""
    disk, image = tmp_path / "disk", tmp_path / "image"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=6m tmpfs {disk}"
    if request.param == "ext4":
        mount = f"truncate -s 8M {image} && mkfs.ext4 -q -m 0 {image} && mount -o loop {image} {disk}"
    if subprocess.run(mount, shell=True, capture_output=True).returncode:
        pytest.skip(f"cannot mount {request.param} here")
    try:
        yield home_at(disk / "dsh")
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def fill(home, leaving=0):
    with (home.root.parent / "filler").open("ab", buffering=0) as file:
        for size in (1 << 16, 1 << 10):
            with contextlib.suppress(OSError):
                while file.write(bytes(size)):
                    pass
            os.fsync(file.fileno())
        file.truncate(file.tell() - leaving)


def bulky(home, name, format=0):
    writer = home.session(name, format=format)
    read = Call("read", {}, os.urandom(20_000).hex())
    for _ in range(6):
        writer.exchange("Read it again", "Done", usage(100, 900, 50), [read])
    writer.backdate()


def test_delete_works_with_no_free_block(small):
    bulky(small, "a"), bulky(small, "b")
    add_records(small, "a", "b")
    total = small.json("usage")["total"]["tokens"]
    fill(small)
    assert ids(small.json("delete", "a", "--yes")["done"]) == ["a"]
    assert (list(small.listed()), list(shared_rows(small))) == (["b"], ["b"])
    assert small.json("usage")["total"]["tokens"] == total
    assert [entry["action"] for entry in small.json("log")["entries"]] == ["delete"]


def test_deletions_too_small_to_make_room_follow_one_another_and_say_so(small):
    for name in "abc":
        small.session(name)
    for name in "ab":
        fill(small)
        assert "still full" in " ".join(small.json("delete", name, "--yes")["notes"])
    (small.root.parent / "filler").unlink()
    small.json("pin", "c")
    assert (list(small.listed()), small.json("doctor")["findings"]) == (["c"], [])


def test_a_purge_and_emptying_the_archive_work_with_no_free_block(small):
    bulky(small, "a"), bulky(small, "b")
    small.json("vacuum", "a"), small.json("archive", "b")
    for words in (["vacuum", "--purge-backups"], ["delete", "--archived"]):
        fill(small)
        assert small.json(*words, "--yes")["done"]
    status = small.json("status")
    assert (status["backup_bytes"], status["archived"]) == (0, 0)


def test_a_vacuum_without_backups_needs_room_for_one_log(small):
    for number in range(8):
        bulky(small, f"s{number}", format=4 * (number % 2))
    add_records(small, "s0")
    before = small.listed()
    fill(small, leaving=64_000)
    assert "--no-backup" in small.json("vacuum", "--all", status=1)["error"]["message"]
    assert [(entry["action"], entry["result"]) for entry in small.json("log")["entries"]] == [("vacuum", "error")]
    assert small.run("vacuum", "--all", "--no-backup")[0] == 2
    value = small.json("vacuum", "--all", "--no-backup", "--yes")
    assert (len(value["done"]), value["backup_bytes"]) == (8, 0)
    for name, after in small.listed().items():
        assert after["tokens"] == before[name]["tokens"] and after["bytes"] < before[name]["bytes"] / 2
    assert "cannot be undone" in small.json("undo", status=3)["error"]["message"]


def test_root_never_owns_a_file_in_anothers_home_even_for_a_moment(home):
    home.session("a", format=0, turns=9), home.session("b", format=0), home.session("c")
    add_records(home, "a", "b", "c")
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home.root], check=True)
    probe = f"""
import os, sys
from dsh_tui.cli.main import main
looking = []
def look(event, arguments):
    if event.startswith(("open", "os.")) and not looking:
        looking.append(True)
        for directory, _, names in os.walk({str(home.root)!r}):
            if any(os.lstat(os.path.join(directory, name)).st_uid == 0 for name in [".", *names]):
                os._exit(9)
        looking.clear()
sys.addaudithook(look)
for words in (["vacuum", "a"], ["archive", "b"], ["undo"], ["delete", "c", "--yes"]):
    assert main([*words, "--home", {str(home.root)!r}]) == 0
"""
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0
    files.make_directory(home.root / "new")
    assert (os.geteuid(), os.getegid(), (home.root / "new").stat().st_uid) == (0, 0, NOBODY)
