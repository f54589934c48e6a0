"""Logs with sound frames that DSH 0.2.1 refuses. Each function adds its fault to a finished session."""

from dsh_tui.demo.writer import Call, usage

SPENT = usage(100, 900, 50)


def _text(words):
    return [{"type": "text", "text": words}]


def _last(log, kind):
    return [row for row in log.rows if row["type"] == kind][-1]


def _finish_turn(log):
    log.end_step()
    log.end_turn()


def _turn_with_a_result(log, calls=1, output="A long listing"):
    """Its rows are not written yet, so they can still be changed."""
    log.start_turn("List the ferries")
    log.answer(SPENT, calls=[Call("bash", {"number": number}, output) for number in range(calls)])
    log.end_step()


def _rename(log, old, new):
    def renamed(value):
        if isinstance(value, dict):
            return {key: renamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [renamed(each) for each in value]
        return new if value == old else value

    log.rows = renamed(log.rows)


def unknown_event(log):
    log.event("notebook/saved", {"notes": 2})


def extra_field(log):
    log.event("permission/preset", {"preset": "workspace-write", "origin": "default"})


def extra_count(log):
    log.exchange("What did that cost?", "Little", SPENT | {"cents": 3})


def old_descriptor(log):
    log.event("subagent/descriptor", {"version": 2, "mode": "one-shot", "provider": "spawn"})


def own_kind_of_sender(log):
    log.start_turn("Form a crew")
    log.say("The crew is ready", kind="crew")
    _finish_turn(log)


def plugin_as_in_format_3(log):
    log.start_turn("Which port?")
    log.say("Remembered: 7010")
    log.rows[-1]["data"]["source"] = {"kind": "plugin", "plugin": "notebook"}
    _finish_turn(log)


def step_after_its_turn(log):
    log.start_step()
    log.answer(SPENT, "One more thing")
    _finish_turn(log)


def turn_left_open(log):
    log.start_turn("Never finished")
    log.answer(SPENT, "Half of it")


def prompt_before_any_step(log):
    """For a session with no turn yet."""
    log.say("Said early")


def repeated_call_id(log):
    _turn_with_a_result(log, calls=2)
    first, second = (row["data"]["callId"] for row in log.rows if row["type"] == "tool/call")
    _rename(log, second, first)
    log.end_turn()


def empty_call_id(log):
    _turn_with_a_result(log)
    _rename(log, _last(log, "tool/call")["data"]["callId"], "")
    log.end_turn()


def unanswered_call(log):
    log.start_turn("Run it")
    log.answer(SPENT, calls=[Call("bash", {})])
    log.event("step/end", {"turn": log.turn, "step": log.step})
    log.end_turn()


def result_shortened_between_turns(log):
    _turn_with_a_result(log)
    result = _last(log, "tool/result")
    log.end_turn()
    seq = result["seq"]
    span = {"shadowedRange": {"start": seq, "end": seq}, "shadowedSeqs": [seq], "shadowedTokenCount": 4}
    log.event("compaction/prune", span)
    ends = {"startSeq": seq, "endSeq": seq} if log.format else {"start": seq, "end": seq}
    log.event("tool/result", result["data"], sourceEventSeqs=[seq], surfaceOp={"op": "replace", **ends})


def nested_call_ends_late(log):
    kind = "tool/ptc-dispatch" if log.format else "tool/code-dispatch"
    _turn_with_a_result(log)
    root = _last(log, "tool/call")["data"]["callId"]
    nested = {"rootCallId": root, "parentCallId": root, "subCallId": "inner", "name": "glob", "arguments": {}}
    log.event(f"{kind}-start", nested)
    log.end_turn()
    log.event(kind, nested | {"isError": False, "content": _text("12 files")})


def retry_counted_twice(log):
    log.start_turn("Try hard")
    for name in ("first", "second"):
        retry = {"retryId": name, "turn": log.turn, "step": log.step, "retry": 1}
        policy = {"provider": log.provider, "mode": "normal", "policyKey": "usual", "maxRetries": 1, "delayMs": 5}
        log.event("llm/retry", retry | policy | {"failure": {"message": "busy", "code": "SERVER"}})
        log.event("llm/retry-started", retry)
    log.answer(SPENT, "At last")
    _finish_turn(log)


def late_system_prompt(log):
    log.start_turn("Who are you?")
    source = {"kind": "system-prompt"} if log.format == 4 else {"kind": "plugin", "plugin": "persona"}
    message = {"id": "late", "role": "system", "content": _text("Be brief"), "source": source}
    log.event("system/message", {"turn": log.turn, "step": log.step, "message": message}, surfaceOp="append")
    _finish_turn(log)


def compaction_never_ended(log):
    log.event("compaction/start", {"compactionId": "stuck", "turn": None})


def title_of_no_prompt(log):
    log.event("session/title", {"title": "Ferries", "messageSeqs": [0], "source": {"kind": "fallback"}})


def command_never_run(log):
    log.event("command/done", {"commandId": "lost", "kind": "success"})


def marker_of_another_session(log):
    claim = {"sessionFormatVersion": log.format} if log.format else {}
    log.event("session-log-deepseek/delivery-accepted", {"sessionId": "other", "throughSeq": 0} | claim)


def subagent_listed_twice(log):
    for _ in range(2):
        log.event("subagent/catalog", {"version": 0, "childId": "child", "childCreatedAt": 1, "mode": "one-shot"})


def tool_added_from_nowhere(log):
    log.start_turn("Use the new tool")
    added = [{"type": "tool-addition", "toolName": "sonar"}]
    message = {"id": "added", "role": "developer", "content": added, "source": {"kind": "tools"}}
    place = {"turn": log.turn, "step": log.step}
    log.event("developer/message", place | {"message": message, "headerSeq": 0}, surfaceOp="append")
    _finish_turn(log)


def rewound_with_an_empty_answer(log):
    log.start_turn("Forget this")
    seq = log.seq - 1
    source = {"kind": "model", "provider": log.provider, "model": log.model}
    message = {"id": "rewind", "role": "assistant", "content": [], "source": source}
    data = {"turn": log.turn, "step": log.step, "message": message}
    log.event("assistant/message", data, sourceEventSeqs=[seq], surfaceOp={"op": "replace", "start": seq, "end": seq})
    _finish_turn(log)


def half_an_emoji(log, outcome="error"):
    """DSH loads this one, and the provider refuses it."""
    _turn_with_a_result(log, output="Welcome \ud83d")
    log.end_turn(outcome, "INVALID_REQUEST", "not accepted")


EVERY_FORMAT = (0, 3, 4)
_FAULTS = [
    (unknown_event, "unknown-events", EVERY_FORMAT),
    (extra_field, "extra-field", (0,)),
    (extra_count, "extra-field", (0,)),
    (old_descriptor, "old-subagent", (0,)),
    (own_kind_of_sender, "unknown-source", (0,)),
    (prompt_before_any_step, "before-step", (0,)),
    (rewound_with_an_empty_answer, "empty-replacement", (0,)),
    (plugin_as_in_format_3, "plugin-source", (4,)),
    (tool_added_from_nowhere, "tool-change", (4,)),
    (step_after_its_turn, "outside-turn", EVERY_FORMAT),
    (turn_left_open, "turn-order", EVERY_FORMAT),
    (repeated_call_id, "repeated-call-id", EVERY_FORMAT),
    (empty_call_id, "empty-call-id", EVERY_FORMAT),
    (unanswered_call, "unanswered-call", EVERY_FORMAT),
    (result_shortened_between_turns, "outside-turn", EVERY_FORMAT),
    (nested_call_ends_late, "outside-turn", EVERY_FORMAT),
    (retry_counted_twice, "retry-order", EVERY_FORMAT),
    (late_system_prompt, "system-prompt", (3, 4)),
    (compaction_never_ended, "compaction-order", EVERY_FORMAT),
    (title_of_no_prompt, "bad-title", EVERY_FORMAT),
    (command_never_run, "command-order", EVERY_FORMAT),
    (marker_of_another_session, "foreign-marker", EVERY_FORMAT),
    (subagent_listed_twice, "subagent-catalog", (3, 4)),
]
CASES = [(fault, code, log_format) for fault, code, formats in _FAULTS for log_format in formats]


def build(home, name, fault, log_format, **options):
    """With sound work after the fault, so that cutting the log short is no repair."""
    log = home.session(name, format=log_format, turns=0 if fault is prompt_before_any_step else 1, **options)
    fault(log)
    log.exchange("What is left?", "The timetable", SPENT)
    log.start_turn("Sum it up")
    log.answer(SPENT, "Done")
    _finish_turn(log)
    log.backdate()
    return log
