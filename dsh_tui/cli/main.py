"""The entry point: from arguments to a command, and from its result or failure to an exit status."""

import contextlib
import gc
import os
import signal
import sys
from argparse import ArgumentParser, Namespace

from dsh_tui.cli.arguments import build_parser, translate_argparse
from dsh_tui.cli.command_list import COMMANDS
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display.language import choose_language, in_english
from dsh_tui.errors import BadUsage, Cancelled, Failure, describe
lazy from dsh_tui.cli.commands import app
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.cli.crash import report
lazy from dsh_tui.messages import msg

_latest_context: object = None  # kept to the end: freeing thousands of sessions one by one takes longer than exiting


def _whole_parser() -> ArgumentParser:
    return build_parser(COMMANDS.values())


def _parse(words: list[str], terminal: Terminal) -> Namespace:
    """Building all commands takes longer than some of them run, so that is only for the help, or after a mistake."""
    if "-h" in words or "--help" in words:
        return _whole_parser().parse_args(words)
    with contextlib.suppress(BadUsage):
        return build_parser(command for name, command in COMMANDS.items() if name in words).parse_args(words)
    with in_english() if terminal.json else contextlib.nullcontext():
        return _whole_parser().parse_args(words)


def _dispatch(words: list[str], terminal: Terminal) -> int:
    global _latest_context
    arguments = _parse(words, terminal)
    terminal.json = arguments.json
    if arguments.demo and arguments.command:
        raise BadUsage(msg("--demo opens the app, and takes no command"))
    if arguments.demo and arguments.home:
        raise BadUsage(msg("--demo makes up its own home, and takes no --home"))
    run_command = COMMANDS[arguments.command].module().run if arguments.command else app.run
    with contextlib.closing(Context(arguments, terminal, _whole_parser)) as context:
        _latest_context = context
        return run_command(context) or 0


def main(words: list[str]) -> int:
    choose_language()
    translate_argparse()
    terminal = Terminal(json="--json" in words)
    try:
        try:
            return _dispatch(words, terminal)
        except BrokenPipeError:
            raise
        except Failure as failure:
            return terminal.fail(failure)
        except OSError as error:
            return terminal.fail(Failure(describe(error)))
        except KeyboardInterrupt:
            terminal.fail(Cancelled(msg("interrupted")))
            return 130
        except Exception as error:
            return terminal.fail(Failure(report(error)))
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # the reader has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def run() -> None:
    words = sys.argv[1:]
    endings = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]
    for ending in endings:  # unwind as for Ctrl+C, so that a change is concluded
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    gc.set_threshold(300_000, 20, 20)  # start-up and scans make many objects and next to no cycles
    status = main(words)
    if "multiprocessing" not in sys.modules:  # which tidies up at exit; otherwise there is only memory to give back
        os._exit(status)
    gc.freeze()
    sys.exit(status)
