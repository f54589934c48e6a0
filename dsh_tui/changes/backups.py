"""The originals that vacuum and repair keep until the user purges them."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from dsh_tui.catalog.data_dir import MANIFEST, Backup, DataDir, read
from dsh_tui.errors import Failure
from dsh_tui.files import children

_UNKNOWN = Backup(id=None, action="unknown", time=0)


class StoredBackup(NamedTuple):
    directory: Path
    manifest: Backup


def read_backup(directory: Path) -> Backup | None:
    try:
        return read(directory / MANIFEST, Backup)
    except Failure:
        return None


def all_backups(data_dir: DataDir) -> list[StoredBackup]:
    directories = sorted(Path(entry.path) for entry in children(data_dir.backups))
    return [StoredBackup(each, read_backup(each) or _UNKNOWN) for each in directories]


def digest(path: Path | str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
