"""HANDOFF.md from a log alone: no model, no DSH."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.handoff import markdown, secrets
from dsh_tui.handoff.material import Deed, Material, Said
from dsh_tui.text import plural, shorten

MOST_BYTES = 32_000

# The order in which sections give way when the file is too long, each down to so many items.
_CUTS = (
    ("read", 10), ("commands", 5), ("failures", 3), ("findings", 3), ("changed", 40), ("instructions", 25),
    ("read", 0), ("commands", 2), ("findings", 1), ("instructions", 8), ("todos", 25), ("changed", 15),
    ("commands", 0), ("failures", 1), ("instructions", 3), ("findings", 0), ("todos", 8), ("instructions", 1),
    ("failures", 0), ("changed", 0), ("todos", 0),
)  # fmt: skip
_CHECKBOXES = {"completed": "[x]", "in_progress": "[ ] (in progress)"}


class Handoff(NamedTuple):
    text: str
    masked: int
    left_out: list[str]
    directory: str | None  # where the session last worked


class _Section(Struct):
    heading: str
    items: list[str]  # the least useful first
    total: int = 0
    noun: str = ""
    separator: str = "\n\n"


class _Writer:
    def __init__(self, session: Session, mask: bool) -> None:
        self.session, self.material = session, Material(session.files.log, session.header.subagent)
        self._mask: Callable[[str], str] = secrets.mask if mask else str

    def quote(self, text: str, most_bytes: int) -> str:
        """Masked first, so that a cut cannot leave half a key. A long text keeps its start and its end."""
        raw, room = self._mask(text).encode(), most_bytes
        while len((quoted := markdown.block(_ends(raw, room))).encode()) > most_bytes + 100:
            room //= 2  # controls and backticks make a quote longer than its text
        return quoted

    def name(self, text: str, most: int = 200) -> str:
        return markdown.span(shorten(self._mask(text), most))

    def said(self, said: Said | None, most_bytes: int, lead: str = "") -> list[str]:
        return [f"{lead or 'Turn'} {said.turn}:\n\n{self.quote(said.text, most_bytes)}"] if said else []

    def deed(self, deed: Deed) -> str:
        return f"turn {deed.turn}, {self.name(deed.tool, 40)}: {self.name(deed.subject)}" + f" ({deed.outcome})" * bool(
            deed.outcome
        )

    def paths(self, heading: str, paths: Iterable[str], noun: str) -> _Section:
        every = list(paths)
        return _Section(heading, [f"- {self.name(path)}" for path in every[-200:]], len(every), noun, "\n")

    def opening(self, directory: str | None) -> str:
        session, summary = self.session, self.session.summary
        counts = ", ".join(
            plural(*each)
            for each in ((summary.turns, "turn"), (summary.steps, "step"), (summary.compactions, "compaction"))
        )
        lines = [
            f"# Handoff: {self.name(session.title, 120)}",
            "",
            "You are taking over from an earlier agent session. This file was built from its log; quoted blocks are",
            "its words or its user's. Check the present state of the files before you rely on it.",
            "",
            f"- Session {self.name(session.id)}, on {self.name(summary.model or 'an unknown model', 60)}: {counts}",
            f"- Last active {units.local(session.last_active, '%Y-%m-%d %H:%M %Z')}",
        ]
        lines += [f"- Working directory {self.name(directory, 300)}"] if directory else []
        lines += [
            f"- Parts may be missing: {self.name(each.message)}" for each in session.problems[:3] if each.is_damage
        ]
        return "\n".join(lines)

    def stop(self) -> list[str]:
        state, material = self.session.state, self.material
        reason = self.name(state.reason, 300)
        how = {
            "stuck": f"The session is stuck in turn {material.turn}: its context no longer fits the model ({reason}).",
            "errored": f"Turn {material.turn} ended in an error: {reason}.",
            "stopped": f"Turn {material.turn} was stopped before it finished ({reason}).",
            "crashed": f"DSH ended in the middle of turn {material.turn}.",
            "waiting": f"Turn {material.turn} was waiting for its user, about {reason}.",
            "blank": "No turn was started.",
        }.get(state.name, f"Turn {material.turn} was still under way.")
        if state.name in ("idle", "closed"):
            return [f"Turn {material.turn} finished, with the last answer below. Go on with what is still open."]
        latest = material.instructions[-1] if material.instructions else material.task
        items = [how + (f" The request of turn {latest.turn} is not finished: carry it out." if latest else "")]
        if material.last_deed:
            items.append(f"The last tool call that returned: {self.deed(material.last_deed)}.")
        for call in list(material.open_calls.values())[:3]:
            items.append(f"Started, with an unknown outcome: {self.name(call.name, 40)} {self.name(call.arguments)}.")
        return items + self.said(material.remark, 800, "The agent's last remark, in turn")

    def sections(self) -> dict[str, _Section]:
        material, totals = self.material, self.material.totals
        later = list(material.instructions)
        instructions = [item for each in later for item in self.said(each, 3000 if each is later[-1] else 1200)]
        goal = (
            [f"Its phase is {self.name(material.goal.phase, 20)}.\n\n{self.quote(material.goal.objective, 1000)}"]
            if material.goal
            else []
        )
        plan = self.said(
            material.plan, 3000, "Approved in turn" if material.plan_approved else "Not approved, from turn"
        )
        plan += ["Plan mode is on: change nothing until the user approves a plan."] * material.planning
        turn, todos = material.todos
        todo_lines = [f"- {_CHECKBOXES.get(todo.status, '[ ]')} {self.name(todo.content)}" for todo in todos[:200]]
        failures = [f"In {self.deed(each)}:\n\n{self.quote(each.output, 500)}" for each in material.failures]
        findings = [item for each in material.findings for item in self.said(each, 1500)]
        return {
            "task": _Section("The task, in the user's words", self.said(material.task, 4000)),
            "instructions": _Section("Later instructions", instructions, totals["instructions"], "earlier instruction"),
            "stop": _Section("Where the work stopped", self.stop()),
            "answer": _Section("The last answer", self.said(material.answer, 3000)),
            "summary": _Section(
                "The latest compaction summary", self.said(material.summary, 7000, "The work up to turn")
            ),
            "goal": _Section("Goal", goal),
            "plan": _Section("Plan", plan),
            "todos": _Section(f"Todo list, as of turn {turn}", todo_lines, len(todos), "todo", "\n"),
            "changed": self.paths(
                "Files changed (shell commands may have changed others)", material.changed, "changed file"
            ),
            "read": self.paths(
                "Files read", (each for each in material.read if each not in material.changed), "read file"
            ),
            "findings": _Section("What subagents found", findings, totals["findings"], "earlier subagent report"),
            "commands": _Section(
                "Recent commands",
                [f"- {self.deed(each)}" for each in material.commands],
                totals["commands"],
                "earlier command",
                "\n",
            ),
            "failures": _Section("Recent failures", failures, totals["failures"], "earlier failure"),
        }


def _ends(raw: bytes, most: int) -> str:
    if len(raw) <= most:
        return raw.decode()
    head, tail = raw[: most * 2 // 3].decode(errors="ignore"), raw[-most // 3 :].decode(errors="ignore")
    return f"{head}\n[… shortened …]\n{tail}"


def _render(opening: str, sections: dict[str, _Section], session_id: str) -> tuple[str, list[str]]:
    parts = [
        opening,
        *(f"## {each.heading}\n\n{each.separator.join(each.items)}" for each in sections.values() if each.items),
    ]
    left_out = [
        plural(each.total - len(each.items), each.noun) for each in sections.values() if each.total > len(each.items)
    ]
    body = "\n\n".join(parts)
    if shortened := body.count("\n[… shortened …]\n"):
        left_out.append(f"the middle of {plural(shortened, 'long text')}")
    omitted = "; ".join([*left_out, "earlier answers, reasoning and tool output"])
    closing = (
        f"{omitted[0].upper()}{omitted[1:]}. `dsh-tui export` with the id {session_id} prints the whole conversation."
    )
    if masked := body.count(secrets.MASK):
        closing += f" Masked: {plural(masked, 'value')} that looked like keys or tokens."
    return f"{body}\n\n## Left out\n\n{closing}\n", left_out


def build(session: Session, mask: bool = True) -> Handoff:
    writer = _Writer(session, mask)
    directory = writer.material.directory or session.header.cwd
    opening, sections, session_id = writer.opening(directory), writer.sections(), writer.name(session.id)
    text, left_out = _render(opening, sections, session_id)
    for name, least in _CUTS:
        while len(text.encode()) > MOST_BYTES and len(sections[name].items) > least:
            del sections[name].items[0]
            text, left_out = _render(opening, sections, session_id)
    return Handoff(text, text.count(secrets.MASK), left_out, directory)
