"""Export by key: ask for a file, and write it in the background."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dsh_tui.catalog.session import Session
from dsh_tui.handoff import output
from dsh_tui.handoff.export import Export, format_for
from dsh_tui.ui.model import Job
lazy from dsh_tui.ui.app import DshApp


def export(app: DshApp, session: Session) -> None:
    usual = output.export_name(session.id, "md")

    def write(path: Path, job: Job) -> None:
        content = Export(session, format_for(path.name))

        def parts() -> Iterator[bytes]:
            for part in content:
                job.tell("Exporting")
                yield part

        kept = output.write(path, parts())
        job.post(partial(app.tell, output.written_note(path, kept, content.masked, content.skipped)))

    def chosen(name: str | None) -> None:
        if name and name.strip():
            path = output.destination(app.model.catalog.home, None, name.strip(), usual)
            app.model.run("export", partial(write, path))

    app.prompt("Export to (.md or .jsonl)", usual, chosen)
