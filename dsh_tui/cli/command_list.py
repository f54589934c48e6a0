"""Every command, in the order of the help. A module is loaded only once its command is named."""

from dsh_tui.cli.command import Command
lazy from dsh_tui.cli.commands import (
    archive,
    completion,
    config,
    delete,
    doctor,
    export,
    handoff,
    list,
    log,
    pin,
    prune,
    restore,
    search,
    show,
    status,
    undo,
    unpin,
    usage,
    vacuum,
    watch,
)

_ALL = (
    Command("list", lambda: list),
    Command("show", lambda: show),
    Command("status", lambda: status),
    Command("usage", lambda: usage),
    Command("search", lambda: search),
    Command("export", lambda: export),
    Command("handoff", lambda: handoff),
    Command("pin", lambda: pin),
    Command("unpin", lambda: unpin),
    Command("archive", lambda: archive),
    Command("restore", lambda: restore),
    Command("delete", lambda: delete),
    Command("prune", lambda: prune),
    Command("vacuum", lambda: vacuum),
    Command("doctor", lambda: doctor),
    Command("undo", lambda: undo),
    Command("log", lambda: log),
    Command("config", lambda: config),
    Command("watch", lambda: watch),
    # Command("serve", lambda: serve) goes here
    Command("completion", lambda: completion),
)
COMMANDS = {command.name: command for command in _ALL}
