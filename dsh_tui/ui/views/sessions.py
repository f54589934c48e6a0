"""The session list with its detail, for DSH's store or for the archive."""

import time
from collections.abc import Callable
from functools import partial
from operator import attrgetter

from textual import events
from textual.timer import Timer

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families, Snapshot
from dsh_tui.display.columns import session_columns
from dsh_tui.display.lines import Column, Line, dotted, wrap
from dsh_tui.display.listing import Listed, Listing, by_activity
from dsh_tui.errors import BadUsage
from dsh_tui.text import plural, shorten
from dsh_tui.ui.bodies import Table
from dsh_tui.ui.canvas import Panel
from dsh_tui.ui.detail import TABS, Detail
from dsh_tui.ui.views.base import View
lazy from dsh_tui.catalog.filter import Filter
lazy from dsh_tui.ui.app import DshApp
lazy from dsh_tui.ui.exporting import export

_SIDE_BY_SIDE_FROM = 110
_CHOOSING_SECONDS = 1.5  # rows keep their order for this long after the cursor moved
_ORDER_LASTS = 15 * units.SECOND
_RESTING_SECONDS, _PAINT_SECONDS = 0.12, 0.008
_FILTER_HINT = "words  state:running  project:  kind:  age>7d  size>5MB  health<60  is:pinned"


class ListView(View):
    archived = False

    def __init__(self, host: DshApp) -> None:
        model = host.model
        self._columns = session_columns(lambda: model.clock(), lambda: model.prices, self.archived)
        self.table: Table[Listed] = Table(self._columns, lambda row: row.key)
        self.list, self.detail = Panel(self.table, self._title, "list"), Detail(host)
        super().__init__(host, self.list, self.detail)
        self._marks = frozenset[str]()
        self._weighed: tuple[object, int] = None, 0
        self._unfolded: set[str] = set()
        self._filter = self._filter_error = self._good_filter = ""
        self._matching = 0
        self._sort: Column[Listed] | None = self._columns[0] if self.archived else None
        self._reverse = self._zoomed = self._was_scanning = False
        self._frozen: Snapshot | None = None
        self._listing = Listing()
        self._listed: object = None
        self._ordered_by: object = None
        self._narrowed: dict[tuple[str, ...], list[Listed]] = {}
        self._priced_by: object = None
        self._moved_at = 0.0
        self._postponed: dict[str, Timer] = {}
        self.table.empty, self.table.on_move, self.table.on_header_click = self._why_empty, self._moved, self._sort_by
        self.table.is_marked = lambda row: row.key in self._marks
        self.list.caption = self._caption
        self.list.head = lambda width: wrap(self._filter_error, width, "poor") if self._filter_error else []
        self.list.on_touch, self.detail.on_touch = (lambda: self._focus(False)), (lambda: self._focus(True))
        self._arrange(host.size.width)

    @property
    def _families(self) -> Families:
        snapshot = self._frozen or self.model.snapshot
        return snapshot.archived_families if self.archived else snapshot.families

    @property
    def current(self) -> Session | None:
        return row.session if (row := self.table.current) else None

    def _title(self) -> Line:
        total = len(self._families.all)
        count = f"{self._matching:,} of {total:,}" if self._filter else f"{total:,}"
        order = f"by {self._sort.title.lower() if self._sort else 'activity'}{', reversed' * self._reverse}"
        paused = [(" · paused", "bold fair")] * bool(self._frozen)
        return [("Archive" if self.archived else "Sessions", "bold"), (f" · {count} · {order}", "muted"), *paused]

    def _caption(self) -> Line:
        parts: Line = []
        if self._marks:
            parts.append((f"{len(self._marks):,} marked, {units.size(self._marked_bytes())}", "second"))
        if self._filter:
            parts.append((f"/{self._filter}", "poor" if self._filter_error else "accent"))
        snapshot = self.model.snapshot
        if unread := len(snapshot.skipped) + snapshot.stats.incomplete:
            parts.append((f"{unread:,} not read whole: {self.host.how_to('doctor')}", "fair"))
        if self.archived and snapshot.archived and not parts:
            parts.append((f"{units.size(snapshot.stats.archived_bytes)}, free once deleted", "muted"))
        return dotted(parts)

    def _marked_bytes(self) -> int:
        """With their subagents. Thousands of marks are too many to weigh again at every key."""
        if self._weighed[0] is not self._marks:
            sizes = {each.key: each.bytes for head in self._marked() for each in self._families.tree(head)}
            self._weighed = self._marks, sum(sizes.values())
        return self._weighed[1]

    def _why_empty(self) -> str:
        host, snapshot = self.host, self.model.snapshot
        if snapshot.scanning:
            return "Reading sessions…"
        if self._filter:
            return f"No session matches. To clear the filter, {host.how_to('back')}."
        if self.archived:
            return "The archive is empty. What you archive waits here, whole, until you restore or delete it."
        return (
            f"There are no sessions in\n{snapshot.home.sessions}\n\nThey will appear here as DSH writes them. "
            "If its home is elsewhere, start with --home DIR or set DSH_HOME.\n\n"
            f"To try the demo, {host.how_to('demo')}."
        )

    def _later(self, name: str, seconds: float, call: Callable[[], None]) -> None:
        def run() -> None:
            self._postponed.pop(name, None)
            call()
            self.host.redraw()

        if timer := self._postponed.pop(name, None):
            timer.stop()
        self._postponed[name] = self.host.set_timer(seconds, run)

    def _arrange(self, width: int) -> None:
        both = width >= _SIDE_BY_SIDE_FROM and not self._zoomed
        self.list.display, self.detail.display = both or self.list.active, both or self.detail.active
        self.detail.styles.width = max(52, width * 46 // 100) if both else "1fr"
        self._show_detail()

    def on_resize(self, event: events.Resize) -> None:
        self._arrange(event.size.width)
        self.host.redraw()

    def _focus(self, detail: bool) -> None:
        self.list.active, self.detail.active = not detail, detail
        self._arrange(self.host.size.width)

    def _show_detail(self) -> None:
        if self.model.painted.is_set() or self.model.snapshot.scanning:  # the list is painted first
            self.detail.show(self.current if self.detail.display else None)

    def _moved(self) -> None:
        """The list is painted first. While a key repeats, the detail waits for the cursor to rest."""
        repeating = time.monotonic() - self._moved_at < _RESTING_SECONDS
        self._later("detail", _RESTING_SECONDS if repeating else _PAINT_SECONDS, self._show_detail)
        self._moved_at = time.monotonic()

    def update(self) -> None:
        if self._families.all is not self._listed:
            shown = self.current
            self._relist(steady=True)
            if shown and self.detail.active and (self.current is None or self.current.key != shown.key):
                self._focus(False)  # or the next key would act on a session that the user did not choose
                if not self.model.jobs:
                    self.host.tell(f"{shorten(shown.title, 40)} has left this list.")
        if self._priced_by is not self.model.settings.current:
            self._priced_by = self.model.settings.current
            self.tick()
        if "detail" not in self._postponed:
            self._show_detail()

    def show_own_change(self) -> None:
        if self._frozen:
            self._frozen = self.model.snapshot
            self.update()

    def entered(self) -> None:
        self.tick()
        self.update()

    def tick(self) -> None:
        self._weighed = None, 0
        self.table.invalidate()
        self.detail.tick()

    def _matching_rows(self) -> list[Listed]:
        self._filter_error = ""
        if not self._filter:
            self._good_filter = ""
            return self._listing.every
        parse = partial(Filter, families=self._families, now=self.model.clock(), typing=True)
        try:
            chosen, self._good_filter = parse(self._filter), self._filter
        except BadUsage as error:  # most likely half typed
            chosen, self._filter_error = parse(self._good_filter), str(error)
        return chosen.select(self._listing.every, attrgetter("session"), self._narrowed)

    def _put_in_order(self) -> None:
        """Time stands still for a while, so that a write need not have all rows sorted afresh."""
        moment = 0 if self._sort else self.model.clock() // _ORDER_LASTS * _ORDER_LASTS
        basis, order = (self._sort, moment, self.model.settings.current), self._sort and self._sort.order
        self._listing.sort(order or by_activity(moment), self._reverse, afresh=basis != self._ordered_by)
        self._ordered_by = basis

    def _relist(self, steady: bool = False, follow: bool = True, typing: bool = False) -> None:
        snapshot, families = self._frozen or self.model.snapshot, self._families
        if not (typing and self._filter and families.all is self._listed and "order" not in self._postponed):
            self._narrowed.clear()
        self._listing.follow(snapshot.archived if self.archived else snapshot.live, families)
        if steady and time.monotonic() - self._moved_at < _CHOOSING_SECONDS:
            self._later("order", _CHOOSING_SECONDS, lambda: self._relist(steady=True))
        else:
            self._put_in_order()
        if not snapshot.stats.running:  # else the next tick is near
            self._weighed = None, 0
        matching = self._matching_rows()
        stays_on_top = not self._moved_at and self._was_scanning
        self._listed, self._matching, self._was_scanning = (
            families.all,
            len(matching),
            bool(self.model.snapshot.scanning),
        )
        if gone := self._marks.difference(self.model.snapshot.live, self.model.snapshot.archived):
            self._marks -= gone
        self.table.sorted_by, self.table.arrow = (
            self._sort.title if self._sort else "",
            "↓" if bool(self._sort and self._sort.descending) != self._reverse else "↑",
        )
        self.table.show(self._listing.rows(matching, self._unfolded), follow and not stays_on_top)
        if not steady:
            self._moved()

    def reveal(self, session: Session) -> None:
        self._filter, self._frozen = "", None
        self._unfolded.update(each.key for each in self._families.ancestors(session))
        self._relist()
        self.table.select(session.key)
        self._focus(True)

    def handlers(self) -> list[object]:
        return [self.detail, self.detail.body, self] if self.detail.active else [self, self.table]

    def hints(self) -> dict[str, str]:
        if (session := self.current) is None:
            return {"back": "clear"} if self._filter else {"demo": "", "undo": ""}
        urgent = ["handoff"] * session.wants_handoff + ["doctor"] * bool(session.problems)
        moves = "restore" if self.archived else "archive"
        if self.detail.active:
            rest = [*urgent, "handoff", "export", "pin", moves, "zoom", "copy"]
            return {"back": "", "next": "tab", **self.detail.hints(), **dict.fromkeys(rest, "")}
        first = ["open"] * (not self.detail.display) + urgent
        looking, changing = ["filter", "sort", "mark", "fold"], ["pin", moves, "handoff", "delete", "undo", "vacuum"]
        return dict.fromkeys([*first, *looking, *changing, "transcript", "search", "zoom"], "")

    def back(self) -> bool:
        if self.detail.active:
            self._focus(self.detail.stop_finding())
        elif self._filter:
            self._set_filter("")
        elif self._marks:
            self._marks = frozenset()
        else:
            return False
        return True

    def _set_filter(self, text: str) -> None:
        if text.strip() != self._filter:
            self._filter = text.strip()
            self._relist(follow=not self._filter, typing=True)
            self.host.redraw()

    def _sort_by(self, title: str) -> None:
        self._reverse = bool(self._sort and self._sort.title == title and not self._reverse)
        self._sort = next(each for each in self._columns if each.title == title)
        self._relist(follow=False)

    def _marked(self) -> list[Session]:
        return [session for key in sorted(self._marks) if (session := self.model.snapshot.get(key))]

    def targets(self) -> list[Session]:
        """The marks, those that the filter hides included, or else the cursor's row. In the detail, what it shows."""
        return ([] if self.detail.active else self._marked()) or ([self.current] if self.current else [])

    def do_open(self) -> None:
        self._focus(self.current is not None)

    def do_pane(self) -> None:
        self._focus(self.list.active and self.current is not None)

    def do_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._arrange(self.host.size.width)

    def _turn_tab(self, step: int) -> None:
        if self.detail.display:
            self.detail.choose(self.detail.tab + step)
        else:
            self.do_open()

    def do_next(self) -> None:
        self._turn_tab(1)

    def do_previous(self) -> None:
        self._turn_tab(-1)

    def do_transcript(self) -> None:
        self.detail.choose(TABS.index("Transcript"))
        self.do_open()

    def do_filter(self) -> None:
        self.host.prompt(
            "Filter", self._filter, lambda text: self._set_filter(text or ""), self._set_filter, _FILTER_HINT
        )

    def do_sort(self) -> None:
        choices = [None, *self._columns]
        self._sort, self._reverse = choices[(choices.index(self._sort) + 1) % len(choices)], False
        self._relist(follow=False)

    def do_reverse(self) -> None:
        self._reverse = not self._reverse
        self._relist(follow=False)

    def do_mark(self) -> None:
        if self.current:
            self._marks ^= {self.current.key}
            self.table.move(int(self.list.active))

    def do_mark_all(self) -> None:
        shown = {row.key for row in self.table.rows}
        self._marks = self._marks - shown if shown <= self._marks else self._marks | shown

    def do_fold(self) -> None:
        if row := self.table.current:
            head = row.session if row.subagents or not row.depth else self._families.parent(row.session) or row.session
            self._unfolded ^= {head.key}
            self.table.select(head.key)
            self._relist()

    def do_pause(self) -> None:
        self._frozen = None if self._frozen else self.model.snapshot
        self._relist()

    def do_copy(self) -> None:
        if ids := [each.id for each in self.targets()]:
            self.host.copy("\n".join(ids), ids[0] if len(ids) == 1 else plural(len(ids), "id"))

    def do_pin(self) -> None:
        self.host.changes.pin(self.targets())

    def do_delete(self) -> None:
        self.host.changes.delete(self.targets())

    def do_vacuum(self) -> None:
        self.host.changes.vacuum(self.targets())

    def do_export(self) -> None:
        if self.current:
            export(self.host, self.current)

    def do_handoff(self) -> None:
        if self.current:
            self.host.show("handoff").open(self.current)

    def do_doctor(self) -> None:
        self.host.show("doctor").look_for(self.current)


class SessionsView(ListView):
    def do_archive(self) -> None:
        self.host.changes.archive(self.targets())


class ArchivedView(ListView):
    archived = True

    def do_restore(self) -> None:
        self.host.changes.restore(self.targets())
