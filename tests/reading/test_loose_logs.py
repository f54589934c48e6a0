"""`--home` on a loose log, a folder of them, or the ZIP that DSH exports."""

import json
import os
import pickle
import queue
import threading
import zipfile

import msgspec
import pytest

from dsh_tui import workers
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.catalog.monitor import Monitor
from dsh_tui.catalog.session import Session
from dsh_tui.cli.main import main
from dsh_tui.dsh import frames, sniffing, zips
from dsh_tui.dsh.home import Home, locate
from dsh_tui.errors import Refused
from dsh_tui.settings import SettingsFile
from tests.reading.logs import frame, hold_lock, lines_of


class Given:
    """Runs commands with `--home` on any path."""

    def __init__(self, path, capfd):
        self.path = path
        self._capfd = capfd

    def run(self, *words):
        self._capfd.readouterr()
        status = main([*map(str, words), "--home", str(self.path)])
        return (status, *self._capfd.readouterr())

    def json(self, *words):
        status, out, err = self.run(*words, "--json")
        assert status == 0, out + err
        return json.loads(out)["value"]

    def ids(self):
        return sorted(each["id"] for each in self.json("list")["sessions"])

    def skipped(self):
        return {os.path.relpath(each["path"], self.path): each["reason"] for each in self.json("list")["skipped"]}


@pytest.fixture
def given(capfd):
    return lambda path: Given(path, capfd)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "downloads").mkdir()
    return tmp_path.resolve() / "downloads"


def plain(writer):
    return b"".join(lines_of(writer.path))


def pack(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def family(home):
    return {
        "session.v4.jsonl": plain(home.session("parent", turns=3)),
        "subagents/child/session.jsonl": plain(home.session("child", parent="parent", format=0)),
        "media/picture.png": b"\x89PNG",
    }


SHAPES = {
    "zip": lambda folder, family: pack(folder / "export.zip", family),
    "renamed zip": lambda folder, family: pack(folder / "attachment", family, zipfile.ZIP_STORED),
    "zip of zstd logs": lambda folder, family: pack(
        folder / "export.zip", {f"top/{name}.zstd": framed(content) for name, content in family.items()}
    ),
    "unpacked": write,
    "folder with a zip": lambda folder, family: pack(folder / "export.zip", family).parent,
    "folder of logs": lambda folder, family: write(folder, dict(zip("abc", family.values(), strict=True))),
}


def framed(content):
    return b"".join(map(frame, content.splitlines(keepends=True)))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_answer_is_what_the_home_gives_and_nothing_is_written(home, given, folder, family, shape, tmp_path):
    loose = given(SHAPES[shape](folder, family))
    before = contents(folder)

    def figures(source):
        shown = source.json("show", "parent")
        return [shown[key] for key in ("title", "turns", "tokens", "state", "health", "latency")]

    assert (loose.ids(), loose.skipped()) == (["child", "parent"], {})
    assert figures(loose) == figures(home)
    assert loose.json("usage")["total"] == home.json("usage")["total"]
    assert loose.run("search", "Answer 3") == home.run("search", "Answer 3")
    for name in ("out.md", "out.jsonl"):
        assert loose.run("export", "parent", "-o", tmp_path / f"loose-{name}")[0] == 0
        assert home.run("export", "parent", "-o", tmp_path / name)[0] == 0
        assert (tmp_path / f"loose-{name}").read_bytes() == (tmp_path / name).read_bytes()
    assert loose.run("handoff", "parent", "-o", tmp_path / "handoff.md")[0] == 0
    assert "Prompt 3" in (tmp_path / "handoff.md").read_text()
    families = Catalog(locate(str(loose.path))).refresh().families
    assert [each.id for each in families.children("parent")] == ["child"]
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["session.v4.jsonl", "bug report.txt", "misleading.zstd", "日志"])
@pytest.mark.parametrize("compressed", [False, True])
def test_one_log_can_have_any_name(home, given, folder, name, compressed):
    writer = home.session("a")
    write(folder, {name: writer.path.read_bytes() if compressed else plain(writer)})
    assert given(folder / name).ids() == given(folder).ids() == ["a"]


def test_a_folder_can_hold_several_zips(home, given, folder, family):
    pack(folder / "one.zip", family)
    pack(folder / "TWO.ZIP", {"session.jsonl": plain(home.session("other"))})
    assert given(folder).ids() == ["child", "other", "parent"]
    pack(folder / "again.zip", {"session.jsonl": plain(home.session("other", cwd="/elsewhere"))})
    problems = [each["problems"] for each in given(folder).json("list")["sessions"] if each["id"] == "other"]
    assert problems == [["another log holds a session with the same id"]] * 2


def test_a_long_log_in_a_zip_is_read_in_pieces_and_by_workers(home, given, folder, monkeypatch):
    writer = home.session("a", turns=40)
    members = {"session.jsonl.zstd": writer.path.read_bytes(), "b/session.jsonl": plain(home.session("b", turns=40))}
    monkeypatch.setattr(frames, "_READ_BYTES", 700)
    monkeypatch.setattr(zips, "_KEPT_BYTES", 300)
    monkeypatch.setattr(workers, "POOL_FROM_BYTES", 0)
    monkeypatch.setattr(workers, "_BATCH_BYTES", 1)
    sessions = given(pack(folder / "export.zip", members)).json("list")["sessions"]
    assert [(each["turns"], each["problems"]) for each in sessions] == [(40, [])] * 2


def encrypted(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"PK\1\2") + 8] |= 1
    path.write_bytes(content)


def rotten(path):
    path.write_bytes(path.read_bytes().replace(b"Answer 3", b"Answer 4"))


@pytest.mark.parametrize(
    ("spoil", "named", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "bad.zip", "the ZIP is damaged"),
        (lambda path: path.write_text("<html>Not found</html>"), "bad.zip", "the ZIP is damaged"),
        (lambda path: pack(path, {"notes.txt": "x"}), "bad.zip", "holds no session log"),
        (lambda path: pack(path, {"session.jsonl": "x\n"}), "bad.zip/session.jsonl", "not a DSH session log"),
        (lambda path: pack(path, {"session.jsonl": "x"}, zipfile.ZIP_BZIP2), "bad.zip/session.jsonl", "unpack"),
        (encrypted, "bad.zip/session.jsonl", "encrypted"),
        (rotten, "bad.zip/session.jsonl", "the ZIP is damaged"),
    ],
)
def test_a_bad_zip_is_named_and_harms_no_other_log(home, given, folder, spoil, named, cause):
    write(folder, {"good.jsonl": plain(home.session("good"))})
    spoil(pack(folder / "bad.zip", {"session.jsonl": plain(home.session("bad", turns=3))}, zipfile.ZIP_STORED))
    assert given(folder).ids() == ["good"]
    assert list(given(folder).skipped()) == [named]
    assert cause in given(folder).skipped()[named]
    assert cause in given(folder / "bad.zip").run("list")[2]


def test_no_damage_to_a_zip_makes_a_traceback(home, folder):
    path = pack(folder / "export.zip", {"session.jsonl": plain(home.session("a"))})
    intact = path.read_bytes()
    for at in [*range(60), *range(len(intact) - 90, len(intact))]:
        path.write_bytes(intact[:at] + bytes([intact[at] ^ 0xFF]) + intact[at + 1 :])
        snapshot = Catalog(locate(str(path))).refresh()
        assert len(snapshot.live) + len(snapshot.skipped) == 1


@pytest.mark.parametrize("content", [b"", b"Dear all\n", b'{"role":"user"}\n', frame(b"a tarball")])
def test_a_file_that_is_no_log_is_named_if_it_was_meant(home, given, folder, content):
    write(folder, {"letter": content, "data.jsonl": content, "log": plain(home.session("a"))})
    os.mkfifo(folder / "pipe.jsonl")
    assert given(folder / "letter").skipped() == {".": "it is not a DSH session log"}
    assert given(folder).skipped() == {"data.jsonl": "it is not a DSH session log"}


def test_a_folder_is_searched_only_so_far_and_says_so(home, given, folder, monkeypatch):
    logs = {"top": "1", "near": "x/y/z/2", "deep": "x/y/z/w/3", "hidden": ".git/4"}
    write(folder, {path: plain(home.session(name)) for name, path in logs.items()})
    (folder / "loop").symlink_to(folder)
    assert given(folder).ids() == ["near", "top"]
    assert "only 3 folders deep" in given(folder).skipped()["."]
    monkeypatch.setattr(sniffing, "MOST_ENTRIES", 2)
    assert given(folder).ids() == ["top"]
    assert "only through 2 names" in given(folder).skipped()["."]


def test_a_loose_log_is_never_running_or_held(home, given):
    writer = home.session("a", age=0)
    writer.start_turn("Go on")
    writer.flush()
    with hold_lock(writer):
        assert home.listed()["a"]["state"] == "running"
        (session,) = Catalog(locate(str(writer.directory))).refresh().live.values()
    assert (session.state.name, session.holder, session.writer_unseen) == ("crashed", None, False)


def test_no_records_are_read_from_beside_loose_logs(home, folder):
    write(folder, {"logs/a": plain(home.session("a"))})
    for place in ("logs.dsh-tui-not", "dsh-tui", "logs/a.dsh-tui"):
        write(folder, {f"{place}/pins.json": b'{"pins":["a"]}', f"{place}/backups/x": b"x"})
    write(folder, {"logs.storages/workspace.json": b"broken", "logs/a.storages/workspace.json": b"broken"})
    for path in ("logs", "logs/a"):
        catalog = Catalog(locate(str(folder / path)))
        snapshot = catalog.refresh()
        assert (snapshot.stats.total, snapshot.stats.pinned, snapshot.errors) == (1, 0, ())
        assert (catalog.data_dir.backup_bytes(), catalog.data_dir.journal.exists()) == (0, False)


def test_a_loose_session_crosses_a_pipe_and_has_no_files_to_change(home, folder, family):
    catalog = Catalog(locate(str(pack(folder / "export.zip", family))))
    session = catalog.refresh().find("child")
    assert session.path == str(folder / "export.zip/subagents/child/session.jsonl")
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(session), type=Session) == session
    assert pickle.loads(pickle.dumps(session.log)) == session.log
    with pytest.raises(Refused) as refusal:
        _ = session.files
    assert (refusal.value.message, home.catalog().refusal) == (catalog.refusal, None)


def test_homes_stay_homes(home, folder, monkeypatch):
    as_a_home = Home(folder, folder / "sessions")
    assert locate(str(folder)) == as_a_home
    write(folder, {"notes.jsonl": b"{}\n"})
    assert locate(str(folder)) == as_a_home
    write(folder, {"stray.jsonl": plain(home.session("a"))})
    monkeypatch.setenv("DSH_HOME", str(folder))
    assert locate() == as_a_home
    (folder / "storages").mkdir()
    assert locate(str(folder)) == as_a_home
    assert (as_a_home.exists(), locate(str(folder / "missing")).exists()) == (True, False)
    bare = home.sessions.rename(home.root / "root")
    assert locate(str(bare)) == Home(bare.parent, bare)


def test_the_monitor_follows_a_folder(home, folder, family):
    pack(folder / "export.zip", family)
    home.config.write_text('display.refresh = "1s"')
    published = queue.Queue()
    monitor = Monitor(Catalog(locate(str(folder))), SettingsFile(home.config), published.put)
    thread = threading.Thread(target=monitor.run)
    thread.start()

    def wait_for(ids):
        while {each.id for each in published.get(timeout=20).live.values()} != ids:
            pass

    try:
        wait_for({"parent", "child"})
        write(folder, {"later": plain(home.session("later"))})
        (folder / "export.zip").unlink()
        wait_for({"later"})
    finally:
        monitor.stop.set()
        thread.join()


CHANGES = [
    "pin parent",
    "archive parent",
    "restore parent",
    "delete parent --yes",
    "prune",
    "prune --dry-run",
    "vacuum --all",
    "vacuum --purge-backups --yes",
    "doctor --repair",
    "undo",
    "watch --cleanup",
    "handoff parent --agent",
]


@pytest.mark.parametrize("line", CHANGES)
def test_a_change_is_refused_with_the_reason(given, folder, family, line):
    export = pack(folder / "export.zip", family)
    before = contents(folder)
    status, _, err = given(export).run(*line.split())
    assert status == 3 and str(Catalog(locate(str(export))).refusal) in err
    assert contents(folder) == before


def test_a_handoff_can_go_beside_loose_logs_but_an_export_cannot_replace_one(given, folder, family):
    write(folder, family)
    before = contents(folder)
    assert given(folder).run("export", "parent", "-o", folder / "session.v4.jsonl")[0] == 3
    assert contents(folder) == before
    assert given(folder).run("handoff", "parent", "-o", folder)[0] == 0
    assert "Prompt 3" in (folder / "HANDOFF.md").read_text()
