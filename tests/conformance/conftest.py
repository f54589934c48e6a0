"""Homes written by the real DSH."""

import functools
import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pytest

sys.path.insert(0, str(Path(__file__).parent))  # `driver` and `rig` import by these names in every import mode

import driver


class Recording(NamedTuple):
    home: Path
    ledger: dict[str, dict[str, Any]]  # by session id, in the order of their first requests


@pytest.fixture(scope="session")
def recorded(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Recording]:
    """`recorded(release, *scenarios)` records once per run; each call gives a fresh copy of the home."""

    @functools.cache
    def original(release: str, *scenarios: str) -> Path:
        home = tmp_path_factory.mktemp("recorded")
        driver.record(release, home, *scenarios)
        return home

    def copy(release: str, *scenarios: str) -> Recording:
        home = shutil.copytree(original(release, *scenarios), tmp_path_factory.mktemp("copy") / "dsh")
        return Recording(home, json.loads((home / "ledger.json").read_text())["sessions"])

    return copy
