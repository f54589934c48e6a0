"""Show or change settings."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.display.language import say, tr
from dsh_tui.errors import BadSettings, BadUsage
from dsh_tui.text import padded
lazy from dsh_tui import settings
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract
lazy from dsh_tui.display.actions import ACTIONS
lazy from dsh_tui.messages import Text, msg

_HELP_COLUMN = 38


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("show or change settings"),
        examples=("", "cleanup.main_idle '2 weeks'", "keys.archive A", "cleanup.main_idle --reset"),
        options=(
            option("key", metavar="KEY", nargs="?", help=say("such as {example}", example="cleanup.main_idle")),
            option("value", metavar="VALUE", nargs="?", help=say("its new value")),
            flag("--reset", help=say("go back to the default")),
            options.yes(),
            options.dry_run(),
        ),
    )


def _set(context: Context, key: str, typed: str | None) -> None:
    terminal = context.terminal
    proposal, outcome = change(context, api.SetSetting(key, typed))
    if terminal.json:
        done = [{"id": each.id, **each.facts} for each in outcome.done]
        forecast = contract.forecast(proposal.consequences)
        terminal.answer(
            {"done": done, "skipped": [], "dry_run": outcome.dry_run, **outcome.facts, "forecast": forecast}
        )
    else:
        for note in outcome.notes:
            terminal.print(note)
    if not outcome.dry_run and context.settings.error:
        terminal.warn(msg("the file is not in force yet: {fault}", fault=context.settings.error))


def _selected(values: dict[str, object], key: str | None) -> dict[str, object]:
    """One setting, or a section. The keys that are not remapped appear only when asked for."""
    if not key:
        return values
    values = {f"keys.{action.id}": action.keys for action in ACTIONS.values()} | values
    if section := {name: value for name, value in values.items() if name.startswith(f"{key}.")}:
        return section
    key = key if key in values else settings.find(key).key
    return {key: values[key]}


def _comment(key: str, reading: Text | None) -> str:
    known = settings.SETTINGS.get(key) or ACTIONS.get(key.removeprefix("keys."))
    meaning = known.help if known else msg("Not a setting")
    return say("{reading}. {meaning}", reading=reading, meaning=meaning) if reading else tr(meaning)


def _show(context: Context, key: str | None) -> None:
    """A file with a fault is listed too, since the list is what mends it."""
    terminal = context.terminal
    file = context.settings
    values = _selected(settings.shown(file.path), key)
    readings = {
        name: reading for name in values if not file.error and (reading := settings.reading_of(name, file.current))
    }
    if terminal.json:
        if not file.error:
            read_as = {name: str(reading) for name, reading in readings.items()}
            terminal.answer({"path": str(file.path), "settings": values, "read_as": read_as})
    elif len(values) == 1:
        (value,) = values.values()
        terminal.print(value if isinstance(value, str) else settings.as_toml(value))
        for reading in readings.values():
            terminal.note(msg("Read as {reading}.", reading=reading))
    else:
        terminal.print(f"# {file.path}", "muted")
        for name, value in values.items():
            assignment = padded(f"{name} = {settings.as_toml(value)}", _HELP_COLUMN)
            terminal.show([[(assignment, ""), (f"  # {_comment(name, readings.get(name))}", "muted")]])
    if file.error:
        raise BadSettings(file.error)


def run(context: Context) -> None:
    arguments = context.arguments
    key = arguments.key
    value = arguments.value
    if key and value is None and "=" in key:
        key, _, value = map(str.strip, key.partition("="))
    if arguments.reset and (key is None or value is not None):
        raise BadUsage(msg("--reset takes a key and no value"))
    if arguments.reset or value is not None:
        _set(context, key, value)
    else:
        _show(context, key)
