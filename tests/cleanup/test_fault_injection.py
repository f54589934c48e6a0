"""Every change is cut short at each of its file operations, in each way. The next start must leave families whole."""

import errno
import gc
import itertools
import json
import os
import random
import resource
import signal
import sys
import traceback
from pathlib import Path

import pytest

from dsh_tui import units
from dsh_tui.catalog import cache
from dsh_tui.changes import locks
from dsh_tui.cleanup import by_hand
from dsh_tui.cleanup.move import MovePlanner
from dsh_tui.cleanup.undo import entry_to_undo, plan_undo
from dsh_tui.cleanup.vacuum import plan_vacuum
from dsh_tui.doctor.diagnose import diagnose
from dsh_tui.doctor.plan import plan_repair, safe_choices
from dsh_tui.doctor.release import Release
from dsh_tui.dsh import processes, storages
from dsh_tui.errors import Failure
from dsh_tui.workers import no_progress
from tests.cleanup import damage
from tests.cleanup.furnishing import SHARED_CACHE, WORKSPACES, add_records, add_workspace, executor_of, tree

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

FAULTS = ("kill", "full disk", "permission denied")
LEAST_OPERATIONS = 25
_TAKES_SPACE = ("open", "os.mkdir", "os.link", "fsync")
_OPERATIONS = (*_TAKES_SPACE, "os.rename", "os.remove", "os.rmdir", "os.utime")
_NOT_REACHED, _SURVIVED = 10, 11


def both(planner):
    def change(executor):
        snapshot = executor.catalog.snapshot
        executor.run(planner(executor.guards(), [snapshot.find("alpha"), snapshot.find("beta")]), "command")

    return change


archive, delete = both(by_hand.plan_archive), both(by_hand.plan_delete)


def vacuum(executor):
    sessions = list(executor.catalog.snapshot.live.values())
    with locks.scratch(executor.data_dir) as scratch:
        executor.run(plan_vacuum(executor.catalog, executor.guards(), sessions, True, scratch, no_progress), "command")


def repair(executor):
    choices = safe_choices(diagnose(executor.catalog.snapshot, executor.data_dir, Release()).findings)
    with locks.scratch(executor.data_dir) as scratch:
        executor.run(plan_repair(executor.guards(), choices, scratch), "command")


def undo(executor):
    entry = entry_to_undo(executor.journal.entries(), None)
    executor.run(plan_undo(executor.guards(), executor.data_dir, entry), "command")


def moving(plan):
    def change(executor):
        with locks.scratch(executor.data_dir) as scratch:
            executor.run(plan(MovePlanner(executor.guards(), scratch, no_progress), executor), "command")

    return change


def move_to(name):
    def plan(planner, executor):
        directory = executor.catalog.home.root.parent / name
        directory.mkdir(parents=True, exist_ok=True)
        return planner.move_named(list(map(executor.catalog.snapshot.find, ("alpha", "beta"))), str(directory))

    return moving(plan)


undo_move = moving(lambda planner, executor: planner.move_back(entry_to_undo(executor.journal.entries(), None)))


def break_logs(executor):
    logs = {each.id: Path(each.files.log) for each in executor.catalog.snapshot.live.values()}
    damage.zeros_after(logs["alpha"])
    damage.misplaced(logs["beta"])


CHANGES = {  # the last step is the one that is cut short
    "archive": [archive],
    "restore, by undo": [archive, undo],
    "delete": [vacuum, delete],
    "delete archived": [archive, delete],
    "move": [move_to("web-shop")],
    "move within one project key": [move_to("web-shop"), move_to("web/shop")],
    "undo move": [move_to("web-shop"), undo_move],
    "vacuum": [vacuum],
    "repair": [break_logs, repair],
    "undo vacuum": [vacuum, undo],
    "undo repair": [break_logs, repair, undo],
}


class Injector:
    """An audit hook. A full disk stays full until a log is removed, and a write may get part of the way first."""

    def __init__(self, root, fault, at):
        self._root, self._fault, self.left = str(root), fault, at
        self._random = random.Random(f"{fault} {at}")
        self._has_room = False
        self._stays_denied = self._random.random() < 0.5

    def _counts(self, event, arguments):
        if event == "open":
            path, mode, flags = arguments
            return mode is not None and flags & os.O_CREAT and str(path).startswith(self._root)
        if event not in _OPERATIONS:
            return False
        path = str(arguments[0])
        return path.startswith(self._root) or not os.path.isabs(path)  # a descriptor, or a name relative to one

    def _allow_part_of_a_write(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, (self._random.randrange(300),) * 2)

    def __call__(self, event, arguments):
        if not self._counts(event, arguments):
            return
        self.left -= 1
        if self.left >= 0:
            return
        first = self.left == -1
        if self._fault == "permission denied":
            if first or self._stays_denied:
                raise PermissionError(errno.EACCES, "Permission denied")
        elif first and event == "open" and self._random.random() < 0.5:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL if self._fault == "kill" else signal.SIG_IGN)
            self._allow_part_of_a_write()
        elif self._fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        elif event == "os.remove" and ".jsonl" in str(arguments[0]) and not first:
            self._has_room = True
        elif first or (event in _TAKES_SPACE and not self._has_room):
            raise OSError(errno.ENOSPC, "No space left on device")


def cut_short(executor, change, fault, at):
    """In a child process. Returns False if the change has fewer operations than that."""
    if not (child := os.fork()):
        status = 1
        gc.disable()  # a collection would copy the parent's pages
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            injector = Injector(executor.catalog.home.root, fault, at)
            sys.addaudithook(injector)
            try:
                change(executor)
            except Failure, OSError:
                assert injector.left < 0
            status = _SURVIVED if injector.left < 0 else _NOT_REACHED
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (_NOT_REACHED, _SURVIVED, -signal.SIGKILL, -signal.SIGXFSZ)
    return status != _NOT_REACHED


def state_of(files, session_id):
    """All that the home holds about a session. Cache records count in the form that a rewrite leaves them in."""
    own = {name: content for name, content in files.items() if session_id in name and not name.endswith(".lock")}
    own |= {name: storages.defused(content) for name, content in own.items() if "session_projcache" in name}
    rows = json.loads(files[SHARED_CACHE])["tables"]["sessions"]
    workspaces = json.loads(files[WORKSPACES])["tables"]["workspaces"]
    return {
        "files": own,
        "rows": {key: row["rows"]["title"]["val"] for key, row in rows.items() if session_id in key},
        "row directories": [row["identity"].get("cwd") for key, row in rows.items() if session_id in key],
        "workspaces": [each["path"] for each in workspaces.values() if session_id in each["sessionIds"]],
        "restored": session_id.encode() in files.get("dsh-tui/notes.json", b""),
        "usage kept": files.get("dsh-tui/usage.jsonl", b"").count(session_id.encode()),
        "journalled": sum(session_id in str(entry.get("done")) for entry in journal_of(files)),
    }


def journal_of(files):
    lines = files.get("dsh-tui/journal.jsonl", b"").splitlines()
    return [json.loads(line) for line in lines if line.endswith(b'"version":1}')]


def logs_in_store(files):
    return {content for name, content in files.items() if name.startswith("sessions/") and ".jsonl" in name}


def put_back(root, present, wanted):
    for name, _ in present.items() - wanted.items():
        (root / name).unlink()
    for directory, _, _ in os.walk(root, topdown=False):
        if not os.listdir(directory):
            os.rmdir(directory)
    for name, content in wanted.items() - present.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
        os.utime(root / name, (0, 0))


@pytest.fixture
def furnished(home, monkeypatch):
    """Time stands still, so that every run gives the same names. No page is lost with a process, so none is synced."""
    now = units.now()
    monkeypatch.setattr(units, "now", lambda: now)
    monkeypatch.setattr(os, "fsync", lambda descriptor: sys.audit("fsync", descriptor))
    monkeypatch.setattr(processes, "find", lambda *_: ())
    monkeypatch.setattr(cache, "fold_version", lambda: 1)
    monkeypatch.setattr(cache.Cache, "load", lambda self: {})
    monkeypatch.setattr(cache.Cache, "update", lambda *arguments: None)
    home.session("alpha", format=0)
    home.session("helper", parent="alpha")
    for generation in (3, 4):
        beta = home.session("beta", format=generation)
    (beta.directory / "plugin-notes.txt").write_text("What lies beside a log goes where the log goes.")
    add_records(home, "alpha", "helper", "beta")
    add_workspace(home, "alpha", "beta")
    return home


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_cut_short_anywhere_leaves_each_family_as_before_or_as_after(furnished, name, fault):
    home, (*earlier, change) = furnished, CHANGES[name]
    for step in earlier:
        step(executor_of(home))
    before, executor = tree(home.root), executor_of(home)
    change(executor)
    after = files = tree(home.root)
    whole = {each: [state_of(before, each), state_of(after, each)] for each in ("alpha", "helper", "beta")}
    assert all(whole[each][0]["files"] != whole[each][1]["files"] for each in ("alpha", "beta"))

    for at in itertools.count():
        put_back(home.root, files, before)
        executor.catalog.refresh()
        if not cut_short(executor, change, fault, at):
            break
        assert logs_in_store(tree(home.root)) <= logs_in_store(before) | logs_in_store(after), at
        executor.finish_earlier_work()
        files = tree(home.root)
        changed = {}
        for session_id, states in whole.items():
            state = state_of(files, session_id)
            changed[session_id] = state["journalled"] - states[0]["journalled"]
            assert state == states[changed[session_id]], (at, session_id)
        if "vacuum" not in name and "repair" not in name:  # those take each log by itself
            assert changed["helper"] == changed["alpha"], at
        litter = [path for path in files.keys() - before.keys() - after.keys() if not path.endswith(".lock")]
        assert litter in ([], ["dsh-tui/journal.jsonl"]), at
    assert at >= LEAST_OPERATIONS
