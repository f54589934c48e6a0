"""The app itself, on a terminal, following the real DSH."""

import os
import signal

import driver
import pytest

from tests.terminal import DSH_TUI, Terminal


@pytest.mark.parametrize("release", ["0.1.1rc1", "0.2.1rc2"])
def test_the_app_follows_a_working_dsh_until_it_is_killed(home, release):
    with Terminal([*DSH_TUI, "--home", home.root], (160, 48)) as terminal:
        terminal.expect("There are no sessions")
        with driver.live(release, home.root) as live:
            terminal.expect("1 in DSH")
            totals = set()
            terminal.until(
                lambda: totals.add(terminal.text.partition("Total  ")[2].split("│")[0]) or len(totals) > 3, 60
            )
            terminal.expect("○ idle", 60)
            terminal.expect("● thinking")  # the start of a turn, so the kill lands inside it
            os.kill(live.pid, signal.SIGKILL)
            terminal.expect("✕ crashed")
            terminal.expect("To go there, press !")
