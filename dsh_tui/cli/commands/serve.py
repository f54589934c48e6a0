"""Be the host for a dsh-tui at the other end of a pipe."""

import sys

from dsh_tui.cli.command import Synopsis, flag
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.hosts.local import LocalHost
lazy from dsh_tui.hosts.server import serve_stdio
lazy from dsh_tui.messages import msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("answer another dsh-tui over a pipe, such as that of ssh"),
        examples=("--stdio", "--stdio --read-only"),
        options=(flag("--stdio", help=say("talk on stdin and stdout, which is the only way")),),
    )


def run(context: Context) -> None:
    arguments = context.arguments
    if not arguments.stdio:
        raise BadUsage(msg("serve needs --stdio"))
    if sys.stdin.isatty():
        raise BadUsage(msg("serve talks to another dsh-tui, not to a terminal; with ssh, pass -T"))
    serve_stdio(
        lambda hello: LocalHost(
            arguments.home, context.settings, hello.trigger, read_only=arguments.read_only or hello.read_only
        )
    )
