import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from dsh_tui.catalog.catalog import Catalog
from dsh_tui.cli.main import main
from dsh_tui.demo.writer import LogWriter, usage
from dsh_tui.dsh.home import locate
from dsh_tui.units import DAY, now

# The same few examples on every run. FUZZ_ROUNDS=100 makes each property a hundred times as long.
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25 * int(os.environ.get("FUZZ_ROUNDS", 1)),
    # Examples share a test's fixtures, so a property that writes takes its home from `new_home`.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("repeatable")
set_hypothesis_home_dir(Path(__file__).parent.parent / ".hypothesis_cache")  # a name that git ignores


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the home, settings, cache or terminal of whoever runs it."""
    user = tmp_path / "user"
    (user / "tmp").mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(("DSH_", "XDG_", "TEXTUAL", "LC_")) or name in ("NO_COLOR", "TMUX", "COLUMNS", "LINES"):
            monkeypatch.delenv(name)
    places = {"HOME": user, "USERPROFILE": user, "XDG_CACHE_HOME": user / "cache", "XDG_CONFIG_HOME": user / "config"}
    terminal = {"TZ": "UTC", "LANG": "C.UTF-8", "TERM": "xterm-256color", "COLORTERM": "truecolor"}
    for name, value in (places | terminal | {"TMPDIR": user / "tmp"}).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("DSH_TUI_SAME_CONTAINER", "1")  # true of every DSH that a test starts
    monkeypatch.setattr("tempfile.tempdir", None)
    time.tzset()


class Home:
    """A scratch DSH home, and the ways in which a user gets at it."""

    def __init__(self, root, capfd):
        self.root, self.sessions, self._capfd = root, root / "sessions", capfd
        self.config = root.parent / "config.toml"
        self.sessions.mkdir(parents=True, exist_ok=True)
        self.config.touch()

    def writer(self, session_id, age=DAY, **options):
        return LogWriter(self.sessions, session_id, now() - age, **options)

    def session(self, session_id, age=DAY, turns=1, parent=None, mode="continuable", title=None, **options):
        """A finished session whose every turn spends 100 uncached, 900 cached and 50 output tokens."""
        lineage = {"parentSession": parent, "origin": "subagent"} if parent else {}
        writer = self.writer(session_id, age + turns * 1000, **lineage, **options)
        if parent:
            writer.descriptor(mode, title or f"Title of {session_id}")
        writer.title(title or f"Title of {session_id}")
        for turn in range(1, turns + 1):
            writer.exchange(f"Prompt {turn}", f"Answer {turn}", usage(100, 900, 50))
        writer.backdate()
        return writer

    def catalog(self):
        return Catalog(locate(str(self.root)))

    def _words(self, words):
        return [*map(str, words), "--home", str(self.root), "--config", str(self.config)]

    def run(self, *words):
        """Run a command in this process: its exit status, stdout and stderr."""
        self._capfd.readouterr()
        status = main(self._words(words))
        return (status, *self._capfd.readouterr())

    def json(self, *words, status=0):
        """The value of a command's envelope, or the whole envelope if it is an error."""
        actual, out, err = self.run(*words, "--json")
        assert actual == status, out + err
        envelope = json.loads(out)
        return envelope["value"] if envelope["ok"] else envelope

    def listed(self, *words):
        return {session["id"]: session for session in self.json("list", *words)["sessions"]}

    def spawn(self, *words, **options):
        return subprocess.Popen([sys.executable, "-m", "dsh_tui", *self._words(words)], **options)


@pytest.fixture
def home_at(capfd):
    return lambda root: Home(Path(root), capfd)


@pytest.fixture
def new_home(tmp_path, home_at):
    """Makes another empty home at each call."""
    numbers = itertools.count()
    return lambda: home_at(tmp_path.resolve() / f"example-{next(numbers)}" / "dsh")


@pytest.fixture
def home(tmp_path, home_at):
    return home_at(tmp_path.resolve() / "dsh")
