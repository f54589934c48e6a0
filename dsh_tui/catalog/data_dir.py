"""What dsh-tui keeps in a home: where it lies, its formats, and how it is read. Only `changes` writes it."""

import contextlib
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from dsh_tui.dsh.home import Home
from dsh_tui.dsh.storages import Place
from dsh_tui.errors import Failure, describe
from dsh_tui.files import tree_size
from dsh_tui.messages import Message, Text, msg
from dsh_tui.projection.spending import Bucket, Tokens

MANIFEST = "manifest.json"


class Versioned(Struct, kw_only=True):
    version: Literal[1] = 1


class Pins(Versioned):
    pins: list[str]


class Notes(Versioned):
    restored: dict[str, int] = {}  # when, by id
    hidden: list[str] = []  # by us in DSH's page, for as long as they are archived


class Member(Struct):
    id: str
    directory: str
    place: Place | None = None


class Manifest(Versioned):
    archived: int
    reason: str
    trigger: str
    sessions: list[Member]
    message: Message | None = None  # the reason again, in a form that can be translated

    @property
    def why(self) -> Text:
        with contextlib.suppress(LookupError, ValueError, AttributeError, TypeError):  # it was edited by hand
            if self.message and str(self.message) == self.reason:
                return self.message
        return self.reason


class Backup(Versioned):
    """The manifest of a directory of `.orig` files. Paths are relative to the home."""

    id: str | None
    action: str
    time: int
    directory: str | None = None  # where the session was; it may have moved since
    log: str | None = None  # the name of the log that was replaced
    result: str | None = None  # the SHA-256 of what replaced it
    renumbered: bool = False
    moved: list[tuple[str, str]] = []  # from where, to where


class Spent(Versioned):
    """What a session that is deleted or set aside leaves behind: figures, and none of its text."""

    id: str
    created: int
    cwd: str | None
    spending: list[tuple[Bucket, Tokens]]
    incomplete_until: int | None = None  # the last write to a log that could not be read whole


def _unreadable(path: Path, cause: Text) -> Failure:
    return Failure(msg("{path} cannot be read ({cause})", path=str(path), cause=cause))


def parse[V: Versioned](path: Path, content: bytes, kind: type[V]) -> V:
    try:
        return msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=kind)
    except (msgspec.DecodeError, ValueError) as error:
        is_newer = str(error).endswith(".version`")  # msgspec names the faulty field only in its text
        raise _unreadable(path, msg("a newer dsh-tui wrote it") if is_newer else str(error)) from None


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise _unreadable(path, error.strerror or describe(error)) from None


def read[V: Versioned](path: Path, kind: type[V]) -> V | None:
    content = content_of(path)
    return None if content is None else parse(path, content, kind)


class DataDir:
    def __init__(self, home: Home) -> None:
        self.root = home.folder("dsh-tui")
        self.pins = self.root / "pins.json"
        self.notes = self.root / "notes.json"
        self.spent = self.root / "usage.jsonl"
        self.journal = self.root / "journal.jsonl"
        self.pending = self.root / "pending.json"
        self.intent = self.root / "intent.json"
        self.archive = self.root / "archive"
        self.backups = self.root / "backups"
        self.returning = self.root / "returning"  # cache records that wait for DSH to stop
        self.work = self.root / "work"  # files on their way in or out; emptied after every change
        self.deleting = self.root.with_name(f"{self.root.name}.deleting")  # in its stead, when no block is free

    def read_pins(self) -> frozenset[str]:
        pins = read(self.pins, Pins)
        return frozenset(pins.pins if pins else ())

    def read_notes(self) -> Notes:
        return read(self.notes, Notes) or Notes()

    def read_spent(self) -> list[Spent]:
        return [parse(self.spent, line, Spent) for line in (content_of(self.spent) or b"").splitlines() if line.strip()]

    def read_manifest(self, entry: Path) -> Manifest | None:
        """The sessions of an entry are listed and can be restored even without it."""
        with contextlib.suppress(Failure):
            return read(entry / MANIFEST, Manifest)
        return None

    def backup_bytes(self) -> int:
        try:
            return tree_size(self.backups)
        except OSError:
            return 0
