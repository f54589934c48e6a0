"""DSH's key-value files: its workspaces, schedules and projection cache."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
lazy import hashlib

from msgspec import Raw, Struct

from dsh_tui.dsh import codec
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.home import SEGMENTS, Home
from dsh_tui.errors import Failure, describe
from dsh_tui.files import children, tree_size, write_atomically
from dsh_tui.messages import Message, msg
lazy from dsh_tui.dsh.workspaces import Workspaces

RECORDS = Path("session_projcache", "sessions")
_GLOBAL_LISTS = ("archivedSessionIds", "pinnedSessionIds")
# Rows that hold no seq, and that come out the same when all events are applied to them again.
_REPLAYABLE_ROWS = ("title", "sessionListMetadata")
_SHAPE_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError)


class Place(Struct, frozen=True):
    """Where a session stands in a workspace."""

    workspace: str
    position: int


class Marks(Struct, frozen=True):
    """What DSH's own records say about sessions."""

    pinned: frozenset[str] = frozenset()
    hidden: frozenset[str] = frozenset()
    scheduled: frozenset[str] = frozenset()
    in_sqlite: frozenset[str] = frozenset()  # as SHA-256 of the id
    places: dict[str, Place] = {}
    error: Message | None = None


def _unreadable(path: Path, error: Exception) -> Message:
    return msg("DSH's {name} cannot be read ({cause})", name=path.name, cause=describe(error))


def _load(path: Path) -> Json:
    try:
        return codec.load(path.read_bytes())  # type: ignore[no-any-return]
    except FileNotFoundError, NotADirectoryError:
        return {}


def _table(document: Json, name: str) -> Json:
    return (document.get("tables") or {}).get(name) or {}


def workspace_file(home: Home) -> Path:
    return home.storages / "workspace.json"


def schedule_file(home: Home) -> Path:
    return home.storages / "schedule.json"


def shared_cache_file(home: Home) -> Path:
    """The projection cache of 0.1.1 and earlier: all sessions in one file."""
    return home.storages / "session_projcache.json"


def read_marks(home: Home) -> Marks:
    if home.loose:
        return Marks()
    path = workspace_file(home)
    try:
        document = _load(path)
        hidden, pinned = (frozenset((document.get("global") or {}).get(key) or ()) for key in _GLOBAL_LISTS)
        places = {
            session_id: Place(workspace_id, position)
            for workspace_id, workspace in _table(document, "workspaces").items()
            for position, session_id in enumerate(workspace.get("sessionIds") or ())
        }
        path = schedule_file(home)
        tasks = _table(_load(path), "tasks").values()
        scheduled = frozenset(task["sessionId"] for task in tasks if task.get("status") == "active")
        path = home.sessions / SEGMENTS
        in_sqlite = frozenset(entry.name.removesuffix(".json") for entry in children(path))
    except _SHAPE_ERRORS as error:
        return Marks(error=_unreadable(path, error))
    return Marks(pinned=pinned, hidden=hidden, scheduled=scheduled, in_sqlite=in_sqlite, places=places)


def listed_twice(home: Home) -> list[str]:
    workspaces = _table(_load(workspace_file(home)), "workspaces").values()
    counts = Counter(session_id for workspace in workspaces for session_id in workspace.get("sessionIds") or ())
    return [session_id for session_id, count in counts.items() if count > 1]


def edit_workspaces(
    home: Home, forget: set[str], unhide: set[str], place: dict[str, Place], directories: dict[str, str | None]
) -> int:
    """Only while DSH is stopped. Returns how many workspaces let go of a session.

    An id is never listed twice, which would stop DSH from starting. A session that is placed goes to the workspace of
    its directory, which is another than its place names if it has been moved.
    """
    document = _load(workspace_file(home))
    before = codec.dump(document)
    workspaces = _table(document, "workspaces")
    hidden, pinned = ((document.get("global") or {}).get(key) or [] for key in _GLOBAL_LISTS)
    members = [workspace.get("sessionIds") or [] for workspace in workspaces.values()]
    letting_go = sum(not forget.isdisjoint(ids) for ids in members)
    for ids, gone in [(hidden, forget | unhide), (pinned, forget), *((ids, forget) for ids in members)]:
        ids[:] = [session_id for session_id in ids if session_id not in gone]
    editor = Workspaces(workspaces, order=(document.get("global") or {}).get("workspaceIds", []))
    left: set[str] = set()
    for session_id, spot in sorted(place.items(), key=lambda item: item[1].position):
        key = editor.for_directory(directories[session_id], spot.workspace) or spot.workspace
        if key in workspaces:
            left.update(editor.listing(session_id))
            editor.put(session_id, key, spot.position)
    for key in left:
        editor.drop_if_ours_and_empty(key)
    if (after := codec.dump(document)) != before:
        write_atomically(workspace_file(home), after)
    return letting_go


def record_files(storages: Path) -> dict[str, list[Path]]:
    """Each id's record, with the copies that DSH set aside as `.json.bak.<stamp>`."""
    found: dict[str, list[Path]] = {}
    for entry in children(storages / RECORDS):
        session_id, is_record, _ = entry.name.partition(".json")
        if is_record and not entry.name.startswith("."):
            found.setdefault(session_id, []).append(Path(entry.path))
    return found


def shared_cache_bytes(home: Home) -> int:
    shared = shared_cache_file(home)
    return shared.stat().st_size if shared.is_file() else 0


def cache_bytes(home: Home) -> int:
    return tree_size(home.storages / RECORDS) + shared_cache_bytes(home)


def defused(content: bytes) -> bytes:
    """A record that is right for any numbering of its log: DSH lists the title, and folds the log again."""
    try:
        document = codec.load(content)
        record = document.get("record", document)  # a file of its own wraps it
        record["rows"] = {name: row | {"seq": -1} for name, row in record["rows"].items() if name in _REPLAYABLE_ROWS}
    except _SHAPE_ERRORS:
        return content  # DSH trusts no record that it cannot parse either
    return codec.dump(document)


def with_directory(content: bytes, cwd: str | None) -> bytes:
    """DSH ignores a record, title and all, unless it names the log's directory. One of its rows has the old one."""
    try:
        document = codec.load(content)
        identity = document.get("record", document)["identity"]
        if cwd is None:
            identity.pop("cwd", None)
        else:
            identity["cwd"] = cwd
    except _SHAPE_ERRORS:
        return content
    return defused(codec.dump(document))


class SharedCache:
    """The single file, opened for editing. Records stay the bytes they are, so 100 MB take a fraction of a second."""

    def __init__(self, home: Home) -> None:
        self._path = shared_cache_file(home)
        try:
            self._document = codec.fields(self._path.read_bytes())
            self._tables = codec.fields(self._document["tables"])
            self.records: dict[str, Raw] = codec.fields(self._tables.get("sessions", b"{}"))
        except _SHAPE_ERRORS as error:
            raise Failure(_unreadable(self._path, error)) from None

    def save(self) -> None:
        tables = {**self._tables, "sessions": self.records}
        write_atomically(self._path, codec.dump({**self._document, "tables": tables}))


def shared_record_sizes(home: Home) -> dict[str, int]:
    exists = shared_cache_file(home).exists()
    return {session_id: len(record) for session_id, record in SharedCache(home).records.items()} if exists else {}


def origin_of(record: bytes) -> tuple[str, int] | None:
    """The working directory of a cache record's session, and when that was created."""
    with contextlib.suppress(*_SHAPE_ERRORS):
        document = codec.load(record)
        identity = document.get("record", document)["identity"]
        return str(identity["cwd"]), int(identity["createdAt"])
    return None


def id_digest(session_id: str) -> str:
    return hashlib.sha256(session_id.encode()).hexdigest()


def _sidecars(home: Home) -> Iterator[tuple[Path, Json, Json, dict[str, str]]]:
    """The files with a session's reminders and feedback: each with its document, table, and the id of each row."""
    for path, name in ((schedule_file(home), "tasks"), (home.storages / "message_feedback.json", "sessions")):
        try:
            table = _table(document := _load(path), name)
            owners = {key: row["sessionId"] if name == "tasks" else key for key, row in table.items()}
        except _SHAPE_ERRORS as error:
            raise Failure(_unreadable(path, error)) from None
        yield path, document, table, owners


def ids_in_sidecars(home: Home) -> set[str]:
    return {owner for _, _, _, owners in _sidecars(home) for owner in owners.values()}


def erase_from_sidecars(home: Home, session_ids: set[str]) -> None:
    """Only while DSH is stopped."""
    for path, document, table, owners in _sidecars(home) if session_ids else ():
        if gone := [key for key, owner in owners.items() if owner in session_ids]:
            for key in gone:
                del table[key]
            write_atomically(path, codec.dump(document))
