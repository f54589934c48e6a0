"""The scan cache: disposable, one per home, shared by all instances. When it fails, we work without it."""

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import dsh_tui
from dsh_tui.dsh.home import Home
from dsh_tui.files import children, make_directory, open_private
from dsh_tui.system import cache_directory

_FOLDING_PACKAGES = ("dsh", "stores", "projection")  # without their subpackages: no analysis is cached
_FOLDING_MODULES = ("messages.py", "catalog/summaries.py")


def cache_file(home: Home, directory: Path | None = None) -> Path:
    name = os.fsencode(home.sessions)
    return (directory or cache_directory()) / f"{zlib.crc32(name):08x}{zlib.adler32(name):08x}.sqlite"


def fold_version() -> int:
    """A checksum of the code that makes records, so that no fix to a figure can be outlived by a cached one."""
    package = os.path.dirname(dsh_tui.__file__)
    sources = [entry.path for part in _FOLDING_PACKAGES for entry in children(os.path.join(package, part))]
    sources += [os.path.join(package, module) for module in _FOLDING_MODULES]
    version = zlib.crc32(dsh_tui.__version__.encode())
    for source in sorted(sources):
        if source.endswith(".py"):
            with open(source, "rb", buffering=0) as file:
                version = zlib.crc32(file.read(), version)
    return version >> 1


class Cache:
    """Values are checksummed, since SQLite does not notice a flipped bit in one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._version = fold_version()

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if not self.path.exists():
            make_directory(self.path.parent)
            open_private(self.path, "ab").close()
        try:
            with contextlib.closing(sqlite3.connect(self.path, timeout=5)) as database, database:
                # Deleted titles must not linger in free pages or in a journal file.
                database.executescript(
                    "PRAGMA secure_delete=ON; PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY;"
                    "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)"
                )
                yield database
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY:
                self.path.unlink(missing_ok=True)
            raise

    def load(self) -> dict[bytes, bytes | None]:
        """None stands for a value that is damaged, or that another version wrote."""
        with contextlib.suppress(sqlite3.Error, OSError, TypeError), self._connection() as database:
            rows = database.execute("SELECT key, checksum, value FROM entries").fetchall()
            return {
                key: value if zlib.crc32(value, self._version) == checksum else None for key, checksum, value in rows
            }
        return {}

    def update(self, changed: dict[bytes, bytes], gone: Iterable[bytes] = ()) -> None:
        rows = [(key, zlib.crc32(value, self._version), value) for key, value in changed.items()]
        with contextlib.suppress(sqlite3.Error, OSError), self._connection() as database:
            database.executemany("DELETE FROM entries WHERE key = ?", [(key,) for key in gone])
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)


def forget_everywhere(directory: Path, session_directories: set[str]) -> None:
    """Take sessions out of every home's cache, since a home that was moved has left one behind, titles and all."""
    names = set(map(os.fsencode, session_directories))
    for path in directory.glob("*.sqlite"):
        cache = Cache(path)
        if gone := [key for key in cache.load() if not names.isdisjoint(key.split(os.fsencode(os.sep)))]:
            cache.update({}, gone)
