"""Command line of `realdsh`."""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from . import oracle, scenarios
from .config import WORKSPACES, Setup
from .ledger import Ledger
from .live import live
from .mock import Mock
from .runtime import isolate
from .stage import Stage


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="realdsh", description="Run the real DSH against a scripted model.")
    commands = parser.add_subparsers(dest="command", required=True)
    record = commands.add_parser("record", help="make DSH write sessions, and a ledger of what it was served")
    resume = commands.add_parser("resume", help="hash the history that DSH would send for a session")
    alive = commands.add_parser("live", help="keep sessions open for a while")
    load = commands.add_parser("load", help="resume every session of a throwaway home, and say which ones load")
    for command in (record, resume, alive, load):
        command.add_argument("--release", required=True, help="such as 0.1.1rc1, 0.1.5rc1 or 0.2.1rc2")
        command.add_argument("--home", required=True, type=Path, help="directory that holds sessions/ and storages/")
        command.add_argument("--workspaces", type=Path, default=WORKSPACES, help="where the made-up projects go")
    names = ["all", *scenarios.STANDARD, *scenarios.EXTRA, "reopen"]
    record.add_argument("--scenario", required=True, nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    record.add_argument("--seed", type=int, default=1)
    record.add_argument("--scale", type=float, default=1, help="multiplies the length of sessions")
    record.add_argument("--session", action="append", default=[], help="for reopen: only this session (repeatable)")
    resume.add_argument("--session", required=True)
    resume.add_argument("--dump", type=Path, help="also write the hashed JSON to this file")
    alive.add_argument("--seconds", required=True, type=float)
    alive.add_argument("--sessions", type=int, default=1)
    mode = alive.add_mutually_exclusive_group()
    mode.add_argument("--idle", action="store_true", help="after one turn, only hold the sessions open")
    mode.add_argument("--wait", choices=("approval", "question"), help="after one turn, block on the user")
    return parser.parse_args()


def _record(args: argparse.Namespace, setup: Setup, mock: Mock) -> None:
    plays = {**scenarios.STANDARD, **scenarios.EXTRA, "reopen": lambda s: scenarios.reopen(s, args.session)}
    for name in (name for asked in args.scenario for name in (scenarios.STANDARD if asked == "all" else [asked])):
        mock.scripts.clear()
        plays[name](Stage(name, setup, mock, args.seed, args.scale))
        for script in mock.scripts.values():
            print(name, script.id, sep="\t", flush=True)


def main() -> None:
    args = _parse()
    with tempfile.TemporaryDirectory(prefix="realdsh-") as directory:
        scratch = Path(directory).resolve()
        setup = Setup(args.release, args.home.resolve(), cwd=scratch, workspaces=args.workspaces.resolve())
        isolate(scratch, setup.home if args.command == "live" else None)  # a monitor finds DSH by its DSH_HOME
        if args.command == "resume":
            verdict = oracle.resume(setup, args.session, scratch, args.dump)
            print(json.dumps(verdict))
            sys.exit(0 if verdict["ok"] else 1)
        if args.command == "load":
            print(json.dumps(oracle.load_all(setup, scratch)))
            return
        setup.home.mkdir(parents=True, exist_ok=True)
        seed = args.seed if args.command == "record" else random.getrandbits(32)
        mock = Mock(Ledger(setup.home, args.release), seed)
        try:
            if args.command == "record":
                _record(args, setup, mock)
            else:
                live(Stage("live", setup, mock, seed), args.seconds, args.sessions, args.idle, args.wait)
        finally:
            mock.ledger.save()
