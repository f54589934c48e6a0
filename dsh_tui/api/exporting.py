"""Save an export as a file. That happens where the user is, whichever host has the session."""

from collections.abc import Iterator
from pathlib import Path

from dsh_tui.api.host import Host, Observer
from dsh_tui.api.queries import Export, ExportFormat, ExportTotals
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.plan import Outcome, Subject
from dsh_tui.errors import Refused
from dsh_tui.handoff import output
from dsh_tui.messages import Text, msg


def export_format_of(file_name: str) -> ExportFormat:
    return ExportFormat.JSONL if file_name.lower().endswith(".jsonl") else ExportFormat.MARKDOWN


def export_name(session: Session, format: ExportFormat = ExportFormat.MARKDOWN) -> str:
    return output.export_name(session.id, format)


def _require_writable(host: Host) -> None:
    if host.read_only:
        raise Refused(msg("--read-only allows no change"))


def _notes(path: Path, kept: Path | None, *, masked: int) -> list[Text]:
    return [msg("Wrote {path}.", path=str(path)), *output.file_notes(kept, masked)]


def save_export(host: Host, snapshot: Snapshot, export: Export, destination: str, observer: Observer) -> Outcome:
    _require_writable(host)
    session = snapshot.require(export.key)
    path = output.destination(snapshot.home, None, destination, export_name(session, export.format))
    totals = ExportTotals(masked=0, dropped=0, left_out=[])

    def content() -> Iterator[bytes]:
        nonlocal totals
        for part in host.query(export, observer):
            totals = part.totals or totals
            yield part.content

    kept = output.write(path, content())
    facts = {"path": str(path), "kept": kept and str(kept), "masked": totals.masked, "dropped": totals.dropped}
    return Outcome(
        action="export",
        done=[Subject(id=session.id, title=session.title, facts=facts)],
        skipped=[],
        notes=_notes(path, kept, masked=totals.masked),
        left_out=totals.left_out,
    )


def save_text(host: Host, snapshot: Snapshot, text: str, destination: str, usual_name: str) -> list[Text]:
    """Gives what there is to say of it."""
    _require_writable(host)
    path = output.destination(snapshot.home, None, destination, usual_name)
    kept = output.write(path, [text.encode()])
    return _notes(path, kept, masked=0)
