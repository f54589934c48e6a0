"""What can be wrong with a log."""

from typing import Literal

from msgspec import Struct

type Code = Literal[
    "torn", "zeros", "skippable", "bad-frame", "shared-frame", "no-header", "bad-row", "blank-row", "long-row",
    "seq-gap", "seq-back", "repeated", "unknown-events", "newer-format", "duplicate",
]  # fmt: skip

_HARMLESS = frozenset({"torn", "unknown-events"})


class Problem(Struct, frozen=True, array_like=True, gc=False):
    code: Code
    message: str

    @property
    def is_damage(self) -> bool:
        return self.code not in _HARMLESS


def note(problems: list[Problem], code: Code, message: str) -> None:
    """Keep the first of each kind, so that a ruined log does not yield a million."""
    if all(problem.code != code for problem in problems):
        problems.append(Problem(code, message))
