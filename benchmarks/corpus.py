"""Build a large home, with its ledger, by cloning recorded sessions under new ids, projects and dates."""

import json
import os
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

from dsh_tui.dsh.home import project_key
from dsh_tui.units import DAY, MINUTE, now

_ORDINARY, _BULK = ("0.1.1rc1", "0.1.5rc1", "0.2.1rc2"), ("bulk-0.1.1rc1", "bulk-0.2.1rc2")
_PACED = ("paced-0.1.1rc1",)
SHAPES = {
    "mixed": (*_ORDINARY, *_BULK, *_PACED * 3),
    "paced": _PACED,
    "bulk": _BULK,
    "tiny": _ORDINARY,
    "giant": _BULK[1:],
}
_TINY_STEPS = 4
# What differs between clones: the first group of every UUID, and every timestamp.
_SLOT = re.compile(rb'([0-9a-f]{8}(?=-[0-9a-f]{4}-4[0-9a-f]{3}-)|(?<=":)[12]\d{12}(?=[,}]))')
_SEQ, _TURN = re.compile(rb'(?<=","seq":)\d+'), re.compile(rb'(?<="data":\{"turn":)\d+')
_compress = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress

Ledger = dict[str, dict[str, Any]]


class Template(NamedTuple):
    """One recorded log. Each frame alternates fixed text and slots."""

    log: Path
    frames: list[list[bytes]]
    truth: dict[str, Any]

    @property
    def times(self) -> list[int]:
        return [int(slot) for slot in (*self.frames[0][1::2], *self.frames[-1][1::2]) if len(slot) == 13]


def _frames(content: bytes) -> Iterator[bytes]:
    while content:
        reader = zstandard.ZstdDecompressor().decompressobj()
        yield reader.decompress(content)
        content = reader.unused_data


def _families(home: Path) -> list[list[Template]]:
    ledger = json.loads((home / "ledger.json").read_text())["sessions"]
    families: dict[str, list[Template]] = {}
    for log in sorted(home.glob("sessions/*/*/*.zstd")):
        truth = ledger[log.parent.name]
        template = Template(log, [_SLOT.split(text) for text in _frames(log.read_bytes())], truth)
        families.setdefault(truth["parent"] or log.parent.name, []).append(template)
    return list(families.values())


def _fill(parts: list[bytes], mask: int, shift: int) -> bytes:
    filled = parts.copy()
    filled[1::2] = [
        b"%d" % (int(slot) + shift) if len(slot) == 13 else b"%08x" % (int(slot, 16) ^ mask) for slot in parts[1::2]
    ]
    return b"".join(filled)


def _clone(family: list[Template], sessions: Path, rng: random.Random) -> Ledger:
    """Between ten minutes and ninety days old."""
    mask, project = rng.getrandbits(32), rng.randrange(5)
    end = now() - int(10 * MINUTE * (90 * DAY / (10 * MINUTE)) ** rng.random() ** 0.5)
    shift = end - max(time for template in family for time in template.times)
    ledger = {}
    for template in family:
        header = json.loads(_fill(template.frames[0], mask, shift))
        header["cwd"] += f"-{project}"
        first = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"
        log = sessions / project_key(header["cwd"]) / header["id"] / template.log.name
        log.parent.mkdir(parents=True)
        log.write_bytes(b"".join(map(_compress, [first, *(_fill(each, mask, shift) for each in template.frames[1:])])))
        os.utime(log, (end / 1000, end / 1000))
        ledger[header["id"]] = template.truth | {"cwd": header["cwd"], "parent": header.get("parentSession")}
    return ledger


def _added(numbers: re.Pattern[bytes], amount: int, text: bytes) -> bytes:
    return numbers.sub(lambda found: b"%d" % (int(found[0]) + amount), text)


def _chain(template: Template, sessions: Path, copies: int, rng: random.Random) -> Ledger:
    """One log that plays the template again and again, with its seqs, turns and times running on."""
    events = sum(part.count(b"\n") for frame in template.frames[1:] for part in frame)
    end = max(template.times)
    span = end - min(template.times) + MINUTE
    start = now() - end - copies * span
    log = sessions.joinpath(*template.log.parts[-3:])
    log.parent.mkdir(parents=True)
    with log.open("wb") as file:
        file.write(_compress(_fill(template.frames[0], 0, start)))
        for copy in range(copies):
            mask = rng.getrandbits(32)
            for frame in template.frames[1:]:
                text = _added(_SEQ, copy * events, _fill(frame, mask, start + copy * span))
                file.write(_compress(_added(_TURN, copy * template.truth["turns"], text)))
    spent = {
        purpose: {name: copies * tokens for name, tokens in counts.items()}
        for purpose, counts in template.truth["usage"].items()
    }
    return {log.parent.name: {"usage": spent}}


def build(home: Path, shape: str, recorded: Callable[[str], Path], sessions: int, seed: int) -> None:
    """At least that many sessions; for a giant, one log of that many copies of the longest."""
    pool, rng = [family for name in SHAPES[shape] for family in _families(recorded(name))], random.Random(seed)
    if shape == "tiny":
        pool = [family for family in pool if all(each.truth["steps"] <= _TINY_STEPS for each in family)]
    ledger: Ledger = {}
    if shape == "giant":
        longest = max((family[0] for family in pool), key=lambda each: each.truth["steps"])
        ledger = _chain(longest, home / "sessions", sessions, rng)
    while shape != "giant" and len(ledger) < sessions:
        for family in rng.sample(pool, len(pool)):
            if len(ledger) < sessions:
                ledger |= _clone(family, home / "sessions", rng)
    (home / "ledger.json").write_text(json.dumps({"sessions": ledger}))
