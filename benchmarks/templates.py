"""The homes that corpora are cloned from, as the real DSH records them against a scripted model."""

import sys
import time
from pathlib import Path

_PACED_SECONDS = 90


def record(name: str, home: Path) -> None:
    """A name is a release, for every ordinary scenario, or `bulk-` or `paced-` and a release."""
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests/conformance"))
    import driver

    kind, _, release = name.rpartition("-")
    if kind == "paced":  # at a real model's speed, which makes frames as small and many as users' are
        with driver.live(release, home, sessions=6):
            time.sleep(_PACED_SECONDS)
    else:
        driver.record(release, home, kind or "all")
