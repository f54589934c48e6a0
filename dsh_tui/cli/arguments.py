"""The parser of the command line."""

import argparse
from collections.abc import Iterable
from typing import Any, NoReturn

from dsh_tui import __version__
from dsh_tui.cli.command import Command, Option, flag, option
from dsh_tui.display import language
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
lazy from dsh_tui.display.lines import wrap
lazy from dsh_tui.messages import Text, msg


class _StoreOnce(argparse.Action):
    """Left to itself, argparse keeps the last of two values, and takes an unset shell variable for no value at all."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, option: str | None = None) -> None:
        if option and value == "":
            parser.error(msg("{option} needs a value that is not empty", option=option))
        if option and (first := parser.given.setdefault(self.dest, value)) != value:
            twice = msg(
                "{option} takes one value, and was given both {first} and {second}",
                option=option,
                first=first,
                second=value,
            )
            parser.error(twice)
        setattr(namespace, self.dest, value)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def _split_lines(self, text: str, width: int) -> list[str]:
        """argparse counts characters, which is wrong for wide ones."""
        if text.isascii():
            return super()._split_lines(text, width)
        return [part for line in wrap(text, width) for part, _ in line]


class _Parser(argparse.ArgumentParser):
    def __init__(self, given: dict[str, object], **options: Any) -> None:
        """`given` is shared with the commands' parsers, since an option can stand before or after the command."""
        # argparse makes a formatter just to check an option, and to measure the terminal for it costs 3 ms of imports.
        super().__init__(formatter_class=lambda prog: _Formatter(prog, width=80), allow_abbrev=False, **options)
        self.given = given
        self.register("action", None, _StoreOnce)

    def format_help(self, *arguments: Any) -> str:
        self.formatter_class = _Formatter
        return super().format_help(*arguments)

    def error(self, message: Text) -> NoReturn:
        raise BadUsage(msg("{mistake}; see `{command} --help`", mistake=message, command=self.prog))


def translate_argparse() -> None:
    """Its own words go through two functions of the module, which would look for a catalogue of Python's."""
    vars(argparse).update(_=language.template_for, ngettext=language.counted_template_for)


def _common_options() -> tuple[Option, ...]:
    home = say(
        "DSH's home, a log or an exported ZIP (default: {variable}, else {folder})",
        variable="$DSH_HOME",
        folder="~/.dsh",
    )
    return (
        option("--home", metavar="DIR", help=home),
        option("--config", metavar="FILE", help=say("the settings file")),
        flag("--json", help=say("print one JSON envelope")),
        flag("--read-only", help=say("refuse every change")),
    )


def _examples(command: str, examples: tuple[str, ...]) -> str:
    return "\n  ".join([say("examples:"), *(f"{command} {each}".rstrip() for each in examples)])


def build_parser(commands: Iterable[Command]) -> argparse.ArgumentParser:
    parser = _Parser(
        given={},
        prog="dsh-tui",
        description=say("Monitor and clean up DeepSeek Harness sessions. With no command, it opens the app."),
        epilog=_examples("dsh-tui", ("", "--demo", "list --help")),
    )
    parser.set_defaults(dry_run=False, yes=False)
    parser.add_argument("--version", action="version", version=f"dsh-tui {__version__}")
    parser.add_argument("--demo", action="store_true", help=say("open the app on a made-up, living home"))
    common = _common_options()
    for names, details in common:
        parser.add_argument(*names, **details)
    children = parser.add_subparsers(dest="command", metavar="COMMAND")
    for command in commands:
        summary, examples, options = command.module().synopsis()
        child = children.add_parser(
            command.name,
            given=parser.given,
            help=summary,
            description=say("{summary}.", summary=summary[0].upper() + summary[1:]),
            epilog=_examples(f"dsh-tui {command.name}", examples),
        )
        for names, details in options:
            child.add_argument(*names, **details)
        for names, details in common:
            child.add_argument(*names, **details, default=argparse.SUPPRESS)
    return parser
