"""What can be wrong with a log."""

from typing import Literal

from msgspec import Struct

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
    message: str

    @property
    def is_damage(self) -> bool:
        return self.code not in _HARMLESS

    @property
    def is_loss(self) -> bool:
        """Whether something of the session could not be read."""
        return self.code in _LOSSES


TORN = Problem("torn", "torn tail: the last write is incomplete")


def note(problems: list[Problem], code: Code, message: str) -> None:
    """Keep the first of each kind, so that a ruined log does not yield a million."""
    if all(problem.code != code for problem in problems):
        problems.append(Problem(code, message))


def note_malformed(problems: list[Problem], seq: int) -> None:
    note(problems, "bad-row", f"the event at seq {seq:,} is malformed")
