"""Tell DSH by its command line, and spell the one that starts it."""

import contextlib
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
lazy import shlex
lazy import shutil

from dsh_tui.dsh import releases

_HINT = re.compile(r"dsh|deepseek|bin\.[jt]s", re.IGNORECASE)
_EXECUTABLE = re.compile(
    r"(?:dsh|deepseek[ -]harness(?:-sdk-runtime-[\w-]+)?|dsh-jsonrpc-agent[\w-]*)(?:\.exe|\.cmd|\.[cm]?js)?",
    re.IGNORECASE,
)
_INTERPRETER = re.compile(r"(?:node|nodejs|bun|deno|electron|python|[bdk]?a?sh|zsh)[\d.]*(?:\.exe)?", re.IGNORECASE)
_DESKTOP_HOST = re.compile(r"/@deepseek-ai/dsh-desktop-host/lib/index\.js")
_IN_PACKAGE = re.compile(r"/@deepseek-ai/dsh/.*\.[cm]?js$")
_IN_CHECKOUT = re.compile(r"(?:apps/cli/|^(?:\./)?)(?:src|lib)/bin\.[jt]s$")
_RUNS_TEXT = re.compile(r"-[a-z]{0,3}c|-[epm]|--eval|--print")  # so no script follows
_TAKES_A_VALUE = re.compile(r"--(?:import|require|preload|conditions|env-file|title|(?:experimental-)?loader)|-[rCXW]")
_MAY_TAKE_A_VALUE = re.compile(r"--[\w-]+")  # Node has hundreds
_SOURCE_FILE = re.compile(r"\.(?:[cm]?[jt]s|py|sh)\Z")
_NAMED_PACKAGE = re.compile(rf"(?:--package=)?{releases.PACKAGE}(?:@(?:latest|next)|@[\^~]?(\d.*)|(@.*))?")


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _name(path: str) -> str:
    return _slashed(path).rpartition("/")[2]


def _possible_scripts(command: list[str]) -> Iterator[str]:
    """What an interpreter may have been given to run. A word after an option can as well be its value."""
    for before, word in pairwise(command):
        if _RUNS_TEXT.fullmatch(word):
            return
        if word.startswith("-") or word == "run" or _TAKES_A_VALUE.fullmatch(before):
            continue
        yield word
        if _SOURCE_FILE.search(word) or not _MAY_TAKE_A_VALUE.fullmatch(before):
            return


def _is_dsh(script: str) -> bool:
    path = _slashed(script)
    is_named_so = _EXECUTABLE.fullmatch(_name(path)) or _DESKTOP_HOST.search(path)
    return bool(is_named_so or _IN_PACKAGE.search(path) or _IN_CHECKOUT.search(path))


def program_in(command: list[str]) -> str | None:
    """The word that is DSH's program. The process name is no help: it is just `MainThread`."""
    if not _HINT.search(whole := " ".join(command)):
        return None
    if "--expose-internals" in whole and _DESKTOP_HOST.search(_slashed(whole)):  # whatever the app is called
        return command[0]
    if _EXECUTABLE.fullmatch(_name(command[0])):
        return command[0]
    if not _INTERPRETER.fullmatch(_name(command[0])):
        return None
    return next(filter(_is_dsh, _possible_scripts(command)), None)


def is_lookalike(program: Path) -> bool:
    """Another project's checkout can be laid out as DSH's is."""
    package = releases.package_in(program.parent.parent) if program.stem == "bin" else None
    return package is not None and package[0] != releases.PACKAGE


def command_for(setting: str) -> list[str] | None:
    """`dsh.program` is a name or a path, which may hold spaces, or a command such as `npx @deepseek-ai/dsh`."""
    spellings = [[setting]]
    with contextlib.suppress(ValueError):
        spellings.append([word.strip('"') for word in shlex.split(setting, posix=os.name == "posix")])
    for name, *arguments in filter(None, spellings):
        if found := shutil.which(os.path.expanduser(name)):
            return [os.path.abspath(found), *map(os.path.expanduser, arguments)]
    return None


def newest_format_of(command: list[str]) -> int | None:
    """The newest log format that the command surely reads; None if it fetches the latest release."""
    if named := next(filter(None, map(_NAMED_PACKAGE.fullmatch, command)), None):
        return releases.newest_format(named[1]) if named.lastindex else None
    return releases.newest_format(releases.release_beside(Path(program_in(command) or command[0])))


def release_of(command: list[str]) -> str | None:
    """The release that the command runs, as far as that can be told without running it."""
    if named := next(filter(None, map(_NAMED_PACKAGE.fullmatch, command)), None):
        return named[1] if named.lastindex else releases.LATEST
    return releases.release_beside(Path(program_in(command) or command[0]))
