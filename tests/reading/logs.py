"""Ways to make, damage and read logs, shared by the tests in this directory."""

import fcntl
import json
import time
from datetime import datetime

import zstandard
from hypothesis import settings

from dsh_tui.demo.writer import Call, usage
from dsh_tui.dsh.frames import read_lines

SPENT = usage(100, 900, 50)
PER_REQUEST = 1050
READ = Call("read", {"file_path": "cart.py"}, "def total(): ...")


def examples(share):
    """For a property that is slower or quicker than most: this share of the usual number of examples."""
    return settings(max_examples=round(settings().max_examples * share))


def frame(text):
    return zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress(text)


def lines_of(path):
    return [line for lines in read_lines(str(path)) for line in lines]


def append(path, content):
    with open(path, "ab") as file:
        file.write(content)


def rewrite(path, change, **spelling):
    """Put a log's rows through another JSON writer, and through `change`."""
    rows = change([json.loads(line) for line in lines_of(path)])
    lines = [json.dumps(row, **spelling).encode() + b"\n" for row in rows]
    path.write_bytes(b"".join(map(frame, lines) if path.suffix == ".zstd" else lines))


def hold_lock(writer):
    """As DSH does. Closing the result lets go."""
    file = (writer.directory / "session.lock").open("ab")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def _random_step(writer, rng):
    at = {"turn": writer.turn, "step": writer.step}
    spent = usage(rng.randrange(3000), rng.randrange(90_000), rng.randrange(500), rng.choice([None, 7]))
    if rng.random() < 0.2:
        writer.event("llm/retry", at | {"retry": 1, "failure": {"message": "busy"}})
        writer.event("llm/retry-started", at | {"retry": 1})
    calls = [READ._replace(result="行 🐛" * rng.randrange(99), failed=rng.random() < 0.2)] * rng.randrange(3)
    writer.answer(spent, "An answer of some length", rng.choice(["", "Hmm, let me see"]), calls, rng.randrange(400_000))
    if calls and rng.random() < 0.3:
        writer.event("approval/decided", {"id": writer.ask_approval()})
    writer.end_step()
    if rng.random() < 0.2:
        writer.compact("So far", rng.randrange(50_000), spent, rng.choice([None, None, "too long"]))


def random_history(writer, rng, turns=4):
    """Retries, approvals, compactions, changes of model, a fork's cut, and sometimes a second writer."""
    for _ in range(turns):
        writer.model = rng.choice(["deepseek-flash", "deepseek-v4-pro"])
        writer.start_turn("Go on")
        _random_step(writer, rng)
        for _ in range(rng.randrange(3)):
            writer.start_step()
            _random_step(writer, rng)
        writer.end_turn(rng.choice(["completed", "completed", "error", "aborted"]), "SERVER", "It broke")
        if rng.random() < 0.3:
            writer.event("session/end-seed", {"inherited": True})
        if rng.random() < 0.15:
            writer.seq = max(0, writer.seq + rng.choice([-3, -40, 5]))
    writer.flush()
    return writer


MILLION_EACH = usage(1_000_000, 1_000_000, 1_000_000)


def request(writer, moment, spent=MILLION_EACH, **route):
    """One request that is answered at this moment, in UTC."""
    vars(writer).update(route, clock=round(datetime.fromisoformat(f"{moment}Z").timestamp() * 1000) - 1000)
    writer.exchange("Go", "Done", spent)
