"""Tell logs that lie outside a home by their first bytes, since they can have any name."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import IO

lazy import zstandard

from dsh_tui.files import children

MOST_LEVELS = 3  # enough for a folder of unpacked exports: <export>/subagents/<id>
MOST_ENTRIES = 5000

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_HEAD_BYTES = 4096
_HEAD_LINES = 4  # an editor may have left a blank line or a comment above the header
_HEADER_OR_EVENT = re.compile(rb'\W{0,8}\{(?:.*"type": *"session"|"type": *"[\w/-]+", *"seq0?":)')


class Content(Enum):
    PLAIN_LOG = auto()
    COMPRESSED_LOG = auto()
    ZIP = auto()
    OTHER = auto()


def _begins_a_log(text: bytes) -> bool:
    return any(map(_HEADER_OR_EVENT.match, text.splitlines()[:_HEAD_LINES]))


def sniff(file: IO[bytes]) -> Content:
    head = file.read(_HEAD_BYTES)
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return Content.ZIP
    if not head.startswith(_ZSTD_MAGIC):
        return Content.PLAIN_LOG if _begins_a_log(head) else Content.OTHER
    file.seek(0)
    try:
        text = zstandard.ZstdDecompressor().stream_reader(file, closefd=False).read(_HEAD_BYTES)
    except zstandard.ZstdError:
        return Content.COMPRESSED_LOG  # the reader gets past damage, and names it
    return Content.COMPRESSED_LOG if _begins_a_log(text) else Content.OTHER


def is_zip_name(path: str) -> bool:
    """In a folder the name decides, because many kinds of document are ZIPs inside."""
    return path.lower().endswith(".zip")


class FolderSearch:
    """The files in a folder, the nearest first. Hidden names and links to folders are passed over."""

    def __init__(self, root: Path, unlisted: Callable[[str, OSError], None] = lambda path, error: None) -> None:
        self.cut_short = False
        self._root = root
        self._unlisted = unlisted

    def __iter__(self) -> Iterator[str]:
        folders = deque([(str(self._root), 0)])
        allowance = MOST_ENTRIES
        while folders and allowance:
            folder, level = folders.popleft()
            entries = self._entries(folder)
            self.cut_short |= len(entries) > allowance
            for entry in entries[:allowance]:
                allowance -= 1
                if os.path.isfile(entry.path):
                    yield entry.path
                elif entry.is_dir(follow_symlinks=False):
                    if level < MOST_LEVELS:
                        folders.append((entry.path, level + 1))
                    else:
                        self.cut_short = True
        self.cut_short |= bool(folders)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            visible = [entry for entry in children(folder) if not entry.name.startswith(".")]
        except OSError as error:
            self._unlisted(folder, error)
            return []
        return sorted(visible, key=lambda entry: entry.name)


def _is_log(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            return sniff(file) in (Content.PLAIN_LOG, Content.COMPRESSED_LOG)
    except OSError:
        return False


def holds_logs(folder: Path) -> bool:
    return any(is_zip_name(path) or _is_log(path) for path in FolderSearch(folder))
