"""Move by key: ask for the new directory, and then as for any change."""

from dsh_tui import api
from dsh_tui.errors import NotFound
from dsh_tui.messages import msg
from dsh_tui.ui.changing import carry_out
from dsh_tui.ui.jobs import Job
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.widgets.prompt import PromptRequest


def move(shell: Shell, sessions: list[api.Session]) -> None:
    selection = api.Selection(keys=[each.key for each in sessions])

    async def work(job: Job, directory: str) -> None:
        try:
            await carry_out(shell, job, api.Move(directory, selection))
        except NotFound:
            if all(map(shell.state.snapshot.get, selection.keys)):
                ask(directory)  # so that a slip in a long path can be corrected
            raise

    def accepted(typed: str) -> None:
        if directory := typed.strip():
            shell.jobs.start("Move", lambda job: work(job, directory), about=(selection, directory))

    def ask(directory: str) -> None:
        shell.prompt(PromptRequest(label=msg("Move to the directory"), value=directory, accepted=accepted))

    if sessions:
        ask(sessions[0].header.cwd or "")
