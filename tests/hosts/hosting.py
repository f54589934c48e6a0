"""Ways to reach a scratch home as a host, and to see what is left in it."""

import fcntl
import sys
import time

from dsh_tui.api import ListSessions, Selection, ask


def serve_command(home, *options):
    places = ["--home", str(home.root), "--config", str(home.config)]
    return [sys.executable, "-m", "dsh_tui", "serve", "--stdio", *places, *options]


def named(*ids):
    return Selection(ids=list(ids))


def snapshot_of(host):
    return ask(host, ListSessions()).snapshot


def key_of(writer):
    return str(writer.directory)


def ids(subjects):
    return sorted(each.id for each in subjects)


def carry_out(host, request):
    return host.commit(host.prepare(request).id, consented=True)


def vacuumable(home, session_id="wordy"):
    return home.session(session_id, turns=20, format=0)


def contents(home):
    """Every file but the empty ones that dsh-tui takes its own locks on, which stay once they are made."""
    files = (path for path in home.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.name not in ("change.lock", "auto.lock")}


def held_locks(home):
    def is_held(path):
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    return sorted(path.name for path in home.root.rglob("*.lock") if is_held(path))


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not come about in time"
        time.sleep(0.02)
