"""The session list with its detail: what it shows, and how the user gets around in it."""

import time
from typing import ClassVar

from textual.binding import BindingType
from textual.timer import Timer

from dsh_tui import units
from dsh_tui.api import Session
from dsh_tui.display.columns import session_columns
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Line, dotted, wrap
from dsh_tui.display.listing import Listed
from dsh_tui.messages import Message, Text, msg
from dsh_tui.text import shorten
from dsh_tui.ui import remembered
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.state import Inputs, State
from dsh_tui.ui.views.detail.panel import Detail
from dsh_tui.ui.views.session_rows import Choices, SessionRows
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table

_SIDE_BY_SIDE_FROM = 110
_CHOOSING_SECONDS = 1.5  # rows keep their order for this long after the cursor moved
_RESTING_SECONDS = 0.12
_PAINT_SECONDS = 0.008
_FILTER_HINT = msg("words  {terms}", terms="state:running  project:  age>7d  cost>1  size>5MB  health<60  is:pinned")
_ON_A_ROW = ("open", "pane", "transcript", "mark", "fold")
_ON_THE_LIST = ("zoom", "next", "previous", "filter", "sort", "reverse", "mark_all", "pause")
_IN_THE_DETAIL = ("next_match", "previous_match")


class ListView(View):
    ARCHIVED: ClassVar[bool]
    TITLE: ClassVar[Message]
    MOVES_BY: ClassVar[str]  # the action that takes a session from this list to the other
    BINDINGS: ClassVar[list[BindingType]] = bind(*_ON_A_ROW, *_ON_THE_LIST, *_IN_THE_DETAIL)

    def __init__(self, shell: Shell) -> None:
        self._columns = session_columns(lambda: self.state.now, lambda: self.state.prices, archived=self.ARCHIVED)
        self._table = Table[Listed](
            self._columns,
            key=lambda row: row.key,
            empty=self._why_empty,
            inputs=lambda: (self.state.second, self.state.prices),
            is_marked=lambda row: row.key in self._marks,
            sort_by=self._sort_by,
        )
        self._list = Panel(self._table, title=self._title, caption=self._caption, head=self._filter_error)
        self.detail = Detail(shell)
        super().__init__(shell, self._list, self.detail)
        usual = remembered.Layout(sort=self._columns[0].id if self.ARCHIVED else "")
        self._recalled = (not shell.state.is_demo and remembered.recall(self.ID)) or usual
        sort = next((each for each in self._columns if each.id == self._recalled.sort), None)
        self._choices = self._listed_by = Choices(sort=sort, reverse=self._recalled.reverse)
        self._marks = frozenset[str]()
        self._is_zoomed = self._recalled.is_zoomed
        self._paused_at: State | None = None
        self._rows = SessionRows(archived=self.ARCHIVED)
        self._was_scanning = False
        self._marked_bytes = 0
        self._weighed_from = Inputs()
        self._arranged_from = Inputs()
        self._moved_at = 0.0
        self._wake_up: Timer | None = None
        self._detail_waits = False

    def on_unmount(self) -> None:
        sort, reverse = self._choices.order
        layout = remembered.Layout(sort=sort.id if sort else "", reverse=reverse, is_zoomed=self._is_zoomed)
        if layout != self._recalled and not self.state.is_demo:
            remembered.remember(self.ID, layout)

    @property
    def session(self) -> Session | None:
        return row.session if (row := self._table.current) else None

    def _marked(self) -> list[Session]:
        return [session for key in sorted(self._marks) if (session := self.state.snapshot.get(key))]

    # What is shown

    def _title(self) -> Line:
        total = len(self._rows.families.all)
        choices = self._choices
        count = say("{some:,} of {all:,}", some=self._rows.matching, all=total) if choices.filter else f"{total:,}"
        column = tr(choices.sort.title).lower() if choices.sort else say("activity")
        order = msg("by {column}, reversed", column=column) if choices.reverse else msg("by {column}", column=column)
        title = title_line(self.TITLE, count, order)
        return [*title, (f" · {say('paused')}", "bold fair")] if self._paused_at else title

    def _caption(self) -> Line:
        snapshot = self.state.snapshot
        parts: Line = []
        if self._marks:
            size = units.size(self._weigh_marks())
            parts.append((say("{count:,} marked, {size}", count=len(self._marks), size=size), "second"))
        if self._choices.filter:
            parts.append((f"/{self._choices.filter}", "poor" if self._rows.filter_error else "accent"))
        if unread := len(snapshot.skipped) + snapshot.stats.incomplete:
            how = self.state.how_to("doctor")
            parts.append((say("{count:,} not read whole: {how}", count=unread, how=how), "fair"))
        if self.ARCHIVED and snapshot.archived and not parts:
            parts.append((say("{size}, free once deleted", size=units.size(snapshot.stats.archived_bytes)), "muted"))
        return dotted(parts)

    def _weigh_marks(self) -> int:
        """With their subagents. Thousands of marks are too many to weigh again at every key."""
        if self._weighed_from.changed(self._marks, self.state.second):
            sizes = {each.key: each.bytes for head in self._marked() for each in self._rows.families.tree(head)}
            self._marked_bytes = sum(sizes.values())
        return self._marked_bytes

    def _filter_error(self, width: int) -> list[Line]:
        return wrap(self._rows.filter_error, width, "poor") if self._rows.filter_error else []

    def _why_empty(self) -> Text:
        state = self.state
        if state.snapshot.scanning:
            return msg("Reading sessions…")
        if self._choices.filter:
            return msg("No session matches. To clear the filter, {how}.", how=state.how_to("back"))
        if self.ARCHIVED:
            return msg("The archive is empty. What you archive waits here, whole, until you restore or delete it.")
        return msg(
            "There are no sessions in\n{path}\n\nThey will appear here as DSH writes them. "
            "If its home is elsewhere, start with {option} or set {variable}.\n\nTo try the demo, {how}.",
            path=str(state.snapshot.home.sessions),
            option="--home DIR",
            variable="DSH_HOME",
            how=state.how_to("demo"),
        )

    def hints(self) -> Hints:
        if (session := self.session) is None:
            return {"back": msg("clear")} if self._choices.filter else {"demo": "", "undo": ""}
        urgent = ["handoff"] if session.wants_handoff else []
        if session.problems:
            urgent.append("doctor")
        if self.state.prices.of(session).unpriced_tokens:
            urgent.append("price")
        if self.detail.active:
            rest = [*urgent, "handoff", "export", "pin", self.MOVES_BY, "zoom", "copy"]
            return {"back": "", "next": msg("tab"), **self.detail.hints(), **dict.fromkeys(rest, "")}
        if not self.detail.display:
            urgent.insert(0, "open")
        changes = ["pin", self.MOVES_BY, "handoff", "delete", "undo", "vacuum"]
        return dict.fromkeys([*urgent, "filter", "sort", "mark", "fold", *changes, "transcript", "search", "zoom"], "")

    # Deriving it

    def derive(self) -> None:
        state = self.state
        if self._paused_at and self._paused_at.own_changes != state.own_changes:
            self._paused_at = state
        is_choosing = time.monotonic() - self._moved_at < _CHOOSING_SECONDS
        if self._rows.derive((self._paused_at or state).snapshot, self._choices, state, hold_still=is_choosing):
            self._show_rows()
        if not (self._rows.is_in_order or self._wake_up):
            self._redraw_in(_CHOOSING_SECONDS)
        self._arrange()
        if not self._detail_waits and (state.is_painted or state.snapshot.scanning):
            self.detail.show(self.session if self.detail.display else None)

    def _show_rows(self) -> None:
        snapshot, choices, earlier = self.state.snapshot, self._choices, self._listed_by
        is_another_list = choices.order != earlier.order or choices.filter not in ("", earlier.filter)
        stays_on_top = self._was_scanning and not self._moved_at
        self._listed_by = choices
        self._was_scanning = bool(snapshot.scanning)
        if gone := self._marks.difference(snapshot.live, snapshot.archived):
            self._marks -= gone
        self._table.sorted_by = choices.sort.id if choices.sort else ""
        self._table.arrow = "↓" if bool(choices.sort and choices.sort.descending) != choices.reverse else "↑"
        shown = self.session
        self._table.show(self._rows.rows, follow=not (is_another_list or stays_on_top))
        if choices != earlier:
            self._note_move()
        elif shown and self.detail.active and (self.session is None or self.session.key != shown.key):
            self._activate(self._list)  # or the next key would act on a session that the user did not choose
            if not self.shell.jobs.awaited:
                self.shell.tell(msg("{title} has left this list.", title=shorten(shown.title, 40)))

    def _arrange(self) -> None:
        width = self.app.size.width
        if self._arranged_from.changed(width, self._is_zoomed, self.detail.active):
            shows_both = width >= _SIDE_BY_SIDE_FROM and not self._is_zoomed
            self._list.display = shows_both or self._list.active
            self.detail.display = shows_both or self.detail.active
            self.detail.styles.width = max(52, width * 46 // 100) if shows_both else "1fr"

    def _activate(self, panel: Panel) -> None:
        self._list.active = panel is self._list or self.session is None
        self.detail.active = not self._list.active
        self._detail_waits = False

    def _redraw_in(self, seconds: float) -> None:
        def wake_up() -> None:
            self._wake_up = None
            self._detail_waits = False
            self.shell.redraw()

        if self._wake_up:
            self._wake_up.stop()
        self._wake_up = self.app.set_timer(seconds, wake_up)

    def _note_move(self) -> None:
        """The list is painted first. While a key repeats, the detail waits for the cursor to rest."""
        is_repeating = time.monotonic() - self._moved_at < _RESTING_SECONDS
        self._moved_at = time.monotonic()
        self._detail_waits = self._list.active
        self._redraw_in(_RESTING_SECONDS if is_repeating else _PAINT_SECONDS)

    # What the user does

    def reveal(self, session: Session) -> None:
        self._paused_at = None
        self._choose(filter="")
        self.derive()
        self._choose(unfolded=self._choices.unfolded | {each.key for each in self._rows.families.ancestors(session)})
        self.derive()
        self._table.select(session.key)
        self._activate(self.detail)
        self.derive()

    def _choose(self, **choices: object) -> None:
        self._choices = self._choices._replace(**choices)  # type: ignore[arg-type]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return super().check_action(action, parameters) and (self.detail.active or action not in _IN_THE_DETAIL)

    def move(self, rows: int) -> None:
        super().move(rows)
        if self._list.active:
            self._note_move()

    def choose_tab(self, index: int) -> None:
        self.detail.choose_tab(index)

    def on_panel_touched(self, event: Panel.Touched) -> None:
        if event.is_click:
            self._activate(event.panel)
        if event.panel is self._list:
            self._note_move()

    def back(self) -> bool:
        if self.detail.active:
            if not self.detail.stop_finding():
                self._activate(self._list)
        elif self._choices.filter:
            self._choose(filter="")
        elif self._marks:
            self._marks = frozenset()
        else:
            return False
        return True

    def _sort_by(self, column_id: str) -> None:
        column = next(each for each in self._columns if each.id == column_id)
        self._choose(sort=column, reverse=column is self._choices.sort and not self._choices.reverse)

    def _turn_tab(self, step: int) -> None:
        if self.detail.display:
            self.detail.choose_tab(self.detail.tab + step)
        else:
            self._activate(self.detail)

    def action_open(self) -> None:
        if self.detail.active:
            self.detail.open()
        else:
            self._activate(self.detail)

    def action_pane(self) -> None:
        self._activate(self._list if self.detail.active else self.detail)

    def action_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed

    def action_next(self) -> None:
        self._turn_tab(1)

    def action_previous(self) -> None:
        self._turn_tab(-1)

    def action_transcript(self) -> None:
        self.detail.show_transcript()
        self._activate(self.detail)

    def action_next_match(self) -> None:
        self.detail.finder.step(1)

    def action_previous_match(self) -> None:
        self.detail.finder.step(-1)

    def action_filter(self) -> None:
        def narrow(typed: str = "") -> None:
            self._choose(filter=typed.strip())

        if self.detail.active:
            self.detail.ask_what_to_find()
            return
        self.shell.prompt(
            PromptRequest(
                label=msg("Filter"),
                value=self._choices.filter,
                hint=_FILTER_HINT,
                changed=narrow,
                accepted=narrow,
                cancelled=narrow,
                moved=self.move,
            )
        )

    def action_sort(self) -> None:
        sorts = [None, *self._columns]
        self._choose(sort=sorts[(sorts.index(self._choices.sort) + 1) % len(sorts)], reverse=False)

    def action_reverse(self) -> None:
        self._choose(reverse=not self._choices.reverse)

    def action_mark(self) -> None:
        if self.session:
            self._marks ^= {self.session.key}
            if self._list.active:
                self.move(1)

    def action_mark_all(self) -> None:
        shown = {row.key for row in self._table.rows}
        self._marks = self._marks - shown if shown <= self._marks else self._marks | shown

    def action_fold(self) -> None:
        if row := self._table.current:
            parent = None if row.subagents or not row.depth else self._rows.families.parent(row.session)
            head = parent or row.session
            self._table.select(head.key)
            self._choose(unfolded=self._choices.unfolded ^ {head.key})

    def action_pause(self) -> None:
        self._paused_at = None if self._paused_at else self.state
