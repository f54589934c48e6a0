"""watch: automatic cleanup and alerts, with no screen."""

import contextlib
import signal
import sys
import threading

from dsh_tui import system, units
from dsh_tui.catalog.alerts import Alerts
from dsh_tui.catalog.monitor import Monitor
from dsh_tui.changes.executor import Executor
from dsh_tui.changes.plan import Outcome
from dsh_tui.cli.context import Context
from dsh_tui.cli.forecasting import show_forecast
from dsh_tui.display import contract, notify, outcomes
from dsh_tui.dsh.codec import Json
from dsh_tui.errors import BadUsage, Failure
from dsh_tui.hosts.auto_cleanup import Caretaker

_STATUS = {
    "on": "automatic cleanup is on",
    "dry run": "automatic cleanup only reports what it would do",
    "elsewhere": "another dsh-tui is cleaning this home; this one takes over when it exits",
    "paused": "automatic cleanup is paused",
    "off": "automatic cleanup is off",
}


class _Watch:
    def __init__(self, context: Context) -> None:
        self._context, arguments = context, context.arguments
        self._printing = threading.Lock()
        self._alerts = Alerts(units.now())
        self._said: dict[str, str] = {}
        self.failure: BaseException | None = None
        self.monitor = Monitor(context.catalog, context.settings, lambda snapshot: None, self.tick)
        executor = Executor(context.catalog, context.settings)
        self.caretaker: Caretaker | None = None
        if not (arguments.no_cleanup or arguments.read_only):
            always = arguments.cleanup or arguments.once
            self.caretaker = Caretaker(
                executor, self._report, always=always, keeps_vacuuming=True, dry_run=arguments.dry_run
            )

    def emit(self, event: Json, text: str) -> None:
        terminal = self._context.terminal
        with self._printing:
            if terminal.json:
                terminal.write(contract.encode({"time": units.iso(units.now())} | event))
                sys.stdout.flush()
            else:
                terminal.show([[(units.local(units.now(), "%Y-%m-%d %H:%M:%S  "), "muted"), (text, "")]])

    def _error(self, message: str) -> None:
        self.emit({"event": "error", "message": message}, f"Error: {message}")

    def _report(self, result: Outcome | Failure) -> None:
        if isinstance(result, Failure):
            self._error(str(result))
            self.failure = result if self._context.arguments.once else None
        else:
            self.emit({"event": "cleanup", **contract.outcome(result)}, outcomes.sentence(result))

    def tick(self) -> None:
        catalog, settings = self._context.catalog, self._context.settings
        status = self.caretaker.status if self.caretaker else "off"
        hint = " (cleanup.auto, or --cleanup, turns it on)" if self.caretaker and status == "off" else ""
        standing = {
            "trouble": "; ".join(filter(None, (settings.error, *catalog.snapshot.errors))),
            "events": self.monitor.notice,
            "cleanup": status and f"Watching {catalog.home.sessions}; {_STATUS[status]}{hint}.",
        }
        for topic, message in standing.items():
            if message != self._said.get(topic, ""):
                self._said[topic] = message
                if message and topic == "trouble":
                    self._error(message)
                elif message:
                    self._context.terminal.note(message)
        for alert in self._alerts.check(catalog.snapshot, units.now(), settings.current.long_turn):
            self.emit(contract.alert(alert), notify.alert_text(alert))
            notify.run_command(alert, settings.current, self._error)
            if codes := notify.terminal_codes(alert, settings.current):
                with contextlib.suppress(OSError), open("/dev/tty", "w") as screen:  # a service has none
                    screen.write(codes)

    def clean(self, caretaker: Caretaker) -> None:
        try:
            caretaker.run(self.monitor.stop)
        except BaseException as error:
            self.failure = error
            self.monitor.stop.set()


def run_watch(context: Context) -> int:
    arguments = context.arguments
    if arguments.cleanup and (arguments.no_cleanup or arguments.read_only):
        raise BadUsage("--cleanup goes with neither --no-cleanup nor --read-only")
    context.require_settings(existing=True)
    watch, settings = _Watch(context), context.settings.current
    if watch.caretaker and (arguments.cleanup or arguments.once or settings.auto) and not arguments.dry_run:
        system.require_locks()
    if arguments.cleanup and not arguments.once:
        show_forecast(context, settings, settings)
    if arguments.once:
        context.scan()
        if watch.caretaker:
            watch.caretaker.run_once()
        watch.tick()
        return int(bool(watch.failure) or bool(watch.caretaker and watch.caretaker.status == "paused"))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: watch.monitor.stop.set())
    cleaner = threading.Thread(target=watch.clean, args=(watch.caretaker,)) if watch.caretaker else None
    try:
        if cleaner:
            cleaner.start()
        watch.monitor.run()
    finally:
        watch.monitor.stop.set()
        if cleaner:
            cleaner.join()
    if watch.failure:
        raise watch.failure
    return 0
