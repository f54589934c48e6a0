"""Keep DSH's open browser tabs in step with a change, when the user has given us its URL."""

from dsh_tui.catalog.session import Session
from dsh_tui.errors import Failure, describe
from dsh_tui.messages import Text, msg
lazy from dsh_tui.dsh import web
lazy from dsh_tui.dsh.web import Web

RELOAD = msg("Reload DSH's page to see the change.")


def is_shown(session: Session) -> bool:
    """In DSH's page, which lists no subagent."""
    return not (session.header.subagent or session.hidden or session.archived)


class Tabs:
    """A failure here never stops a change: the page then needs a reload, as it does without a URL."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._web: Web | None = None
        self.trouble: Text = ""
        self.hidden: set[str] = set()

    def _call(self, method: str, session_id: str) -> bool:
        if not self._url:
            return False
        try:
            self._web = self._web or web.Web(self._url)
            getattr(self._web, method)(session_id)
        except web.NoSuchCall:
            return False
        except Failure as error:
            self.trouble = describe(error)
            if isinstance(error, web.Unreachable):
                self._url = ""
            return False
        return True

    def hideable(self, sessions: list[Session], for_good: bool) -> set[str]:
        """An archived session is hidden only if this release can unhide it."""
        shown = [each.id for each in sessions if is_shown(each)]
        return set(shown) if self._url and shown and (for_good or self._call("unhide", shown[0])) else set()

    def hide(self, session_id: str) -> None:
        if self._call("hide", session_id):
            self.hidden.add(session_id)

    def unhide(self, session_ids: set[str]) -> set[str]:
        return {each for each in session_ids if self._call("unhide", each)}
