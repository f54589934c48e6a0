"""One session read in full, and kept up to date while someone looks at it."""

from collections.abc import Iterator

from msgspec import Struct

from dsh_tui.dsh import reader
from dsh_tui.dsh.cursor import Cursor
from dsh_tui.dsh.events import Kinds, Queued
from dsh_tui.dsh.home import Stamp
from dsh_tui.dsh.logs import Log, file_stamp
from dsh_tui.dsh.problems import Problem, note_malformed
from dsh_tui.dsh.rows import Row
from dsh_tui.projection import detail, queue, transcript


class View(Struct, frozen=True):
    report: detail.Report
    entries: list[transcript.Entry]
    complete: bool


class Reading:
    def __init__(self, log: Log, with_transcript: bool = True) -> None:
        self.log = log
        self._with_transcript = with_transcript
        self._start_over()

    def _start_over(self) -> None:
        self.cursor = Cursor()
        self.detail = detail.Detail()
        self._transcript = transcript.Transcript()
        self._stamp: Stamp | None = None

    def advance(self) -> Iterator[None]:
        """Read what is new, pausing after each piece so that the caller can look, or give up."""
        stamp = file_stamp(self.log)
        earlier = self._stamp
        if stamp == earlier:
            return
        if earlier is None or stamp[1] <= earlier[1] or not reader.continues(self.log, self.cursor):
            self._start_over()
        self._stamp = None
        kinds = self.detail.reads | transcript.READS if self._with_transcript else self.detail.reads
        for rows in reader.read_rows(self.log, self.cursor, kinds):
            self.detail.feed(rows)
            if self._with_transcript:
                self._transcript.feed(rows)
            yield
        self._stamp = stamp

    def view(self) -> View:
        return View(self.detail.report(), self._transcript.entries(), complete=self._stamp is not None)


def read_report(log: Log, problems: list[Problem]) -> detail.Report:
    reading = Reading(log, with_transcript=False)
    for _ in reading.advance():
        pass
    problems += reading.cursor.problems()
    return reading.detail.report()


def sound_rows(log: Log, kinds: Kinds, problems: list[Problem]) -> Iterator[Row]:
    """The rows that can be decoded. Once they are all taken, `problems` has what was wrong with the rest."""
    cursor = Cursor(faults=problems)
    for rows in reader.read_rows(log, cursor, kinds):
        for row in rows:
            if row.content() is None:
                note_malformed(problems, row.seq)
            else:
                yield row
    problems[:] = cursor.problems()


def read_entries(log: Log, problems: list[Problem]) -> Iterator[transcript.Entry]:
    """The whole conversation, uncut, one entry at a time."""
    conversation = transcript.Conversation()
    for row in sound_rows(log, transcript.READS, problems):
        for entry in transcript.entries_of(row):
            yield from conversation.take(entry)
    yield from conversation.held()


def read_queue(log: Log) -> list[Queued]:
    waiting = queue.Queue()
    for row in sound_rows(log, queue.READS, []):
        waiting.take(row)
    return waiting.prompts()


def whole_text(log: Log, entry: transcript.Entry) -> str:
    """What a transcript cut off the end of an entry."""
    for rows in reader.read_rows(log, Cursor(), transcript.READS):
        for row in rows:
            if (row.seq, row.time) == (entry.seq, entry.time):
                for whole in transcript.entries_of(row):
                    if whole.role == entry.role:
                        return str(whole.text)
    return str(entry.text)
