"""The originals that vacuum and repair keep until the user purges them."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from dsh_tui.catalog import store
from dsh_tui.cleanup.plan import Item, Plan, Rework, Subject
from dsh_tui.errors import Failure
from dsh_tui.files import children, tree_size
from dsh_tui.text import plural


class Kept(NamedTuple):
    directory: Path
    manifest: store.Backup


def read_backup(directory: Path) -> store.Backup | None:
    try:
        return store.read(directory / store.MANIFEST, store.Backup)
    except Failure:
        return None


def all_backups(kept: store.Store) -> list[Kept]:
    directories = sorted(Path(entry.path) for entry in children(kept.backups))
    return [Kept(each, read_backup(each) or store.Backup(None, "unknown", 0)) for each in directories]


def digest(path: Path | str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def plan_purge(kept: store.Store) -> Plan:
    plan = Plan("purge")
    backups = all_backups(kept)
    for directory, manifest in backups:
        subject = Subject(manifest.id or directory.name, "", tree_size(directory), f"backup of a {manifest.action}")
        plan.items.append(Item([subject], rework=Rework(None, backup=(str(directory), manifest))))
    if repairs := sum(manifest.action == "repair" for _, manifest in backups):
        plan.notes.append(f"This includes {plural(repairs, 'repair')}, whose backups may hold turns that no log has.")
    return plan
