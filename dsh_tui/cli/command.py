"""What each module of `commands` declares."""

from collections.abc import Callable
from typing import Any, NamedTuple

lazy from dsh_tui.cli.context import Context

type Run = Callable[[Context], int | None]
"""Gives the exit status, unless that is 0."""


class Option(NamedTuple):
    names: tuple[str, ...]
    details: dict[str, Any]  # for `add_argument`


class Synopsis(NamedTuple):
    summary: str
    examples: tuple[str, ...]
    options: tuple[Option, ...] = ()


class Command(NamedTuple):
    name: str
    synopsis: Callable[[], Synopsis]  # a function, since the language is chosen after the modules are loaded
    run: Run


def option(*names: str, help: str, **details: Any) -> Option:
    return Option(names, {"help": help, **details})


def flag(*names: str, help: str) -> Option:
    return option(*names, help=help, action="store_true")
