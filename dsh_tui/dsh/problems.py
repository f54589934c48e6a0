"""What can be wrong with a log."""

from typing import Literal

from msgspec import Struct

from dsh_tui.messages import Text, msg

type Code = Literal[
    "torn", "zeros", "skippable", "bad-frame", "shared-frame", "no-header", "bad-row", "blank-row", "long-row",
    "seq-gap", "seq-back", "repeated", "newer-format", "duplicate", "taken-over",
]  # fmt: skip

_HARMLESS: frozenset[Code] = frozenset({"torn", "taken-over"})
_LOSSES: frozenset[Code] = frozenset(
    {"torn", "bad-frame", "no-header", "bad-row", "long-row", "seq-gap", "newer-format", "taken-over"}
)


class Problem(Struct, frozen=True, array_like=True, gc=False):
    code: Code
    message: Text

    @property
    def is_damage(self) -> bool:
        return self.code not in _HARMLESS

    @property
    def is_loss(self) -> bool:
        """Whether something of the session could not be read."""
        return self.code in _LOSSES


TORN = Problem("torn", msg("torn tail: the last write is incomplete"))


def note(problems: list[Problem], code: Code, message: Text) -> None:
    """Keep the first of each kind, so that a ruined log does not yield a million."""
    if all(problem.code != code for problem in problems):
        problems.append(Problem(code, message))


def note_malformed(problems: list[Problem], seq: int) -> None:
    note(problems, "bad-row", msg("the event at seq {seq:,} is malformed", seq=seq))


def note_bad_line(problems: list[Problem], number: int) -> None:
    """Lines are numbered from 0 here, and from 1 for people."""
    note(problems, "bad-row", msg("line {line:,} is not an event", line=number + 1))


def note_gap(problems: list[Problem], last: int, seq: int) -> None:
    note(problems, "seq-gap", msg("events are missing: seq jumps from {last:,} to {seq:,}", last=last, seq=seq))
