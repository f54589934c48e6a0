"""With no command: the app."""

import sys

from dsh_tui.cli.context import Context
from dsh_tui.dsh.home import locate
from dsh_tui.errors import BadUsage
lazy from dsh_tui.ui.launch import launch


def run_app(context: Context) -> None:
    arguments = context.arguments
    if arguments.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadUsage(
            "the app needs a terminal (over SSH, use ssh -t); `dsh-tui list` and the other commands need none"
        )
    launch(None if arguments.demo else locate(arguments.home), context.settings_path, arguments.read_only)
