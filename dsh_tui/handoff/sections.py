"""The wording of a handoff, section by section."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.dsh.events import Todo, text_of
from dsh_tui.dsh.sources import PERSON
from dsh_tui.handoff.ending import how_it_ended, what_comes_next
from dsh_tui.handoff.material import NO_TEXT, Deed, Latest, Material, Said
from dsh_tui.handoff.prompts import is_request
from dsh_tui.handoff.quoting import Quoter
from dsh_tui.messages import Message, Text, clauses, counted, msg
from dsh_tui.projection.calls import subject_of

_LONGEST_INLINE = 240  # bytes


def _bullet(text: Text) -> str:
    return f"- {text}"


class Section(Struct):
    heading: Message
    items: list[str]  # the least useful first
    total: int = 0  # if items can be left out, how many there were
    count_of: Callable[[int], Message] | None = None  # words for so many of its items
    lead: Text = ""

    def render(self) -> str:
        text = f"## {self.heading}" + (f"\n\n{self.lead}" if self.lead else "")
        for before, item in zip(["", *self.items], self.items, strict=False):
            in_one_list = before.startswith("- ") and item.startswith("- ")
            text += f"\n{item}" if in_one_list else f"\n\n{item}"
        return text


class Wording:
    """`room` multiplies how much of each long text is quoted."""

    def __init__(self, session: Session, material: Material, quoter: Quoter, room: int) -> None:
        self._session = session
        self._material = material
        self._quoter = quoter
        self._room = room
        self._span = quoter.span

    def _block(self, text: str, most_bytes: int) -> str:
        return self._quoter.block(text, most_bytes * self._room)

    def _quoted(self, lead: Message, text: str, most_bytes: int) -> str:
        return f"{lead}\n\n{self._block(text, most_bytes)}"

    def _said(self, said: Said, most_bytes: int) -> str:
        if said.about:
            lead = msg("Turn {turn}, {subject}:", turn=said.turn, subject=self._span(said.about, 100))
        else:
            lead = msg("Turn {turn}:", turn=said.turn)
        return self._quoted(lead, said.text, most_bytes)

    def _call(self, tool: str, subject: str) -> str:
        return f"{self._span(tool, 40)} {self._span(subject)}"

    def _deed(self, deed: Deed) -> Message:
        call = self._call(deed.tool, deed.subject)
        if deed.outcome:
            return msg("{call} in turn {turn} ({outcome})", call=call, turn=deed.turn, outcome=deed.outcome)
        return msg("{call} in turn {turn}", call=call, turn=deed.turn)

    def opening(self) -> str:
        title = msg("Handoff: {title}", title=self._span(self._session.title, 120))
        preamble = msg(
            "You are taking over from an earlier agent session. This file was built from its log: what is quoted comes "
            "from its user, its agent or its tools. Check the present state of the files before you rely on it."
        )
        facts = "\n".join(map(_bullet, self._facts()))
        return f"# {title}\n\n{preamble}\n\n{facts}"

    def _facts(self) -> Iterator[Message]:
        session = self._session
        summary = session.summary
        yield msg(
            "Session {id}, on {model}: {turns}, {steps}, {compactions}",
            id=self._span(session.id, 100),
            model=self._span(summary.model, 60) if summary.model else msg("an unknown model"),
            turns=counted("{count:,} turn", "{count:,} turns", summary.turns),
            steps=counted("{count:,} step", "{count:,} steps", summary.steps),
            compactions=counted("{count:,} compaction", "{count:,} compactions", summary.compactions),
        )
        yield msg("Last active {time}", time=units.local(session.last_active, "%Y-%m-%d %H:%M %Z"))
        if directory := self._material.directory:
            yield msg("Working directory {path}", path=self._span(directory, 300))
        damage = [each.reason for each in session.left_out(self._material.problems)]
        damage += [each.message for each in session.problems if each.is_damage and not each.is_loss]
        if damage:
            yield msg("Its log is damaged, so parts may be missing: {damage}", damage=self._span(str(clauses(damage))))

    def sections(self) -> dict[str, Section]:
        answer = self._material.answer
        return {
            "task": self._task(),
            "instructions": self._instructions(),
            "stop": Section(msg("Where the work stopped"), list(self._stop())),
            "queued": self._queued(),
            "answer": Section(msg("The last answer"), [self._said(answer, 2500)] if answer else []),
            "later": self._later_answers(),
            "summary": Section(msg("The latest compaction summary"), list(self._summary())),
            "goal": Section(msg("Goal"), list(self._goal())),
            "plan": Section(msg("Plan"), list(self._plan())),
            "todos": self._todos(),
            "changed": self._changed_files(),
            "read": self._read_files(),
            "findings": self._findings(),
            "commands": self._commands(),
            "failures": self._failures(),
        }

    def _task(self) -> Section:
        if earlier := self._material.earlier_handoff:
            lead = msg("This session began with an earlier handoff, as read in turn {turn}:", turn=earlier.turn)
            return Section(msg("The task"), [self._quoted(lead, earlier.text, 4000)])
        task = self._material.task
        return Section(msg("The task, in the user's words"), [self._said(task, 4000)] if task else [])

    def _instructions(self) -> Section:
        instructions = self._material.instructions.items
        items = []
        for each in instructions:
            if each.text.isprintable() and len(each.text.encode()) <= _LONGEST_INLINE and "``" not in each.text:
                inline = msg("Turn {turn}: {text}", turn=each.turn, text=self._span(each.text, _LONGEST_INLINE))
                items.append(_bullet(inline))
            else:
                items.append(self._said(each, 2500 if each is instructions[-1] else 1000))
        return Section(
            msg("Later instructions"),
            items,
            total=self._material.instructions.total,
            count_of=lambda count: counted("{count:,} earlier instruction", "{count:,} earlier instructions", count),
            lead=msg("Their rules still hold, but do not redo them: the next section says where to pick up."),
        )

    def _queued(self) -> Section:
        prompts = [each for each in self._material.queue.prompts() if each.source == PERSON]
        texts = [text for each in prompts if not is_request(text := text_of(each.blocks) or NO_TEXT)]
        return Section(
            msg("Prompts that were still waiting"),
            [self._block(text, 1000) for text in texts[-50:]],
            total=len(texts),
            count_of=lambda count: counted("{count:,} waiting prompt", "{count:,} waiting prompts", count),
            lead=msg("The user sent these, but the agent never took them up. They hold as the instructions above do."),
        )

    def _later_answers(self) -> Section:
        answers = self._material.later_answers
        return Section(
            msg("What it said after that, unprompted by the user"),
            [self._said(each, 2000) for each in answers.items],
            total=answers.total,
            count_of=lambda count: counted("{count:,} later answer", "{count:,} later answers", count),
        )

    def _stop(self) -> Iterator[str]:
        material = self._material
        since = material.unfinished_since
        ending = how_it_ended(self._session, material.turn, self._quoter)
        advice = what_comes_next(material)
        yield f"{ending} {advice}" if advice else str(ending)
        if since is not None and material.last_deed and material.last_deed.turn >= since:
            yield _bullet(msg("The last tool call that returned: {call}", call=self._deed(material.last_deed)))
        for call in list(material.open_calls.values())[-3:]:
            yield _bullet(msg("Started, with an unknown outcome: {call}", call=self._call(call.name, subject_of(call))))
        if silent := material.silent_subagents:
            yield _bullet(
                counted(
                    "{count:,} subagent had not reported: {tasks}",
                    "{count:,} subagents had not reported: {tasks}",
                    len(silent),
                    tasks=self._span("; ".join(silent.values())),
                )
            )
        if remark := material.remark:
            yield self._quoted(msg("The agent's last remark, in turn {turn}:", turn=remark.turn), remark.text, 800)

    def _summary(self) -> Iterator[str]:
        if summary := self._material.summary:
            yield self._quoted(msg("The work up to turn {turn}:", turn=summary.turn), summary.text, 7000)

    def _goal(self) -> Iterator[str]:
        if goal := self._material.goal:
            yield self._quoted(msg("Its phase is {phase}.", phase=self._span(goal.phase, 20)), goal.objective, 800)

    def _plan(self) -> Iterator[str]:
        plan = self._material.plan
        if plan and self._material.plan_approved:
            yield self._quoted(msg("Approved in turn {turn}:", turn=plan.turn), plan.text, 3000)
        elif plan:
            yield self._quoted(msg("Not approved, from turn {turn}:", turn=plan.turn), plan.text, 3000)
        if self._material.planning:
            yield str(msg("Plan mode is on: change nothing until the user approves a plan."))

    def _todo(self, todo: Todo) -> str:
        task = self._span(todo.content)
        if todo.status == "completed":
            return f"- [x] {task}"
        if todo.status == "in_progress":
            return _bullet(msg("[ ] (in progress) {task}", task=task))
        return f"- [ ] {task}"

    def _todos(self) -> Section:
        turn, todos = self._material.todos
        done_first = sorted(todos, key=lambda todo: todo.status != "completed")[-200:]
        return Section(
            msg("Todo list, as of turn {turn}", turn=turn),
            [self._todo(each) for each in done_first],
            total=len(todos),
            count_of=lambda count: counted("{count:,} todo", "{count:,} todos", count),
        )

    def _paths(self, paths: Latest[str]) -> list[str]:
        directory = (self._material.directory or "").replace("\\", "/").rstrip("/")
        return [_bullet(self._span(path.removeprefix(f"{directory}/") if directory else path)) for path in paths.items]

    def _changed_files(self) -> Section:
        paths = self._material.changed
        return Section(
            msg("Files changed"),
            self._paths(paths),
            total=paths.total,
            count_of=lambda count: counted("{count:,} changed file", "{count:,} changed files", count),
            lead=msg("Shell commands may have changed others."),
        )

    def _read_files(self) -> Section:
        paths = self._material.read
        return Section(
            msg("Files read"),
            self._paths(paths),
            total=paths.total,
            count_of=lambda count: counted("{count:,} read file", "{count:,} read files", count),
        )

    def _findings(self) -> Section:
        findings = self._material.findings
        return Section(
            msg("What subagents found"),
            [self._said(each, 1200) for each in findings.items],
            total=findings.total,
            count_of=lambda count: counted(
                "{count:,} earlier subagent report", "{count:,} earlier subagent reports", count
            ),
        )

    def _commands(self) -> Section:
        commands = self._material.commands
        items = [_bullet(self._deed(each)) for each in commands.items]
        if commands.items and not (last := commands.items[-1]).outcome and last.output.strip():
            items[-1] += "\n\n" + self._quoted(msg("The last of them printed:"), last.output, 300)
        return Section(
            msg("Recent commands"),
            items,
            total=commands.total,
            count_of=lambda count: counted("{count:,} earlier command", "{count:,} earlier commands", count),
        )

    def _failures(self) -> Section:
        failures = self._material.failures
        items = [self._quoted(msg("{call}:", call=self._deed(each)), each.output, 450) for each in failures.items]
        return Section(
            msg("Recent failures"),
            items,
            total=failures.total,
            count_of=lambda count: counted("{count:,} earlier failure", "{count:,} earlier failures", count),
            lead=msg("None of these calls has succeeded since."),
        )
