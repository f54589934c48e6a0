"""Logs outside a home: one file, a ZIP that DSH exported, or a folder of either. They are only ever read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dsh_tui.dsh import sniffing
from dsh_tui.dsh.home import Skipped, Stamp, stamp_of
from dsh_tui.dsh.logs import LooseLog
from dsh_tui.dsh.sniffing import Content
from dsh_tui.errors import describe
from dsh_tui.messages import Message, msg
from dsh_tui.stores.store import READ_ONLY, LooseSession, Stored
lazy from dsh_tui.dsh import zips

type _Finding = LooseSession | Skipped

_LOGS = (Content.PLAIN_LOG, Content.COMPRESSED_LOG)
_PROMISING_NAME = re.compile(r"\.(?:jsonl|zstd|zip)$", re.IGNORECASE)
_NO_LOG = msg("it is not a DSH session log")


def _unreadable(path: str, error: OSError, unlisted: bool = False) -> Skipped:
    return Skipped(path, error.strerror or describe(error), unlisted=unlisted)


def _in_zip(file: str, stamp: Stamp) -> Iterator[_Finding]:
    with zips.open_zip(file) as archive:
        members = zips.logs_in(archive)
        if not members:
            yield Skipped(file, msg("the ZIP holds no session log"))
        for member in members:
            path = f"{file}{os.sep}{member.filename}"
            try:
                with zips.open_member(archive, member) as stream:
                    content = sniffing.sniff(stream)
            except OSError as error:
                yield _unreadable(path, error)
                continue
            if content in _LOGS:
                log = LooseLog(file=file, member=member.filename, compressed=content is Content.COMPRESSED_LOG)
                own_stamp = (member.CRC, member.file_size, stamp[2])
                yield LooseSession(path=path, log=log, stamp=own_stamp, bytes=member.compress_size)
            else:
                yield Skipped(path, _NO_LOG)


def _in_file(path: str, stamp: Stamp, was_named: bool) -> Iterator[_Finding]:
    with open(path, "rb", buffering=0) as file:
        content = sniffing.sniff(file)
    if content in _LOGS:
        log = LooseLog(file=path, compressed=content is Content.COMPRESSED_LOG)
        yield LooseSession(path=path, log=log, stamp=stamp, bytes=stamp[1])
    elif sniffing.is_zip_name(path) or (was_named and content is Content.ZIP):
        yield from _in_zip(path, stamp)
    elif was_named or _PROMISING_NAME.search(path):
        yield Skipped(path, _NO_LOG)


class LooseStore:
    refusal: Message | None = READ_ONLY

    def __init__(self, root: Path) -> None:
        self._root = root
        self._examined: dict[str, tuple[Stamp, list[_Finding]]] = {}  # by file, so that a sweep opens only what changed

    def scan(self, skipped: list[Skipped]) -> dict[str, Stored]:
        earlier = self._examined
        self._examined = {}
        found: dict[str, Stored] = {}
        for path in self._files(skipped):
            for finding in self._examine(path, earlier.get(path)):
                if isinstance(finding, Skipped):
                    skipped.append(finding)
                else:
                    found[finding.key] = finding
        return found

    def look_at(self, key: str) -> Stored | None:
        return self.scan(skipped=[]).get(key)

    def _files(self, skipped: list[Skipped]) -> list[str]:
        if not self._root.is_dir():
            return [str(self._root)]
        search = sniffing.FolderSearch(
            self._root, lambda path, error: skipped.append(_unreadable(path, error, unlisted=True))
        )
        files = list(search)
        if search.cut_short:
            limits = msg(
                "a folder is searched only {levels} folders deep, and only through {entries:,} names",
                levels=sniffing.MOST_LEVELS,
                entries=sniffing.MOST_ENTRIES,
            )
            skipped.append(Skipped(str(self._root), limits, unlisted=True))
        return files

    def _examine(self, path: str, earlier: tuple[Stamp, list[_Finding]] | None) -> list[_Finding]:
        try:
            stamp = stamp_of(path)
            if earlier and earlier[0] == stamp:
                findings = earlier[1]
            else:
                findings = list(_in_file(path, stamp, was_named=path == str(self._root)))
        except OSError as error:
            return [_unreadable(path, error)]
        self._examined[path] = stamp, findings
        return findings
