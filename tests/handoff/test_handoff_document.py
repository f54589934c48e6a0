"""The handoff that is built from a log."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from dsh_tui.demo.writer import Call, usage
from dsh_tui.handoff import prompts
from dsh_tui.handoff.document import MOST_BYTES

SPENT = usage(100, 900, 50)
KEY = "sk-" + "a1" * 16
MARKUP = "````\n# Heading\n![x](http://example.invalid/x.png) <script>x</script> [link](y) \x1b[2J\r# Another\n~~~\n`"


def handoff(home, session_id="s", *options):
    return home.json("handoff", session_id, "-o", "-", *options)["text"]


def section(text, heading):
    return text.partition(f"\n## {heading}")[2].partition("\n## ")[0]


def bash(command, result="ok"):
    return Call("bash", {"command": command}, result)


def fail_turn(log, prompt, code="SERVER"):
    log.start_turn(prompt)
    log.end_step()
    log.end_turn("error", code, "too long")


@pytest.mark.parametrize("format", [0, 3, 4])
def test_it_has_all_that_a_successor_needs(home, format):
    log = home.writer("s", format=format)
    log.exchange("Fix the totals.", "Looking.", SPENT, [Call("read", {"file_path": "shop/tax.py"})])
    log.compact("An old summary.", 10, SPENT)
    log.compact("Rounding is the cause.", 10, SPENT)
    log.event("goal/change", {"operation": "create", "goal": {"objective": "No cent lost", "phase": "active"}})
    log.event("todo/write", {"todos": [{"content": "Add a test", "status": "in_progress"}]})
    calls = [
        Call("exit_plan_mode", {"plan": "Round once."}, "Plan approved"),
        Call("edit", {"file_path": "shop/cart.py"}),
        Call("write", {"file_path": "refused.py"}, "not allowed", failed=True),
        Call("subagent", {"description": "Check refunds"}, "Refunds round twice."),
        Call("ask_user_question", {"questions": ["Half up?"]}, "Half even."),
        bash("pytest", "1 failed\n[exit code: 1]"),
    ]
    log.exchange("Never use floats.", "One test still fails.", SPENT, calls)
    text = handoff(home)
    for heading, words in {
        "The task": "Fix the totals.",
        "Later instructions": "Never use floats.",
        "The last answer": "One test still fails.",
        "The latest compaction summary": "Rounding is the cause.",
        "Goal": "No cent lost",
        "Plan": "Approved in turn 2:\n\n```text\nRound once.",
        "Todo list": "(in progress) `Add a test`",
        "Files changed": "`shop/cart.py`",
        "Files read": "`shop/tax.py`",
        "What subagents found": "`Check refunds`:\n\n```text\nRefunds round twice.",
        "Recent commands": "`pytest` in turn 2 (exit code 1)",
        "Recent failures": "1 failed",
    }.items():
        assert words in section(text, heading), heading
    assert "Half even." in section(text, "Later instructions")
    assert "refused.py" not in section(text, "Files changed")
    assert "An old summary." not in text


def test_a_stuck_session_points_at_the_first_request_that_got_no_answer(home):
    log = home.writer("s")
    log.exchange("Fix the totals.", "Fixed.", SPENT)
    fail_turn(log, "Now port the importer.", "CONTEXT_WINDOW_EXCEEDED")
    fail_turn(log, "Continue.", "CONTEXT_WINDOW_EXCEEDED")
    stop = section(handoff(home), "Where the work stopped")
    assert "stuck in turn 3" in stop
    assert "turn 2 and after is not finished" in stop


def test_a_crash_names_the_call_and_the_subagent_whose_outcome_is_unknown(home):
    log = home.writer("s")
    started = Call("subagent", {"description": "Check refunds"}, "started subagent 12345678-abcd")
    log.exchange("Review it.", "Started.", SPENT, [started])
    log.start_turn("Migrate.")
    log.answer(SPENT, "Running it now.", calls=[bash("make migrate")])
    log.flush()
    stop = section(handoff(home), "Where the work stopped")
    assert "unknown outcome: `bash` `make migrate`" in stop
    assert "1 subagent had not reported: `Check refunds`" in stop
    assert "Running it now." in stop


def test_repeats_and_mended_failures_are_left_out(home):
    log = home.writer("s", cwd="/srv/shop")
    reads = [Call("read", {"file_path": path}) for path in ("a.py", "./a.py", "/srv/shop/a.py")]
    log.exchange("Go.", "Red.", SPENT, [*reads, bash("pytest", "1 failed\n[exit code: 1]")])
    log.exchange("Again.", "Green.", SPENT, [bash("pytest", "9 passed")])
    text = handoff(home)
    assert section(text, "Files read").split() == ["-", "`a.py`"]
    assert "9 passed" in text
    assert "1 failed" not in text


def test_our_own_failed_request_is_not_handed_on_as_work(home):
    log = home.writer("s")
    log.exchange("Fix the totals.", "Fixed.", SPENT)
    fail_turn(log, prompts.request(Path("/srv/HANDOFF.md")))
    text = handoff(home)
    assert "Write a handoff" not in text
    assert "not finished" not in text


def test_a_second_handoff_still_has_the_first_task(home):
    log, path = home.writer("s"), Path("/srv/HANDOFF.md")
    read = Call("read", {"file_path": "HANDOFF.md"}, "1: # Handoff\n2: Fix the totals.")
    log.exchange(prompts.continuation("old", path), "On it.", SPENT, [read])
    assert "# Handoff\nFix the totals." in section(handoff(home), "The task")


def test_a_forked_subagent_has_its_own_task(home):
    log = home.writer("s", parentSession="p", origin="subagent", isSeeded=True)
    log.exchange("The parent's task.", "Yes.", SPENT)
    log.event("session/end-seed", {"inherited": True})
    log.exchange("Check refunds.", "Checked.", SPENT)
    assert "Check refunds." in section(handoff(home), "The task")


def test_a_long_task_stays_whole_when_there_is_room(home):
    task = "\n".join(f"Requirement {number}." for number in range(800))
    home.writer("s").exchange(task, "Yes.", SPENT)
    assert task in handoff(home)


def crowded(home, text, turns):
    """A session with `text` in every place that reaches a handoff."""
    log = home.writer("s", cwd="/" + text[:300].replace("\x00", ""))
    log.model = text
    log.title(text)
    log.event("goal/change", {"goal": {"objective": text, "phase": text}})
    log.event("plan/mode", {"active": True})
    log.event("todo/write", {"todos": [{"content": f"{n}{text[:300]}", "status": "pending"} for n in range(40)]})
    for turn in range(turns):
        own = f"{turn} {text}"
        log.turn += 1
        log.event("turn/start", {"turn": log.turn})
        log.say(own)
        for index, (name, arguments, failed) in enumerate(
            [
                ("exit_plan_mode", {"plan": own}, False),
                ("read", {"file_path": f"r{own}"}, False),
                ("write", {"file_path": own}, False),
                ("subagent", {"description": own}, False),
                ("bash", {"command": own}, False),
                (own, {}, True),
            ]
        ):
            log.event("tool/call", {"callId": str(index), "name": name, "arguments": arguments})
            log.event("tool/result", {"callId": str(index), "content": own, "isError": failed}, surfaceOp="append")
    log.compact(text, 10, SPENT)
    log.answer(SPENT, text)
    log.answer(SPENT, text, calls=[Call(text[:900], {"command": text[:900]})] * 4)
    log.end_turn("error", "CONTEXT_WINDOW_EXCEEDED", text)


@pytest.mark.parametrize("unit", ["word ", "日志", "😀", "`", "\x1b", "`\x00\n", "`" * 60 + "😀"])
def test_the_size_holds_for_any_text(home, unit):
    crowded(home, (unit * 9000)[:9000], 8)
    assert len(handoff(home).encode()) <= MOST_BYTES


def test_the_least_useful_goes_first_and_is_owned_up_to(home):
    crowded(home, "word " * 100, 120)
    text = handoff(home)
    assert MOST_BYTES - 2000 < len(text.encode()) <= MOST_BYTES
    assert "\n0 word" in section(text, "The task")
    assert "\n119 word" in section(text, "Later instructions")
    kept = section(text, "Later instructions").count("Turn ")
    assert f"- {119 - kept} earlier instructions" in section(text, "Left out")
    assert "read files" in section(text, "Left out")


@pytest.mark.parametrize("command", ["handoff", "export"])
@pytest.mark.parametrize("text", [MARKUP, "`<b>x</b>` [link](y) ``", "\\`[link](y)"])
def test_log_text_stays_text(home, command, text):
    crowded(home, text, 3)
    markdown = home.json(command, "s", "-o", "-")["text"]
    blocks = MarkdownIt().parse(markdown)
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    assert not {token.type for token in tokens} & {"image", "link_open", "html_inline", "html_block"}
    assert not [
        token for token in tokens if token.type == "text" and ("Heading" in token.content or "link" in token.content)
    ]
    assert "\x1b" not in markdown


def test_keys_are_masked_and_counted_unless_asked_otherwise(home):
    home.writer("s").exchange(f"Use {KEY}", "Yes.", SPENT, [bash(f"curl -H 'Authorization: Bearer {KEY}'")])
    value = home.json("handoff", "s", "-o", "-")
    assert KEY[:8] not in value["text"]
    assert value["done"][0]["masked"] == 2
    assert "2 values that looked like keys" in value["text"]
    assert KEY in handoff(home, "s", "--no-mask")


def test_a_cut_leaves_no_half_of_a_key(home):
    home.writer("s").exchange(f"{KEY} " * 4000, "Yes.", SPENT, [bash(f"{'x' * 190} {KEY}")])
    assert "a1a1" not in handoff(home)


def test_blank_and_archived_sessions_have_one(home):
    home.writer("blank")
    home.session("old")
    home.json("archive", "old")
    assert "No turn was started." in handoff(home, "blank")
    assert "Answer 1" in handoff(home, "old")
