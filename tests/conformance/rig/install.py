"""Keep each DSH release in a virtual environment of its own."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

# Read at import, because tests move HOME and with it the installer's settings.
CACHE = Path(os.environ.get("REALDSH_CACHE") or Path(__file__).resolve().parents[3] / ".cache" / "realdsh").absolute()
_ENVIRONMENT = dict(os.environ)


def install(release: str) -> Path:
    """Return the `bin` directory of an environment that holds `release`, installing it on first use."""
    CACHE.mkdir(parents=True, exist_ok=True)
    venv, package = CACHE / release, f"deepseek-harness-sdk=={release}"
    python, ready = venv / "bin" / "python", venv / "ready"
    if uv := shutil.which("uv", path=_ENVIRONMENT.get("PATH")):
        steps = [
            [uv, "venv", "-q", "--no-cache", "--allow-existing", "--python", sys.executable, venv],
            [uv, "pip", "install", "-q", "--no-cache", "--prerelease=allow", "--python", python, package],
        ]
    else:
        steps = [
            [sys.executable, "-m", "venv", venv],
            [python, "-m", "pip", "install", "-q", "--no-cache-dir", package],
        ]
    with (CACHE / f"{release}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not ready.exists():
            for step in steps:
                subprocess.run(step, stdout=2, env=_ENVIRONMENT, check=True)
            ready.touch()
    return python.parent
