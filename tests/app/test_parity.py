"""Each job, by key and by command, on equal homes: the same outcome, the same warnings and the same files."""

import re
import shutil

import pytest

from dsh_tui import units
from dsh_tui.hosts.local import LocalHost
from dsh_tui.units import DAY
from tests.cleanup import damage
from tests.cleanup.furnishing import add_records, add_workspace, tree

YES = object()
NOW = units.now()


def on(name):
    return ["/", *name, "enter"]


# The command, and then the keys.
JOBS = {
    "pin": ("pin alpha", [*on("alpha"), "p"]),
    "unpin": ("unpin kept", [*on("kept"), "p"]),
    "archive": ("archive alpha", [*on("alpha"), "a"]),
    "archive what is held": ("archive busy", [*on("busy"), "a"]),
    "restore": ("restore stored", ["4", "r"]),
    "delete": ("delete alpha --yes", [*on("alpha"), "D", YES]),
    "delete from the archive": ("delete stored --yes", ["4", "D", YES]),
    "move": ("move alpha --to ~", [*on("alpha"), "M", "ctrl+u", "~", "enter", YES]),
    "prune": ("prune", ["3", "main_idle", "x", YES]),
    "prune records": ("prune --group records", ["3", "[", "1 record to remove", "x", YES]),
    "vacuum": ("vacuum alpha", [*on("alpha"), "v", YES]),
    "vacuum all": ("vacuum --all", ["V", YES]),
    "purge": ("vacuum --purge-backups --yes", ["X", YES]),
    "repair": ("doctor --repair", ["d", "lossless", "x", YES]),
    "undo": ("undo", ["u"]),
    "setting": ("config cleanup.auto_vacuum true --yes", [",", "cleanup.auto_vacuum", *"j" * 9, "enter", YES]),
    "price": ("prices set deepseek-official/deepseek-flash --free", ["$", *"j" * 6, "enter", "x"]),
    "handoff": ("handoff alpha", [*on("alpha"), "h", "not written yet", "enter"]),
}


@pytest.fixture
def furnished(home, hold, monkeypatch):
    work = home.root.parent / "work"
    work.mkdir()
    for name in ("alpha", "kept", "stored", "shrunk", "hurt"):
        log = home.session(name, age=30 * DAY, turns=3, format=0, cwd=str(work))
    damage.one_frame(log.path)
    log.backdate()
    home.session("child", age=30 * DAY, parent="alpha")
    add_records(home, "alpha", "stored", "vanished")
    add_workspace(home, "alpha", "kept", "stored")
    for words in ("pin kept", "vacuum shrunk", "archive stored"):
        home.json(*words.split())
    monkeypatch.setattr(units, "now", lambda: NOW + DAY)
    return home


@pytest.fixture
def seen(monkeypatch):
    """What the host told either front end."""
    told = []
    prepare, commit = LocalHost.prepare, LocalHost.commit

    def note_proposal(*arguments, **options):
        proposal = prepare(*arguments, **options)
        told.append([proposal.consent, *map(str, proposal.warnings + proposal.preview.notes)])
        return proposal

    def note_outcome(*arguments, **options):
        outcome = commit(*arguments, **options)
        done = sorted((each.id, str(each.reason), each.bytes) for each in outcome.done)
        told.append([outcome.action, done, [str(note) for note in outcome.notes], outcome.refusals])
        return outcome

    monkeypatch.setattr(LocalHost, "prepare", note_proposal)
    monkeypatch.setattr(LocalHost, "commit", note_outcome)
    return told


def files_of(home):
    """Without what tells one run from another: the trigger, the random part of names, and our locks."""
    files = {}
    for path, content in tree(home.root.parent).items():
        if path.startswith(("dsh/", "work/", "config")) and not path.endswith((".lock", "journal.jsonl")):
            files[re.sub(r"(?<=archive/)[^/]+|(?<=backups/)[^/]+", "", path)] = content.replace(b'"key"', b'"command"')
    entry = home.json("log")["entries"][0]
    return files, [entry["action"], entry["result"]]


@pytest.mark.parametrize("job", JOBS)
def test_a_key_and_a_command_do_the_same(furnished, app_on, seen, hold, tmp_path_factory, job):
    home = furnished
    command, keys = JOBS[job]
    busy = home.session("busy", age=2 * DAY)
    pristine = shutil.copytree(home.root.parent, tmp_path_factory.mktemp("pristine") / "all")

    with hold(busy):
        home.run(*command.split())
    by_command = list(seen), files_of(home)

    seen.clear()
    for place in (home.root, home.root.parent / "work"):
        shutil.rmtree(place)
        shutil.copytree(pristine / place.name, place)
    home.config.write_text("")

    async def journey(user):
        for key in keys:
            if key is YES:
                await user.answer("y")
            elif len(key) > len("ctrl+u"):
                await user.see(key)
                await user.finish()
            else:
                await user.press(key)
        await user.finish()

    with hold(busy):
        app_on(journey, (120, 40))
    assert len(seen) == 2 and (seen, files_of(home)) == by_command


def test_an_export_is_the_same(furnished, app_on, tmp_path):
    furnished.json("export", "alpha", "-o", tmp_path / "by-command.md")

    async def journey(user):
        await user.press(*on("alpha"), "e", "ctrl+u", *str(tmp_path / "by-key.md"), "enter")
        await user.see("Wrote")

    app_on(journey)
    assert (tmp_path / "by-key.md").read_bytes() == (tmp_path / "by-command.md").read_bytes()
