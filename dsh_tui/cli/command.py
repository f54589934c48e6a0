"""What each module of `commands` declares."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

lazy from dsh_tui.cli.context import Context


class Option(NamedTuple):
    names: tuple[str, ...]
    details: dict[str, Any]  # for `add_argument`


class Synopsis(NamedTuple):
    summary: str
    examples: tuple[str, ...]
    options: tuple[Option, ...] = ()


class CommandModule(Protocol):
    def synopsis(self) -> Synopsis:
        """A function, so that it is in the language of the moment."""

    def run(self, context: Context) -> int | None:
        """Gives the exit status, unless that is 0."""


class Command(NamedTuple):
    name: str
    module: Callable[[], CommandModule]


def option(*names: str, help: str, **details: Any) -> Option:
    return Option(names, {"help": help, **details})


def flag(*names: str, help: str) -> Option:
    return option(*names, help=help, action="store_true")
