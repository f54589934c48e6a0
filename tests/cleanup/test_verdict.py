"""The doctor's verdict by release, and the repairs that follow from it."""

import shutil

import pytest

from dsh_tui.dsh.admission import mending
from dsh_tui.dsh.admission.substance import Loss, Substance
from tests.cleanup import damage, refusals
from tests.cleanup.furnishing import add_records, configure, held, ids, record_path, rows_of, running_dsh, tree
from tests.cleanup.refusals import SPENT, build

UPGRADE = ("doctor", "--release", "0.2.1")


def codes(value):
    return [each["code"] for each in value["findings"]]


def said(log):
    messages = [row["data"].get("message", row["data"]) for row in rows_of(log.path) if "surfaceOp" in row]
    return [block["text"] for each in messages for block in each["content"] if block["type"] == "text"]


@pytest.mark.parametrize(("fault", "code", "log_format"), refusals.CASES)
def test_a_refused_log_is_named_mended_and_can_be_had_back(home, fault, code, log_format):
    log = build(home, "s", fault, log_format)
    before = tree(home.sessions)
    words = said(log)
    tokens = home.listed()["s"]["tokens"]
    assert code in codes(home.json(*UPGRADE, status=1))
    assert ids(home.json(*UPGRADE, "--repair", "--dry-run", status=1)["done"]) == ["s"]
    assert tree(home.sessions) == before

    value = home.json(*UPGRADE, "--repair")
    assert (ids(value["done"]), value["findings"]) == (["s"], [])
    assert [each for each in said(log) if each in words] == words
    assert home.listed()["s"]["tokens"] == tokens
    home.json("undo")
    assert tree(home.sessions).items() >= before.items()


@pytest.mark.parametrize("fault", [refusals.step_after_its_turn, refusals.command_never_run, refusals.repeated_call_id])
def test_an_edit_or_a_muted_row_moves_no_seq(home, fault):
    log = build(home, "s", fault, 4)
    before = [(row["seq"], row["time"]) for row in rows_of(log.path)[1:]]
    home.json("doctor", "--repair")
    assert [(row["seq"], row["time"]) for row in rows_of(log.path)[1:]] == before


def test_one_repair_deals_with_every_fault_of_a_log(home):
    log = build(home, "s", refusals.unanswered_call, 4)
    refusals.unknown_event(log)
    refusals.repeated_call_id(log)
    log.compact("All so far", 100, SPENT)
    log.flush()
    damage.zeros_after(log.path)
    found = codes(home.json("doctor", status=1))
    assert found[0] == "zeros" and {"unanswered-call", "unknown-events", "repeated-call-id"} <= set(found)
    value = home.json("doctor", "--repair")
    assert (ids(value["done"]), value["skipped"], value["findings"]) == (["s"], [], [])


def test_what_only_a_later_release_refuses_is_one_line_and_is_left_alone(home):
    for name in "abcdefg":
        build(home, name, refusals.old_descriptor, 0, cwd=str(home.root))
    before = tree(home.sessions)
    assert home.run("doctor")[:2] == (
        0,
        "Judged by DSH 0.1.1, going by the format of the logs.\n"
        "DSH 0.2.1 would refuse 7 sessions: dsh-tui doctor --release 0.2.1\n"
        "No fault found.\n",
    )
    assert home.json("doctor", "--repair")["done"] == []
    assert tree(home.sessions) == before

    status, out, _ = home.run(*UPGRADE)
    assert (status, out.count("Stops"), out.count("--release 0.2.1 --repair")) == (1, 1, 1)
    assert "Stops 7 sessions" in out and "and 2 more" in out and "plugin" not in out
    assert ids(home.json(*UPGRADE, status=1)["findings"]) == list("abcdefg")
    assert ids(home.json(*UPGRADE, "c", "--repair")["done"]) == ["c"]
    assert home.json("doctor")["refused_later"] == list("abdefg")


def test_the_release_is_the_newest_that_the_home_is_known_to_use(home):
    def judge():
        return tuple(home.json("doctor")["release"].values())

    assert judge() == ("0.2.1", "nothing")
    home.session("old", format=0)
    assert judge() == ("0.1.1", "logs")
    with running_dsh(home, "0.1.5-rc.1"):
        assert judge() == ("0.1.5-rc.1", "running")
    program = home.root.parent / "release-0.1.5-rc.1" / "dsh"
    program.chmod(0o700)
    home.json("config", "dsh.program", program)
    assert judge() == ("0.1.5-rc.1", "installed")
    home.session("new", format=4)
    assert judge() == ("0.2.1", "logs")


def test_an_earlier_release_cannot_read_a_later_format(home):
    home.session("s", format=4)
    (finding,) = home.json("doctor", "--release", "0.1.5", status=1)["findings"]
    assert finding["cause"] == "DSH 0.1.5 cannot read format 4"


def test_a_release_beyond_our_rules_may_know_more_events(home):
    build(home, "s", refusals.unknown_event, 4)
    status, out, _ = home.run("doctor", "--release", "0.3.0")
    assert status == 0 and "The latest rules that we know are those of 0.2.1" in out


@pytest.mark.parametrize("typed", ["new", "2", "0.2.1 --repair"])
def test_a_release_that_is_no_version_is_refused(home, typed):
    status, _, err = home.run("doctor", "--release", typed)
    assert status == 2 and "is not a release of DSH" in err


@pytest.mark.parametrize("log_format", refusals.EVERY_FORMAT)
@pytest.mark.parametrize("outcome", ["error", "completed"])
def test_half_a_character_is_replaced_only_where_it_wedges_the_session(home, log_format, outcome):
    log = home.session("s", format=log_format)
    refusals.half_an_emoji(log, outcome)
    is_wedged = outcome == "error"
    assert ids(home.json("doctor", "--repair")["done"]) == (["s"] if is_wedged else [])
    assert ("Welcome \ufffd" in str(rows_of(log.path))) == is_wedged


def result_of_no_call(log):
    log.start_turn("Go on")
    source = {"kind": "tool", "callId": "nobody"}
    message = {"id": "odd", "role": "tool", "source": source, "toolCallId": "nobody"}
    message["content"] = [{"type": "text", "text": "Found it"}]
    log.event("tool/result", {"turn": log.turn, "step": log.step, "message": message}, surfaceOp="append")
    log.end_step()
    log.end_turn()


@pytest.mark.parametrize(("fix", "turns_left"), [("drop-events", 4), ("cut-turns", 1)])
def test_where_nothing_lossless_exists_each_choice_says_what_it_loses(home, fix, turns_left):
    build(home, "s", result_of_no_call, 4)
    value = home.json("doctor", "--repair", status=1)
    (finding,) = value["findings"]
    dropping, cutting, aside = finding["fixes"]
    assert value["done"] == [] and aside["name"] == "set-aside"
    assert "prompts: 0, answers: 0, tool results: 1" in dropping["text"] and cutting["lost_turns"] == 3
    assert home.json("doctor", "s", "--fix", fix)["findings"] == []
    assert home.listed()["s"]["turns"] == turns_left


def test_a_repair_that_fails_its_proof_replaces_nothing(home, monkeypatch):
    def careless(header, rows):
        next(row for row in rows if row["type"] == "user/message")["data"]["content"][0]["text"] = "Other words"

    build(home, "s", refusals.unknown_event, 4)
    before = tree(home.sessions)
    monkeypatch.setattr(mending, "renumber", careless)
    assert home.json("doctor", "--repair", status=1)["done"] == []
    assert tree(home.sessions) == before


def test_the_proof_sees_a_hidden_answer_and_a_changed_count(home):
    log = home.session("s")
    original = Substance(rows_of(log.path)[1:])
    rows = rows_of(log.path)[1:]
    answer = next(row for row in rows if row["type"] == "assistant/message")
    hiding = {"op": "replace", "startSeq": answer["seq"], "endSeq": answer["seq"]}
    cover = {"type": "system/message", "seq": len(rows), "data": {}, "surfaceOp": hiding}
    assert original.lost_in(Substance([*rows, cover])) == Loss(answers=1)
    answer["data"]["usage"]["outputTokens"] += 1
    assert original.lost_in(Substance(rows)) == Loss(alters_tokens=True)


def test_a_session_in_use_is_not_mended(home):
    log = build(home, "s", refusals.unknown_event, 4)
    with held(log):
        value = home.json("doctor", "--repair", status=1)
    assert (value["done"], ids(value["skipped"])) == ([], ["s"])


def test_a_parent_must_agree_with_its_subagents_to_be_converted(home):
    parent = home.session("s", format=3)
    child = home.session("child", parent="s", format=3, title="Review")
    entry = {"version": 0, "childId": "child", "childCreatedAt": child.created, "mode": "continuable"}
    parent.event("subagent/catalog", entry | {"label": "Another label"})
    parent.backdate()
    assert codes(home.json(*UPGRADE, status=1)) == ["subagent-catalog"]
    home.json(*UPGRADE, "--repair")
    assert rows_of(parent.path)[-1]["data"] == entry | {"label": "Review"}


def test_a_directory_that_is_gone_and_a_record_without_a_log_are_noted(home, tmp_path):
    configure(home, live_window="0s")
    home.session("here", cwd=str(tmp_path))
    home.session("moved", cwd=str(tmp_path / "old name"))
    shutil.rmtree(home.session("vanished", cwd=str(tmp_path)).directory)
    add_records(home, "here", "vanished")
    value = home.json("doctor")
    noted = [(each["id"], each["code"]) for each in value["notices"]]
    assert (value["findings"], noted) == ([], [("moved", "directory-gone"), ("vanished", "log-gone")])
    assert f"dsh-tui move --from '{tmp_path}/old name' --to DIR" in home.run("doctor")[1]
    assert record_path(home, "vanished").exists()


def test_a_directory_of_another_system_stops_the_session(home):
    home.session("s", cwd="C:\\code\\shop")
    (finding,) = home.json("doctor", status=1)["findings"]
    assert finding["code"] == "foreign-directory" and "dsh-tui move --from" in finding["remedy"]
