"""What every host does. Each test runs on this process's host, and on one in a subprocess."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hosting import carry_out, contents, eventually, held_locks, ids, key_of, named, snapshot_of, vacuumable

from dsh_tui import api
from dsh_tui.api import ask
from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.changes import locks
from dsh_tui.demo.writer import Call, usage
from dsh_tui.dsh.home import locate
from dsh_tui.errors import BadSettings, BadUsage, Cancelled, NoHome, NoPlace, NotFound, Refused
from dsh_tui.messages import Message, msg
from dsh_tui.units import DAY, now

NO_CLEANING = api.Watch(cleaning=api.Cleaning.NEVER)

AGENT = """import json, os, sys
from pathlib import Path
if "acp" not in sys.argv:
    from dsh_tui.demo.writer import LogWriter
    fresh = LogWriter(Path(os.environ["DSH_HOME"], "sessions"), "fresh", clock=1)
    fresh.start_turn(sys.argv[-1])
    fresh.end_turn()
    sys.exit()
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "session/prompt":
        open("HANDOFF.md", "w").write("By the agent")
    result = {"protocolVersion": 1, "stopReason": "end_turn"}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def cancel(activity):
    raise Cancelled


def first(updates, kind, condition=lambda update: True):
    return next(update for update in updates if isinstance(update, kind) and condition(update))


def another_instance_changing(home):
    return locks.changing(DataDir(locate(str(home.root))))


def test_sessions_are_listed_as_they_are_now(home, host):
    home.session("parent")
    child = home.session("child", parent="parent")
    before = ask(host, api.ListSessions())
    assert before.snapshot.home.root == home.root
    assert ids(before.snapshot.families.children("parent")) == ["child"]

    child.exchange("Again", "Done", usage(1, 1, 1))
    after = ask(host, api.ListSessions())
    assert after.serial > before.serial
    assert after.snapshot.families.children("parent")[0].summary.turns == 2
    assert after.snapshot.find("parent") is before.snapshot.find("parent")

    shutil.rmtree(child.directory)
    assert ids(ask(host, api.ListSessions(only_live=True)).snapshot.all) == ["parent"]
    assert snapshot_of(host).stats.total == 1


def test_a_session_is_read_searched_and_exported(home, host):
    writer = home.session("s", turns=2)
    long_text = "\n".join(f"line {number}" for number in range(5000))
    writer.exchange("Look", "Seen", usage(1, 2, 3), calls=[Call("read", {"path": "a"}, long_text)])
    key = key_of(writer)

    assert len(ask(host, api.ReadReport(key)).report.turns) == 3
    *_, view = host.query(api.ReadSession(key))
    assert view.complete
    (cut,) = [entry for entry in view.entries if entry.cut_lines]
    assert ask(host, api.ReadWholeEntry(key, cut)) == long_text

    (hits,) = host.query(api.Search(api.SearchWords("Prompt"), limit=1))
    assert (hits.session.id, len(hits.matches), hits.reached_limit) == ("s", 1, True)

    parts = list(host.query(api.Export(key, api.ExportFormat.JSONL)))
    assert len(b"".join(part.content for part in parts).splitlines()) == writer.seq + 1
    assert parts[-1].totals.dropped == 0
    assert "Prompt 1" in ask(host, api.DraftHandoff(key)).text


def test_a_long_answer_comes_whole_and_can_be_left_halfway(home, host):
    for number in range(50):
        home.session(f"s{number}")
    search = api.Search(api.SearchWords("Prompt"))
    with closing(host.query(search)) as unread:
        next(unread)
        assert len(list(host.query(search))) == 50
    assert ask(host, api.WeighBackups()) == 0


def test_calls_from_many_threads_get_their_own_answers(home, host):
    keys = [key_of(home.session(f"s{turns}", turns=turns)) for turns in range(1, 9)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda key: len(ask(host, api.ReadReport(key)).report.turns), keys)) == [*range(1, 9)]


def test_text_and_paths_that_are_not_unicode_do_no_harm(home, host):
    writer = home.session("s", title="Half \ud83d a pair")
    writer.exchange("Half \ud83d a prompt", "Much", usage(2**63 - 1, 2**63 - 1, 2**63 - 1))
    project = writer.directory.parent.rename(home.sessions / os.fsdecode(b"--caf\xe9--"))

    (session,) = snapshot_of(host).all
    assert session.key == str(project / "s")
    assert session.title == "Half \ufffd a pair"
    *_, view = host.query(api.ReadSession(session.key))
    assert any("a prompt" in entry.text for entry in view.entries)
    with pytest.raises(NotFound, match="caf\udce9"):
        ask(host, api.Diagnose(names=["caf\udce9"]))


def test_a_loose_log_is_read_and_not_changed(home, open_host, tmp_path):
    home.root = shutil.copy(home.session("s").path, tmp_path / "loose.jsonl.zstd")
    host = open_host()
    (session,) = snapshot_of(host).all
    assert "Prompt 1" in ask(host, api.DraftHandoff(session.key)).text
    with pytest.raises(Refused):
        carry_out(host, api.Delete(named("s")))


def test_pin_archive_restore_and_undo(home, host):
    home.session("a")
    home.session("b")
    assert ids(carry_out(host, api.Pin(named("b"))).done) == ["b"]
    assert snapshot_of(host).find("b").pinned

    archived = carry_out(host, api.Archive(api.Selection(filter="Title")))
    assert (ids(archived.done), ids(archived.skipped)) == (["a"], ["b"])
    assert snapshot_of(host).find("a").archived.entry.is_dir()

    assert carry_out(host, api.Restore(named("a"))).facts["left_behind"] == []
    assert not snapshot_of(host).archived
    carry_out(host, api.Undo())
    assert ids(snapshot_of(host).archived.values()) == ["a"]
    journal = ask(host, api.ReadJournal())
    assert [entry.action for entry in journal] == ["pin", "archive", "restore", "archive"]
    assert {entry.trigger for entry in journal} == {"key"}


def test_a_deletion_needs_a_yes_and_a_plan_serves_once(home, host):
    writer = home.session("s")
    proposal = host.prepare(api.Delete(named("s")))
    assert (proposal.consent, ids(proposal.preview.done)) == (api.Consent.REQUIRED, ["s"])
    with pytest.raises(Refused, match="needs a yes"):
        host.commit(proposal.id)
    with pytest.raises(NotFound):
        host.commit(proposal.id, consented=True)
    with pytest.raises(NotFound):
        host.commit(host.prepare(api.Delete(named("s")), dry_run=True).id, consented=True)
    assert writer.path.exists()

    assert carry_out(host, api.Delete(named("s"))).for_good
    assert not writer.directory.exists()


def test_a_plan_is_checked_again_at_its_commit(home, host):
    writer = home.session("s")
    proposal = host.prepare(api.Delete(named("s")))
    writer.exchange("One more", "Thing", usage(1, 1, 1))
    outcome = host.commit(proposal.id, consented=True)
    assert (outcome.done, ids(outcome.refusals)) == ([], ["s"])


def test_prune_takes_what_was_previewed_and_left_ticked(home, host):
    for name, age in (("old", 30 * DAY), ("older", 40 * DAY), ("new", DAY)):
        home.session(name, age=age)
    plans = ask(host, api.PlanCleanup(now=now(), with_records=True))
    assert ids(plans.previews[api.RULES].done) == ["old", "older"]
    outcome = carry_out(host, api.Prune(only=["old"]))
    assert (ids(outcome.done), outcome.facts["after"]["sessions"]) == (["old"], 2)


def test_a_move_is_proposed_made_and_undone(home, host, tmp_path):
    writer = home.session("s", cwd="C:\\Users\\我\\shop")
    original = writer.path.read_bytes()
    new = str(tmp_path.resolve())
    with pytest.raises(NotFound, match="is not a directory"):
        host.prepare(api.Move(f"{new}/nowhere", named("s")))
    proposal = host.prepare(api.Move(new, under="c:/users/我/shop/"))
    assert (proposal.consent, proposal.preview.done[0].facts["to"]) == (api.Consent.REVIEW, new)
    assert ids(host.commit(proposal.id).done) == ["s"]
    assert snapshot_of(host).find("s").header.cwd == new
    carry_out(host, api.Undo())
    assert (writer.path.read_bytes(), held_locks(home)) == (original, [])


def test_vacuum_and_purge(home, host):
    writer = vacuumable(home)
    size = writer.path.stat().st_size
    assert ids(carry_out(host, api.Vacuum(named("wordy"))).done) == ["wordy"]
    assert writer.path.stat().st_size < size <= ask(host, api.WeighBackups())
    carry_out(host, api.Purge())
    assert ask(host, api.WeighBackups()) == 0


def test_the_doctor_judges_and_repairs_for_a_named_release(home, host):
    log = home.session("s", format=0)
    log.event("permission/preset", {"preset": "read-only", "origin": "default"})
    log.backdate()
    today = ask(host, api.Diagnose())
    assert (today.release.name, today.findings, today.refused_later) == ("0.1.1", [], ["s"])
    assert [each.code for each in today.notices] == ["directory-gone"]
    upgrade = api.Diagnose(release="0.2.1")
    assert ids(carry_out(host, api.Repair(ask(host, upgrade).findings)).done) == ["s"]
    assert ask(host, upgrade).findings == []


def test_what_the_doctor_finds_can_be_handed_back_for_repair(home, host):
    writer = home.session("s", turns=3)
    writer.path.write_bytes(writer.path.read_bytes() + bytes(4096))
    writer.backdate()
    findings = ask(host, api.Diagnose()).findings
    assert ids(findings) == ["s"]
    assert ids(carry_out(host, api.Repair(findings)).done) == ["s"]
    assert ask(host, api.Diagnose(after_repair_of=findings)).findings == []


def test_a_setting_comes_with_its_consequences(home, host):
    home.session("old", age=30 * DAY)
    proposal = host.prepare(api.SetSetting("cleanup.auto", "true"))
    assert proposal.question == msg("Turn on automatic cleanup?")
    assert [ids(each.done) for each in proposal.consequences] == [[], ["old"]]
    (note,) = host.commit(proposal.id, consented=True).notes
    assert isinstance(note, Message)
    assert "auto = true" in home.config.read_text()


def test_handoffs_are_written_read_and_reopened(home, open_host, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    home.config.write_text(f"[dsh]\nprogram = {json.dumps(f'{sys.executable} {tmp_path / "agent.py"}')}")
    key = key_of(home.session("s", cwd=str(tmp_path)))
    host = open_host()

    path = carry_out(host, api.WriteHandoff(key, text="By hand")).done[0].facts["path"]
    assert ask(host, api.ReadHandoff(path)) == "By hand"
    carry_out(host, api.AskAgentForHandoff(key))
    assert ask(host, api.ReadHandoff(path)) == "By the agent"
    assert carry_out(host, api.Reopen(key, path)).done[0].facts["reopened"] == "fresh"


def test_discarding_or_closing_frees_what_was_prepared(home, host):
    vacuumable(home)
    before = contents(home)
    proposal = host.prepare(api.Vacuum(named("wordy")))
    assert held_locks(home) == ["owner.lock"]
    host.discard(proposal.id)
    assert (held_locks(home), contents(home)) == ([], before)
    with pytest.raises(NotFound):
        host.commit(proposal.id)

    proposal = host.prepare(api.Vacuum(named("wordy")))
    host.close()
    assert (held_locks(home), contents(home)) == ([], before)
    host.discard(proposal.id)
    with pytest.raises(Cancelled):
        host.commit(proposal.id)
    assert list(host.watch(NO_CLEANING)) == []


def test_a_read_only_host_rehearses_and_changes_nothing(home, open_host):
    home.session("old", age=30 * DAY)
    before = contents(home)
    host = open_host(read_only=True)
    assert host.read_only
    assert ids(host.prepare(api.Prune(), dry_run=True).preview.done) == ["old"]
    with pytest.raises(Refused, match="--read-only"):
        host.prepare(api.Prune())
    list(host.watch(api.Watch(cleaning=api.Cleaning.ALWAYS, once=True)))
    assert contents(home) == before


def test_failures_keep_their_class_and_their_message(home, host):
    key = key_of(home.session("s", cwd=None))
    with pytest.raises(BadUsage) as caught:
        host.prepare(api.Prune("nonsense"))
    assert caught.value.message == msg("there is no group {group}", group="nonsense")
    with pytest.raises(NotFound):
        ask(host, api.ReadReport("gone"))
    with pytest.raises(NoPlace):
        host.prepare(api.WriteHandoff(key))
    with pytest.raises(BadSettings):
        host.prepare(api.SetSetting("cleanup.auto", "perhaps"))
    shutil.rmtree(home.root)
    with pytest.raises(NoHome):
        snapshot_of(host)


def test_an_observer_is_told_of_progress_and_can_cancel(home, host):
    vacuumable(home)
    before = contents(home)
    told = []
    ask(host, api.Diagnose(), told.append)
    assert msg("Checking every row") in [activity.doing for activity in told]
    assert all(0 <= activity.share <= 1 for activity in told)

    with pytest.raises(Cancelled):
        ask(host, api.Diagnose(), cancel)
    with pytest.raises(Cancelled):
        host.prepare(api.Vacuum(named("wordy")), cancel)
    assert held_locks(home) == []

    proposal = host.prepare(api.Archive(named("wordy")))
    with another_instance_changing(home), pytest.raises(Cancelled):
        host.commit(proposal.id, cancel)
    assert contents(home) == before


def test_closing_cancels_a_commit_that_waits(home, host):
    writer = home.session("s")
    proposal = host.prepare(api.Archive(named("s")))
    told = []
    with another_instance_changing(home), ThreadPoolExecutor(1) as pool:
        commit = pool.submit(host.commit, proposal.id, told.append)
        eventually(lambda: told)
        host.close()
        assert isinstance(commit.exception(), Cancelled)
    assert writer.path.exists()


def test_a_watch_follows_the_home_until_the_host_is_closed(home, host):
    writer = home.session("s")
    updates = host.watch(NO_CLEANING)
    assert isinstance(next(updates), api.SessionsChanged)
    assert first(updates, api.StatusChanged).status.auto is api.AutoStatus.OFF

    writer.clock = now() + 1000
    writer.start_turn("Again")
    writer.end_turn("error", "SERVER", "Out of order")
    first(updates, api.SessionsChanged, lambda update: update.inventory.snapshot.find("s").rows >= writer.seq)
    assert first(updates, api.AlertRaised).alert.session.id == "s"

    with ThreadPoolExecutor(1) as pool:
        rest = pool.submit(list, updates)
        host.close()
        assert rest.exception(timeout=20) is None


def test_a_watch_cleans_up_until_it_is_closed(home, host):
    home.session("old", age=30 * DAY)
    with closing(host.watch(api.Watch(cleaning=api.Cleaning.ALWAYS, as_service=True))) as updates:
        assert ids(first(updates, api.Cleaned).outcome.done) == ["old"]
        assert "auto.lock" in held_locks(home)
    eventually(lambda: not held_locks(home))
    assert snapshot_of(host).stats.archived == 1
