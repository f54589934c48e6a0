"""One session read in full, and kept up to date while someone looks at it."""

from collections.abc import Iterator

from msgspec import Struct

from dsh_tui.dsh import reader
from dsh_tui.dsh.cursor import Cursor
from dsh_tui.dsh.home import Stamp, stamp_of
from dsh_tui.projection import detail, transcript


class View(Struct, frozen=True):
    report: detail.Report
    entries: list[transcript.Entry]
    complete: bool


class Reading:
    def __init__(self, log: str, with_transcript: bool = True) -> None:
        self.log = log
        self._kinds = detail.READS | transcript.READS if with_transcript else detail.READS
        self._with_transcript = with_transcript
        self._start_over()

    def _start_over(self) -> None:
        self.cursor, self.detail, self._transcript = Cursor(), detail.Detail(), transcript.Transcript()
        self._stamp: Stamp | None = None

    def advance(self) -> Iterator[None]:
        """Read what is new, pausing after each piece so that the caller can look, or give up."""
        stamp, earlier = stamp_of(self.log), self._stamp
        if stamp == earlier:
            return
        if earlier is None or stamp[1] <= earlier[1] or not reader.continues(self.log, self.cursor):
            self._start_over()
        self._stamp = None
        for rows in reader.read_rows(self.log, self.cursor, self._kinds):
            self.detail.feed(rows)
            if self._with_transcript:
                self._transcript.feed(rows)
            yield
        self._stamp = stamp

    def view(self) -> View:
        return View(self.detail.report(), self._transcript.entries(), self._stamp is not None)


def read_report(log: str) -> detail.Report:
    reading = Reading(log, with_transcript=False)
    for _ in reading.advance():
        pass
    return reading.detail.report()


def read_entries(log: str) -> Iterator[transcript.Entry]:
    """The whole conversation, uncut, one entry at a time."""
    conversation = transcript.Conversation()
    for rows in reader.read_rows(log, Cursor(), transcript.READS):
        for row in rows:
            for entry in transcript.entries_of(row):
                yield from conversation.take(entry)
    yield from conversation.held()


def whole_text(log: str, entry: transcript.Entry) -> str:
    """What a transcript cut off the end of an entry."""
    for rows in reader.read_rows(log, Cursor(), transcript.READS):
        for row in rows:
            if (row.seq, row.time) == (entry.seq, entry.time):
                for whole in transcript.entries_of(row):
                    if whole.role == entry.role:
                        return whole.text
    return entry.text
