"""Put randomly edited logs to the doctor and to the real DSH, repair them, and ask DSH again."""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import driver
import edits

_LONG_AGO = 1_600_000_000  # so that a log whose turn is open is not taken to be in use
_SPENDS = ("assistant/", "-chunks", "llm/retry", "compaction/", "session/end-seed")


@dataclass
class Base:
    log: Path
    rows: list[edits.Row]


@dataclass
class Tally:
    """The lists name edits."""

    opened: int = 0
    refused: int = 0
    repaired: int = 0  # of the refused
    missed: list[str] = field(default_factory=list)
    false_alarms: list[str] = field(default_factory=list)
    still_refused: list[str] = field(default_factory=list)
    altered: list[str] = field(default_factory=list)  # in the words that the model is sent, or in the tokens


def bases_in(home: Path, *, for_later_release: bool = False) -> list[Base]:
    """Every log of a recorded home, cut short once it has shown each of its types of row."""
    found = []
    for log in sorted(home.glob("sessions/*/*/*.zstd")):
        rows = edits.read(log)
        kinds = [row["type"] for row in rows]
        shown = max(map(kinds.index, set(kinds)))
        ends = [at for at, kind in enumerate(kinds) if kind == "turn/end"]
        for row in rows:
            if for_later_release and row["type"] == "subagent/descriptor":
                row["data"]["version"] = 3  # or every edit of a subagent would be refused for this
        Path(rows[0]["cwd"]).mkdir(parents=True, exist_ok=True)
        found.append(Base(log, rows[: next((at for at in ends[1:] if at >= shown), len(rows)) + 1]))
    return found


def _put(home: Path, base: Base, name: str, rows: list[edits.Row]) -> None:
    log = home / "sessions" / base.log.parent.parent.name / name / base.log.name
    edits.write(log, [rows[0] | {"id": name}, *rows[1:]])
    os.utime(log, (_LONG_AGO, _LONG_AGO))


def _doctor(home: Path, release: str, *words: str) -> edits.Row:
    argv = [sys.executable, "-m", "dsh_tui", "doctor", "--home", str(home), "--release", release, "--json", *words]
    return json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=False).stdout)["value"]


def _ask_dsh(release: str, home: Path, names: set[str], copy: Path) -> dict[str, edits.Row]:
    for directory in home.glob("sessions/*/*"):
        if directory.name in names:
            shutil.copytree(directory, copy / directory.relative_to(home))
    return driver.load_all(release, copy) if names else {}


def _is_altered(edit: str, unedited: edits.Row, repaired: edits.Row) -> bool:
    """By DSH's own account, as far as the edit itself leaves that as it was."""
    if not any(kind in edit for kind in _SPENDS) and repaired["tokens"] != unedited["tokens"]:
        return True
    touches_words = any(kind in edit for kind in ("user/message", "assistant/message", "compaction/"))
    return not touches_words and repaired["texts"] != unedited["texts"]


def trial(release: str, bases: list[Base], count: int, seed: object, scratch: Path, tally: Tally) -> None:
    rng = random.Random(f"{release} {seed}")
    home = scratch / "home"
    made: dict[str, tuple[str, str]] = {}
    for number in range(count):
        at = rng.randrange(len(bases))
        edit, rows = edits.edited(bases[at].rows, rng)
        made[f"edit-{number}"] = (edit, f"base-{at}")
        _put(home, bases[at], f"edit-{number}", rows)
        _put(home, bases[at], f"base-{at}", bases[at].rows)
    before = _ask_dsh(release, home, {*made, *(base for _, base in made.values())}, scratch / "before")
    flagged = {each["id"] for each in _doctor(home, release)["findings"] if each["stops"] != "nothing"}
    outcome = _doctor(home, release, "--repair")
    repaired = {each["id"] for each in outcome["done"]} - {each["id"] for each in outcome["findings"]}
    after = _ask_dsh(release, home, repaired, scratch / "after")
    for name, (edit, base) in made.items():
        assert before[base]["ok"], before[base]
        assert base not in flagged
        if before[name]["ok"]:
            tally.opened += 1
            if name in flagged:
                tally.false_alarms.append(edit)
        else:
            tally.refused += 1
            tally.repaired += name in repaired
            if name not in flagged:
                tally.missed.append(f"{edit}: {before[name]['error']}")
        if name in repaired and not after[name]["ok"]:
            tally.still_refused.append(f"{edit}: {after[name]['error']}")
        elif name in repaired and _is_altered(edit, before[base], after[name]):
            tally.altered.append(edit)
