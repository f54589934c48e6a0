"""Build a wheel, install it with pip and with `uv tool`, and use each copy outside the checkout.

Run it as `python -m tests.installing`; with `--git` it installs the checkout's last commit by URL instead.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from dsh_tui.demo.writer import LogWriter, usage
from dsh_tui.units import now
from tests.terminal import Terminal

CHECKOUT = Path(__file__).resolve().parent.parent
UV = [sys.executable, "-m", "uv", "-q"]


def use(programs: Path, scratch: Path) -> None:
    environment = {"PATH": os.defpath, "HOME": str(scratch), "LANG": "C.UTF-8", "TERM": "xterm-256color"}
    listed = subprocess.check_output([programs / "dshtop", "list", "--json"], cwd=scratch, env=environment)
    (session,) = json.loads(listed)["value"]["sessions"]
    assert session["tokens"]["total"] == 1050 and session["cost"]["amount"] > 0
    for words, expected in (([], "Total"), (["--demo"], "Audit every module")):
        with Terminal([programs / "dsh-tui", *words], (160, 48), cwd=scratch, env=environment) as terminal:
            terminal.expect(expected)
            terminal.expect("100┤")  # a chart
            terminal.send("q")
            assert terminal.wait() == 0


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        LogWriter(scratch / ".dsh/sessions", "installed", now()).exchange("Hello", "Hello", usage(100, 900, 50))
        if "--git" in sys.argv:
            source = f"git+{CHECKOUT.as_uri()}"
        else:
            subprocess.run([*UV, "build", "--out-dir", scratch / "dist", CHECKOUT], check=True)
            (source,) = (scratch / "dist").glob("*.whl")
        subprocess.run([sys.executable, "-m", "venv", scratch / "pip"], check=True)
        subprocess.run([scratch / "pip/bin/pip", "install", "-q", source], check=True, cwd=scratch)
        places = {"UV_TOOL_DIR": str(scratch / "tools"), "UV_TOOL_BIN_DIR": str(scratch / "uv/bin")}
        install = [*UV, "tool", "install", "--python", sys.executable, source]
        subprocess.run(install, check=True, cwd=scratch, env=os.environ | places)
        for installer in ("pip", "uv"):
            use(scratch / installer / "bin", scratch)
            print(f"Installed with {installer}, it runs a home and the demo.")


if __name__ == "__main__":
    main()
