"""The real DSH resumes a moved session in its new directory, and lists it there."""

import json
from pathlib import Path

import driver

from tests.cleanup.furnishing import read_json, record_path, rows_of
from tests.reading.logs import append, frame

OLDEST = driver.RELEASES[0]
LATEST = driver.RELEASES[-1]


def file_read_by(web, home, session_id):
    """What the session finds under a relative name."""
    turns = home.listed()[session_id]["turns"]
    where = driver.Call("read", {"file_path": "where.txt"})
    web.prompt(session_id, "Where are we?", driver.Reply(calls=(where,)), driver.Reply("Here."))
    driver.until(lambda: (each := home.listed()[session_id])["turns"] > turns and each["state"] == "idle")
    return json.dumps(web.mock.last_request[session_id]["messages"][-1], ensure_ascii=False)


def change_directory(log, directory):
    """DSH writes this row for a subagent and for a `cd`, and it outranks the header."""
    last = rows_of(log)[-1]
    row = {"type": "working-directory/change", "seq": last["seq"] + 1, "time": last["time"]}
    append(log, frame(json.dumps(row | {"data": {"cwd": str(directory)}}).encode() + b"\n"))


def listed_by(web, session_id):
    (item,) = (each for each in web.call("session/list")["items"] if each["sessionId"] == session_id)
    return item["cwd"], item["projections"]["values"]["title"]


def test_the_newest_format_leaves_a_directory_that_still_exists(home, tmp_path):
    old, new = (tmp_path.resolve() / name for name in ("shop", "商店"))
    for directory in (old, new):
        directory.mkdir()
        (directory / "where.txt").write_text(f"<{directory}>")
    with driver.web(LATEST, home.root) as web:
        session_id = web.create(old)
        web.prompt(session_id, "Hello", driver.Reply("Hi."))
        driver.until(lambda: home.listed().get(session_id, {}).get("state") == "idle")
        driver.until(lambda: read_json(record_path(home, session_id))["record"]["rows"]["title"]["val"])  # it lags
    title = home.listed()[session_id]["title"]
    change_directory(Path(home.listed()[session_id]["path"]), old)

    home.json("move", session_id, "--to", new)
    with driver.web(LATEST, home.root) as web:
        assert listed_by(web, session_id) == (str(new), title)
        workspace = web.call("workspace/create", path=str(new))
        assert (workspace["created"], workspace["workspace"]["sessionIds"]) == (False, [session_id])
        assert f"<{new}>" in file_read_by(web, home, session_id)

    home.json("undo")
    with driver.web(LATEST, home.root) as web:
        assert web.call("workspace/create", path=str(old))["workspace"]["sessionIds"] == [session_id]
        assert f"<{old}>" in file_read_by(web, home, session_id)


def test_format_0_follows_a_renamed_folder(home, tmp_path):
    old, new = (tmp_path.resolve() / name for name in ("before", "after"))
    ((session_id, facts),) = driver.record(OLDEST, home.root, "chat", workspaces=old).items()
    old.rename(new)
    home.json("move", "--from", old, "--to", new)
    sent = tmp_path / "sent.json"
    for release in (OLDEST, LATEST):
        verdict = driver.resume(release, home.root, session_id, dump=sent)
        assert verdict["ok"], verdict["error"]
    assert facts["cwd"].replace(str(old), str(new)) in sent.read_text()  # only the latest tells the model
