"""The actions that mean the same in every view."""

from dsh_tui.display.appearance import theme_files
lazy from dsh_tui.ui.app import DshApp


class Anywhere:
    def __init__(self, app: DshApp) -> None:
        self._app, self._model = app, app.model

    def do_back(self) -> None:
        if waited_for := [job for job in self._model.jobs if job.doing and not job.cancelled.is_set()]:
            waited_for[-1].cancelled.set()
        elif not self._app.view.back():
            self._app.go_back()

    def do_help(self) -> None:
        here = [each for each in self._app.view.hints() if self._app.allows(each)]
        self._app.show("help").here = here[:6]

    def do_search(self) -> None:
        self._app.show("search").do_filter()

    def do_palette(self) -> None:
        actions = self._app.available()
        self._app.show("palette").offer(actions)

    def do_alert(self) -> None:
        self._app.alerts.go_to_next()

    def do_theme(self) -> None:
        names = list(theme_files(self._model.settings.path))
        name = names[(names.index(self._app.theme_name) + 1) % len(names) if self._app.theme_name in names else 0]
        self._app.apply_look(name)
        if not self._model.read_only:
            self._app.set_setting("display.theme", name)
        self._app.tell(f"Theme: {name}", seconds=1)

    def do_auto(self) -> None:
        self._app.set_setting("cleanup.auto", str(not self._model.settings.current.auto))

    def do_undo(self) -> None:
        self._app.changes.undo()

    def do_vacuum_all(self) -> None:
        self._app.changes.vacuum_all()

    def do_purge(self) -> None:
        self._app.changes.purge()

    def do_demo(self) -> None:
        if not (self._model.snapshot.live or self._model.snapshot.scanning):
            self._app.exit("demo")

    def do_repaint(self) -> None:
        self._app.repaint()

    def do_suspend(self) -> None:
        self._app.action_suspend_process()

    def do_quit(self) -> None:
        self._app.exit()
