"""One module for each command. All are loaded at every start, so each imports lazily what it needs to run."""

from dsh_tui.cli.commands import (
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

_IN_THE_ORDER_OF_THE_HELP = (
    list.COMMAND,
    show.COMMAND,
    status.COMMAND,
    usage.COMMAND,
    search.COMMAND,
    export.COMMAND,
    handoff.COMMAND,
    pin.COMMAND,
    unpin.COMMAND,
    archive.COMMAND,
    restore.COMMAND,
    delete.COMMAND,
    prune.COMMAND,
    vacuum.COMMAND,
    doctor.COMMAND,
    undo.COMMAND,
    log.COMMAND,
    config.COMMAND,
    watch.COMMAND,
    # serve.COMMAND goes here
    completion.COMMAND,
)
COMMANDS = {command.name: command for command in _IN_THE_ORDER_OF_THE_HELP}
