"""When a session is stuck: no further prompt can be expected to succeed."""

import re

from msgspec import Struct

from dsh_tui.dsh.events import TurnEnd

OVERFLOW = "CONTEXT_WINDOW_EXCEEDED"

_STUCK_AFTER = 3
# These pass, or are mended outside the session, so a fresh one would fare no better.
_OUTSIDE_CAUSE = re.compile(r"SERVER|RATE_LIMIT|TIMEOUT|TRANSPORT|STREAM_CLOSED|AUTH|QUOTA|CREDENTIAL|NO_ADAPTER")
_OUTSIDE_STATUSES = (401, 402, 403, 408, 429)
_VARYING = re.compile(r"[\w-]*\d[\w-]*", re.ASCII)  # request ids, positions and counts


class FailureRun(Struct, array_like=True, gc=False):
    """The latest turns that failed in one way, with no answer from the model since the first."""

    manner: str = ""
    turns: int = 0

    @property
    def is_hopeless(self) -> bool:
        return self.turns >= _STUCK_AFTER

    def take(self, end: TurnEnd) -> None:
        if end.outcome != "error":  # a turn that was cancelled proves nothing
            return
        status = end.status or 0
        if _OUTSIDE_CAUSE.search(end.code) or status in _OUTSIDE_STATUSES or status >= 500:
            self.turns = 0
            return
        manner = f"{end.code} {_VARYING.sub('', end.message[:500])}"
        self.turns = self.turns + 1 if manner == self.manner else 1
        self.manner = manner
