"""A place in a log, with all that was learnt on the way there."""

from msgspec import Struct

from dsh_tui.dsh.events import Header
from dsh_tui.dsh.problems import TORN, Problem, note
from dsh_tui.messages import msg

NEWEST_FORMAT = 4


class Cursor(Struct, array_like=True):
    """All that a later read must know of the earlier ones."""

    header: Header | None = None
    offset: int = 0
    identity: int = 0
    fingerprint: int = 0
    resumable: bool = True
    torn: bool = False
    lines: int = 0
    next_seq: int = 0
    highest_seq: int = -1  # before the latest fall
    cut: int = 0  # the seq at which a fork's own events begin, until it is reached
    streamed_at: int = 0  # the time of the last stream fragment, which most readers skip
    faults: list[Problem] = []
    unknown: list[str] = []  # event types of a plugin, or of a newer DSH

    def problems(self) -> list[Problem]:
        found = list(self.faults)
        if self.header and self.header.format > NEWEST_FORMAT:
            doubt = msg(
                "newer format {format} was read as {known}; figures may be wrong",
                format=self.header.format,
                known=NEWEST_FORMAT,
            )
            note(found, "newer-format", doubt)
        if self.torn:
            found.append(TORN)
        return found
