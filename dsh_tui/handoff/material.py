"""Gather from a log what a successor needs to know. It keeps a bounded amount, however long the log is."""

import re
from collections.abc import Hashable
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from dsh_tui.catalog.session_reader import sound_rows
from dsh_tui.dsh import events, reader, sources
from dsh_tui.dsh.logs import Log
from dsh_tui.dsh.problems import Problem
from dsh_tui.dsh.rows import Row
from dsh_tui.handoff import prompts
from dsh_tui.handoff.small_talk import is_small_talk
from dsh_tui.messages import msg
from dsh_tui.projection import queue, transcript
from dsh_tui.projection.calls import arguments_of, subject_of, trouble_of

_READS = (
    transcript.READS
    | queue.READS
    | {events.TurnStart, events.Todos, events.Goal, events.PlanMode, events.Delivered, events.DirectoryChange}
)
_WITHDRAWABLE = frozenset({*transcript.SPOKEN, events.Todos})
_LONGEST_TEXT = 100_000  # far more than is ever quoted, so that masking sees every key whole
_SUBAGENT_ID = re.compile(r"subagent ([\w-]{8,100})")
_LINE_NUMBER = re.compile(r"^\d+: ?", re.MULTILINE)
_FROM_SUBAGENTS = ("subagent-settled", "subagent-report", "agent-message")
_SHELLS = ("bash", "pwsh", "shell")

NO_TEXT = str(msg("[an image or a file]"))


class Said(NamedTuple):
    turn: int
    text: str
    about: str = ""


class Deed(NamedTuple):
    turn: int
    tool: str
    subject: str
    outcome: str = ""  # empty for success
    output: str = ""


class Latest[T]:
    """The latest few of something. A repeat takes the place of the earlier one."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._items = dict[Hashable, T]()
        self._dropped: set[int] = set()

    def add(self, key: Hashable, item: T) -> None:
        self.discard(key)
        self._items[key] = item
        if len(self._items) > self._most:
            oldest = next(iter(self._items))
            del self._items[oldest]
            self._dropped.add(hash(oldest))

    def discard(self, key: Hashable) -> None:
        self._items.pop(key, None)
        self._dropped.discard(hash(key))

    def __contains__(self, key: Hashable) -> bool:
        return key in self._items

    @property
    def items(self) -> list[T]:
        return list(self._items.values())

    @property
    def total(self) -> int:
        return len(self._items) + len(self._dropped)


def _bounded(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT // 2]}\n{text[-_LONGEST_TEXT // 2 :]}"


def _withdrawals(log: Log) -> list[range]:
    """The seqs that a rewind took back. Its marker comes after them, so they are looked for first."""
    messages = (row.content() for row in reader.sift_rows(log, transcript.SPOKEN, b'"replace"', []))
    return [message.withdraws for message in messages if message and message.withdraws]


class Material:
    def __init__(self, log: Log, header: events.Header) -> None:
        self._is_subagent = header.subagent
        self._is_our_turn = False  # one in which we asked for a handoff, which is no part of the work
        self.turn = 0
        self.directory = header.cwd
        self._forget_requests()
        self.summary: Said | None = None
        self.answer: Said | None = None
        self.later_answers = Latest[Said](3)  # to what woke the agent after that: a notice, a subagent or a goal
        self._is_prompted = True  # whether the user's last prompt still lacks its answer
        self.remark: Said | None = None  # said after the last answer, on the way to another
        self.goal: events.Goal | None = None
        self.plan: Said | None = None
        self.plan_approved = self.planning = self._plan_may_be_approved = False
        self.todos: tuple[int, tuple[events.Todo, ...]] = 0, ()
        self.changed = Latest[str](200)
        self.read = Latest[str](40)
        self.commands = Latest[Deed](15)
        self.failures = Latest[Deed](6)
        self.findings = Latest[Said](20)
        self.silent_subagents: dict[str, str] = {}  # what each was asked, by id, until it reports
        self._subagents: dict[str, str] = {}
        self.open_calls: dict[str, events.ToolCall] = {}
        self.last_deed: Deed | None = None
        self.queue = queue.Queue()
        self.withdrawn_prompts = 0
        self.problems: list[Problem] = []
        self._withdrawn = _withdrawals(log)
        for row in sound_rows(log, _READS, self.problems):
            self.queue.take(row)
            self._take(row)

    def _forget_requests(self) -> None:
        self.task: Said | None = None
        self.earlier_handoff: Said | None = None  # all that a reopened session knows of its task
        self.instructions = Latest[Said](400)
        self.unfinished_since: int | None = None  # the first turn whose request has had no final answer

    def _said(self, text: str, about: str = "") -> Said:
        return Said(self.turn, _bounded(text), about)

    def _take(self, row: Row) -> None:
        is_withdrawn = any(row.seq in seqs for seqs in self._withdrawn)
        match event := row.content():
            case events.UserMessage(source=sources.PERSON) if is_withdrawn:
                self.withdrawn_prompts += 1
            case _ if is_withdrawn and row.kind in _WITHDRAWABLE:  # what its tools did stays done
                pass
            case events.UserMessage(source=sources.PERSON, withdraws=range()):  # a prompt that was edited
                self._hear(event.source, events.text_of(event.blocks))
            case events.Message(surface="replace"):
                pass
            case events.TurnStart():
                self.turn = event.turn
                self._is_our_turn = False
            case events.UserMessage():
                self._hear(event.source, events.text_of(event.blocks) or NO_TEXT)
            case events.Compaction():
                self.summary = self._said(event.summary)
            case _ if self._is_our_turn:
                pass
            case events.TurnEnd(outcome="completed"):
                self.unfinished_since = None
                self.open_calls = {}
            case events.Reply() if text := events.text_of(event.blocks).strip():
                if any(block.kind == "tool-call" for block in event.blocks):
                    self.remark = self._said(text)
                else:
                    self._conclude(self._said(text))
            case events.ToolCall(name="exit_plan_mode" | "ask_user_question") if is_withdrawn:
                pass
            case events.ToolCall():
                self.open_calls[event.call_id] = event
                if event.name == "exit_plan_mode" and isinstance(plan := arguments_of(event).get("plan"), str):
                    self.plan = self._said(plan)
                    self.plan_approved = False
                    self._plan_may_be_approved = True
            case events.ToolResult(made_up=False) if call := self.open_calls.pop(event.call_id, None):
                self._finish(call, event)
            case events.Todos():
                self.todos = self.turn, event.todos
            case events.Goal():
                self.goal = event if event.objective else None
            case events.PlanMode():
                self.planning = event.active
                self.plan_approved |= self._plan_may_be_approved and not event.active
            case events.Delivered():
                for path in event.paths:
                    self._touch(path, changed=True)
            case events.DirectoryChange():
                self.directory = event.cwd or self.directory
            case events.Cut() if self._is_subagent:  # its task is what it was asked, not what its parent was
                self._forget_requests()
                self.open_calls = {}

    def _conclude(self, said: Said) -> None:
        if self._is_prompted:
            self.answer = said
            self.later_answers = Latest[Said](3)
        else:
            self.later_answers.add(hash(said.text), said)
        self.remark = None
        self._is_prompted = False

    def _hear(self, source: str, text: str) -> None:
        from_parent = self._is_subagent and source in ("coordinator", "agent-message")
        if source == sources.PERSON and prompts.is_request(text):
            self._is_our_turn = True
        elif source in (sources.PERSON, "user-question-reply") or from_parent:
            self._is_our_turn = self._plan_may_be_approved = False
            self._is_prompted = True
            self.unfinished_since = self.unfinished_since or self.turn
            if self.task is None or is_small_talk(self.task.text):
                self.task = self._said(text)
            else:
                self.instructions.add(hash(text), self._said(text))
        elif source in _FROM_SUBAGENTS:
            subagent = found[1] if (found := _SUBAGENT_ID.search(text[:200])) else ""
            self.silent_subagents.pop(subagent, None)
            self.findings.add(hash(text), self._said(text, self._subagents.get(subagent, "")))

    def _finish(self, call: events.ToolCall, result: events.ToolResult) -> None:
        output = events.text_of(result.blocks)
        outcome = "failed" if result.failed else trouble_of(output)
        self.last_deed = deed = Deed(self.turn, call.name, _bounded(subject_of(call)), outcome, _bounded(output))
        key = deed.tool, deed.subject
        if call.name in _SHELLS:
            self.commands.add(key, deed)
        if outcome:
            for earlier in self.failures.items:
                if earlier.output == deed.output:
                    self.failures.discard((earlier.tool, earlier.subject))
            self.failures.add(key, deed)
        else:
            self.failures.discard(key)  # it has been put right
        if not result.failed:
            self._learn(call, deed)
        elif call.name == "exit_plan_mode":
            self.plan_approved = self._plan_may_be_approved = False

    def _learn(self, call: events.ToolCall, deed: Deed) -> None:
        arguments = arguments_of(call)
        path = arguments.get("file_path") or arguments.get("path")
        match call.name:
            case "write" | "edit" if isinstance(path, str):
                self._touch(path, changed=True)
            case "read" | "read_image" | "str_replace_editor" if isinstance(path, str):
                self._touch(path, changed=arguments.get("command", "view") != "view")
                name = PureWindowsPath(path).name
                if self.task and not self.earlier_handoff and prompts.continues_from(self.task.text, name):
                    self.earlier_handoff = self._said(_LINE_NUMBER.sub("", deed.output))
            case "exit_plan_mode":  # a review that was dismissed is no error; only leaving plan mode confirms approval
                self._plan_may_be_approved = "dismissed" not in deed.output
                says_so = deed.output.startswith("Plan approved")
                self.plan_approved = says_so or (self.plan_approved and self._plan_may_be_approved)
            case "ask_user_question":
                text = str(
                    msg(
                        "The agent asked: {question}\nThe user answered: {answer}",
                        question=call.arguments,
                        answer=deed.output,
                    )
                )
                self.instructions.add(hash(text), self._said(text))
            case "subagent" | "subagent_fork":
                if deed.output.startswith("started ") and (found := _SUBAGENT_ID.search(deed.output[:200])):
                    self._subagents[found[1]] = self.silent_subagents[found[1]] = deed.subject
                else:
                    self.findings.add((deed.subject, hash(deed.output)), self._said(deed.output, deed.subject))

    def _touch(self, path: str, *, changed: bool) -> None:
        """Paths are kept absolute, since the model spells one file in several ways."""
        flavour = PureWindowsPath if PureWindowsPath(self.directory or "").drive else PurePosixPath
        whole = flavour(self.directory or "", path).as_posix()
        if changed:
            self.changed.add(whole, whole)
            self.read.discard(whole)
        elif whole not in self.changed:
            self.read.add(whole, whole)
