"""The commands and their options."""

import argparse
from typing import Any, NamedTuple, NoReturn

from dsh_tui import __version__
from dsh_tui.errors import BadUsage

type Option = tuple[tuple[str, ...], dict[str, Any]]


def _option(*names: str, help: str, **details: Any) -> Option:
    return names, {"help": help, **details}


def _flag(*names: str, help: str) -> Option:
    return _option(*names, help=help, action="store_true")


class Command(NamedTuple):
    module: str
    summary: str
    examples: tuple[str, ...]
    options: tuple[Option, ...] = ()
    changes: bool = False


_ID = _option("id", metavar="ID", help="a session's id, or an unambiguous start of it")
_IDS = _option("ids", metavar="ID", nargs="+", help="sessions' ids, or unambiguous starts of them")
_YES = _flag("-y", "--yes", help="do not ask")
_NO_MASK = _flag("--no-mask", help="leave in what looks like a key or a token")
_OUTPUT = _option(
    "-o", "--output", metavar="FILE", help="write here, or to stdout for -; an existing file is kept beside it"
)
_FILTER = "words, and state: project: model: kind: is: age> size> tokens> health< context>; a leading ! negates"
_SOME_IDS = _option("ids", metavar="ID", nargs="*", help="sessions' ids, or unambiguous starts of them")
_BY_FILTER = _option("--filter", metavar="FILTER", help="instead of ids: the sessions that `list FILTER` shows")

COMMANDS = {
    "list": Command(
        "looking",
        "list the sessions",
        ("", "state:running", "'project:webshop age>7d' --json", "--archived"),
        (
            _option("filter", metavar="FILTER", nargs="*", help=_FILTER),
            _flag("--archived", help="the archived ones instead"),
        ),
    ),
    "show": Command("looking", "report on one session", ("4f2a", "4f2a --json"), (_ID,)),
    "status": Command("looking", "print one line, for a status bar or a prompt", ("",)),
    "usage": Command(
        "looking",
        "add up tokens and cost",
        ("--since 7d", "--by model --since 2027-01 --until 2027-01", "--by project --csv"),
        (
            _option("--by", choices=("day", "week", "month", "project", "model"), default="day", help="the grouping"),
            _option("--since", metavar="D", help="the first day: 2027-01-31, 2027-01, today, or 7d for the last seven"),
            _option("--until", metavar="D", help="the last day, which is included"),
            _flag("--csv", help="print CSV"),
        ),
    ),
    "search": Command(
        "texts",
        "find words in all conversations, archived ones too",
        ("'rounding error'", "日志 --tools", "--regex 'v\\d+\\.\\d+' --limit 5"),
        (
            _option("text", metavar="TEXT", nargs="+", help="literal and case-blind by default"),
            _flag("-e", "--regex", help="TEXT is a regular expression"),
            _flag("-s", "--case-sensitive", help="tell upper from lower case"),
            _flag("-t", "--tools", help="also search tool input and output"),
            _option("-n", "--limit", type=int, default=0, metavar="N", help="stop after N hits"),
        ),
    ),
    "export": Command(
        "texts",
        "print a session as Markdown or JSONL",
        ("4f2a -o session.md", "4f2a --format jsonl | jq .type"),
        (_ID, _option("--format", choices=("md", "jsonl"), help="md unless FILE ends in .jsonl"), _OUTPUT, _NO_MASK),
    ),
    "handoff": Command(
        "texts",
        "write HANDOFF.md, to carry on in a fresh session",
        ("4f2a", "4f2a --output -", "4f2a --agent --reopen"),
        (
            _ID,
            _OUTPUT,
            _flag("--agent", help="have the session's agent write it, which spends tokens"),
            _flag("--reopen", help="start a fresh session that reads it"),
            _flag("-y", "--yes", help="do not ask before queued prompts run, or a headless DSH for --reopen"),
            _NO_MASK,
        ),
        changes=True,
    ),
    "pin": Command("changing", "protect sessions and their families from cleanup", ("4f2a 9c1d",), (_IDS,), True),
    "unpin": Command("changing", "take pins away", ("4f2a",), (_IDS,), True),
    "archive": Command(
        "changing",
        "move sessions and their subagents out of DSH",
        ("4f2a", "--filter 'project:webshop age>30d' --dry-run"),
        (_SOME_IDS, _BY_FILTER),
        True,
    ),
    "restore": Command(
        "changing",
        "bring archived sessions back",
        ("4f2a", "4f2a --subagents"),
        (_IDS, _flag("--subagents", help="also those of its subagents that were archived earlier")),
        True,
    ),
    "delete": Command(
        "changing",
        "delete sessions for good, which frees their space",
        ("4f2a", "4f2a --yes --json", "--archived --filter 'age>90d'"),
        (_SOME_IDS, _BY_FILTER, _flag("--archived", help="only from the archive; by itself, all of the archive"), _YES),
        True,
    ),
    "prune": Command(
        "changing",
        "archive what the rules say",
        ("--dry-run", "", "--group blank", "--group records"),
        (
            _option(
                "--group",
                choices=("blank", "orphans", "hidden", "largest", "records"),
                help="take a ready-made group instead; records are DSH's cache records that have no session",
            ),
        ),
        True,
    ),
    "vacuum": Command(
        "changing",
        "make logs smaller, with nothing lost to DSH",
        ("--all --dry-run", "4f2a", "--purge-backups --yes", "--filter 'size>5MB' --no-backup"),
        (
            _option("ids", metavar="ID", nargs="*", help="the sessions"),
            _flag("--all", help="every session, archived ones too"),
            _option("--filter", metavar="FILTER", help="the sessions that match, archived ones too"),
            _flag("--no-backup", help="keep no originals, which frees the space at once and cannot be undone"),
            _flag("--purge-backups", help="delete the kept originals for good"),
            _YES,
        ),
        True,
    ),
    "doctor": Command(
        "doctoring",
        "find out why a session, or DSH, will not open",
        ("", "--repair", "4f2a --fix cut"),
        (
            _option("ids", metavar="ID", nargs="*", help="only these sessions, or the paths of findings"),
            _flag("--repair", help="apply the repairs that lose nothing"),
            _option(
                "--fix", metavar="NAME", help="apply the named repair to the given session, even if it loses turns"
            ),
        ),
        True,
    ),
    "undo": Command(
        "changing",
        "reverse your last change, or an entry of the log",
        ("", "12"),
        (_option("entry", metavar="N", nargs="?", type=int, help="the entry's number in `dsh-tui log`"),),
        True,
    ),
    "log": Command(
        "changing",
        "list every action, refusal and error",
        ("", "-n 10 --json"),
        (_option("-n", "--limit", type=int, default=0, metavar="N", help="only the last N entries"),),
    ),
    "config": Command(
        "configuring",
        "show or change settings",
        ("", "cleanup.main_idle '2 weeks'", "keys.archive A", "cleanup.main_idle --reset"),
        (
            _option("key", metavar="KEY", nargs="?", help="such as cleanup.main_idle"),
            _option("value", metavar="VALUE", nargs="?", help="its new value"),
            _flag("--reset", help="go back to the default"),
            _YES,
        ),
        True,
    ),
    "watch": Command(
        "watching",
        "raise alerts with no screen, and clean up if cleanup.auto is on",
        ("", "--cleanup", "--no-cleanup --json", "--once"),
        (
            _flag("--cleanup", help="clean up, whatever cleanup.auto says"),
            _flag("--no-cleanup", help="only report, whatever cleanup.auto says"),
            _flag("--once", help="do one round of cleanup and exit, for cron"),
        ),
        True,
    ),
    "completion": Command(
        "configuring",
        "print a shell's completion script",
        ("bash >> ~/.bash_completion", "zsh > ~/.zfunc/_dsh-tui"),
        (_option("shell", choices=("bash", "zsh", "tcsh"), help="the shell"),),
    ),
}
_COMMON = (
    _option("--home", metavar="DIR", help="DSH's home, or a sessions root (default: $DSH_HOME, else ~/.dsh)"),
    _option("--config", metavar="FILE", help="the settings file"),
    _flag("--json", help="print one JSON envelope"),
    _flag("--read-only", help="refuse every change"),
)
_DRY_RUN = _flag("--dry-run", help="print the plan and change nothing")


class _StoreOnce(argparse.Action):
    """Left to itself, argparse keeps the last of two values, and takes an unset shell variable for no value at all."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, option: str | None = None) -> None:
        if option and value == "":
            parser.error(f"{option} needs a value that is not empty")
        if option and parser.given.setdefault(self.dest, value) != value:
            parser.error(f"{option} takes one value, and was given both {parser.given[self.dest]} and {value}")
        setattr(namespace, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, given: dict[str, object], **options: Any) -> None:
        """`given` is shared with the commands' parsers, since an option can stand before or after the command."""
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)
        self.given = given
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise BadUsage(f"{message}; see `{self.prog} --help`")


def _examples(name: str, examples: tuple[str, ...]) -> str:
    return "\n  ".join(["examples:", *(" ".join(filter(None, ("dsh-tui", name, each))) for each in examples)])


def build_parser(only: list[str] | None = None) -> argparse.ArgumentParser:
    """Building all commands takes longer than some of them run, hence `only`."""
    description = "Monitor and clean up DeepSeek Harness sessions. With no command, it opens the app."
    parser = _Parser({}, prog="dsh-tui", description=description, epilog=_examples("", ("", "--demo", "list --help")))
    parser.set_defaults(dry_run=False)
    parser.add_argument("--version", action="version", version=f"dsh-tui {__version__}")
    parser.add_argument("--demo", action="store_true", help="open the app on a made-up, living home")
    for names, details in _COMMON:
        parser.add_argument(*names, **details)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in COMMANDS if only is None else only:
        command = COMMANDS[name]
        summary, epilog = command.summary, _examples(name, command.examples)
        child = commands.add_parser(
            name, given=parser.given, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", epilog=epilog
        )
        for names, details in (*command.options, *[_DRY_RUN] * command.changes):
            child.add_argument(*names, **details)
        for names, details in _COMMON:
            child.add_argument(*names, **details, default=argparse.SUPPRESS)
    return parser
