"""config and completion."""

from pathlib import Path

lazy import shtab

from dsh_tui import settings
from dsh_tui.cli.arguments import build_parser
from dsh_tui.cli.context import Context
from dsh_tui.display.actions import ACTIONS
from dsh_tui.display.appearance import check_appearance
from dsh_tui.errors import BadSettings, BadUsage, Cancelled
lazy from dsh_tui.cleanup.forecast import Forecast, cleans
lazy from dsh_tui.cli.forecasting import show_forecast
lazy from dsh_tui.display import contract

_HELP_COLUMN = 38


def run_config(context: Context) -> None:
    arguments = context.arguments
    key, value = arguments.key, arguments.value
    if key and value is None and "=" in key:
        key, _, value = map(str.strip, key.partition("="))
    if arguments.reset and (key is None or value is not None):
        raise BadUsage("--reset takes a key and no value")
    if arguments.reset or value is not None:
        _change(context, key, value)
    else:
        _show(context, key)


def _fault(path: Path) -> str:
    return settings.SettingsFile(path, lambda chosen: check_appearance(chosen, path)).error


def _consent(context: Context, found: Forecast) -> None:
    """A script may turn on archiving, which can be undone, but deletions that are due at once take a yes."""
    terminal, arguments = context.terminal, context.arguments
    if arguments.yes or arguments.dry_run or not found.needs_consent:
        return
    if terminal.can_ask:
        if not terminal.ask("Let automatic cleanup do this?"):
            raise Cancelled("nothing was changed")
    elif found.deletes_more:
        raise BadUsage("this has sessions deleted for good, so it needs --yes when there is no terminal to ask on")


def _change(context: Context, key: str, typed: str | None) -> None:
    terminal, path, dry_run = context.terminal, context.settings_path, context.arguments.dry_run
    context.require_writable()
    before = None if context.settings.error else context.settings.current
    edit = settings.edit(path, key, typed, lambda chosen: check_appearance(chosen, path))
    key, after, found = edit.key, edit.result, None
    if after and (key.startswith("cleanup.") or before is None) and (found := show_forecast(context, before, after)):
        _consent(context, found)
    if not dry_run:
        edit.write()
    value, reading = settings.presentable(key, typed), after and settings.reading_of(key, after)
    if terminal.json:
        done = {"id": key, "value": value, "read_as": reading}
        answer = {"done": [done], "skipped": [], "dry_run": dry_run, "path": str(path)}
        terminal.answer(answer | {"forecast": found and contract.forecast(found)})
    else:
        words = "its default" if typed is None else value or "nothing"
        read_as = f", read as {reading}," if reading else ""
        terminal.say(f"{'Would set' if dry_run else 'Set'} {key} to {words}{read_as} in {path}.")
    if found and after and not cleans(after):
        terminal.note("Nothing goes by itself while cleanup.auto is off or cleanup.dry_run is on.")
    if not dry_run and (fault := _fault(path)):
        terminal.note(f"dsh-tui: the file is not in force yet: {fault}")


def _selected(values: dict[str, object], key: str | None) -> dict[str, object]:
    """One setting, or a section. The keys that are not remapped appear only when asked for."""
    if not key:
        return values
    values = {f"keys.{action.id}": action.keys for action in ACTIONS.values()} | values
    if section := {name: value for name, value in values.items() if name.startswith(f"{key}.")}:
        return section
    key = key if key in values else settings.find(key).key
    return {key: values[key]}


def _help(key: str) -> str:
    known = settings.SETTINGS.get(key) or ACTIONS.get(key.removeprefix("keys."))
    return known.help if known else "Not a setting"


def _show(context: Context, key: str | None) -> None:
    """A file with a fault is listed too, since the list is what mends it."""
    terminal, path = context.terminal, context.settings_path
    values, fault = _selected(settings.shown(path), key), _fault(path)
    readings = {name: None if fault else settings.reading_of(name, context.settings.current) for name in values}
    if terminal.json:
        if not fault:
            read_as = {name: reading for name, reading in readings.items() if reading}
            terminal.answer({"path": str(path), "settings": values, "read_as": read_as})
    elif len(values) == 1:
        (value,) = values.values()
        terminal.say(value if isinstance(value, str) else settings.as_toml(value))
        for reading in filter(None, readings.values()):
            terminal.note(f"Read as {reading}.")
    else:
        terminal.say(f"# {path}", "muted")
        for name, value in values.items():
            assignment = f"{name} = {settings.as_toml(value)}".ljust(_HELP_COLUMN)
            reading = f"{readings[name]}. " if readings[name] else ""
            terminal.show([[(assignment, ""), (f"  # {reading}{_help(name)}", "muted")]])
    if fault:
        raise BadSettings(fault)


def run_completion(context: Context) -> None:
    script = shtab.complete(build_parser(), context.arguments.shell)
    if context.terminal.json:
        context.terminal.answer({"script": script})
    else:
        context.terminal.write(script.encode() + b"\n")
