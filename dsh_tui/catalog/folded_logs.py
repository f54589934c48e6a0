"""Each log's record: taken from the cache, folded further when the log changes, and saved again."""

import time
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import cached_property

from dsh_tui.catalog import summaries
from dsh_tui.catalog.cache import Cache
from dsh_tui.catalog.summaries import Record
from dsh_tui.stores.store import Stored
from dsh_tui.workers import map_in_processes

_SAVE_EVERY = 5.0  # seconds


def _cache_key(stored: Stored) -> bytes:
    return stored.cache_key.encode("utf-8", "surrogateescape")


class FoldedLogs:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._unsaved: dict[bytes, bytes] = {}
        self._gone: set[bytes] = set()
        self._saved_at = time.monotonic()

    @cached_property
    def _records(self) -> dict[bytes, Record | None]:
        return {key: summaries.decode(value) if value else None for key, value in self._cache.load().items()}

    def record_of(self, stored: Stored) -> Record | None:
        return self._records.get(_cache_key(stored))

    def is_stale(self, stored: Stored) -> bool:
        record = self.record_of(stored)
        return record is None or record.stamp != stored.stamp or bool(record.error)

    def fold(self, stale: list[Stored]) -> Generator[list[Stored]]:
        """Yields those that are done, a few at a time, and none while a long log is being read."""
        jobs = [summaries.job_for(stored.log, stored.stamp, self.record_of(stored)) for stored in stale]
        done = 0
        with closing(map_in_processes(summaries.fold, jobs, lambda job: job.unread)) as results:
            for values in results:
                batch = stale[done : done + len(values)]
                for stored, value in zip(batch, values, strict=True):
                    self._keep(_cache_key(stored), value)
                done += len(batch)
                self.save_if_due()  # so that a scan that is cut short was not in vain
                yield batch

    def _keep(self, key: bytes, value: bytes) -> None:
        record = self._records[key] = summaries.decode(value)
        if not record.error:
            self._unsaved[key] = value

    def keep_only(self, existing: Iterable[Stored]) -> None:
        for key in self._records.keys() - map(_cache_key, existing):
            del self._records[key]
            self._unsaved.pop(key, None)
            self._gone.add(key)

    def save(self) -> None:
        if self._unsaved or self._gone:
            self._cache.update(self._unsaved, self._gone)
        self._unsaved = {}
        self._gone = set()
        self._saved_at = time.monotonic()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > _SAVE_EVERY:
            self.save()
