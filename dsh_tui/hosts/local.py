"""This machine as a host. It hands each call to its job, and keeps the proposals that are open."""

import contextlib
import itertools
import threading
from collections.abc import Generator, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dsh_tui.api.host import Activity, Observer, Trigger, unobserved
from dsh_tui.api.inventory import Inventory, ListSessions, WeighBackups
from dsh_tui.api.query import Query
from dsh_tui.dsh.home import locate
from dsh_tui.errors import BadUsage, Cancelled, Failure, NotFound, Refused, describe
from dsh_tui.hosts.workbench import Workbench
from dsh_tui.messages import msg
from dsh_tui.settings import SettingsFile
lazy from dsh_tui.api import queries, requests
lazy from dsh_tui.api.updates import Cleaning, Update, Watch
lazy from dsh_tui.catalog.session_reader import whole_text
lazy from dsh_tui.changes.journal import Journal
lazy from dsh_tui.changes.plan import Outcome
lazy from dsh_tui.handoff import document
lazy from dsh_tui.hosts import by_hand, doctor, handoff, move, prune, reading, set_price, set_setting, vacuum
lazy from dsh_tui.hosts.preparation import Preparation, Prepared
lazy from dsh_tui.hosts.watching import Watcher


class LocalHost:
    def __init__(
        self,
        home: str | None,
        settings: SettingsFile,
        trigger: Trigger,
        *,
        read_only: bool = False,
        cache_directory: Path | None = None,
    ) -> None:
        """`home` is as the user gave it, if they did. It need not exist until something is asked of it."""
        self.read_only = read_only
        self._bench = Workbench(locate(home), settings, trigger, cache_directory)
        self._proposals: dict[int, tuple[Prepared, contextlib.ExitStack]] = {}
        self._ids = itertools.count(1)
        self._watchers: list[Watcher] = []
        self._is_closed = False
        self._changes_under_way = 0
        self._change_ended = threading.Condition()

    @cached_property
    def _readings(self) -> reading.Readings:
        return reading.Readings()

    def watch(self, order: Watch) -> Generator[Update]:
        yield from self.follow(self.watcher(order))

    def watcher(self, order: Watch) -> Watcher:
        """With `follow`, a `watch` that another thread can stop while it waits for news."""
        return Watcher(self._bench, replace(order, cleaning=Cleaning.NEVER) if self.read_only else order)

    def follow(self, watcher: Watcher) -> Generator[Update]:
        self._watchers.append(watcher)
        try:
            with _as_failure():
                yield from () if self._is_closed else watcher.updates()
        finally:
            self._watchers.remove(watcher)

    def query[Result](self, query: Query[Result], observer: Observer = unobserved) -> Generator[Result]:
        with _as_failure():
            yield from self._answers(query, self._until_closed(observer))

    def _answers(self, query: Query[Any], observer: Observer) -> Iterable[Any]:
        bench = self._bench
        match query:
            case ListSessions(only_live=True):
                return [Inventory(bench.glance(observer), serial=0)]
            case ListSessions():
                bench.snapshot(observer)
                return [bench.inventory()]
            case WeighBackups():
                return [bench.catalog.data_dir.backup_bytes()]
            case queries.ReadReport():
                return [reading.report(bench, query, observer)]
            case queries.ReadSession():
                return self._readings.views(bench.session(query.key, observer), observer)
            case queries.ReadWholeEntry():
                return [whole_text(bench.session(query.key, observer).log, query.entry)]
            case queries.Search():
                return reading.search(bench, query, observer)
            case queries.Export():
                return reading.export(bench, query, observer)
            case queries.DraftHandoff():
                return [document.build(bench.session(query.key, observer), query.mask)]
            case queries.ReadHandoff():
                return [Path(query.path).read_text("utf-8", "replace")]
            case queries.ReadJournal():
                if not bench.is_watched:
                    bench.require_home()
                return [Journal(bench.catalog.data_dir).entries()]
            case queries.Diagnose():
                return [doctor.examine(bench, query, observer)]
            case queries.PlanCleanup():
                return [prune.plans(bench, query, observer)]
        raise BadUsage(msg("this host does not answer {query}", query=type(query).__name__))

    def prepare(
        self, request: requests.Request, observer: Observer = unobserved, *, dry_run: bool = False
    ) -> requests.Proposal:
        if self.read_only and not dry_run:
            raise Refused(msg("--read-only allows no change"))
        leaves_logs_alone = isinstance(
            request, requests.SetSetting | requests.SetPrice | requests.WriteHandoff | requests.Reopen
        )
        if not leaves_logs_alone and (refusal := self._bench.catalog.refusal):
            raise Refused(refusal)
        job = Preparation(self._bench, self._until_closed(observer), dry_run=dry_run)
        with self._changing(), job.held:
            prepared = _prepare(job, request)
            number = next(self._ids)
            if not dry_run:
                self._proposals[number] = prepared, job.held.pop_all()
        return requests.Proposal(
            id=number,
            preview=prepared.preview,
            consent=prepared.consent,
            question=prepared.question,
            warnings=prepared.warnings,
            consequences=prepared.consequences,
        )

    def commit(self, proposal: int, observer: Observer = unobserved, *, consented: bool = False) -> Outcome:
        with self._changing():
            if (kept := self._proposals.pop(proposal, None)) is None:
                raise NotFound(msg("that plan has been carried out or given up"))
            prepared, held = kept
            with held:
                if prepared.consent is requests.Consent.REQUIRED and not consented:
                    raise Refused(msg("this needs a yes, and nothing was changed"))
                return prepared.run(self._until_closed(observer))

    def discard(self, proposal: int) -> None:
        if kept := self._proposals.pop(proposal, None):
            _, held = kept
            held.close()

    def close(self) -> None:
        self._is_closed = True
        for watcher in list(self._watchers):
            watcher.stop()
        with self._change_ended:
            self._change_ended.wait_for(lambda: not self._changes_under_way)
        for proposal in list(self._proposals):
            self.discard(proposal)

    def _until_closed(self, observer: Observer) -> Observer:
        def observe(activity: Activity) -> None:
            if self._is_closed:
                raise Cancelled
            observer(activity)

        return observe

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with self._change_ended:
            if self._is_closed:
                raise Cancelled
            self._changes_under_way += 1
        try:
            with _as_failure():
                yield
        finally:
            with self._change_ended:
                self._changes_under_way -= 1
                self._change_ended.notify_all()


@contextlib.contextmanager
def _as_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failure(describe(error)) from error


def _prepare(job: Preparation, request: requests.Request) -> Prepared:
    match request:
        case requests.Pin():
            return by_hand.pin(job, request)
        case requests.Archive():
            return by_hand.archive(job, request)
        case requests.Restore():
            return by_hand.restore(job, request)
        case requests.Delete():
            return by_hand.delete(job, request)
        case requests.Move():
            return move.move(job, request)
        case requests.Undo():
            return by_hand.undo(job, request)
        case requests.Prune():
            return prune.prune(job, request)
        case requests.Vacuum():
            return vacuum.vacuum(job, request)
        case requests.Purge():
            return vacuum.purge(job)
        case requests.Repair():
            return doctor.repair(job, request)
        case requests.SetSetting():
            return set_setting.set_setting(job, request)
        case requests.SetPrice():
            return set_price.set_price(job, request)
        case requests.WriteHandoff():
            return handoff.write(job, request)
        case requests.AskAgentForHandoff():
            return handoff.ask_agent(job, request)
        case requests.Reopen():
            return handoff.reopen(job, request)
