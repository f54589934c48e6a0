"""Which workspace a session belongs in. DSH counts it in one only while its real directory is the workspace's path."""

import os
lazy import uuid
lazy from datetime import UTC, datetime

from dsh_tui import units
from dsh_tui.dsh.codec import Json


def _own_id(path: str) -> str:
    """It follows from the path, so that a workspace that we made can be told from the user's."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"dsh-tui:{path}"))


class Workspaces:
    """Edits workspace.json in memory. DSH will not start with a path or a session twice, or with an unordered id."""

    def __init__(self, table: Json, order: list[str]) -> None:
        self._table = table
        self._order = order

    def _with_path(self, path: str) -> str | None:
        return next((key for key, workspace in self._table.items() if workspace.get("path") == path), None)

    def for_directory(self, cwd: str | None, former: str) -> str | None:
        """The id of the directory's workspace. One is made, unless the user has removed the session's `former` one."""
        if not cwd:
            return None
        path = os.path.realpath(cwd)
        if found := self._with_path(cwd) or self._with_path(path):
            return found
        key = _own_id(path)
        if not (os.path.isdir(cwd) and (former in self._table or former == key)):
            return None
        now = datetime.fromtimestamp(units.now() / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        title = os.path.basename(path) or path
        self._table[key] = {"path": path, "title": title, "sessionIds": [], "createdAt": now, "updatedAt": now}
        self._order.insert(0, key)
        return key

    def listing(self, session_id: str) -> list[str]:
        return [key for key, workspace in self._table.items() if session_id in (workspace.get("sessionIds") or ())]

    def put(self, session_id: str, key: str, position: int) -> None:
        """It leaves any other workspace."""
        listing = self.listing(session_id)
        if key in listing:
            return
        for other in listing:
            self._table[other]["sessionIds"].remove(session_id)
        self._table[key].setdefault("sessionIds", []).insert(position, session_id)

    def drop_if_ours_and_empty(self, key: str) -> None:
        workspace = self._table[key]
        if not workspace.get("sessionIds") and key == _own_id(workspace.get("path", "")):
            del self._table[key]
            self._order[:] = [each for each in self._order if each != key]
