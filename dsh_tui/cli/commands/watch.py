"""Automatic cleanup and alerts, with no screen."""

import contextlib
import signal
import sys
from argparse import Namespace
lazy import threading

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag
from dsh_tui.display.language import say
from dsh_tui.errors import BadUsage, Failure
lazy from dsh_tui import units
lazy from dsh_tui.cli.change import show_warnings
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract, notify, outcomes
lazy from dsh_tui.messages import Message, Text, clauses, msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("raise alerts with no screen, and clean up if cleanup.auto is on"),
        examples=("", "--cleanup", "--no-cleanup --json", "--once"),
        options=(
            flag("--cleanup", help=say("clean up, whatever cleanup.auto says")),
            flag("--no-cleanup", help=say("only report, whatever cleanup.auto says")),
            flag("--once", help=say("do one round of cleanup and exit, for cron")),
            options.dry_run(),
        ),
    )


def _cleanup_is(status: api.AutoStatus, cleaning: api.Cleaning) -> Message:
    match status:
        case api.AutoStatus.ON:
            return msg("automatic cleanup is on")
        case api.AutoStatus.DRY_RUN:
            return msg("automatic cleanup only reports what it would do")
        case api.AutoStatus.ELSEWHERE:
            return msg("another dsh-tui is cleaning this home; this one takes over when it exits")
        case api.AutoStatus.PAUSED:
            return msg("automatic cleanup is paused")
    if cleaning is api.Cleaning.NEVER:
        return msg("automatic cleanup is off")
    return msg("automatic cleanup is off (cleanup.auto, or --cleanup, turns it on)")


class _Printer:
    def __init__(self, context: Context, cleaning: api.Cleaning) -> None:
        self._context = context
        self._terminal = context.terminal
        self._cleaning = cleaning
        self._printing = threading.Lock()  # the user's alert command reports from a thread of its own
        self._place = ""
        self._status = api.Status()
        self._cleanup_failed = False

    @property
    def saw_failure(self) -> bool:
        return self._cleanup_failed or self._status.auto is api.AutoStatus.PAUSED

    def print(self, update: api.Update) -> None:
        match update:
            case api.SessionsChanged():
                self._place = str(update.inventory.snapshot.home.sessions)
            case api.StatusChanged():
                self._print_status(update.status)
            case api.AlertRaised():
                self._raise_alert(update.alert)
            case api.Cleaned():
                self._emit({"event": "cleanup", **contract.outcome(update.outcome)}, outcomes.sentence(update.outcome))
            case api.CleanupFailed():
                self._cleanup_failed = True
                self._error(update.message)

    def _emit(self, event: api.Json, text: str) -> None:
        with self._printing:
            if self._terminal.json:
                self._terminal.write(contract.encode({"time": units.iso(units.now())} | event))
                sys.stdout.flush()
            else:
                self._terminal.show([[(units.local(units.now(), "%Y-%m-%d %H:%M:%S  "), "muted"), (text, "")]])

    def _error(self, message: Text) -> None:
        self._emit({"event": "error", "message": str(message)}, say("Error: {message}", message=message))

    def _print_status(self, status: api.Status) -> None:
        earlier = self._status
        self._status = status
        if status.troubles and status.troubles != earlier.troubles:
            self._error(clauses(status.troubles))
        if status.notice and status.notice != earlier.notice:
            self._terminal.note(status.notice)
        if status.auto is not earlier.auto:
            cleanup = _cleanup_is(status.auto, self._cleaning)
            self._terminal.note(msg("Watching {place}; {cleanup}.", place=self._place, cleanup=cleanup))

    def _raise_alert(self, alert: api.Alert) -> None:
        chosen = self._context.settings.current
        self._emit(contract.alert(alert), notify.alert_text(alert))
        notify.run_command(alert, chosen, self._error)
        if codes := notify.terminal_codes(alert, chosen):
            with contextlib.suppress(OSError), open("/dev/tty", "w") as screen:  # a service has none
                screen.write(codes)


def _cleaning(arguments: Namespace) -> api.Cleaning:
    if arguments.no_cleanup or arguments.read_only:
        if arguments.cleanup:
            raise BadUsage(msg("--cleanup goes with neither --no-cleanup nor --read-only"))
        return api.Cleaning.NEVER
    return api.Cleaning.ALWAYS if arguments.cleanup or arguments.once else api.Cleaning.BY_SETTING


def _forecast(context: Context) -> None:
    """--cleanup lets loose what turning on the setting would."""
    proposal = context.host.prepare(api.SetSetting("cleanup.auto", "true"), context.terminal.observe, dry_run=True)
    show_warnings(context.terminal, proposal)


def run(context: Context) -> int:
    arguments = context.arguments
    order = api.Watch(cleaning=_cleaning(arguments), as_service=True, once=arguments.once, dry_run=arguments.dry_run)
    context.require_settings(existing=True)
    host = context.host
    if not order.once:
        if arguments.cleanup:
            _forecast(context)
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: host.close())
    printer = _Printer(context, order.cleaning)
    with contextlib.closing(host.watch(order)) as updates:
        for update in updates:
            printer.print(update)
    return Failure.status if order.once and printer.saw_failure else 0
