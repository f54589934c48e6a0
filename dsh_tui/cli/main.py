"""The entry point: from arguments to a command, and from its result or failure to an exit status."""

import contextlib
import gc
import os
import signal
import sys
from argparse import Namespace
from importlib import import_module

from dsh_tui.cli.arguments import COMMANDS, build_parser
from dsh_tui.cli.terminal import Terminal
from dsh_tui.errors import BadUsage, Cancelled, Failure, describe
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.cli.crash import report

_latest_context: object = None  # kept to the end: freeing thousands of sessions one by one takes longer than exiting


def _parse(words: list[str]) -> Namespace:
    """All commands are built only for the help, or to name the choices after a typo."""
    if "-h" not in words and "--help" not in words:
        with contextlib.suppress(BadUsage):
            return build_parser([name for name in COMMANDS if name in words]).parse_args(words)
    return build_parser().parse_args(words)


def _dispatch(words: list[str], terminal: Terminal) -> int:
    global _latest_context
    arguments = _parse(words)
    terminal.json = arguments.json
    if arguments.demo and arguments.command:
        raise BadUsage("--demo opens the app, and takes no command")
    if arguments.demo and arguments.home:
        raise BadUsage("--demo makes up its own home, and takes no --home")
    name = arguments.command or "app"
    module = import_module(f"dsh_tui.cli.{COMMANDS[name].module if arguments.command else 'launching'}")
    _latest_context = context = Context(arguments, terminal)
    return getattr(module, f"run_{name}")(context) or 0


def main(words: list[str]) -> int:
    terminal = Terminal("--json" in words)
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
            terminal.fail(Cancelled("interrupted"))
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
    for name in ("SIGTERM", "SIGHUP"):  # unwind as for Ctrl+C, so that a change is concluded
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    gc.set_threshold(300_000, 20, 20)  # start-up and scans make many objects and next to no cycles
    status = main(words)
    if "multiprocessing" not in sys.modules:  # which tidies up at exit; otherwise there is only memory to give back
        os._exit(status)
    gc.freeze()
    sys.exit(status)
