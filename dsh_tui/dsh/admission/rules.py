"""The ways in which a log can break DSH's rules, in a user's words."""

from enum import StrEnum
from typing import NamedTuple

from dsh_tui.messages import Message, msg


class Rule(StrEnum):
    """The values are the codes of findings."""

    HEADER = "bad-header"
    ORIGIN = "unknown-origin"
    FORK = "fork-marker"
    UNKNOWN_TYPE = "unknown-events"
    EXTRA_FIELD = "extra-field"
    BAD_FIELD = "bad-field"
    DESCRIPTOR = "old-subagent"
    MESSAGE = "bad-message"
    PLUGIN_SOURCE = "plugin-source"
    UNKNOWN_SOURCE = "unknown-source"
    OLD_RESULT = "result-form"
    REQUEST = "bad-request"
    TOOL_CHANGE = "tool-change"
    STREAM = "answer-stream"
    REWIND = "empty-replacement"
    TURNS = "turn-order"
    AFTER_TURN = "outside-turn"
    STEPS = "step-order"
    BEFORE_STEP = "before-step"
    CALL_ID = "empty-call-id"
    REPEATED_CALL = "repeated-call-id"
    CALL = "call-mismatch"
    NO_RESULT = "unanswered-call"
    NESTED_CALL = "nested-call"
    RETRY = "retry-order"
    SYSTEM_PROMPT = "system-prompt"
    REPLACEMENT = "bad-replacement"
    COMPACTION = "compaction-order"
    TITLE = "bad-title"
    COMMAND = "command-order"
    CATALOG = "subagent-catalog"
    DELIVERY = "foreign-marker"
    QUEUE = "prompt-queue"
    SURROGATE = "surrogate"


LOADS_ANYWAY = frozenset({Rule.SURROGATE})
ONLY_IN_CONVERSION = frozenset({Rule.DESCRIPTOR, Rule.UNKNOWN_SOURCE})
BEYOND_STEPS = frozenset({
    Rule.STREAM, Rule.REPEATED_CALL, Rule.NO_RESULT, Rule.NESTED_CALL, Rule.RETRY, Rule.COMPACTION, Rule.TITLE,
    Rule.COMMAND, Rule.DELIVERY,
})  # fmt: skip
"""The rules of order that a release does not have if it checks only turns and steps."""


def _causes(detail: str) -> dict[Rule, Message]:
    return {
        Rule.HEADER: msg("the header has a field that is missing, wrong or unknown: {detail}", detail=detail),
        Rule.ORIGIN: msg("it is a kind of session that only a later DSH has: {detail}", detail=detail),
        Rule.FORK: msg("the header and the log disagree on what a fork inherited"),
        Rule.UNKNOWN_TYPE: msg("unknown event types: {detail}", detail=detail),
        Rule.EXTRA_FIELD: msg("an event has a field that this DSH does not allow: {detail}", detail=detail),
        Rule.BAD_FIELD: msg("an event has a field that is missing or wrong: {detail}", detail=detail),
        Rule.DESCRIPTOR: msg("it is a subagent of an early DSH, whose description of itself is no longer accepted"),
        Rule.MESSAGE: msg("a message is incomplete or wrongly labelled: {detail}", detail=detail),
        Rule.PLUGIN_SOURCE: msg(
            "the plugin {detail} signed a message in a way that is no longer accepted", detail=detail
        ),
        Rule.UNKNOWN_SOURCE: msg("a message has a kind of sender that DSH cannot convert: {detail}", detail=detail),
        Rule.OLD_RESULT: msg("a tool's result is not in the form that this log's format has"),
        Rule.REQUEST: msg("the settings of a request to the model are not valid: {detail}", detail=detail),
        Rule.TOOL_CHANGE: msg("a tool is added or removed in a way that DSH cannot replay"),
        Rule.STREAM: msg("an answer disagrees with the pieces in which it arrived"),
        Rule.REWIND: msg("messages were taken back with an empty answer, which DSH cannot convert"),
        Rule.TURNS: msg("a turn is not opened, closed or numbered as it should be"),
        Rule.AFTER_TURN: msg("work was logged after its turn had ended"),
        Rule.STEPS: msg("a step is not opened, closed or numbered as it should be"),
        Rule.BEFORE_STEP: msg("a message or a system prompt was logged before its step began"),
        Rule.CALL_ID: msg("a tool call has no id"),
        Rule.REPEATED_CALL: msg("two tool calls of one step have the same id"),
        Rule.CALL: msg("a tool call or its result does not match what the model asked for"),
        Rule.NO_RESULT: msg("a step ended while a tool call had no result"),
        Rule.NESTED_CALL: msg("the start and the end of a call made by code do not match"),
        Rule.RETRY: msg("the retries of a request are not counted as they should be"),
        Rule.SYSTEM_PROMPT: msg("the system prompt is not the first message, or something else replaces it"),
        Rule.REPLACEMENT: msg("a message that shortens the history does not match what it replaces"),
        Rule.COMPACTION: msg("a compaction is not opened or closed as it should be"),
        Rule.TITLE: msg("the title refers to something other than a prompt"),
        Rule.COMMAND: msg("the start and the end of a command do not match"),
        Rule.CATALOG: msg("its list of subagents is not valid, or disagrees with their logs"),
        Rule.DELIVERY: msg("it has an upload marker that belongs to another session or format"),
        Rule.QUEUE: msg("a change to the queue of prompts does not fit what was queued"),
        Rule.SURROGATE: msg("half of a character, such as a cut emoji, makes the provider refuse every request"),
    }


class Breach(NamedTuple):
    rule: Rule
    seq: int | None  # of the first row that breaks it; None for the log as a whole
    details: tuple[str, ...] = ()  # names from the log, such as a field's

    @property
    def cause(self) -> Message:
        """The same for every session with this fault, so that they can be told together."""
        return _causes(", ".join(sorted(self.details)))[self.rule]


class Unfit(Exception):
    """The row breaks a rule, and no edit puts it right."""

    def __init__(self, rule: Rule, detail: str = "", *, is_news: bool = True) -> None:
        self.rule = rule
        self.detail = detail
        self.is_news = is_news  # or it is in the way only because of another repair
