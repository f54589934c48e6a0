"""The options that several commands share."""

from dsh_tui.cli.command import Option, flag, option
from dsh_tui.display.language import say


def one_id() -> Option:
    return option("id", metavar="ID", help=say("a session's id, or an unambiguous start of it"))


def ids(nargs: str) -> Option:
    return option("ids", metavar="ID", nargs=nargs, help=say("sessions' ids, or unambiguous starts of them"))


def by_filter() -> Option:
    return option("--filter", metavar="FILTER", help=say("instead of ids: the sessions that `list FILTER` shows"))


def output() -> Option:
    where = say("write here, or to stdout for -; an existing file is kept beside it")
    return option("-o", "--output", metavar="FILE", help=where)


def no_mask() -> Option:
    return flag("--no-mask", help=say("leave in what looks like a key or a token"))


def yes() -> Option:
    return flag("-y", "--yes", help=say("do not ask"))


def dry_run() -> Option:
    return flag("--dry-run", help=say("print the plan and change nothing"))
