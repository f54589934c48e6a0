"""The rows of the session list, from a snapshot and what the user has chosen."""

from operator import attrgetter
from typing import NamedTuple

from dsh_tui import units
from dsh_tui.api import Families, Snapshot
from dsh_tui.display.lines import Column
from dsh_tui.display.listing import Listed, Listing, by_activity
from dsh_tui.errors import BadUsage
from dsh_tui.messages import Text
from dsh_tui.ui.state import Inputs, State
lazy from dsh_tui.api import Filter

_ORDER_LASTS = 15 * units.SECOND


class Choices(NamedTuple):
    filter: str = ""
    sort: Column[Listed] | None = None  # None for by activity
    reverse: bool = False
    unfolded: frozenset[str] = frozenset()

    @property
    def order(self) -> tuple[Column[Listed] | None, bool]:
        return self.sort, self.reverse


class SessionRows:
    def __init__(self, *, archived: bool) -> None:
        self._archived = archived
        self.families = Families(())
        self.rows: list[Listed] = []
        self.matching = 0
        self.filter_error: Text = ""
        self.is_in_order = True
        self._choices: Choices | None = None
        self._listing = Listing()
        self._ordered_by = Inputs()
        self._priced_by = Inputs()
        self._good_filter = ""
        self._narrowed: dict[tuple[str, ...], list[Listed]] = {}  # by the filter's terms, so that typing is quick

    def derive(self, snapshot: Snapshot, choices: Choices, state: State, *, hold_still: bool) -> bool:
        """Whether the rows are new. To `hold_still` is to let no write move a row."""
        families = snapshot.archived_families if self._archived else snapshot.families
        has_news = self._priced_by.changed(state.prices) or families.all is not self.families.all
        if has_news:
            self.families = families
            self._listing.follow(snapshot.archived if self._archived else snapshot.live, families)
            self.is_in_order = False
        is_reordered = self._choices is None or choices.order != self._choices.order
        must_sort = is_reordered or not (self.is_in_order or hold_still)
        if must_sort:
            self._sort(choices, state)
        if has_news or must_sort or not choices.filter:
            self._narrowed.clear()
        if not (has_news or must_sort or choices != self._choices):
            return False
        self._choices = choices
        matching = self._match(choices.filter, state)
        self.matching = len(matching)
        self.rows = self._listing.rows(matching, choices.unfolded)
        return True

    def _sort(self, choices: Choices, state: State) -> None:
        """Time stands still for a while, so that a write need not have all rows sorted afresh."""
        moment = 0 if choices.sort else state.now // _ORDER_LASTS * _ORDER_LASTS
        order = choices.sort.order if choices.sort else None
        afresh = self._ordered_by.changed(choices.sort, moment, state.settings)
        self._listing.sort(order or by_activity(moment), reverse=choices.reverse, afresh=afresh)
        self.is_in_order = True

    def _match(self, typed: str, state: State) -> list[Listed]:
        self.filter_error = ""
        if not typed:
            self._good_filter = ""
            return self._listing.every
        try:
            chosen = Filter(typed, self.families, state.now, prices=state.prices, typing=True)
            self._good_filter = typed
        except BadUsage as error:  # most likely half typed
            chosen = Filter(self._good_filter, self.families, state.now, prices=state.prices, typing=True)
            self.filter_error = error.message
        return chosen.select(self._listing.every, attrgetter("session"), self._narrowed)
