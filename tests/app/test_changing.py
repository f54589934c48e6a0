import os

import pytest

from dsh_tui.demo.writer import usage
from dsh_tui.display.actions import ACTIONS
from dsh_tui.units import DAY, HOUR
from tests.cleanup.furnishing import add_records, record_path, shared_rows


def files_of(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_archive_restore_and_undo(home, app_on):
    home.session("a", title="Parent")
    home.session("b", parent="a")
    before = files_of(home.sessions)

    async def journey(user):
        await user.press("a")
        await user.see("Archived 2 sessions", "To undo, press u", "Sessions · 0")
        await user.press("4")
        await user.see("Parent", "by hand")
        await user.press("r")
        await user.see("Restored 2 sessions")
        assert files_of(home.sessions) == before
        await user.press("u")
        await user.see("Archived 2 sessions", "0 in DSH")
        await user.press("5")
        await user.see("undone", "undoes entry 2")

    app_on(journey)


def test_marks_that_the_filter_hides_count_and_a_bulk_change_asks(home, app_on):
    for name in "abc":
        home.session(name, age=HOUR * (1 + "abc".index(name)))

    async def journey(user):
        await user.type("  /of c")
        await user.press("enter")
        await user.see("2 marked")
        await user.press("a")
        await user.see("Archive 2 sessions", "Title of a", "Title of b")
        await user.answer("y")
        await user.see("Archived 2 sessions")
        await user.lose_sight_of("marked")

    app_on(journey)
    assert list(home.listed()) == ["c"]


@pytest.mark.parametrize("key", ["D", "enter", "escape"])
def test_a_doubled_key_or_enter_never_deletes(home, app_on, key):
    home.session("a")

    async def journey(user):
        await user.press("D")
        await user.see("There is no way back", "Title of a")
        await user.answer(key)
        await user.press("escape")
        await user.finish()

    app_on(journey)
    assert list(home.listed()) == ["a"]


def test_delete_acts_on_what_was_shown(home, app_on):
    home.session("a", age=HOUR)
    writer = home.session("b")

    async def journey(user):
        await user.press("*", "D")
        await user.see("Delete 2 sessions")
        writer.exchange("One more", "Done", usage(1, 0, 1))
        await user.answer("y")
        await user.see("Deleted 1 session", "written to since")

    app_on(journey)
    assert list(home.listed()) == ["b"]


def test_in_the_detail_keys_act_on_the_session_shown_and_stop_when_it_goes(home, app_on):
    for name in "abc":
        home.session(name, age=HOUR * (1 + "abc".index(name)))

    async def journey(user):
        await user.press("space", "enter", "a")
        await user.see("Title of b", "Archived 1 session", "1 marked")

    app_on(journey)
    assert list(home.listed("--archived")) == ["b"]


def test_a_refused_key_says_why(home, app_on, hold):
    home.session("a", age=HOUR)
    hold(home.session("b"))

    async def journey(user):
        await user.press("p")
        await user.see("★ Title of a")
        await user.press("a")
        await user.see("pinned; unpin it first")
        await user.press("j", "D")
        await user.see("in use by process")

    app_on(journey)
    assert len(home.listed()) == 2


def test_read_only_removes_every_changing_action(home, app_on):
    home.session("a", age=30 * DAY)
    home.config.write_text("[cleanup]\nauto = true\nauto_vacuum = true\n")
    before = files_of(home.root), home.config.read_text()

    async def journey(user):
        assert "read-only" in user.text and "archive " not in user.text.splitlines()[-1]
        for view in ("1", "3", "h", "d", ","):
            await user.press(
                "1", view, "T", "enter", *(each.keys.split()[0] for each in ACTIONS.values() if each.changes)
            )
            await user.see("Nothing can be changed with --read-only")
        await user.finish()

    app_on(journey, read_only=True)
    assert (files_of(home.root), home.config.read_text()) == before


def test_the_plan_shows_what_goes_and_stays_and_rows_can_be_unticked(home, app_on):
    for name, days in (("oldest", 30), ("older", 20), ("kept", 10), ("young", 1)):
        home.session(name, age=days * DAY)
    home.run("pin", "kept")

    async def journey(user):
        await user.press("3")
        await user.see("4 → 2 sessions", "idle for 30d (main_idle)", "stays Title of kept pinned")
        await user.press("space")
        await user.see("4 → 3 sessions")
        await user.press("x")
        await user.answer("y")
        await user.see("Archived 1 session", "3 → 3 sessions")

    app_on(journey)
    assert list(home.listed("--archived")) == ["older"]


def test_automatic_mode_is_one_key_and_its_batch_is_undone_from_the_log(home, app_on):
    home.session("stale", age=30 * DAY)

    async def journey(user):
        await user.press("A")
        await user.see("Turn on automatic cleanup?", "Title of stale")
        await user.answer("y")
        await user.see("auto: on", "Automatic cleanup: Archived 1 session")
        await user.press("u")
        await user.see("no change of yours to undo")
        await user.press("5")
        await user.see("idle for 30d")
        await user.press("u")
        await user.see("Restored 1 session")

    app_on(journey)
    assert "auto = true" in home.config.read_text() and list(home.listed()) == ["stale"]


def test_vacuum_previews_keeps_a_backup_and_purges_on_one_key(home, app_on):
    log = home.session("a", turns=40, format=0).path
    size = log.stat().st_size

    async def journey(user):
        await user.press("v")
        await user.see("Vacuum 1 session", "rows")
        await user.answer("escape")
        await user.finish()
        assert log.stat().st_size == size and not list(home.root.glob("dsh-tui/work/*"))
        await user.press("v")
        await user.answer("y")
        await user.see("not free until you purge them: press X")
        assert log.stat().st_size < size / 2
        await user.press("X")
        await user.answer("y")
        await user.see("Purged 1 backup")

    app_on(journey)
    assert not list(home.root.rglob("*.orig"))


def test_the_doctor_checks_an_upgrade_and_repairs_for_it(home, app_on, tmp_path):
    log = home.session("a", format=0, cwd=str(tmp_path))
    log.event("permission/preset", {"preset": "read-only", "origin": "default"})
    log.backdate()

    async def journey(user):
        await user.press("d")
        await user.see("No fault found", "Judged by DSH 0.1.1", "DSH 0.2.1 would refuse 1 session")
        await user.finish()
        await user.press("enter")
        await user.see("permission/preset.origin", "lossless", "1 fault found")
        await user.finish()
        await user.press("x")
        await user.answer("y")
        await user.see("No fault found", "Judged by DSH 0.2.1")

    app_on(journey)
    assert home.json("doctor", "--release", "0.2.1")["findings"] == []


def test_the_doctor_is_reached_from_a_flagged_session_and_repairs_it(home, app_on):
    with home.session("a").path.open("ab") as log:
        log.write(bytes(300))

    async def journey(user):
        await user.see("! Title of a", "d doctor")
        await user.press("d")
        await user.see("only zeros follow the last frame", "lossless")
        await user.finish()
        await user.press("x")
        await user.answer("y")
        await user.see("No fault found")

    app_on(journey)
    assert home.listed()["a"]["problems"] == []


def test_a_handoff_is_previewed_copied_and_written_without_losing_the_old_file(home, app_on, tmp_path):
    home.session("a", cwd=str(tmp_path))
    (tmp_path / "HANDOFF.md").write_text("mine")

    async def journey(user):
        await user.press("h")
        await user.see("Prompt 1", "not written yet")
        await user.press("y")
        assert "Prompt 1" in user.app.clipboard
        await user.press("enter")
        await user.see("The earlier file is kept")
        await user.press("O")
        await user.see("unattended")
        await user.answer("c")
        await user.until(lambda: "It is the handoff of session a" in user.app.clipboard)

    app_on(journey, (120, 40))
    assert sorted(path.read_text()[:4] for path in tmp_path.glob("HANDOFF*")) == ["# Ha", "mine"]


def test_when_the_agent_cannot_be_reached_the_logs_version_is_offered(home, app_on, tmp_path):
    home.session("a", cwd=str(tmp_path))
    home.config.write_text('[dsh]\nprogram = "no-such-dsh"\n')

    async def journey(user):
        await user.press("h")
        await user.see("not written yet")
        await user.press("B")
        await user.see("spends tokens")
        await user.answer("y")
        await user.see("DSH was not found")
        await user.answer("y")
        await user.finish()

    app_on(journey)
    assert "Prompt 1" in (tmp_path / "HANDOFF.md").read_text()


def test_export_asks_for_a_file(home, app_on, tmp_path, monkeypatch):
    home.session("a")
    monkeypatch.chdir(tmp_path)

    async def journey(user):
        await user.press("e", "enter")
        await user.see("Wrote")

    app_on(journey)
    assert "Answer 1" in (tmp_path / "a.md").read_text()


@pytest.mark.parametrize(("answer", "back"), [("y", ["a", "b"]), ("w", ["a"])])
def test_a_restore_offers_the_subagents_that_went_earlier(home, app_on, answer, back):
    home.session("a", title="Parent")
    home.session("b", parent="a")
    assert [home.run("archive", name)[0] for name in "ba"] == [0, 0]

    async def journey(user):
        await user.press("4", "r")
        await user.see("1 subagent of it went to the archive earlier")
        await user.answer(answer)
        await user.see(f"{len(back)} in DSH")
        await user.finish()

    app_on(journey)
    assert sorted(home.listed()) == back


def test_the_records_group_removes_only_records_without_a_session(home, app_on):
    home.session("a")
    add_records(home, "a", "gone")
    for path in (record_path(home, "a"), record_path(home, "gone")):
        os.utime(path, (0, 0))

    async def journey(user):
        await user.press("3", "[")
        await user.see("1 record to remove")
        await user.press("x")
        await user.answer("y")
        await user.see("Each of DSH's cache records has its session")
        await user.finish()

    app_on(journey)
    assert list(shared_rows(home)) == ["a"]
    assert record_path(home, "a").exists() and not record_path(home, "gone").exists()


def test_a_paused_list_shows_the_users_own_change_and_the_footer_follows_the_question(home, app_on):
    home.session("a", age=HOUR)
    home.session("b")

    async def journey(user):
        await user.press("P", "D")
        await user.see("There is no way back", "esc cancel")
        await user.answer("y")
        await user.see("Sessions · 1 · by activity · paused", "/ filter")
        await user.pilot.resize_terminal(160, 48)
        await user.lose_sight_of("enter open")

    app_on(journey)
