"""Find words in the transcript on screen, and unfold its entries."""

from collections.abc import Callable

from dsh_tui.api import Session
from dsh_tui.display.language import say, tr
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.widgets.transcript import Identity, Transcript, identity
lazy from dsh_tui import api


class Finder:
    def __init__(self, shell: Shell, transcript: Transcript) -> None:
        self._transcript = transcript
        self._searcher = Latest(shell.jobs, "find")
        self._unfolder = Latest(shell.jobs, "unfold")
        self._session: Session | None = None
        self._found: set[Identity] = set()
        self._is_due = False  # to go to the first match, once the log has been read
        self._wanted: api.Match | None = None

    def turn_to(self, session: Session | None) -> None:
        self._session = session
        self._unfolder.cancel()
        self.stop()

    def stop(self) -> None:
        self._searcher.cancel()
        self._transcript.pattern = None
        self._found = set()
        self._is_due = False

    @property
    def has_matches(self) -> bool:
        return bool(self._found)

    def _matches(self) -> list[int]:
        """Where the entries that were found stand now, since a repair or a vacuum can change the log under us."""
        entries = self._transcript.entries if self._found else []
        return [index for index, entry in enumerate(entries) if identity(entry) in self._found]

    def position(self) -> str:
        matches = self._matches()
        passed = sum(at <= self._transcript.index for at in matches)
        return say("{number} of {count:,} matching entries", number=passed, count=len(matches))

    def find(self, words: api.SearchWords, start: api.Match | None = None) -> None:
        """It searches the log itself, since the transcript holds only the start of long texts."""

        async def search(job: Job) -> None:
            query = api.Search(words, key=session.key)
            matches = [match async for batch in job.follow(query) for hits in batch for match in hits.matches]
            if not job.is_cancelled:
                self._found = {(each.seq, each.time, each.role) for each in matches}
                self._transcript.pattern = api.as_literals(words, matches)
                self._wanted = start
                self._is_due = True

        words.pattern()  # a bad one is refused at once, and stays in the prompt
        if self._session:
            session = self._session
            self._searcher.request(search)

    def arrive(self) -> None:
        """Call it whenever the whole log is in the transcript."""
        if not self._is_due:
            return
        self._is_due = False
        transcript, start = self._transcript, self._wanted
        matches = self._matches()
        wanted = [
            at for at in matches if start and identity(transcript.entries[at]) == (start.seq, start.time, start.role)
        ]
        onward = [at for at in matches if at >= transcript.index and not transcript.following]
        if matches:
            self._go_to((wanted or onward or matches[-1:])[0])

    def step(self, direction: int) -> None:
        if matches := self._matches()[::direction]:
            beyond = [index for index in matches if (index - self._transcript.index) * direction > 0]
            self._go_to((beyond or matches)[0])

    def _go_to(self, index: int) -> None:
        self._transcript.go_to(index)
        self._unfold(index, then=self._transcript.go_to)

    def toggle_fold(self) -> None:
        transcript = self._transcript
        if not transcript.entries:
            return
        if transcript.is_unfolded(entry := transcript.entries[transcript.index]):
            transcript.unfold(entry, None)
        else:
            self._unfold(transcript.index, then=transcript.bring_into_view)

    def _unfold(self, index: int, *, then: Callable[[int], None]) -> None:
        entry = self._transcript.entries[index]

        def show(text: str) -> None:
            if self._transcript.entries[index : index + 1] == [entry]:
                self._transcript.unfold(entry, text)
                then(index)

        async def read(job: Job) -> None:
            show(await job.ask(api.ReadWholeEntry(key, entry)))

        if entry.cut_lines and self._session:
            key = self._session.key
            self._unfolder.request(read)
        else:
            show(tr(entry.text))
