"""Start and stop one real DSH process."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .config import Setup
from .mock import Mock

Harness = Any  # deepseek_harness.DeepSeekHarness, whose signature differs between releases


def environment(scratch: Path, dsh_home: Path) -> dict[str, str]:
    """All that DSH gets to see: no key, proxy or setting of the user's."""
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "LANG": "C.UTF-8",
        "HOME": str(scratch),
        "DSH_HOME": str(dsh_home),
        "DSH_TELEMETRY_DISABLED": "1",
    }


def isolate(scratch: Path, dsh_home: Path | None = None) -> None:
    """The SDK passes this process's environment on to DSH, so replace it."""
    clean = environment(scratch, dsh_home or scratch / "dsh")
    os.environ.clear()
    os.environ.update(clean)


@contextmanager
def running(setup: Setup, mock: Mock) -> Iterator[Harness]:
    from deepseek_harness import DeepSeekHarness  # absent until a release is chosen

    config = Path.home() / "config.yml"
    config.write_text(json.dumps(setup.rows(mock.url), ensure_ascii=False), encoding="utf-8")
    options: dict[str, object] = {"cordis": str(config)}
    if setup.since(0, 1, 2):
        options = {"patches": (str(config),), "initialize_timeout_seconds": 120}
    options |= {"base_url": mock.url, "api_key": "not-a-key", "model": setup.model, "cwd": str(setup.cwd)}
    with DeepSeekHarness(request_timeout_seconds=120, shutdown_timeout_seconds=20, **options) as harness:
        if setup.resume and setup.since(0, 2):
            harness.resume_session(setup.resume)
        yield harness
        time.sleep(0.7)  # shutdown does not wait for the projection cache


def process_id(harness: Harness) -> int:
    return int(harness.client._proc.pid)  # the SDK has no public way to ask
