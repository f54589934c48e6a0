"""The originals that vacuum and repair keep until the user purges them."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from dsh_tui.catalog import data_dir
from dsh_tui.errors import Failure
from dsh_tui.files import children


class Kept(NamedTuple):
    directory: Path
    manifest: data_dir.Backup


def read_backup(directory: Path) -> data_dir.Backup | None:
    try:
        return data_dir.read(directory / data_dir.MANIFEST, data_dir.Backup)
    except Failure:
        return None


def all_backups(kept: data_dir.DataDir) -> list[Kept]:
    directories = sorted(Path(entry.path) for entry in children(kept.backups))
    return [Kept(each, read_backup(each) or data_dir.Backup(None, "unknown", 0)) for each in directories]


def digest(path: Path | str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
