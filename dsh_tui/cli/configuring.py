"""config and completion."""

from dsh_tui import settings
from dsh_tui.cli.arguments import build_parser
from dsh_tui.cli.context import Context
from dsh_tui.display.appearance import check_appearance
from dsh_tui.errors import BadUsage


def run_config(context: Context) -> None:
    arguments, terminal, path = context.arguments, context.terminal, context.settings_path
    key, changes = arguments.key, arguments.reset or arguments.value is not None
    if arguments.reset and (key is None or arguments.value is not None):
        raise BadUsage("--reset takes a key and no value")
    if changes:
        context.require_writable()
        key = settings.save(
            path, key, arguments.value, lambda chosen: check_appearance(chosen, path), arguments.dry_run
        )
        done = {"id": key, "value": "(hidden)" if key == "dsh.url" else arguments.value}
        if terminal.json:
            terminal.answer({"done": [done], "skipped": [], "dry_run": arguments.dry_run, "path": str(path)})
        else:
            change = f"{key} to {'its default' if arguments.reset else done['value']} in {path}."
            terminal.say(f"{'Would set' if arguments.dry_run else 'Set'} {change}")
        return
    check_appearance(settings.load(path), path)
    values = settings.shown(path)
    if key:
        key = key if key in values else settings.find(key).key
        values = {key: values[key]}
    if terminal.json:
        terminal.answer({"path": str(path), "settings": values})
    elif key:
        terminal.say(value if isinstance(value := values[key], str) else settings.as_toml(value))
    else:
        terminal.say(f"# {path}", "muted")
        for name, value in values.items():
            known = settings.SETTINGS.get(name)
            terminal.show(
                [[(f"{f'{name} = {settings.as_toml(value)}':38}", ""), (f"  # {known.help}" if known else "", "muted")]]
            )


def run_completion(context: Context) -> None:
    import shtab

    script = shtab.complete(build_parser(), context.arguments.shell)
    if context.terminal.json:
        context.terminal.answer({"script": script})
    else:
        context.terminal.write(script.encode() + b"\n")
