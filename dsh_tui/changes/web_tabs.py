"""Keep DSH's open browser tabs in step with a change, when the user has given us its URL."""

from collections.abc import Callable

from dsh_tui.catalog.session import Session
from dsh_tui.errors import Failure, describe
from dsh_tui.messages import Message, Text, msg
lazy from dsh_tui.dsh import web
lazy from dsh_tui.dsh.web import Web


def is_shown(session: Session) -> bool:
    """In DSH's page, which lists no subagent."""
    return not (session.header.subagent or session.hidden or session.archived)


class Tabs:
    """A failure here never stops a change: the page then needs a reload, as it does without a URL."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._web: Web | None = None
        self._trouble: Text = ""
        self.hidden: set[str] = set()

    def _succeeds(self, call: Callable[[Web], None]) -> bool:
        if not self._url:
            return False
        try:
            self._web = self._web or Web(self._url)
            call(self._web)
        except web.NoSuchCall:
            return False
        except Failure as error:
            self._trouble = describe(error)
            if isinstance(error, web.Unreachable):
                self._url = ""
            return False
        return True

    def _unhide(self, session_id: str) -> bool:
        return self._succeeds(lambda api: api.unhide(session_id))

    def hideable(self, sessions: list[Session], *, for_good: bool) -> set[str]:
        """An archived session is hidden only if this release can unhide it."""
        shown = [each.id for each in sessions if is_shown(each)]
        return set(shown) if self._url and shown and (for_good or self._unhide(shown[0])) else set()

    def hide(self, session_id: str) -> None:
        if self._succeeds(lambda api: api.hide(session_id)):
            self.hidden.add(session_id)

    def unhide(self, session_ids: set[str]) -> set[str]:
        return {each for each in session_ids if self._unhide(each)}

    def advice_to_reload(self) -> Message:
        if self._trouble:
            return msg("{problem}. Reload DSH's page to see the change.", problem=self._trouble)
        return msg("Reload DSH's page to see the change.")
