"""Changes ordered by key: plan, ask in proportion, execute, and say how to reverse it. Each runs as one job."""

import queue
from collections.abc import Callable
from functools import partial

from dsh_tui import settings, units
from dsh_tui.catalog.session import Session
from dsh_tui.changes import locks
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Outcome, Plan, rehearse
from dsh_tui.cleanup import by_hand
from dsh_tui.cleanup.forecast import Forecast, cleans, forecast
from dsh_tui.display import outcomes
from dsh_tui.display.appearance import check_appearance
from dsh_tui.display.lines import Line, spread, width_of, wrap
from dsh_tui.errors import Cancelled, Failure, NoRoom
from dsh_tui.text import one_line, plural, shorten
from dsh_tui.ui.dialog import Question
from dsh_tui.ui.model import Job
lazy from dsh_tui.cleanup.purge import plan_purge
lazy from dsh_tui.cleanup.undo import entry_to_undo, plan_undo
lazy from dsh_tui.doctor.diagnose import Finding
lazy from dsh_tui.doctor.fixes import Fix
lazy from dsh_tui.doctor.plan import plan_repair
lazy from dsh_tui.hosts.vacuum import planned_vacuum
lazy from dsh_tui.ui.app import DshApp

_MOST_NAMED = 300


def plan_lines(plan: Plan, preview: Outcome, width: int) -> list[Line]:
    lines = wrap(
        f"{outcomes.verb(plan.action).capitalize()} {outcomes.amount(plan.action, preview.done)}.", width, "bold"
    )
    if plan.for_good:
        lines += wrap("There is no way back.", width, "bad")
    elif plan.action in ("vacuum", "repair"):
        lines += wrap("The originals are kept as backups until you purge them.", width, "muted")
    for note in preview.notes:
        lines += wrap(note, width, "fair")
    if plan.skipped:
        lines += wrap(f"{len(plan.skipped):,} will be left alone; they are listed last.", width, "muted")
    lines.append([])
    named = [(index, subject) for item in plan.items for index, subject in enumerate(item.subjects)]
    for index, subject in named[:_MOST_NAMED]:
        figure = outcomes.detail_of(subject) if plan.action in ("vacuum", "repair") else units.size(subject.bytes)
        name, aside = [("└ " * (index > 0), "faint"), (subject.title or subject.id, "")], [(figure, "muted")]
        lines += (
            [spread(name, aside, width)] if width_of(aside) < width - 16 else [name, *wrap(figure, width, "muted", 2)]
        )
    for skip in plan.skipped[:_MOST_NAMED]:
        lines += wrap(f"Stays: {shorten(skip.title or skip.id, 40)}: {skip.reason}", width, "muted")
    more = max(0, len(named) - _MOST_NAMED) + max(0, len(plan.skipped) - _MOST_NAMED)
    return lines + [[(f"and {more:,} more", "muted")]] * bool(more)


def forecast_lines(found: Forecast, width: int) -> list[Line]:
    lines = [line for sentence in outcomes.forecast_sentences(found) for line in wrap(sentence, width, "bold")]
    for plan in (found.delete, found.archive) if found.cleans_more else ():
        if plan.items:
            lines += [[], *plan_lines(plan, rehearse(plan), width)]
    return lines


class Changes:
    def __init__(self, app: DshApp) -> None:
        self._app, self._model, self._executor = app, app.model, app.model.executor

    def ask(self, job: Job, question: Question) -> str:
        """Blocks the job until the user has chosen, and cancels it if they choose nothing."""
        answers: queue.SimpleQueue[str] = queue.SimpleQueue()
        job.tell("")
        job.post(partial(self._app.dialog.ask, question, answers.put))
        while True:
            job.check()
            try:
                if answer := answers.get(timeout=0.1):
                    return answer
                raise Cancelled
            except queue.Empty:
                continue

    def execute(self, job: Job, plan: Plan, confirm: bool) -> Outcome:
        preview, verb = self._executor.preview(plan), outcomes.verb(plan.action).capitalize()
        for_good = plan.for_good
        if plan.items and (confirm or for_good or any(item.warning for item in plan.items)):
            content = partial(plan_lines, plan, preview)
            self.ask(job, Question(verb + " for good" * for_good + "?", content, {"y": verb}, for_good))
        outcome = self._executor.run(plan, "key", job.progress(verb))
        if confirm:  # the question has said these
            outcome.notes = [note for note in outcome.notes if note not in preview.notes]
        if outcome.done and plan.action == "vacuum" and (size := self._executor.data_dir.backup_bytes()):
            outcome.notes.append(outcomes.backups_note(size, self._app.how_to("purge")))
        job.post(partial(self._report, outcome, plan.undoes is not None))
        return outcome

    def _report(self, outcome: Outcome, undoing: bool) -> None:
        self._app.catch_up()
        self._app.view.show_own_change()
        self._app.redraw()
        passed_over = outcome.refusals or ([] if outcome.done else outcome.skipped)
        lines = [f"{shorten(each.title or each.id, 30)}: {each.reason}." for each in passed_over[:3]]
        lines += [f"And {len(passed_over) - 3:,} more."] * (len(passed_over) > 3)
        if outcome.done and not outcome.for_good and not undoing:
            lines.insert(0, f"{outcomes.sentence(outcome)} To undo, {self._app.how_to('undo')}.")
        elif outcome.done or not lines:
            lines.insert(0, outcomes.sentence(outcome))
        heads = [each.title for each in outcome.done if each.reason == "by hand" and each.title]
        lines[:0] = [shorten(one_line(heads[0]), 52)] if len(heads) == 1 else []
        self._app.tell("\n".join(lines + outcome.notes), "warning" if passed_over else "information")

    def report_automatic(self, outcome: Outcome) -> None:
        self._app.tell(f"Automatic cleanup: {outcomes.sentence(outcome)} The log has the details.")

    def _start(self, name: str, work: Callable[[Job, Guards], object]) -> None:
        def run(job: Job) -> None:
            if self._model.catalog.snapshot.scanning:  # a family may not be whole yet
                self._model.catalog.refresh(job.progress("Waiting for the scan"))
            work(job, self._executor.guards())

        self._model.run(name, run)

    def _on(self, name: str, shown: list[Session], work: Callable[[Job, Guards, list[Session]], object]) -> None:
        def run(job: Job, guards: Guards) -> None:
            sessions = [found for each in shown if (found := guards.snapshot.get(each.key))]
            if not sessions:
                raise Failure("it has moved or gone")
            work(job, guards, sessions)

        name = " ".join([name, *(each.key for each in shown)])
        if shown and all(job.name != name for job in self._model.jobs):  # else the key was only repeated
            self._start(name, run)

    def run(self, plan: Plan) -> None:
        self._start("plan", lambda job, guards: self.execute(job, plan, confirm=True))

    def set_rule(self, edit: settings.Edit, typed: str | None) -> None:
        """The user first sees what a setting lets automatic cleanup do."""
        file = self._model.settings
        before, after = None if file.error else file.current, edit.result

        def save() -> None:
            check = partial(check_appearance, settings_path=file.path)
            self._app.save_setting(settings.edit(file.path, edit.key, typed, check))  # the file may have changed since
            if edit.key == "cleanup.auto":
                on = f"on. To see or undo its runs, {self._app.how_to('log')}"
                self._app.tell(f"Automatic cleanup is {on if file.current.auto else 'off'}.")
            elif reading := settings.reading_of(edit.key, file.current):
                self._app.tell(f"{edit.key} is now {reading}.")

        def work(job: Job, guards: Guards, after: settings.Settings) -> None:
            found = forecast(guards.snapshot, before, after, guards.now)
            if found.needs_consent:
                turns_on = found.cleans_more and not cleans(before)
                title = "Turn on automatic cleanup?" if turns_on else f"Change {edit.key}?"
                choices = {"y": "Turn on" if turns_on else "Change"}
                self.ask(job, Question(title, partial(forecast_lines, found), choices, found.deletes_more))
            job.post(save)

        if after and (after.auto or after.auto_vacuum):
            self._start("auto", partial(work, after=after))
        else:
            save()

    def pin(self, shown: list[Session]) -> None:
        def work(job: Job, guards: Guards, sessions: list[Session]) -> None:
            self.execute(job, by_hand.plan_pin(sessions, not all(each.pinned_here for each in sessions)), confirm=False)

        self._on("pin", shown, work)

    def archive(self, shown: list[Session]) -> None:
        self._on(
            "archive",
            shown,
            lambda job, guards, each: self.execute(job, by_hand.plan_archive(guards, each), len(each) > 1),
        )

    def delete(self, shown: list[Session]) -> None:
        self._on("delete", shown, lambda job, guards, each: self.execute(job, by_hand.plan_delete(guards, each), True))

    def restore(self, shown: list[Session]) -> None:
        def work(job: Job, guards: Guards, sessions: list[Session]) -> None:
            plan = by_hand.plan_restore(guards, sessions)
            if earlier := by_hand.left_behind(guards.snapshot, plan):
                text = f"{plural(len(earlier), 'subagent')} of it went to the archive earlier. Bring them back too?"
                if self.ask(job, Question("Restore", partial(wrap, text), {"y": "With them", "w": "Without"})) == "y":
                    plan = by_hand.plan_restore(guards, sessions, all_subagents=True)
            self.execute(job, plan, confirm=len(sessions) > 1 and not earlier)

        self._on("restore", shown, work)

    def _vacuum(self, job: Job, guards: Guards, sessions: list[Session], named: bool = True) -> None:
        def attempt(without_backup: bool) -> None:
            progress = job.progress("Folding")
            with planned_vacuum(
                self._executor, sessions, named=named, trigger="key", progress=progress, without_backup=without_backup
            ) as plan:
                self.execute(job, plan, confirm=True)

        try:
            attempt(without_backup=False)
        except NoRoom:
            text = "The disk has no room for the new logs beside their originals. Without backups, one log's is enough."
            self.ask(job, Question("The disk is full", partial(wrap, text), {"y": "Plan it without backups"}))
            attempt(without_backup=True)

    def vacuum(self, shown: list[Session]) -> None:
        self._on("vacuum", shown, self._vacuum)

    def vacuum_all(self) -> None:
        def work(job: Job, guards: Guards) -> None:
            self._vacuum(job, guards, guards.snapshot.all, named=False)

        self._start("vacuum", work)

    def purge(self) -> None:
        def work(job: Job, guards: Guards) -> None:
            plan, known = (
                plan_purge(self._executor.data_dir),
                guards.snapshot.archived_families.by_id | guards.snapshot.families.by_id,
            )
            for subject in plan.subjects:
                subject.title = known[subject.id].title if subject.id in known else ""
            self.execute(job, plan, confirm=True)

        self._start("purge", work)

    def undo(self, number: int | None = None) -> None:
        def work(job: Job, guards: Guards) -> None:
            entry = entry_to_undo(self._executor.journal.entries(), number)
            self.execute(job, plan_undo(guards, self._executor.data_dir, entry), confirm=False)

        self._start("undo", work)

    def repair(self, choices: list[tuple[Finding, Fix]], confirm: bool, then: Callable[[], None]) -> None:
        def work(job: Job, guards: Guards) -> None:
            job.tell("Preparing the repair")
            with locks.scratch(self._executor.data_dir, waiting=job.progress("Waiting")) as scratch:
                self.execute(job, plan_repair(guards, choices, scratch), confirm)
            job.post(then)

        self._start("repair", work)
