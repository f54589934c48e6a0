"""The wording of a handoff, section by section."""

from msgspec import Struct

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.dsh.events import text_of
from dsh_tui.dsh.sources import PERSON
from dsh_tui.handoff.material import Deed, Latest, Material, Said
from dsh_tui.handoff.prompts import is_request
from dsh_tui.handoff.quoting import Quoter
from dsh_tui.projection.calls import subject_of
from dsh_tui.projection.state import StateName
from dsh_tui.text import plural

_CHECKBOXES = {"completed": "[x]", "in_progress": "[ ] (in progress)"}
_LONGEST_INLINE = 240  # bytes


class Section(Struct):
    heading: str
    items: list[str]  # the least useful first
    total: int = 0  # if items can be left out, how many there were
    noun: str = ""
    lead: str = ""

    def render(self) -> str:
        text = f"## {self.heading}" + (f"\n\n{self.lead}" if self.lead else "")
        for before, item in zip(["", *self.items], self.items, strict=False):
            in_one_list = before.startswith("- ") and item.startswith("- ")
            text += f"\n{item}" if in_one_list else f"\n\n{item}"
        return text


class Wording:
    """`room` multiplies how much of each long text is quoted."""

    def __init__(self, session: Session, material: Material, quoter: Quoter, room: int) -> None:
        self._session, self._material, self._quoter, self._room = session, material, quoter, room
        self._span = quoter.span

    def _block(self, text: str, most_bytes: int) -> str:
        return self._quoter.block(text, most_bytes * self._room)

    def _said(self, said: Said | None, most_bytes: int, lead: str = "Turn") -> list[str]:
        if said is None:
            return []
        about = f", {self._span(said.about, 100)}" if said.about else ""
        return [f"{lead} {said.turn}{about}:\n\n{self._block(said.text, most_bytes)}"]

    def _deed(self, deed: Deed) -> str:
        outcome = f" ({deed.outcome})" if deed.outcome else ""
        return f"{self._span(deed.tool, 40)} {self._span(deed.subject)} in turn {deed.turn}{outcome}"

    def opening(self) -> str:
        session, summary, directory = self._session, self._session.summary, self._material.directory
        counts = (summary.turns, "turn"), (summary.steps, "step"), (summary.compactions, "compaction")
        model = self._span(summary.model, 60) if summary.model else "an unknown model"
        lines = [
            f"# Handoff: {self._span(session.title, 120)}",
            "",
            "You are taking over from an earlier agent session. This file was built from its log: what is quoted comes "
            "from its user, its agent or its tools. Check the present state of the files before you rely on it.",
            "",
            f"- Session {self._span(session.id, 100)}, on {model}: {', '.join(plural(*each) for each in counts)}",
            f"- Last active {units.local(session.last_active, '%Y-%m-%d %H:%M %Z')}",
        ]
        if directory:
            lines.append(f"- Working directory {self._span(directory, 300)}")
        damage = [each.reason for each in session.left_out(self._material.problems)]
        damage += [each.message for each in session.problems if each.is_damage and not each.is_loss]
        if damage:
            lines.append(f"- Its log is damaged, so parts may be missing: {self._span('; '.join(damage))}")
        return "\n".join(lines)

    def sections(self) -> dict[str, Section]:
        material = self._material
        return {
            "task": self._task(),
            "instructions": self._instructions(),
            "stop": Section("Where the work stopped", self._stop()),
            "queued": self._queued(),
            "answer": Section("The last answer", self._said(material.answer, 2500)),
            "later": self._later_answers(),
            "summary": Section(
                "The latest compaction summary", self._said(material.summary, 7000, "The work up to turn")
            ),
            "goal": Section("Goal", self._goal()),
            "plan": Section("Plan", self._plan()),
            "todos": self._todos(),
            "changed": self._paths(
                "Files changed", material.changed, "changed file", "Shell commands may have changed others."
            ),
            "read": self._paths("Files read", material.read, "read file"),
            "findings": self._findings(),
            "commands": self._commands(),
            "failures": self._failures(),
        }

    def _task(self) -> Section:
        material = self._material
        if material.earlier_handoff:
            lead = "This session began with an earlier handoff, as read in turn"
            return Section("The task", self._said(material.earlier_handoff, 4000, lead))
        return Section("The task, in the user's words", self._said(material.task, 4000))

    def _instructions(self) -> Section:
        instructions, items = self._material.instructions.items, []
        for each in instructions:
            if each.text.isprintable() and len(each.text.encode()) <= _LONGEST_INLINE and "``" not in each.text:
                items.append(f"- Turn {each.turn}: {self._span(each.text, _LONGEST_INLINE)}")
            else:
                items += self._said(each, 2500 if each is instructions[-1] else 1000)
        lead = "Their rules still hold, but do not redo them: the next section says where to pick up."
        return Section("Later instructions", items, self._material.instructions.total, "earlier instruction", lead)

    def _queued(self) -> Section:
        prompts = [each for each in self._material.queue.prompts() if each.source == PERSON]
        texts = [text for each in prompts if not is_request(text := text_of(each.blocks) or "[an image or a file]")]
        lead = "The user sent these, but the agent never took them up. They hold as the instructions above do."
        items = [self._block(text, 1000) for text in texts[-50:]]
        return Section("Prompts that were still waiting", items, len(texts), "waiting prompt", lead)

    def _later_answers(self) -> Section:
        answers = self._material.later_answers
        items = [item for each in answers.items for item in self._said(each, 2000)]
        return Section("What it said after that, unprompted by the user", items, answers.total, "later answer")

    def _ending(self) -> str:
        state, turn = self._session.state, self._material.turn
        repeats = self._session.summary.ending and self._session.summary.ending.repeats
        stuck = "each request fails in the same way" if repeats else "its context no longer fits the model"
        reason = self._span(state.reason, 300)
        return {
            StateName.IDLE: f"Turn {turn} finished.",
            StateName.CLOSED: f"Turn {turn} finished.",
            StateName.STUCK: f"The session is stuck in turn {turn}: {stuck} ({reason}).",
            StateName.ERRORED: f"Turn {turn} ended in an error: {reason}.",
            StateName.STOPPED: f"Turn {turn} was stopped before it finished ({reason}).",
            StateName.CRASHED: f"DSH ended in the middle of turn {turn}.",
            StateName.WAITING: f"Turn {turn} was waiting for its user, about {reason}.",
            StateName.DAMAGED: "No turn could be read.",
            StateName.BLANK: "No turn was started.",
        }.get(state.name, "The session was still working when this was written, and may have done more since.")

    def _stop(self) -> list[str]:
        material, since = self._material, self._material.unfinished_since
        if since is not None:
            onwards = " and after" if since < material.turn else ""
            items = [f"{self._ending()} What was asked in turn {since}{onwards} is not finished: carry it out."]
        elif material.answer:
            items = [f"{self._ending()} Go on with what its answer, below, leaves open."]
        else:
            items = [self._ending()]
        if since is not None and material.last_deed and material.last_deed.turn >= since:
            items.append(f"- The last tool call that returned: {self._deed(material.last_deed)}")
        for call in list(material.open_calls.values())[-3:]:
            items.append(
                f"- Started, with an unknown outcome: {self._span(call.name, 40)} {self._span(subject_of(call))}"
            )
        if silent := material.silent_subagents:
            items.append(
                f"- {plural(len(silent), 'subagent')} had not reported: {self._span('; '.join(silent.values()))}"
            )
        return items + self._said(material.remark, 800, "The agent's last remark, in turn")

    def _goal(self) -> list[str]:
        goal = self._material.goal
        return [f"Its phase is {self._span(goal.phase, 20)}.", self._block(goal.objective, 800)] if goal else []

    def _plan(self) -> list[str]:
        material = self._material
        items = self._said(
            material.plan, 3000, "Approved in turn" if material.plan_approved else "Not approved, from turn"
        )
        return (
            [*items, "Plan mode is on: change nothing until the user approves a plan."] if material.planning else items
        )

    def _todos(self) -> Section:
        turn, todos = self._material.todos
        done_first = sorted(todos, key=lambda todo: todo.status != "completed")[-200:]
        items = [f"- {_CHECKBOXES.get(todo.status, '[ ]')} {self._span(todo.content)}" for todo in done_first]
        return Section(f"Todo list, as of turn {turn}", items, len(todos), "todo")

    def _paths(self, heading: str, paths: Latest[str], noun: str, lead: str = "") -> Section:
        directory = (self._material.directory or "").replace("\\", "/").rstrip("/")
        items = [f"- {self._span(path.removeprefix(f'{directory}/') if directory else path)}" for path in paths.items]
        return Section(heading, items, paths.total, noun, lead)

    def _findings(self) -> Section:
        findings = self._material.findings
        items = [item for each in findings.items for item in self._said(each, 1200)]
        return Section("What subagents found", items, findings.total, "earlier subagent report")

    def _commands(self) -> Section:
        commands = self._material.commands
        items = [f"- {self._deed(each)}" for each in commands.items]
        if commands.items and not (last := commands.items[-1]).outcome and last.output.strip():
            items[-1] += f"\n\nThe last of them printed:\n\n{self._block(last.output, 300)}"
        return Section("Recent commands", items, commands.total, "earlier command")

    def _failures(self) -> Section:
        failures = self._material.failures
        items = [f"{self._deed(each)}:\n\n{self._block(each.output, 450)}" for each in failures.items]
        lead = "None of these calls has succeeded since."
        return Section("Recent failures", items, failures.total, "earlier failure", lead)
