"""Export by key: ask for a file, and write it in the background."""

from dsh_tui import api
from dsh_tui.display import omissions
from dsh_tui.display.language import tr
from dsh_tui.messages import msg
from dsh_tui.ui.jobs import Job
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.widgets.prompt import PromptRequest


def tell_written(shell: Shell, outcome: api.Outcome) -> None:
    shell.tell(" ".join(map(tr, outcome.notes + omissions.incomplete_notes(outcome.left_out))))


def export(shell: Shell, session: api.Session) -> None:
    async def save(job: Job, name: str) -> None:
        snapshot = shell.state.snapshot
        query = api.Export(session.key, api.export_format_of(name))
        tell_written(
            shell, await job.call(lambda observer: api.save_export(shell.host, snapshot, query, name, observer))
        )

    def accepted(typed: str) -> None:
        if name := typed.strip():
            shell.jobs.start("Export", lambda job: save(job, name), about=name)

    shell.prompt(
        PromptRequest(label=msg("Export to (.md or .jsonl)"), value=api.export_name(session), accepted=accepted)
    )
