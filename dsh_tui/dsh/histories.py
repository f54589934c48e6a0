"""Whether one log holds all the conversation that another does, whatever their formats."""

from dsh_tui.dsh import events, reader
from dsh_tui.dsh.cursor import Cursor

_LANDMARKS = frozenset({events.TurnStart, events.Answer})  # a conversion and a vacuum keep these, with their times


def _landmarks(log: str) -> set[tuple[type, int]] | None:
    cursor = Cursor()
    found: set[tuple[type, int]] = {
        (row.kind, row.time) for rows in reader.read_rows(log, cursor, _LANDMARKS) for row in rows
    }
    return None if cursor.faults else found


def contained_in(log: str, others: list[str]) -> list[str]:
    """Those of the others that add nothing to the log. A damaged one may, and a damaged log vouches for none."""
    whole = _landmarks(log) if others else None
    return [each for each in others if whole is not None and (own := _landmarks(each)) is not None and own <= whole]
