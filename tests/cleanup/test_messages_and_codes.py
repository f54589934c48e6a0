"""Reasons are data: they can be translated from the journal, and told apart without reading them."""

import errno
import json
from pathlib import Path

import msgspec
import pytest

from dsh_tui import system
from dsh_tui.changes.journal import Entry
from dsh_tui.changes.plan import Outcome, Skip, SkipCode, Subject
from dsh_tui.cleanup import by_hand
from dsh_tui.doctor.diagnose import diagnose
from dsh_tui.doctor.findings import Finding
from dsh_tui.doctor.release import Release
from dsh_tui.messages import Message, msg
from tests.cleanup.furnishing import executor_of

IDLE = msg("idle for {age} ({rule})", age="8d", rule="main_idle")


def plan_archive(executor, *names):
    return by_hand.plan_archive(executor.guards(), [executor.catalog.snapshot.find(name) for name in names])


def test_the_journal_keeps_english_in_its_fields_and_gives_back_messages(home):
    executor = executor_of(home)
    refusal = msg("its subagent {id}: {reason}", id="c", reason=msg("pinned"))
    error = msg("cancelled")
    done = [Subject("a", reason=IDLE)]
    executor.note(Entry("archive", "key", "error", done=done, skipped=[Skip("b", refusal)], error=error))

    stored = json.loads(executor.data_dir.journal.read_bytes())
    assert stored["done"] == [{"id": "a", "reason": "idle for 8d (main_idle)"}]
    assert stored["skipped"] == [{"id": "b", "reason": "its subagent c: pinned"}]
    assert stored["error"] == "cancelled"
    (entry,) = executor.journal.entries()
    assert (entry.done[0].reason, entry.skipped[0].reason, entry.error) == (IDLE, refusal, error)


def test_a_message_is_stored_once_however_many_share_it(home):
    executor = executor_of(home)
    executor.note(Entry("archive", "timer", "done", done=[Subject(str(n), reason=IDLE) for n in range(100)]))
    assert executor.data_dir.journal.read_text().count(IDLE.template) == 1


@pytest.mark.parametrize("messages", ["nonsense", [{"template": "{missing}"}], [{"template": "{"}]])
def test_a_message_that_cannot_be_used_leaves_the_english(home, messages):
    executor = executor_of(home)
    executor.note(Entry("archive", "key", "done", done=[Subject("a", reason=IDLE)]))
    path = executor.data_dir.journal
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"messages": messages}) + "\n")
    assert executor.journal.entries()[0].reason == str(IDLE)


def test_a_deletion_takes_the_title_from_the_journal_and_leaves_the_messages(home):
    home.session("doomed")
    home.json("archive", "doomed")
    home.json("delete", "doomed", "--yes")
    executor = executor_of(home)
    assert "Title of doomed" not in executor.data_dir.journal.read_text()
    assert [entry.reason for entry in executor.journal.entries()] == [msg("by hand")] * 2


def test_another_disk_has_its_code_when_planned_even_for_a_subagent(home, monkeypatch):
    home.session("parent")
    home.session("child", parent="parent", cwd="/elsewhere")
    monkeypatch.setattr(system, "rename_scope", lambda path: "elsewhere" in str(path))
    (skip,) = plan_archive(executor_of(home), "parent").skipped
    assert skip.code is SkipCode.OTHER_DISK
    assert str(skip.reason).startswith("its subagent child: ")


def test_another_disk_has_its_code_when_only_the_move_shows_it(home, monkeypatch):
    def across_devices(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    home.session("afar")
    executor = executor_of(home)
    monkeypatch.setattr(Path, "rename", across_devices)
    (skip,) = executor.run(plan_archive(executor, "afar"), "key").skipped
    assert skip.code is SkipCode.OTHER_DISK


def test_an_outcome_is_grouped_as_what_really_went(home):
    for name in ("parent", "single", "pinned-meanwhile"):
        home.session(name)
    home.session("child", parent="parent")
    executor = executor_of(home)
    plan = plan_archive(executor, "pinned-meanwhile", "single", "parent")
    home.json("pin", "pinned-meanwhile")
    outcome = executor.run(plan, "key")
    assert [[each.id for each in group] for group in outcome.groups] == [["parent", "child"], ["single"]]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(outcome), type=Outcome) == outcome


def test_a_finding_can_cross_a_pipe(home):
    writer = home.session("emptied")
    writer.path.write_bytes(b"")
    executor = executor_of(home)
    (finding,) = diagnose(executor.catalog.snapshot, executor.data_dir, Release()).findings
    assert finding.directory == str(writer.directory)
    assert isinstance(finding.remedy, Message)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(finding), type=Finding) == finding
