"""What the demo's home holds besides sound logs: projects, DSH's records, a fault, and a history of cleanup."""

import os
import shutil

import zstandard

from dsh_tui import units
from dsh_tui.catalog.catalog import Catalog
from dsh_tui.changes.executor import Executor
from dsh_tui.cleanup import by_hand
from dsh_tui.demo.actor import Actor
from dsh_tui.demo.cast import Trait
from dsh_tui.demo.prose import PROJECTS
from dsh_tui.demo.staging import made_up_id, project_directory
from dsh_tui.demo.writer import LogWriter
from dsh_tui.dsh import codec, storages
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.home import Home
from dsh_tui.files import make_directory, open_private
from dsh_tui.settings import SettingsFile


def having(trait: Trait, actors: list[Actor]) -> list[LogWriter]:
    return [actor.log for actor in actors if trait in actor.role.traits]


def write_projects(home: Home) -> None:
    for project in PROJECTS:
        for name, content in project.files.items():
            path = project_directory(home, project) / name
            make_directory(path.parent)
            path.write_text(content, encoding="utf-8")


def add_plugin_event(log: LogWriter) -> None:
    log.event("agent-teams/roster", {"members": ["planner", "reviewer"]})


def misframe(log: LogWriter) -> None:
    """As after a repair by hand: the header shares a frame with the events."""
    log.flush()
    with zstandard.open(log.path) as file:
        rows = file.read()
    log.path.write_bytes(zstandard.compress(rows))


def write_records(home: Home, actors: list[Actor], now: int) -> None:
    def record(session_id: str, identity: Json, title: str) -> None:
        rows = {"title": {"ver": 1, "seq": -1, "val": title}}
        path = home.storages / storages.RECORDS / f"{session_id}.json"
        with open_private(path, "wb") as file:
            file.write(codec.dump({"version": 7, "record": {"identity": identity, "rows": rows}}))
        os.utime(path, ns=(identity["createdAt"] * 1_000_000,) * 2)

    make_directory(home.storages / storages.RECORDS)
    record(f"session-{made_up_id('removed by hand')}", {"createdAt": now - 50 * units.DAY}, "Try the new linter")
    for actor in actors:
        log = actor.log
        record(log.id, {"formatVersion": log.format, "createdAt": log.created, "cwd": log.cwd}, actor.role.title)
    workspaces = {
        project.name: {
            "path": str(project_directory(home, project)),
            "title": project.name,
            "sessionIds": [each.log.id for each in actors if each.role.project is project and not each.role.mode],
        }
        for project in PROJECTS
    }
    hidden = [log.id for log in having("hidden", actors)]
    document = {
        "unit": {"name": "workspace", "version": 2},
        "global": {"initialized": True, "workspaceIds": list(workspaces), "archivedSessionIds": hidden},
        "tables": {"workspaces": workspaces},
    }
    with open_private(storages.workspace_file(home), "wb") as file:
        file.write(codec.dump(document))


def pin_and_archive(home: Home, actors: list[Actor]) -> None:
    """Through the executor, so that undo and restore have real entries to work on."""
    scratch = home.root / "scratch"
    executor = Executor(Catalog(home, scratch), SettingsFile(scratch / "config.toml", without_dsh=True))
    snapshot = executor.catalog.refresh()
    pinned = [snapshot.find(log.id) for log in having("pinned", actors)]
    executor.run(by_hand.plan_pin(pinned, pin=True), trigger="key")
    archived = [snapshot.find(log.id) for log in having("archived", actors)]
    executor.run(by_hand.plan_archive(executor.guards(), archived), trigger="key")
    shutil.rmtree(scratch)
