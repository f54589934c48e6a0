"""The journal: one line for every action, refusal and error. Undo reads it, so it outlives the process."""

import contextlib
from typing import Literal

from msgspec.structs import replace

from dsh_tui import units
from dsh_tui.catalog.data_dir import DataDir, Versioned, content_of, parse
from dsh_tui.changes.plan import BY_HAND, NOT_UNDOABLE, Skip, Subject
from dsh_tui.changes.stored_text import TextReader, TextWriter
from dsh_tui.errors import Failure
from dsh_tui.files import write_atomically, write_synced
from dsh_tui.messages import Text, msg

type Result = Literal["done", "refused", "error", "dry-run"]


class Entry(Versioned):
    action: str
    trigger: str
    result: Result
    number: int = 0
    time: int = 0
    batch: str = ""
    done: list[Subject] = []
    skipped: list[Skip] = []
    error: Text = ""
    undoes: int | None = None
    without_backup: bool = False

    @property
    def bytes(self) -> int:
        return sum(subject.bytes for subject in self.done)

    @property
    def changed(self) -> bool:
        return bool(self.done) and self.result != "dry-run"

    @property
    def undoable(self) -> bool:
        return self.changed and self.action not in NOT_UNDOABLE and not self.without_backup

    @property
    def reason(self) -> Text:
        undoing: Text = msg("undoes entry {number}", number=self.undoes) if self.undoes else ""
        if self.error:
            return self.error
        if undoing and self.done:
            return undoing
        named: list[Subject | Skip] = [*self.done, *self.skipped]
        return next((each.reason for each in named if each.reason), undoing)


def _line_of(entry: Entry) -> bytes:
    writer = TextWriter()
    in_english = replace(
        entry,
        done=writer.with_english(entry.done),
        skipped=writer.with_english(entry.skipped),
        error=writer.english(entry.error),
    )
    return writer.encode(in_english)


def _with_messages(entry: Entry, line: bytes) -> Entry:
    reader = TextReader(line)
    reader.restore_reasons(entry.done)
    reader.restore_reasons(entry.skipped)
    entry.error = reader.text(entry.error)
    return entry


class Journal:
    """Only the holder of the change lock writes it."""

    def __init__(self, data_dir: DataDir) -> None:
        self._path = data_dir.journal

    def _lines(self) -> list[tuple[bytes, Entry | None]]:
        """A line that a crash cut short, or that a newer release wrote, is passed over and kept."""
        lines: list[tuple[bytes, Entry | None]] = []
        for line in (content_of(self._path) or b"").split(b"\n"):
            entry = None
            with contextlib.suppress(Failure):
                entry = parse(self._path, line, Entry)
            lines.append((line, entry))
        return lines

    def entries(self) -> list[Entry]:
        return [_with_messages(entry, line) for line, entry in self._lines() if entry]

    def add(self, entry: Entry) -> int:
        """A batch that is concluded twice, after a crash, is entered once."""
        lines = self._lines()
        entries = [each for _, each in lines if each]
        if entries and entry.batch and entries[-1].batch == entry.batch:
            return entries[-1].number
        entry.number = max((each.number for each in entries), default=0) + 1
        entry.time = units.now()
        unterminated, _ = lines[-1]
        separator = b"\n" if unterminated else b""
        write_synced(self._path, separator + _line_of(entry) + b"\n", "ab")
        return entry.number

    def scrub(self, session_ids: set[str]) -> None:
        """Take out the titles of deleted sessions, and any torn line that names one."""
        before = self._lines()
        after = []
        for line, entry in before:
            named: list[Subject | Skip] = [*entry.done, *entry.skipped] if entry else []
            titled = [each for each in named if each.id in session_ids and each.title]
            if entry and titled:
                for each in titled:
                    each.title = ""
                after.append(_line_of(_with_messages(entry, line)))
            elif entry or not any(session_id.encode() in line for session_id in session_ids):
                after.append(line)
        if after != [line for line, _ in before]:
            write_atomically(self._path, b"\n".join(after))


def undone(entries: list[Entry]) -> set[int]:
    """An undo that was cut short does not count, so that the next one finishes it."""
    return {each.undoes for each in entries if each.undoes and each.result == "done"}


def last_change(entries: list[Entry]) -> Entry | None:
    """The user's own, and not yet undone, so that repeating undo goes further back."""
    reversed_already = undone(entries)
    own = (each for each in reversed(entries) if each.trigger in BY_HAND and each.changed and each.undoes is None)
    return next((each for each in own if each.number not in reversed_already), None)
