"""What a section works with: homes, the three programs, and a scratch directory."""

import json
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import corpus, templates
from benchmarks.measure import Program

TOKSCALE = "@tokscale/cli-linux-x64-gnu@4.17.0"


class Figure(NamedTuple):
    what: str
    ours: str
    against: str = ""


def seconds(amount: float) -> str:
    return f"{amount:.2f} s" if amount >= 1 else f"{amount * 1000:.0f} ms"


def megabytes(amount: float) -> str:
    return f"{amount / 1e6:.0f} MB"


class Bench:
    def __init__(self, arguments: Namespace, scratch: Path, checkout: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch
        self.checkout = checkout  # whose dsh-tui is run
        self.runs: int = arguments.runs
        self.cache: Path = arguments.cache.resolve()
        self.config = scratch / "config.toml"
        self.config.touch()

    def recorded(self, name: str) -> Path:
        if self.arguments.homes:
            return self.arguments.homes.resolve() / name
        return self._made(f"recorded/{name}", lambda home: templates.record(name, home))

    @property
    def small(self) -> Path:
        return self.recorded("0.1.1rc1")

    @property
    def mixed(self) -> Path:
        given = self.arguments.corpus
        return given.resolve() if given else self.cloned("mixed", self.arguments.sessions)

    def cloned(self, shape: str, sessions: int) -> Path:
        def make(home: Path) -> None:
            corpus.build(home, shape, self.recorded, sessions, self.arguments.seed)

        return self._made(f"{shape}-{sessions}-seed{self.arguments.seed}", make)

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.cache / name
        if not path.exists():
            print(f"(making {path})", file=sys.stderr)
            unfinished = self.scratch / "unfinished" / name
            unfinished.mkdir(parents=True)
            make(unfinished)
            path.parent.mkdir(exist_ok=True)
            unfinished.rename(path)
        return path

    def copy(self, home: Path) -> Path:
        """For commands that change a home. It replaces the previous copy."""
        shutil.rmtree(self.scratch / "copy", ignore_errors=True)
        return shutil.copytree(home, self.scratch / "copy")

    def overlay(self, home: Path) -> Path:
        """The same sessions through links, in a home that new projects can be added to."""
        sessions = self.scratch / f"overlay-{home.name}" / "sessions"
        sessions.mkdir(parents=True)
        for project in (home / "sessions").iterdir():
            (sessions / project.name).symlink_to(project)
        return sessions.parent

    @cached_property
    def environment(self) -> dict[str, str]:
        """Nothing of the user's, and compiled bytecode as an installed package has."""
        places = {"HOME": "user", "XDG_CACHE_HOME": "user/cache", "PYTHONPYCACHEPREFIX": "bytecode"}
        environment = {name: str(self.scratch / place) for name, place in places.items()}
        environment |= {"PATH": os.defpath, "LANG": "C.UTF-8", "PYTHONPATH": str(self.checkout)}
        for words in (["-m", "compileall", "-q", "dsh_tui"], ["-c", "import concurrent.futures.process"]):
            subprocess.run([sys.executable, *words], env=environment, cwd=self.checkout, check=True)
        return environment

    def ours(self, home: Path, *words: str) -> Program:
        command = [sys.executable, "-Pm", "dsh_tui", *words, "--home", str(home), "--config", str(self.config)]
        return Program(command, self.environment, self.scratch / "user/cache")

    def value(self, home: Path, *words: str) -> Any:
        return json.loads(self.ours(home, *words, "--json").output())["value"]

    def limit(self, home: Path) -> Program:
        return Program([sys.executable, "-m", "benchmarks.limit", str(home)], self.environment)

    def tokscale(self, home: Path) -> Program:
        def fetch(prefix: Path) -> None:
            install = ["npm", "install", "--prefix", str(prefix), "--ignore-scripts", "--silent", TOKSCALE]
            subprocess.run(install, check=True, stdout=sys.stderr)

        inside = f"node_modules/{TOKSCALE.rpartition('@')[0]}/bin/tokscale"
        program = self.arguments.tokscale or self._made("tokscale", fetch) / inside
        command = [str(program), "models", "--json", "-c", "dsh", "--group-by", "session,model", "--no-spinner"]
        if shutil.which("unshare") and subprocess.run(["unshare", "-n", "true"], capture_output=True).returncode == 0:
            command = ["unshare", "-n", *command]  # no network
        user = self.scratch / "tokscale-user"
        user.mkdir(exist_ok=True)
        environment = {"PATH": os.defpath, "HOME": str(user), "DSH_HOME": str(home)}
        environment |= {"DO_NOT_TRACK": "1", "TOKSCALE_PRICING_CACHE_ONLY": "1"}
        return Program(command, environment, user / ".config/tokscale/cache")
