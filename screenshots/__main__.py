"""Make the pictures in this directory from the demo: `python -m screenshots`."""

import os
import tempfile
from pathlib import Path

from screenshots.picture import picture
from tests.terminal import DSH_TUI, Terminal

SHOWCASE = ["/Audit every", "\r", "\x1b"]  # the cursor stays on the session when the filter goes
# Each picture's theme, the keys that lead to it, and a text that shows it is ready.
PICTURES = {
    "sessions": ("dark", ["jj", "o", *SHOWCASE], "step "),
    "trends": ("dark", [*SHOWCASE, "\r", "z", "]"], "average"),
    "transcript": ("dark", [*SHOWCASE, "t"], "following"),
    "cleanup": ("dark", ["3", " "], "main_idle"),
    "usage": ("dark", ["2"], "Estimated"),
    "light": ("light", ["/Rewrite checkout", "\r", "\x1b"], "step "),
}
SIZES = {"cleanup": (120, 24), "trends": (140, 36), "usage": (140, 36)}


def main() -> None:
    for name, (theme, keys, ready) in PICTURES.items():
        with tempfile.TemporaryDirectory() as user:
            config = Path(user, "config.toml")
            config.write_text(f'[display]\ntheme = "{theme}"\n[alerts]\ntoast = false\n')
            environment = {"PATH": os.defpath, "HOME": user, "LANG": "C.UTF-8", "COLORTERM": "truecolor"}
            command = [*DSH_TUI, "--demo", "--config", config]
            with Terminal(command, SIZES.get(name, (164, 44)), env=environment | {"TERM": "xterm"}) as terminal:
                terminal.expect("Sessions · 45")
                for each in keys:
                    terminal.send(each)
                    terminal.drain(0.4)
                terminal.expect(ready)
                terminal.drain(0.8)
                picture(terminal.screen).save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    main()
