"""Logs in which the last word is not the user's wish: rewinds, notices, bridges, queues and greetings."""

import pytest

from dsh_tui.demo.writer import Call
from dsh_tui.handoff import agent
from tests.handoff.test_handoff_document import SPENT, bash, handoff, section


def message(text, **source):
    return {"role": "user", "content": [{"type": "text", "text": text}], "source": source or {"kind": "user"}}


def woken(log, text, answer, **source):
    log.turn, log.step = log.turn + 1, 0
    log.event("turn/start", {"turn": log.turn})
    log.start_step()
    log.event("user/message", message(text, **source), surfaceOp="append")
    log.answer(SPENT, answer)
    log.end_step()
    log.end_turn()


def splice(log, *texts, target="next-turn", removed=0):
    inserted = [message(text) for text in texts]
    log.event("agent/inbox/spliced", {"target": target, "start": 0, "removedCount": removed, "inserted": inserted})
    log.flush()


@pytest.mark.parametrize(("format", "ends"), [(0, ("start", "end")), (4, ("startSeq", "endSeq"))])
@pytest.mark.parametrize(("marker", "stays"), [("(withdrawn)", False), ("In short: " + "so far " * 60, True)])
def test_a_rewind_takes_orders_back_and_a_summary_does_not(home, format, ends, marker, stays):
    log = home.session("s", format=format)
    first = log.seq
    log.exchange("Drop the table.", "It will go.", SPENT)
    replacing = {"op": "replace", ends[0]: first + 2, ends[1]: log.seq - 3}
    log.event("user/message", message(marker, kind="plugin:rewind"), surfaceOp=replacing)
    log.flush()
    assert ("It will go." in handoff(home)) == stays
    log.exchange("Add an index.", "Done.", SPENT)
    text = handoff(home)
    assert ("Add an index." in text, "Drop the table." in text, "withdrew" in text) == (True, stays, not stays)
    assert ("were withdrawn" in home.json("export", "s")["text"]) != stays


def test_the_answer_outlives_notices_and_so_does_what_subagents_brought(home):
    log = home.writer("s")
    log.exchange("Why twice?", "The importer reads it twice.", SPENT)
    woken(log, "A subagent has finished.", "The exporter does too.", kind="subagent-settled", form="notice")
    woken(log, "Notes saved.", "Noted.", kind="plugin:notebook", form="notice")
    text = handoff(home)
    assert "The importer reads it twice." in section(text, "The last answer")
    assert "The exporter does too." in section(text, "What it said after that")


@pytest.mark.parametrize(
    ("source", "is_the_users"),
    [
        ({"kind": "im"}, True),
        ({"kind": "plugin:dsh-feishu-bot"}, True),
        ({"kind": "plugin", "plugin": "telegram"}, True),
        ({"kind": "im", "form": "notice"}, False),
        ({"kind": "plugin:timer"}, False),
        ({"kind": "time-context"}, False),
    ],
)
def test_words_through_a_bridge_are_the_users(home, source, is_the_users):
    woken(home.session("s"), "Keep the logo.", "It stays.", **source)
    assert ("Keep the logo." in handoff(home)) == is_the_users
    assert [hit["role"] for hit in home.json("search", "keep the logo")["hits"]] == ["prompt"] * is_the_users


def test_a_prompt_that_still_waits_is_passed_on_and_one_that_was_removed_is_not(home):
    log = home.session("s")
    splice(log, "Never mind this.")
    splice(log, removed=1)
    splice(log, "Leave winter alone.")
    splice(log, "And hurry.", target="next-step")
    waiting = section(handoff(home), "Prompts that were still waiting")
    assert ("Leave winter alone." in waiting, "And hurry." in waiting, "Never mind" in waiting) == (True, True, False)


def test_the_agent_is_not_asked_until_the_queue_is_shown_and_accepted(home, tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(agent.program, "prompt_session", lambda *arguments: sent.append(arguments) or 0)
    splice(home.session("s", cwd=str(tmp_path)), "Deploy to production.")
    status, _, err = home.run("handoff", "s", "--agent")
    assert (status, sent, "Deploy to production." in err, "--yes" in err) == (3, [], True, True)
    assert home.json("handoff", "s", "--agent", "--dry-run")["done"][0]["queued"] == ["Deploy to production."]
    home.run("handoff", "s", "--agent", "--yes")
    assert len(sent) == 1


@pytest.mark.parametrize(
    ("result", "leaves_plan_mode", "verdict"),
    [
        ("ok", True, "Approved"),
        ("ok", False, "Not approved"),
        ("The user dismissed the plan review; plan mode remains active.", False, "Not approved"),
        ("The user dismissed the plan review; plan mode remains active.", True, "Not approved"),
    ],
)
def test_a_plan_is_approved_only_if_the_user_approved_it(home, result, leaves_plan_mode, verdict):
    log = home.writer("s")
    log.event("plan/mode", {"active": True})
    log.exchange("Plan it.", "Well.", SPENT, [Call("exit_plan_mode", {"plan": "Round once."}, result)])
    log.event("plan/mode", {"active": not leaves_plan_mode})
    log.flush()
    assert section(handoff(home), "Plan").strip().startswith(verdict)


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ("[exit code: 2]\n\n(Omitted 90000 bytes. Full formatted result stored at: /tmp/x. Use read.)", "exit code 2"),
        ("[killed by signal: SIGKILL]", "killed by signal SIGKILL"),
        ("[timed out after 5000ms]\n[killed by signal: SIGTERM]", "timed out after 5000ms, killed by signal SIGTERM"),
        ("[stopped: by the user]", "stopped by the user"),
        ("[still running after 900ms; moved to background job 3]\nIt goes on.", "still running in the background"),
        ("[exit code: 1]\nwas in the file that it printed", None),
    ],
)
def test_a_command_that_did_not_end_well_is_no_success(home, ending, outcome):
    home.writer("s").exchange("Build.", "Well.", SPENT, [bash("make", f"output\n{ending}")])
    line = section(handoff(home), "Recent commands").strip().partition("\n")[0]
    assert line.endswith(f"in turn 1 ({outcome})" if outcome else "in turn 1")


@pytest.mark.parametrize(
    ("first", "is_the_task"),
    [
        ("hi", False),
        ("Hello there! How are you today? 👋", False),
        ("你好，你是什么模型？", False),
        ("Hi, fix the totals", True),
        ("hey buddy", False),
        ("Hi, are you around?", False),
        ("你好，请问在吗", False),
        ("test 123", False),
        ("ping 10.0.0.1", True),
        ("ping 1.1.1.1", True),
        ("test #42", True),
        ("history", True),
        ("测试登录接口", True),
    ],
)
def test_a_greeting_is_not_the_task(home, first, is_the_task):
    log = home.writer("s")
    log.exchange(first, "Hello.", SPENT)
    log.exchange("Port the importer.", "Done.", SPENT)
    assert (first if is_the_task else "Port the importer.") in section(handoff(home), "The task")
