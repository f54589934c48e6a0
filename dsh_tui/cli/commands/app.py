"""With no command: the app."""

import sys

from dsh_tui.errors import BadUsage
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.messages import msg
lazy from dsh_tui.ui.launch import launch


def run(context: Context) -> None:
    arguments = context.arguments
    if arguments.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadUsage(
            msg("the app needs a terminal (over SSH, use ssh -t); `dsh-tui list` and the other commands need none")
        )
    launch(arguments.home, context.settings_path, read_only=arguments.read_only, demo=arguments.demo)
