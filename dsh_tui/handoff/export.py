"""A session as Markdown or as plain JSONL. Both stream, and both work on logs that DSH refuses."""

from collections.abc import Iterator

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.session_reader import read_entries
from dsh_tui.dsh import codec
from dsh_tui.dsh.events import ToolCall
from dsh_tui.dsh.frames import read_lines
from dsh_tui.dsh.home import Skipped
from dsh_tui.dsh.problems import Problem
from dsh_tui.handoff import markdown, secrets
from dsh_tui.projection.calls import arguments_of
from dsh_tui.projection.transcript import Entry
from dsh_tui.text import inert_json, plural


def format_for(file_name: str) -> str:
    return "jsonl" if file_name.lower().endswith(".jsonl") else "md"


def _readable(call: Entry) -> str:
    """One argument to a line, and a text of several lines as those lines."""

    def spelt(value: object) -> str:
        return f"\n{value}" if isinstance(value, str) and "\n" in value else f" {codec.dump(value).decode()}"

    arguments = arguments_of(ToolCall(call.call_id, call.name, call.text))
    return "\n".join(f"{name}:{spelt(value)}" for name, value in arguments.items()) or call.text


class Export:
    """Iterate it for the bytes; the counts are right afterwards."""

    def __init__(self, session: Session, format_name: str, mask: bool = True) -> None:
        self._session, self._format, self._mask = session, format_name, mask
        self.masked = self.dropped = 0
        self._problems: list[Problem] = []

    @property
    def skipped(self) -> list[Skipped]:
        reasons = [each.reason for each in self._session.left_out(self._problems)]
        if self.dropped:
            reasons.append(f"left out {plural(self.dropped, 'line')} of the log, not being JSON")
        return [Skipped(self._session.path, "; ".join(reasons), self._session.id)] if reasons else []

    def __iter__(self) -> Iterator[bytes]:
        self.masked = self.dropped = 0
        self._problems = []
        return self._rows() if self._format == "jsonl" else (f"{part}\n\n".encode() for part in self._markdown())

    def _rows(self) -> Iterator[bytes]:
        """The log's own rows, except that `jq` would stop at a lone surrogate or at a row that is not JSON."""
        for lines in read_lines(self._session.log, self._problems):
            for line in filter(bytes.strip, lines):
                try:
                    yield inert_json(codec.well_formed(line))
                except codec.Malformed:
                    self.dropped += 1

    def _safe(self, text: str) -> str:
        if not self._mask:
            return text
        masked = secrets.mask(text)
        self.masked += secrets.count(text, masked)
        return masked

    def _heading(self, entry: Entry) -> str:
        name = markdown.span(self._safe(entry.name))
        return {
            "prompt": f"## User, {units.local(entry.time)}",
            "answer": "### Agent",
            "reasoning": "*Reasoning*",
            "context": f"*Context from* {name}",
            "call": f"**Call** {name}",
            "result": "**Failed**" if entry.failed else "**Result**",
            "compaction": "---\n\n## Compaction",
            "ending": f"**The turn ended:** {name}",
        }[entry.role]

    def _markdown(self) -> Iterator[str]:
        session = self._session
        facts = {"Session": session.id, "Directory": session.header.cwd, "Model": session.summary.model}
        lines = [f"- {name}: {markdown.span(self._safe(value))}" for name, value in facts.items() if value]
        lines += [f"- Problem: {markdown.span(self._safe(problem.message))}" for problem in session.problems]
        yield f"# {markdown.span(self._safe(session.title))}"
        yield "\n".join([*lines, f"- Created: {units.local(session.header.created)}"])
        for entry in read_entries(session.log, self._problems):
            yield self._heading(entry)
            if entry.text:
                yield markdown.block(self._safe(_readable(entry) if entry.role == "call" else entry.text))
        for each in self.skipped:
            yield f"Incomplete: {markdown.span(each.reason)}"
        if self.masked:
            yield f"Masked: {secrets.describe(self.masked)}."
