"""What a view may ask of the app. Views never see the app itself."""

from typing import Protocol

from textual.notifications import SeverityLevel

from dsh_tui.api import Host, Inventory, Session
from dsh_tui.messages import Text
from dsh_tui.ui.jobs import Jobs
from dsh_tui.ui.state import State
from dsh_tui.ui.widgets.prompt import PromptRequest
lazy from dsh_tui.api import Bucket, Match, SearchWords
lazy from dsh_tui.ui.dialogs.dialog import Question


class Shell(Protocol):
    @property
    def host(self) -> Host: ...

    @property
    def jobs(self) -> Jobs: ...

    @property
    def state(self) -> State: ...

    def adopt(self, inventory: Inventory | None = None) -> None:
        """Show at once what the user has just changed, be it sessions or settings."""

    def redraw(self) -> None:
        """Needed only after a timer: every action, click, job and new state ends with one."""

    def perform(self, action_id: str) -> None: ...

    def tell(self, text: Text, severity: SeverityLevel = "information", seconds: float = 5) -> None: ...

    def copy(self, text: str, name: Text) -> None: ...

    def prompt(self, request: PromptRequest) -> None: ...

    async def ask(self, question: Question) -> str:
        """The key of the choice. It raises `Cancelled` if the user makes none."""

    def reveal(self, session: Session, hit: tuple[SearchWords, Match] | None = None) -> None: ...

    def hand_off(self, session: Session) -> None: ...

    def ask_price(self, bucket: Bucket) -> None: ...

    def go_back(self) -> None: ...
