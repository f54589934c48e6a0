"""Archive, restore and delete, judged by the real DSH."""

import contextlib
import functools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import driver
import pytest
from driver import until

from dsh_tui.cleanup import by_hand
from tests.cleanup.furnishing import WORKSPACES, configure, executor_of, ids, read_json, reasons, tree

LATEST = driver.RELEASES[-1]
each_format = pytest.mark.parametrize("release", ["0.1.1rc1", "0.1.5rc1", LATEST])
each_web = pytest.mark.parametrize("release", ["0.1.5rc1", LATEST])


def verdict(release, home, session_id):
    answer = driver.resume(release, home.root, session_id)
    assert answer["ok"], answer["error"]
    return answer["messages_sha256"], answer["stats"]


def listing(web):
    items = web.call("session/list")["items"]
    return {item["sessionId"]: (item.get("projections") or {}).get("values", {}).get("title") for item in items}


def hidden(home):
    return read_json(home.root / WORKSPACES)["global"]["archivedSessionIds"]


def members(home):
    (workspace,) = read_json(home.root / WORKSPACES)["tables"]["workspaces"].values()
    return workspace["sessionIds"]


def talk(web, home, project, prompt):
    session_id = web.create(project)
    web.prompt(session_id, prompt)
    until(lambda: home.listed().get(session_id, {}).get("state") == "idle")
    return session_id


@each_format
def test_a_family_comes_back_as_it_went_and_the_rest_resumes_meanwhile(recorded, home_at, release):
    root, ledger = recorded(release, "chat", "subagents")
    home, (other, parent, *children) = home_at(root), ledger
    files, expected = tree(home.sessions), {each: verdict(release, home, each) for each in (other, parent)}

    assert ids(home.json("archive", parent)["done"]) == sorted([parent, *children])
    assert not driver.resume(release, root, parent)["ok"]
    assert verdict(release, home, other) == expected[other]

    home.json("restore", parent)
    assert tree(home.sessions) == files
    home.json("delete", other, "--yes")
    assert verdict(release, home, parent) == expected[parent]


@each_format
def test_a_session_that_dsh_has_loaded_is_protected(home, release):
    configure(home, main_idle="0s", live_window="0s")
    lockless = release == "0.1.1rc1"
    with driver.live(release, home.root, idle=True) as live:
        (session_id,) = live.ids
        until(lambda: home.listed().get(session_id, {}).get("state") == "idle")
        pruned = home.json("prune")
        assert pruned["done"] == []
        assert f"process {live.pid}" in reasons(pruned)[session_id]
        assert ("possibly" in reasons(pruned)[session_id]) == lockless
        for words in (("delete", "--yes"), ("vacuum",)):
            assert "in use" in reasons(home.json(*words, session_id, status=3))[session_id]
        if lockless:
            assert "next prompt fails" in home.json("archive", session_id)["notes"][0]
            home.json("undo")
        else:
            assert "in use" in reasons(home.json("archive", session_id, status=3))[session_id]
    assert ids(home.json("prune")["done"]) == [session_id]


@each_web
def test_dsh_web_follows_archive_restore_and_delete(home, tmp_path, monkeypatch, release):
    with driver.web(release, home.root) as web:
        kept, archived, doomed = (talk(web, home, tmp_path, f"Task number {number}") for number in range(3))
    order = members(home)

    with driver.web(release, home.root) as web:
        titles = listing(web)
        assert all(titles.values())
        monkeypatch.setenv("DSH_TUI_WEB_URL", web.url)
        outcome = home.json("archive", archived)
        can_unhide = release == LATEST
        assert any("Reload" in note for note in outcome["notes"]) != can_unhide
        deleted = home.json("delete", doomed, "--yes")
        assert (deleted["detached"], deleted["files"], deleted["pending"]) == (True, 1, 1)
        assert hidden(home) == [archived] * can_unhide + [doomed]
        assert listing(web) == {kept: titles[kept]}

        home.json("restore", archived)
        assert hidden(home) == [doomed]
        assert listing(web) == {each: titles[each] for each in (kept, archived)}
        web.prompt(archived, "Go on.")
        until(lambda: home.listed()[archived]["turns"] == 2)
    assert web.url.partition("token=")[2].encode() not in b"".join(tree(home.root / "dsh-tui").values())

    monkeypatch.delenv("DSH_TUI_WEB_URL")
    home.json("pin", kept)  # any change completes the edits that waited
    assert hidden(home) == []
    assert sorted(members(home)) == sorted(each for each in order if each != doomed)


def test_a_restore_gives_back_the_title_and_the_place_that_dsh_dropped(home, tmp_path):
    with driver.web(LATEST, home.root) as web:
        first = talk(web, home, tmp_path, "The first task")
        title = until(lambda: listing(web)[first])
    home.json("archive", first)
    with driver.web(LATEST, home.root) as web:
        second = talk(web, home, tmp_path, "The second task")
    assert members(home) == [second]

    assert home.json("restore", first)["pending"] == 0
    with driver.web(LATEST, home.root) as web:
        assert listing(web)[first] == title
        assert first in web.call("workspace/create", path=str(tmp_path))["workspace"]["sessionIds"]


def test_moving_sessions_while_dsh_opens_them_loses_no_turn(recorded, home_at):
    root, ledger = recorded(LATEST, "chat", "unicode")
    home, stop, moves = home_at(root), threading.Event(), []
    executor, turns = executor_of(home), {key: each["turns"] + 1 for key, each in home.listed().items()}

    def shuttle():
        while not stop.is_set():
            for planner in (by_hand.plan_archive, by_hand.plan_restore):
                guards = executor.guards()
                moves.extend(executor.run(planner(guards, guards.everything.all), "command").done)
            time.sleep(0.01 * len(moves))  # ever longer, so that DSH wins in the end

    def accepts(session_id):
        with contextlib.suppress(RuntimeError):
            web.prompt(session_id, "Go on.")
            return True

    with driver.web(LATEST, root) as web, ThreadPoolExecutor() as pool:
        shuttling = pool.submit(shuttle)
        try:
            for session_id in ledger:
                until(functools.partial(accepts, session_id))
        finally:
            stop.set()
        shuttling.result()
        home.json("restore", *ledger)
        until(lambda: {key: each["turns"] for key, each in home.listed().items()} == turns)
    assert moves and home.listed("--archived") == {}
    assert home.json("doctor")["findings"] == []
