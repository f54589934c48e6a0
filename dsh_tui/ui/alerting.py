"""Alerts in the app: the toast, the key that goes there, and the count in the terminal's title."""

from functools import partial

from dsh_tui.catalog.alerts import Alert
from dsh_tui.projection.state import WORKING, StateName
from dsh_tui.ui.views.sessions import ListView
lazy from dsh_tui.display import notify
lazy from dsh_tui.ui.app import DshApp


class Alerting:
    def __init__(self, app: DshApp) -> None:
        self._app, self._model = app, app.model
        self.unseen: list[str] = []  # sessions by key, the latest last
        self._title = ""

    def raise_one(self, alert: Alert) -> None:
        app, settings = self._app, self._model.settings.current
        self.unseen = [*(key for key in self.unseen if key != alert.session.key), alert.session.key]
        if settings.toast:
            app.tell(f"{notify.alert_text(alert)}\nTo go there, {app.how_to('alert')}.", "warning", 8)
        app.write(notify.terminal_codes(alert, settings))
        notify.run_command(alert, settings, lambda message: app.post(partial(app.tell, message, "error")))

    def update(self) -> None:
        """A session that works again has been seen to."""
        snapshot = self._model.snapshot
        self.unseen = [
            key for key in self.unseen if (each := snapshot.live.get(key)) and each.state.name not in WORKING
        ]
        count = snapshot.stats.needs_you
        if (title := f"({count}) dsh-tui" if count else "dsh-tui") != self._title:
            self._title = title
            self._app.write(f"\x1b]2;{title}\x07")

    def go_to_next(self) -> None:
        """The latest alert's session, or else each waiting one in turn."""
        app, live = self._app, self._model.snapshot.live
        waiting = [key for key, each in live.items() if each.state.name is StateName.WAITING]
        current = app.view.current.key if isinstance(app.view, ListView) and app.view.current else ""
        following = waiting[waiting.index(current) + 1 :] if current in waiting else []
        key = self.unseen.pop() if self.unseen else next(iter(following or waiting), "")
        app.clear_notifications()
        if session := live.get(key):
            app.reveal(session)
        else:
            app.tell("No session needs you.")
