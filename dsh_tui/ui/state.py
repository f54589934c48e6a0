"""All that the views draw from, as one frozen value."""

from pathlib import Path

from msgspec import Struct

from dsh_tui import units
from dsh_tui.api import Glance, PriceBook, Snapshot, Status
from dsh_tui.display.actions import ACTIONS, Keymap
from dsh_tui.display.language import tr
from dsh_tui.errors import Refused
from dsh_tui.messages import Message, msg
from dsh_tui.settings import Settings
from dsh_tui.ui.styles import Look


class State(Struct, frozen=True, kw_only=True, eq=False):
    snapshot: Snapshot
    serial: int  # of the snapshot, which is too large to compare
    status: Status
    now: int
    settings: Settings
    settings_path: Path
    keymap: Keymap
    prices: PriceBook
    glance: Glance
    look: Look
    read_only: bool
    is_demo: bool
    own_changes: int = 0  # rises when the user has changed the home, which even a paused view should show
    is_painted: bool = False  # until the list is on the screen, nothing else is worth any time

    @property
    def second(self) -> int:
        """For what shows a time, and need not be made again within a second."""
        return self.now // units.SECOND

    def allows(self, action_id: str) -> bool:
        return not (self.read_only and ACTIONS[action_id].changes)

    def require_writable(self) -> None:
        if self.read_only:
            raise Refused(msg("nothing can be changed with {option}", option="--read-only"))

    def how_to(self, action_id: str) -> Message:
        if key := self.keymap.key(action_id):
            return msg("press {key}", key=key)
        return msg("choose {action} from the commands", action=tr(ACTIONS[action_id].label))


class Inputs:
    """What something was last derived from. Comparing them takes the place of invalidating it by hand."""

    def __init__(self) -> None:
        self._last: tuple[object, ...] | None = None

    def changed(self, *inputs: object) -> bool:
        earlier, self._last = self._last, inputs
        return inputs != earlier
