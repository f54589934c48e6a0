"""Gather from a log what a successor needs to know. It keeps a bounded amount, however long the log is."""

import re
from collections import deque
from typing import NamedTuple

from dsh_tui.dsh import events as e
from dsh_tui.dsh import reader
from dsh_tui.dsh.rows import Row
from dsh_tui.projection import transcript
from dsh_tui.projection.calls import arguments_of, subject_of

_READS = transcript.READS | {e.TurnStart, e.Todos, e.Goal, e.PlanMode, e.Delivered, e.DirectoryChange, e.Cut}
_MOST_INSTRUCTIONS, _MOST_RECENT = 300, 15
_LONGEST_TEXT = 60_000
_EXIT_CODE = re.compile(r"\[exit code: (-?[1-9]\d*)\]\s*$")
_FROM_AGENTS = ("subagent-settled", "subagent-report", "agent-message")


class Said(NamedTuple):
    turn: int
    text: str


class Deed(NamedTuple):
    turn: int
    tool: str
    subject: str
    outcome: str = ""  # empty for success
    output: str = ""


def _bounded(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT // 2] + text[-_LONGEST_TEXT // 2 :]


class Material:
    def __init__(self, log: str, is_subagent: bool) -> None:
        self._is_subagent = is_subagent
        self.turn = 0
        self.directory = ""
        self.task: Said | None = None
        self.instructions: deque[Said] = deque(maxlen=_MOST_INSTRUCTIONS)
        self.summary: Said | None = None
        self.answer: Said | None = None
        self.remark: Said | None = None  # said after the last answer, on the way to another
        self.goal: e.Goal | None = None
        self.plan: Said | None = None
        self.plan_approved = self.planning = False
        self.todos: tuple[int, tuple[e.Todo, ...]] = 0, ()
        self.changed: dict[str, None] = {}  # ordered, the latest last
        self.read: dict[str, None] = {}
        self.commands: deque[Deed] = deque(maxlen=_MOST_RECENT)
        self.failures: deque[Deed] = deque(maxlen=_MOST_RECENT)
        self.findings: deque[Said] = deque(maxlen=_MOST_RECENT)
        self.totals = dict.fromkeys(("instructions", "commands", "failures", "findings"), 0)
        self.open_calls: dict[str, e.ToolCall] = {}
        self.last_deed: Deed | None = None
        for rows in reader.read_rows(log, reader.Cursor(), _READS):
            for row in rows:
                self._take(row)

    def _count(self, name: str, item: Said | Deed) -> None:
        getattr(self, name).append(item)
        self.totals[name] += 1

    def _take(self, row: Row) -> None:
        match event := row.content():
            case e.Message(surface="replace"):
                pass
            case e.TurnStart():
                self.turn, self.open_calls = event.turn, {}
            case e.UserMessage():
                self._hear(event.source, Said(self.turn, _bounded(e.text_of(event.blocks))))
            case e.Reply() if text := e.text_of(event.blocks).strip():
                if any(block.kind == "tool-call" for block in event.blocks):
                    self.remark = Said(self.turn, _bounded(text))
                else:
                    self.answer, self.remark = Said(self.turn, _bounded(text)), None
            case e.ToolCall():
                self.open_calls[event.call_id] = event
                if event.name == "exit_plan_mode" and isinstance(plan := arguments_of(event).get("plan"), str):
                    self.plan, self.plan_approved = Said(self.turn, _bounded(plan)), False
            case e.ToolResult() if call := self.open_calls.pop(event.call_id, None):
                self._finish(call, event)
            case e.Compaction():
                self.summary = Said(self.turn, _bounded(event.summary))
            case e.Todos():
                self.todos = self.turn, event.todos
            case e.Goal():
                self.goal = event if event.objective else None
            case e.PlanMode():
                self.planning = event.active
            case e.Delivered():
                for path in event.paths:
                    _touch(self.changed, path)
            case e.DirectoryChange():
                self.directory = event.cwd
            case e.Cut() if self._is_subagent:  # its task is what it was asked, not what its parent was
                self.task, self.totals["instructions"] = None, 0
                self.instructions.clear()

    def _hear(self, source: str, said: Said) -> None:
        from_parent = self._is_subagent and source in ("coordinator", "agent-message")
        if source in ("user", "user-question-reply") or from_parent:
            if self.task is None:
                self.task = said
            else:
                self._count("instructions", said)
        elif source in _FROM_AGENTS:
            self._count("findings", said)

    def _finish(self, call: e.ToolCall, result: e.ToolResult) -> None:
        output, arguments = e.text_of(result.blocks), arguments_of(call)
        status = _EXIT_CODE.search(output[-40:])
        outcome = "failed" if result.failed else f"exit code {status[1]}" if status else ""
        self.last_deed = deed = Deed(
            self.turn, call.name, subject_of(call)[:5000], outcome, _bounded(output) if outcome else ""
        )
        if outcome:
            self._count("failures", deed)
        if call.name in ("bash", "pwsh", "shell"):
            self._count("commands", deed)
        if result.failed:
            return
        path = arguments.get("file_path") or arguments.get("path")
        edits = call.name == "str_replace_editor" and arguments.get("command") != "view"
        if isinstance(path, str) and (edits or call.name in ("write", "edit")):
            _touch(self.changed, path)
        elif isinstance(path, str) and call.name in ("read", "read_image", "str_replace_editor"):
            _touch(self.read, path)
        elif call.name == "exit_plan_mode":
            self.plan_approved = True
        elif call.name == "ask_user_question":
            self._count("instructions", Said(self.turn, _bounded(f"Asked {call.arguments}\nAnswered {output}")))
        elif call.name in ("subagent", "subagent_fork") and not output.startswith("started "):
            self._count("findings", Said(self.turn, _bounded(f"{deed.subject}:\n{output}")))


def _touch(paths: dict[str, None], path: str) -> None:
    paths.pop(path, None)
    paths[path] = None
