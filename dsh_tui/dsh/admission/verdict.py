"""What a release will do with a log whose frames and seqs are sound."""

from collections.abc import Iterable

import msgspec

from dsh_tui.dsh import codec
from dsh_tui.dsh.admission.messages import message_of
from dsh_tui.dsh.admission.rules import BEYOND_STEPS, Breach, Rule
from dsh_tui.dsh.admission.surrogates import has_half, was_refused
from dsh_tui.dsh.admission.walk import FORMATS, Judge, Walk


class Hearing:
    """It takes the lines as they are read, and keeps none of them."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._walk: Walk | None = None
        self._is_over = False
        self._halves: set[int] = set()

    def observe(self, lines: Iterable[bytes]) -> bool:
        """Whether each was an event."""
        if self._is_over:
            return False
        try:
            for line in lines:
                if self._walk:
                    self._take(self._walk, line)
                elif (header := codec.load(line))["version"] in FORMATS and header["version"] <= self.judge.reader:
                    self._walk = Walk(header, self.judge, keeps_rows=False)
                else:
                    self._is_over = True
                    break
        except ValueError, LookupError, TypeError, AttributeError:  # no event at all, which the survey reports
            self._walk = None
            self._is_over = True
        return not self._is_over

    def _take(self, walk: Walk, line: bytes) -> None:
        try:
            row = codec.ANY.decode(line)
        except ValueError, RecursionError, msgspec.DecodeError:  # as it does for half a character
            row = codec.load(line)
            walk.take(row)
            if walk.surface.seqs[-1:] == [row.get("seq")] and has_half(message_of(row)["content"]):
                self._halves.add(row["seq"])
        else:
            walk.take(row)

    @property
    def needs_converter(self) -> bool:
        return bool(self._walk and self._walk.draft.needs_converter)

    def breaches(self) -> list[Breach] | None:
        """One for each rule that is broken. None if the log is not one that the rules are about."""
        if not self._walk:
            return None
        found = self._walk.finish().breaches
        sent = self._halves.intersection(self._walk.surface.seqs)
        if sent and was_refused(self._walk.last_reason):
            found[Rule.SURROGATE] = Breach(Rule.SURROGATE, min(sent))
        passed = BEYOND_STEPS if self.judge.reader == 0 else frozenset()
        return [breach for rule, breach in found.items() if rule not in passed]


def breaches_in(lines: Iterable[bytes], judge: Judge) -> list[Breach] | None:
    hearing = Hearing(judge)
    hearing.observe(lines)
    return hearing.breaches()
