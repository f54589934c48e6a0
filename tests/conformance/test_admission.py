"""The doctor and the real DSH agree on which logs open, and DSH opens every log that the doctor has repaired."""

import os
import shutil

import differential
import driver

from tests.cleanup import refusals

OLDEST, LATEST = driver.RELEASES[0], driver.RELEASES[-1]
_EDITS = 50


def test_on_random_edits_of_recorded_logs(recorded, tmp_path):
    """FUZZ_ROUNDS=40 makes it 2,000 edits."""
    homes = [recorded(OLDEST, "coding").home, recorded("0.1.5rc1", "chat").home, recorded(LATEST, "chat").home]
    bases = [base for each in homes for base in differential.bases_in(each, for_later_release=True)]
    tally = differential.Tally()
    rounds = int(os.environ.get("FUZZ_ROUNDS", 1))
    for seed in range(rounds):
        differential.trial(LATEST, bases, _EDITS, seed, tmp_path / str(seed), tally)
    assert (tally.missed, tally.still_refused, tally.altered) == ([], [], [])
    assert len(tally.false_alarms) <= max(1, rounds * _EDITS // 100), tally.false_alarms
    assert tally.opened and tally.repaired > tally.refused / 2


def test_on_each_kind_of_fault(home, tmp_path):
    def opened(copy):
        verdicts = driver.load_all(LATEST, shutil.copytree(home.root, tmp_path / copy))
        return {name for name, verdict in verdicts.items() if verdict["ok"]}

    names = set()
    for fault, _, log_format in refusals.CASES:
        names.add(refusals.build(home, f"{fault.__name__}-{log_format}", fault, log_format, cwd=str(tmp_path)).id)
    assert opened("before") == set()
    assert home.json("doctor", "--repair")["findings"] == []
    assert opened("after") == names
