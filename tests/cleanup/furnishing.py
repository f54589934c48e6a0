"""What lies around sessions in a DSH home, and ways to look at all of it."""

import contextlib
import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

import zstandard

from dsh_tui.changes.executor import Executor
from dsh_tui.settings import SettingsFile

SHARED_CACHE = "storages/session_projcache.json"
WORKSPACES = "storages/workspace.json"


def executor_of(home):
    executor = Executor(home.catalog(), SettingsFile(home.config))
    executor.catalog.refresh()
    return executor


def configure(home, **cleanup):
    home.config.write_text("[cleanup]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in cleanup.items()))


def ids(rows):
    return sorted(row["id"] for row in rows)


def reasons(value):
    return {skip["id"]: skip["reason"] for skip in value.get("value", value)["skipped"]}


def tree(root):
    """Every file's content, by its relative path."""
    paths = (os.path.join(directory, name) for directory, _, names in os.walk(root) for name in names)
    return {path[len(str(root)) + 1 :]: Path(path).read_bytes() for path in paths}


def text_of(content):
    if not content.startswith(b"\x28\xb5\x2f\xfd"):
        return content
    return zstandard.ZstdDecompressor().stream_reader(content, read_across_frames=True).read()


def rows_of(log):
    return [json.loads(line) for line in text_of(log.read_bytes()).split(b"\n")[:-1]]


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, separators=(",", ":")))


def read_json(path):
    return json.loads(path.read_bytes())


def _record(session_id):
    rows = {"title": {"ver": 1, "seq": 9, "val": f"Title of {session_id}"}, "tokenUsage": {"ver": 1, "seq": 9}}
    return {"identity": {"createdAt": 1}, "rows": rows}


def record_path(home, session_id):
    return home.root / "storages/session_projcache/sessions" / f"{session_id}.json"


def add_records(home, *session_ids):
    """In both layouts of the projection cache."""
    for each in session_ids:
        write_json(record_path(home, each), {"version": 7, "record": _record(each)})
    tables = {"sessions": {each: _record(each) for each in session_ids}}
    unit = {"name": "session_projcache", "version": 3}
    write_json(home.root / SHARED_CACHE, {"unit": unit, "global": None, "tables": tables})


def shared_rows(home):
    return read_json(home.root / SHARED_CACHE)["tables"]["sessions"]


def add_workspace(home, *members, hidden=(), pinned=()):
    lists = {"workspaceIds": ["w"], "archivedSessionIds": list(hidden), "pinnedSessionIds": list(pinned)}
    tables = {"workspaces": {"w": {"path": "/home/dev/webshop", "sessionIds": list(members)}}}
    write_json(home.root / WORKSPACES, {"unit": {"name": "workspace", "version": 2}, "global": lists, "tables": tables})


def workspace_members(home):
    return read_json(home.root / WORKSPACES)["tables"]["workspaces"]["w"]["sessionIds"]


@contextlib.contextmanager
def held(writer):
    """As a DSH holds a session that it has loaded."""
    with (writer.directory / "session.lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@contextlib.contextmanager
def running_dsh(home, release):
    """An idle process that looks like this release of DSH, on this home."""
    package = home.root.parent / f"release-{release}"
    write_json(package / "package.json", {"name": "@deepseek-ai/dsh", "version": release})
    (package / "dsh").write_text("print(flush=True); input()")
    command, environment = [sys.executable, "-S", package / "dsh"], os.environ | {"DSH_HOME": str(home.root)}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        try:
            yield process
        finally:
            process.kill()
