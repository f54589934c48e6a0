"""Which sessions the user has been alerted to, and not yet gone to."""

from dsh_tui.api import WORKING, Session, Snapshot, StateName


class Unseen:
    def __init__(self) -> None:
        self._keys: list[str] = []  # the latest last

    def __bool__(self) -> bool:
        return bool(self._keys)

    def add(self, session: Session) -> None:
        self._keys = [*(key for key in self._keys if key != session.key), session.key]

    def follow(self, snapshot: Snapshot) -> None:
        """A session that works again has been seen to."""
        self._keys = [key for key in self._keys if (each := snapshot.live.get(key)) and each.state.name not in WORKING]

    def next_to_see(self, snapshot: Snapshot, current: Session | None) -> Session | None:
        """The latest alert's session, or else each waiting one in turn."""
        if self._keys:
            return snapshot.live.get(self._keys.pop())
        waiting = [key for key, each in snapshot.live.items() if each.state.name is StateName.WAITING]
        at = waiting.index(current.key) + 1 if current and current.key in waiting else 0
        return snapshot.live[waiting[at % len(waiting)]] if waiting else None
