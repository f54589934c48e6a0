"""A snapshot as what differs from the one before it, which as a rule is one session in thousands."""

from msgspec import Struct
from msgspec.structs import replace

from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Snapshot, changed_since

type _Sessions = dict[str, Session]


class SessionsDelta(Struct, frozen=True, kw_only=True):
    changed: list[Session]
    removed: list[str]
    order: list[str] | None = None  # of all keys, unless the new ones just come last


class SnapshotDelta(Struct, frozen=True, kw_only=True):
    """Each part is None if it is as it was."""

    live: SessionsDelta | None
    archived: SessionsDelta | None
    rest: Snapshot | None  # without its sessions


def difference(old: Snapshot | None, new: Snapshot) -> SnapshotDelta:
    rest = _without_sessions(new)
    return SnapshotDelta(
        live=_sessions_difference(old.live if old else {}, new.live),
        archived=_sessions_difference(old.archived if old else {}, new.archived),
        rest=None if old and _without_sessions(old) == rest else rest,
    )


def patched(old: Snapshot | None, delta: SnapshotDelta) -> Snapshot:
    """What has not changed stays the same object, which is how a front end tells."""
    rest = delta.rest or old
    if rest is None:
        raise ValueError("the first snapshot must be whole")
    new = replace(
        rest,
        live=_sessions_patched(old.live if old else {}, delta.live),
        archived=_sessions_patched(old.archived if old else {}, delta.archived),
    )
    if old:
        new.inherit(old)
    return new


def _without_sessions(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, live={}, archived={})


def _sessions_difference(old: _Sessions, new: _Sessions) -> SessionsDelta | None:
    if new is old:
        return None
    changed = [each for each in changed_since(old, new) if each != old.get(each.key)]
    delta = SessionsDelta(changed=changed, removed=[key for key in old if key not in new])
    if list(_sessions_patched(old, delta)) != list(new):
        return replace(delta, order=list(new))
    return delta if delta.changed or delta.removed else None


def _sessions_patched(old: _Sessions, delta: SessionsDelta | None) -> _Sessions:
    if delta is None:
        return old
    new = old | {each.key: each for each in delta.changed}
    for key in delta.removed:
        del new[key]
    return new if delta.order is None else {key: new[key] for key in delta.order}
