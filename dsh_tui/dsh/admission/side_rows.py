"""Rows that the model is never sent, but that must fit what came before. One that does not can be muted."""

from collections.abc import Callable

from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.messages import TOOL_CHANGES
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import is_count, is_name
from dsh_tui.dsh.codec import Json

type ChildFacts = Callable[[str], Json]
"""What a subagent's own log says of it, under the names that its parent's catalog uses."""

_MODES = {0: ("continuable", "one-shot"), 1: ("continuable", "one-shot", "unknown"), 2: ("external",)}
_TITLE_MAKER = "dsh-session-title-llm"


class SideRows:
    def __init__(self, draft: Draft, child_facts: ChildFacts) -> None:
        self._draft = draft
        self._child_facts = child_facts
        self.prompts: set[int] = set()
        self.requests: dict[int, list[Json]] = {}  # the tools of each
        self._commands: set[str] = set()
        self._command_rows: set[int] = set()
        self._nested: dict[str, Json] = {}
        self._ended: set[str] = set()
        self._queues: dict[str, list[object]] = {"next-turn": [], "next-step": []}
        self._own_rows: list[Json] = []  # to be judged at the end, unless they turn out to be inherited

    def cut(self) -> None:
        """All so far came from the session that this one is a fork of."""
        self._own_rows = []

    def title(self, row: Json) -> None:
        data = row["data"]
        seqs = data.get("messageSeqs")
        is_sound = type(seqs) is list and all(is_count(seq) and seq in self.prompts for seq in seqs)
        is_sound = is_sound and len(set(seqs)) == len(seqs)
        if row["type"] == "session/title-llm-request":
            match data["messages"]:
                case [{"role": "user", "content": [{"type": "text"}], "source": source}] if is_sound and seqs:
                    if _TITLE_MAKER in (source.get("kind"), source.get("plugin")):
                        return
            raise Unfit(Rule.TITLE)
        source = data.get("source")
        if not (is_sound and type(source) is dict and (source.get("kind") == "user") == (not seqs)):
            if not is_name(data.get("title")):
                raise Unfit(Rule.TITLE)
            self._draft.correct(data, {"messageSeqs": [], "source": {"kind": "user"}}, Rule.TITLE)

    def command(self, row: Json) -> None:
        data = row["data"]
        name = data.get("commandId")
        if not is_name(name) or (name in self._commands) == (row["type"] == "command/run"):
            raise Unfit(Rule.COMMAND)
        self._commands.add(name)
        self._command_rows.add(row["seq"])
        if row["type"] == "command/done":
            source = data.get("sourceEventSeq")
            is_earlier = is_count(source) and source < row["seq"] and source not in self._command_rows
            if not (is_earlier and data.get("kind") == "success"):
                self._draft.forbid(data, "sourceEventSeq", Rule.COMMAND)

    def nested_call(self, row: Json) -> None:
        data = row["data"]
        own, parent, root = names = [data.get(key) for key in ("subCallId", "parentCallId", "rootCallId")]
        if not all(map(is_name, names)):
            raise Unfit(Rule.NESTED_CALL)
        start = self._nested.get(own)
        if row["type"].endswith("-start"):
            if start or not (parent == root or self._nested.get(parent, {}).get("rootCallId") == root):
                raise Unfit(Rule.NESTED_CALL)
            self._nested[own] = data
            return
        if not start or own in self._ended:
            raise Unfit(Rule.NESTED_CALL)
        self._ended.add(own)
        for key in ("rootCallId", "parentCallId", "name", "arguments"):
            if key in start:
                self._draft.correct(data, {key: start[key]}, Rule.NESTED_CALL)
            else:
                self._draft.forbid(data, key, Rule.NESTED_CALL)

    def tool_change(self, row: Json) -> None:
        data = row["data"]
        changes = [block for block in data["message"]["content"] if block.get("type") in TOOL_CHANGES]
        added = [block for block in changes if block["type"] == "tool-addition"]
        if not all(is_name(block.get("toolName")) for block in changes):
            raise Unfit(Rule.TOOL_CHANGE)
        if not added:
            self._draft.forbid(data, "headerSeq", Rule.TOOL_CHANGE)
        for block in added:
            self._draft.forbid(block, "tool", Rule.TOOL_CHANGE)
            match [
                each for each in self.requests.get(data.get("headerSeq"), ()) if each.get("name") == block["toolName"]
            ]:
                case [{"description": str(), "parameters": dict()}]:
                    pass
                case _:
                    raise Unfit(Rule.TOOL_CHANGE)

    def splice(self, row: Json) -> None:
        draft = self._draft
        data = row["data"]
        if data.get("target") not in self._queues:
            raise Unfit(Rule.QUEUE)
        queue = self._queues[data["target"]]
        start = min(data["start"], len(queue)) if is_count(data.get("start")) else 0
        draft.correct(data, {"start": start}, Rule.QUEUE)
        removed = data.get("removedCount") or 0
        if not is_count(removed) or start + removed > len(queue):
            removed = len(queue) - start
            draft.correct(data, {"removedCount": removed}, Rule.QUEUE)
        del queue[start : start + removed]
        fresh: list[Json] = []
        for message in data["inserted"]:
            if any(message.get("id") in each for each in self._queues.values()):
                draft.breach(Rule.QUEUE)
            else:
                queue.insert(start + len(fresh), message.get("id"))
                fresh.append(message)
        data["inserted"] = fresh

    def defer(self, row: Json) -> None:
        self._own_rows.append(row)

    def _catalog_fits(self, data: Json, listed: set[str]) -> bool:
        child = data.get("childId")
        if type(child) is not str or child in listed:
            return False
        if self._draft.is_converted:
            self._draft.correct(data, self._child_facts(child), Rule.CATALOG)
        label = data.get("label", None if data.get("mode") == "continuable" else "")
        modes = _MODES.get(data["version"], ()) if is_count(data.get("version")) else ()
        if not (data.get("mode") in modes and type(label) is str and is_count(data.get("childCreatedAt"))):
            return False
        listed.add(child)
        return True

    def _marker_fits(self, row: Json) -> bool:
        draft = self._draft
        data = row["data"]
        claimed = data.get("sessionFormatVersion", 0)
        if not is_count(claimed) or draft.format < claimed <= draft.reader:
            return False
        is_earlier = is_count(data.get("throughSeq")) and data["throughSeq"] < row["seq"]
        return claimed != draft.format or (is_earlier and data.get("sessionId") == draft.header["id"])

    def finish(self) -> None:
        listed = set[str]()
        for row in self._own_rows:
            self._draft.seq = row["seq"]
            is_catalog = row["type"] == "subagent/catalog"
            if is_catalog and self._draft.reader < 4:
                continue
            is_object = type(row["data"]) is dict
            if not (is_object and (self._catalog_fits(row["data"], listed) if is_catalog else self._marker_fits(row))):
                self._draft.breach(Rule.CATALOG if is_catalog else Rule.DELIVERY)
                self._draft.mute(row)
