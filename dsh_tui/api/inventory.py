"""The sessions of a host. Nearly every command starts here, so this imports nothing else."""

from msgspec import Struct

from dsh_tui.api.query import Query
from dsh_tui.catalog.snapshot import Snapshot


class Inventory(Struct, frozen=True):
    snapshot: Snapshot
    serial: int  # rises with each new snapshot, so that one that was overtaken on its way can be told


class ListSessions(Query[Inventory], frozen=True):
    only_live: bool = False  # which is quicker


class WeighBackups(Query[int], frozen=True):
    """Their bytes."""
