"""What waits in DSH's queue. It outlives a failed turn and a killed DSH, and runs ahead of the next prompt."""

from dsh_tui.dsh import events as e
from dsh_tui.dsh.rows import Row
from dsh_tui.dsh.sources import PERSON

READS = frozenset({e.QueueChange, e.Cut})

_NEXT_TURN = "next-turn"


class Queue:
    def __init__(self) -> None:
        self._by_target: dict[str, list[e.Queued]] = {}

    def take(self, row: Row) -> None:
        match row.event() if row.kind in READS else None:
            case e.QueueChange(target=target, start=start, removed=removed, inserted=inserted):
                self._by_target.setdefault(target, [])[start : start + removed] = inserted
            case e.Cut():  # a fork does not inherit it
                self._by_target.clear()

    def prompts(self) -> list[e.Queued]:
        """In the order in which they would run. A notice for the next step starts no work, and is left out."""
        steering = [each for target, queue in self._by_target.items() if target != _NEXT_TURN for each in queue]
        return [each for each in steering if each.source == PERSON] + self._by_target.get(_NEXT_TURN, [])
