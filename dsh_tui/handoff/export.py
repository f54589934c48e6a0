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
from dsh_tui.messages import Message, Text, clauses, counted, msg
from dsh_tui.projection.calls import arguments_of
from dsh_tui.projection.transcript import Entry
from dsh_tui.text import inert_json


def _readable(call: Entry) -> str:
    """One argument to a line, and a text of several lines as those lines."""

    def spelt(value: object) -> str:
        return f"\n{value}" if isinstance(value, str) and "\n" in value else f" {codec.dump(value).decode()}"

    raw = str(call.text)
    arguments = arguments_of(ToolCall(call.call_id, str(call.name), raw))
    return "\n".join(f"{name}:{spelt(value)}" for name, value in arguments.items()) or raw


class Export:
    """Iterate it for the bytes; the counts are right afterwards."""

    def __init__(self, session: Session, format_name: str, mask: bool = True) -> None:
        self._session = session
        self._format = format_name
        self._mask = mask
        self.masked = 0
        self.dropped = 0
        self._problems: list[Problem] = []

    @property
    def skipped(self) -> list[Skipped]:
        reasons: list[Text] = [each.reason for each in self._session.left_out(self._problems)]
        if self.dropped:
            reasons.append(
                counted(
                    "left out {count:,} line of the log, not being JSON",
                    "left out {count:,} lines of the log, not being JSON",
                    self.dropped,
                )
            )
        return [Skipped(self._session.path, clauses(reasons), self._session.id)] if reasons else []

    def __iter__(self) -> Iterator[bytes]:
        self.masked = 0
        self.dropped = 0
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

    def _span(self, text: Text) -> str:
        return markdown.span(self._safe(str(text)))

    def _heading(self, entry: Entry) -> Message:
        name = self._span(entry.name)
        match entry.role:
            case "prompt":
                return msg("## User, {time}", time=units.local(entry.time))
            case "answer":
                return msg("### Agent")
            case "reasoning":
                return msg("*Reasoning*")
            case "context":
                return msg("*Context from* {name}", name=name)
            case "call":
                return msg("**Call** {name}", name=name)
            case "result":
                return msg("**Failed**") if entry.failed else msg("**Result**")
            case "compaction":
                return msg("---\n\n## Compaction")
            case "ending":
                return msg("**The turn ended:** {name}", name=name)

    def _facts(self) -> Iterator[Message]:
        session = self._session
        yield msg("Session: {id}", id=self._span(session.id))
        if session.header.cwd:
            yield msg("Directory: {path}", path=self._span(session.header.cwd))
        if session.summary.model:
            yield msg("Model: {model}", model=self._span(session.summary.model))
        for problem in session.problems:
            yield msg("Problem: {problem}", problem=self._span(problem.message))
        yield msg("Created: {time}", time=units.local(session.header.created))

    def _markdown(self) -> Iterator[Text]:
        yield f"# {self._span(self._session.title)}"
        yield "\n".join(f"- {fact}" for fact in self._facts())
        for entry in read_entries(self._session.log, self._problems):
            yield self._heading(entry)
            if entry.text:
                yield markdown.block(self._safe(_readable(entry) if entry.role == "call" else str(entry.text)))
        for each in self.skipped:
            yield msg("Incomplete: {reason}", reason=markdown.span(str(each.reason)))
        if self.masked:
            yield msg("Masked: {secrets}.", secrets=secrets.describe(self.masked))
