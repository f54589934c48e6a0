"""What is known about sessions from outside their logs."""

from collections.abc import Callable

from msgspec import Struct, field

from dsh_tui.catalog.data_dir import DataDir, Notes, Spent
from dsh_tui.dsh.home import Home
from dsh_tui.dsh.storages import Marks, read_marks
from dsh_tui.errors import Failure
from dsh_tui.messages import Text


class Surroundings(Struct, frozen=True, kw_only=True):
    marks: Marks = field(default_factory=Marks)
    pins: frozenset[str] = frozenset()
    notes: Notes = field(default_factory=Notes)
    spent: tuple[Spent, ...] | None = ()
    errors: tuple[Text, ...] = ()

    def marked_differently(self, other: Surroundings) -> set[str]:
        """The ids that are pinned, hidden or restored in only one of the two."""
        return {
            *(self.pins ^ other.pins),
            *(self.marks.pinned ^ other.marks.pinned),
            *(self.marks.hidden ^ other.marks.hidden),
            *(session_id for session_id, _ in self.notes.restored.items() ^ other.notes.restored.items()),
        }


def read_surroundings(home: Home, data_dir: DataDir) -> Surroundings:
    marks = read_marks(home)
    errors: list[Text] = [marks.error] if marks.error else []

    def attempt[T](read: Callable[[], T], otherwise: T) -> T:
        try:
            return read()
        except Failure as error:
            errors.append(error.message)
            return otherwise

    pins = attempt(data_dir.read_pins, otherwise=frozenset[str]())
    notes = attempt(data_dir.read_notes, otherwise=Notes())
    spent = attempt(lambda: tuple(data_dir.read_spent()), otherwise=None)
    return Surroundings(marks=marks, pins=pins, notes=notes, spent=spent, errors=tuple(errors))
