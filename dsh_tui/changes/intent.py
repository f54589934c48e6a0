"""What a change is about to do, written down first so that the next start can finish it or take it back."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.catalog.data_dir import Spent, Versioned, content_of, parse
from dsh_tui.changes.plan import Action, Skip, Subject
from dsh_tui.changes.stored_text import TextReader, TextWriter
from dsh_tui.dsh.home import Stamp
from dsh_tui.dsh.storages import Place
from dsh_tui.files import write_atomically


class Move(Struct, array_like=True):
    """One rename. With `keep` it replaces a file, which stays reachable there; that is always a unit's last move."""

    source: str
    target: str
    keep: str | None = None


class Swap(Struct, kw_only=True):
    """A session's directory goes `aside`, and its `draft` for another working directory goes to the `target`."""

    source: str
    aside: str
    draft: str
    target: str
    cwd: str | None
    logs: dict[str, Stamp]  # by name, as they were when the draft was made
    records: list[str]  # of DSH's cache, wherever they lie


class Edits(Versioned):
    """Changes to the files that DSH rewrites from memory, and which must therefore wait for it to stop."""

    prune: dict[str, str | None] = {}  # rows of the single-file cache, and where to save each
    defuse: list[str] = []
    relocate: list[str] = []  # rows that must name their session's new directory
    forget: list[str] = []  # in workspace.json
    place: dict[str, Place] = {}
    erase: list[str] = []  # their reminders and feedback

    @property
    def ids(self) -> set[str]:
        return {*self.prune, *self.defuse, *self.relocate, *self.forget, *self.place, *self.erase}


class Unit(Struct, omit_defaults=True):
    """A family's change. It has happened once all its moves and swaps have. Paths are relative to the home."""

    subjects: list[Subject]
    locks: list[str] = []
    unchanged: dict[str, Stamp] = {}
    defuse: list[str] = []  # cache records that must be harmless before any move
    manifests: dict[str, str] = {}
    moves: list[Move] = []
    swaps: list[Swap] = []  # children first
    # What follows once it has happened. Each step can be repeated.
    carry: list[Move] = []
    remove: list[str] = []
    spill: list[str] = []  # absolute, and left if they will not go
    tidy: list[str] = []  # archive entries, which go when they hold no session
    spent: list[Spent] = []
    edits: Edits | None = None

    @property
    def ways(self) -> list[tuple[str, str]]:
        """From where to where each of its moves and swaps leads."""
        return [(each.source, each.target) for each in self.moves] + [(each.source, each.target) for each in self.swaps]


class Intent(Versioned):
    batch: str
    action: Action
    trigger: str
    time: int
    units: list[Unit]
    skipped: list[Skip] = []
    undoes: int | None = None


def write_intent(path: Path, intent: Intent) -> None:
    writer = TextWriter()
    units = [replace(unit, subjects=writer.with_english(unit.subjects)) for unit in intent.units]
    write_atomically(path, writer.encode(replace(intent, units=units, skipped=writer.with_english(intent.skipped))))


def read_intent(path: Path) -> Intent | None:
    content = content_of(path)
    if content is None:
        return None
    intent = parse(path, content, Intent)
    reader = TextReader(content)
    reader.restore_reasons(subject for unit in intent.units for subject in unit.subjects)
    reader.restore_reasons(intent.skipped)
    return intent
