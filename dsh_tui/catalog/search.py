"""Search the logs themselves. There is no index, which would be a second copy of every secret."""

import re
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from dsh_tui.catalog.session import Session
from dsh_tui.dsh.home import Skipped
from dsh_tui.dsh.logs import Log
from dsh_tui.dsh.problems import Problem, note_malformed
from dsh_tui.dsh.reader import sift_rows
from dsh_tui.dsh.rows import Row
from dsh_tui.errors import BadUsage, describe
from dsh_tui.messages import msg
from dsh_tui.projection import transcript
from dsh_tui.projection.calls import arguments_of
from dsh_tui.workers import POOL_FROM_BYTES, Progress, map_in_processes, no_progress

_SHOWN_BEFORE = 40
_SHOWN_AFTER = 120
_LONGEST_MATCH = 200
_LONGEST_QUERY = 2000
_MOST_HIGHLIGHTED = 500
_POSIX_CLASS = re.compile(r"(?<!\\)\[:\^?[a-z]{4,6}:\]")
_ROLES = ("prompt", "answer", "call", "result")


class Query(NamedTuple):
    text: str
    regex: bool = False
    match_case: bool = False
    tools: bool = False
    everything: bool = False  # reasoning and injected context too

    def pattern(self) -> re.Pattern[str]:
        if not self.text.strip() or len(self.text) > _LONGEST_QUERY:
            raise BadUsage(msg("give between 1 and {most:,} characters to search for", most=_LONGEST_QUERY))
        if self.regex and (named := _POSIX_CLASS.search(self.text)):
            raise BadUsage(
                msg("Python's regular expressions have no {name}; use a range such as a-z, or \\w", name=named[0])
            )
        try:
            flags = re.MULTILINE | (0 if self.match_case else re.IGNORECASE)
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # on what `[[` may mean one day
                return re.compile(self.text if self.regex else re.escape(self.text), flags)
        except (re.error, OverflowError, RecursionError) as error:
            raise BadUsage(msg("not a regular expression: {cause}", cause=str(error))) from None

    def probe(self) -> bytes:
        """The longest part that any JSON writer spells one way, so that most rows are ruled out unparsed."""
        stable = "".join(c if _is_stable(c) else "\n" for c in self.text)
        return b"" if self.regex else max(stable.lower().encode().split(b"\n"), key=len)


def _is_stable(character: str) -> bool:
    if character.isascii():
        return character.isalnum() or character in " _-.,:;()[]{}#@*%$!?~|^"
    return character.isalpha() and character.lower() == character.upper()


class Match(NamedTuple):
    seq: int
    time: int
    role: str
    before: str
    text: str
    after: str


def as_literals(query: Query, matches: list[Match]) -> re.Pattern[str]:
    """For highlighting: a regular expression can take for ever, where the texts that it found cannot."""
    if not query.regex:
        return query.pattern()
    texts = {line for each in matches[:_MOST_HIGHLIGHTED] for line in each.text.splitlines() if line.strip()}
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)")


class Found(NamedTuple):
    session: Session
    matches: list[Match]  # newest first
    left_out: list[Skipped]


def _searchable(entry: transcript.Entry, row: Row) -> str:
    """A call's arguments are JSON, with escapes that nobody would type."""
    if entry.role != "call":
        return str(entry.text)
    return "\n".join([str(entry.name), *_leaves(arguments_of(row.event()) or entry.text)])


def _leaves(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        match value := pending.pop():
            case dict():
                pending += reversed(value.values())
            case list():
                pending += reversed(value)
            case _:
                yield str(value)


def _excerpt(entry: transcript.Entry, text: str, found: re.Match[str]) -> Match:
    start = found.start()
    end = min(found.end(), start + _LONGEST_MATCH)
    before = text[max(0, start - _SHOWN_BEFORE) : start]
    return Match(entry.seq, entry.time, entry.role, before, text[start:end], after=text[end : end + _SHOWN_AFTER])


def _matches_in(query: Query, log: Log, problems: list[Problem]) -> list[Match]:
    pattern = query.pattern()
    kinds = transcript.READS if query.everything else transcript.SPOKEN | (transcript.TOOLS if query.tools else set())
    matches: dict[Match, None] = {}  # a damaged log can hold a row twice
    for row in sift_rows(log, kinds, query.probe(), problems):
        if row.content() is None:
            note_malformed(problems, row.seq)
        for entry in transcript.entries_of(row):
            if query.everything or entry.role in _ROLES:
                text = _searchable(entry, row)
                if found := pattern.search(text):
                    matches[_excerpt(entry, text, found)] = None
    return list(reversed(matches))


def _search_log(query: Query, job: tuple[Log, int]) -> tuple[list[Match], list[Problem]]:
    problems: list[Problem] = []
    try:
        return _matches_in(query, job[0], problems), problems
    except OSError as error:
        return [], [Problem("bad-frame", describe(error))]


def search(sessions: Iterable[Session], query: Query, progress: Progress = no_progress) -> Generator[Found]:
    """One result for each session, with or without matches, the most recently active first."""
    query.pattern()
    ordered = sorted(sessions, key=lambda session: (-session.last_active, session.key))
    jobs = [(session.log, session.stamp[1]) for session in ordered]
    # A regular expression can run for ever, and only another process can be stopped in the middle of one.
    least = POOL_FROM_BYTES if query.regex else 0
    done = 0
    with closing(map_in_processes(partial(_search_log, query), jobs, lambda job: max(least, job[1]))) as results:
        for batch in results:
            progress(done, len(jobs))
            for matches, problems in batch:
                yield Found(ordered[done], matches, ordered[done].left_out(problems))
                done += 1
