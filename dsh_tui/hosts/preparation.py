"""A request on its way to a proposal, and what the jobs that change a home have in common."""

import contextlib
from collections.abc import Callable

from msgspec import Struct

from dsh_tui import system, units
from dsh_tui.api.host import Observer
from dsh_tui.api.requests import Consent, Selection
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families
from dsh_tui.changes.dsh_records import EditsFailed
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Outcome, Plan, Skip
from dsh_tui.errors import BadUsage, Failure, NotFound, Refused, describe, is_disk_full
from dsh_tui.hosts.workbench import Workbench, counting
from dsh_tui.messages import Text, msg
from dsh_tui.settings import Settings
lazy from dsh_tui.catalog.filter import Filter
lazy from dsh_tui.catalog.prices import PriceBook


class Prepared(Struct, frozen=True, kw_only=True):
    """A proposal's content, and the way to carry it out."""

    preview: Outcome
    run: Callable[[Observer], Outcome]
    consent: Consent = Consent.NONE
    question: Text = ""
    warnings: list[Text] = []
    consequences: list[Outcome] = []


class Chosen(Struct, frozen=True):
    sessions: list[Session]
    unknown: list[Skip] = []


class Preparation:
    def __init__(self, bench: Workbench, observer: Observer, *, dry_run: bool) -> None:
        self.bench = bench
        self.observer = observer
        self.dry_run = dry_run
        self.held = contextlib.ExitStack()  # scratch files and their lock, until the proposal ends
        self._troubles: list[Text] = []

    def guards(self) -> Guards:
        """Of the home as it is now, with any change that was cut short concluded."""
        self.bench.snapshot(self.observer)
        if not self.dry_run:
            system.require_locks()
            self._finish_earlier_work()
        return self.bench.executor.guards()

    def _finish_earlier_work(self) -> None:
        try:
            self.bench.executor.finish_earlier_work(counting(self.observer, msg("Waiting for another dsh-tui")))
        except (Failure, OSError) as error:
            if not (isinstance(error, EditsFailed) or is_disk_full(error)):  # a deletion must still get its turn
                raise
            self._troubles.append(describe(error))

    def choose(self, selection: Selection, among: Families, *, prefer_archived: bool = False) -> Chosen:
        """`among` is where a filter looks. A name can be of any session."""
        snapshot = self.bench.catalog.snapshot
        if not selection.is_named:
            return Chosen(_matching(selection.filter, among, self.bench.settings.current))
        chosen = Chosen([session for key in selection.keys if (session := snapshot.get(key))])
        if selection.keys and not chosen.sessions:
            raise NotFound(msg("it has moved or gone"))
        for typed in selection.ids:
            try:
                chosen.sessions.append(snapshot.find(typed, prefer_archived))
            except Refused as refusal:
                chosen.unknown.append(Skip(id=typed, reason=refusal.message, refused=True))
        return chosen

    def propose(self, plan: Plan, *, review: bool, annotate: Callable[[Outcome], None] | None = None) -> Prepared:
        """`annotate` adds the job's own notes and facts, to the preview and to the outcome alike."""
        executor = self.bench.executor

        def annotated(outcome: Outcome) -> Outcome:
            if annotate:
                annotate(outcome)
            return outcome

        def run(observer: Observer) -> Outcome:
            return annotated(executor.run(plan, self.bench.trigger, counting(observer, msg("Making the change"))))

        return Prepared(
            preview=annotated(executor.preview(plan)),
            run=run,
            consent=_consent_to(plan, review=review),
            warnings=self._troubles,
        )


def _matching(filter: str | None, among: Families, settings: Settings) -> list[Session]:
    if filter is None:
        return among.all
    if not filter.strip():
        raise BadUsage(msg("--filter needs a term"))
    return Filter(filter, among, units.now(), prices=PriceBook(settings)).select(among.all, lambda session: session)


def _consent_to(plan: Plan, *, review: bool) -> Consent:
    if not plan.items:
        return Consent.NONE
    if plan.for_good:
        return Consent.REQUIRED
    return Consent.REVIEW if review or any(item.warning for item in plan.items) else Consent.NONE
