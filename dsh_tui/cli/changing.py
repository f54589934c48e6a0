"""The commands that change a home, and the log of what they did."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from dsh_tui import system, units
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families, Snapshot
from dsh_tui.changes.dsh_records import EditsFailed
from dsh_tui.changes.executor import Executor
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.journal import Journal, undone
from dsh_tui.changes.plan import NOT_UNDOABLE, Outcome, Plan, Skip
from dsh_tui.cleanup import by_hand, rules
from dsh_tui.cleanup.purge import plan_purge
from dsh_tui.cleanup.stale_records import plan_drop_records
from dsh_tui.cli.context import Context
from dsh_tui.cli.looking import note_skipped, short_id
from dsh_tui.display import contract, lines, outcomes
from dsh_tui.dsh.codec import Json
from dsh_tui.dsh.storages import cache_bytes
from dsh_tui.errors import BadUsage, Cancelled, Failure, NoRoom, Refused, describe, is_disk_full
from dsh_tui.text import one_line, plural, shorten
lazy from dsh_tui.catalog.filter import Filter
lazy from dsh_tui.cleanup.undo import entry_to_undo, plan_undo
lazy from dsh_tui.hosts.vacuum import planned_vacuum

_MOST_SKIPS_SHOWN = 20


def start(context: Context) -> Executor:
    context.require_writable()
    if not context.arguments.dry_run:
        system.require_locks()
    executor = Executor(context.catalog, context.settings)
    context.scan()
    if not context.arguments.dry_run:
        try:
            executor.finish_earlier_work(lambda *_: context.terminal.tell("Waiting for another dsh-tui"))
        except (Failure, OSError) as error:
            if not (isinstance(error, EditsFailed) or is_disk_full(error)):  # a deletion must still get its turn
                raise
            context.terminal.note(f"dsh-tui: {describe(error)}")
    return executor


def _named(snapshot: Snapshot, ids: list[str], prefer_archived: bool = False) -> tuple[list[Session], list[Skip]]:
    found, unknown = [], []
    for typed in ids:
        try:
            found.append(snapshot.find(typed, prefer_archived))
        except Refused as refusal:
            unknown.append(Skip(typed, str(refusal), refused=True))
    return found, unknown


def _label(session_id: str, title: str) -> str:
    return f"{short_id(session_id)}  {shorten(one_line(title), 50)}" if title else session_id


def _needs_yes(action: str) -> BadUsage:
    return BadUsage(f"this {action} cannot be undone, so it needs --yes when there is no terminal to ask on")


def _confirm(context: Context, executor: Executor, plan: Plan) -> None:
    terminal, preview = context.terminal, executor.preview(plan)
    if not terminal.can_ask:
        raise _needs_yes(plan.action)
    for subject in plan.subjects:
        figure = outcomes.detail_of(subject) if plan.without_backup else units.size(subject.bytes)
        terminal.note(f"  {_label(subject.id, subject.title)}  {figure}")
    for note in preview.notes:
        terminal.note(note)
    if not terminal.ask(
        f"{plan.action.capitalize()} {outcomes.amount(plan.action, plan.subjects)} for good? There is no way back."
    ):
        raise Cancelled("nothing was changed")


def execute(context: Context, executor: Executor, plan: Plan) -> Outcome:
    if context.arguments.dry_run:
        return executor.preview(plan)
    if plan.for_good and plan.items and not context.arguments.yes:
        _confirm(context, executor, plan)
    return executor.run(plan, "command", context.terminal.progress(plan.action.capitalize()))


def print_outcome(context: Context, outcome: Outcome) -> None:
    terminal = context.terminal
    terminal.show(
        [(f"  {_label(each.id, each.title)}  ", ""), (outcomes.detail_of(each), "muted")] for each in outcome.done
    )
    passed_over = [skip for skip in outcome.skipped if not skip.refused]
    shown = passed_over if outcome.dry_run and outcome.action == "archive" else passed_over[:_MOST_SKIPS_SHOWN]
    terminal.show(
        [("  stays: ", "fair"), (f"{_label(each.id, each.title)}  ", ""), (each.reason, "muted")] for each in shown
    )
    for reason, count in Counter(each.reason for each in passed_over[len(shown) :]).most_common():
        terminal.say(f"  {count:,} more stay: {reason}", "muted")
    if outcome.done or not outcome.refusals:
        reversible = outcome.entry and outcome.done and outcome.action not in NOT_UNDOABLE and not outcome.for_good
        terminal.say(
            outcomes.sentence(outcome) + (f" To reverse it: dsh-tui undo {outcome.entry}" if reversible else ""), "bold"
        )
    for note in outcome.notes:
        terminal.say(note)


def _report(context: Context, outcome: Outcome, more: Json | None = None) -> int:
    terminal, refusals = context.terminal, outcome.refusals
    refusal = Refused("\n".join(f"{one_line(each.id)}: {each.reason}" for each in refusals))
    if terminal.json:
        terminal.answer(contract.outcome(outcome) | (more or {}), refusal if refusals and not outcome.done else None)
    else:
        print_outcome(context, outcome)
        if refusals:
            terminal.fail(refusal)
    return refusal.status if refusals else 0


def _by_hand(
    context: Context, planner: Callable[[Executor, list[Session]], Plan], prefer_archived: bool = False
) -> int:
    executor = start(context)
    sessions, unknown = _named(executor.catalog.snapshot, context.arguments.ids, prefer_archived)
    plan = planner(executor, sessions)
    plan.skipped += unknown
    return _report(context, execute(context, executor, plan))


def run_pin(context: Context) -> int:
    return _by_hand(context, lambda executor, sessions: by_hand.plan_pin(sessions, True))


def run_unpin(context: Context) -> int:
    return _by_hand(context, lambda executor, sessions: by_hand.plan_pin(sessions, False))


def _matching(context: Context, families: Families) -> list[Session]:
    if (text := context.arguments.filter) is None:
        return families.all
    if not text.strip():
        raise BadUsage("--filter needs a term")
    return Filter(text, families, units.now()).select(families.all, lambda each: each)


def _in_bulk(context: Context, planner: Callable[[Guards, list[Session]], Plan], archived: bool = False) -> int:
    executor = start(context)
    guards = executor.guards()
    snapshot = guards.snapshot
    plan = planner(guards, _matching(context, snapshot.archived_families if archived else snapshot.families))
    if not context.terminal.json:
        note_skipped(context, snapshot.skipped)
    return _report(context, execute(context, executor, plan), {"unread": contract.skipped(snapshot.skipped)})


def run_archive(context: Context) -> int:
    arguments = context.arguments
    if bool(arguments.ids) == bool(arguments.filter):
        raise BadUsage("give either some ids or --filter")
    context.require_settings()
    if arguments.filter:
        return _in_bulk(context, partial(by_hand.plan_archive, named=False))
    return _by_hand(context, lambda executor, sessions: by_hand.plan_archive(executor.guards(), sessions))


def run_delete(context: Context) -> int:
    arguments = context.arguments
    if (arguments.ids and arguments.filter) or not (arguments.ids or arguments.filter or arguments.archived):
        raise BadUsage("give either some ids or --filter, or --archived by itself")
    context.require_settings()
    planner = partial(by_hand.plan_delete, named=bool(arguments.ids), only_archived=arguments.archived)
    if not arguments.ids:
        return _in_bulk(context, planner, arguments.archived)
    return _by_hand(context, lambda executor, sessions: planner(executor.guards(), sessions), arguments.archived)


def run_restore(context: Context) -> int:
    def planner(executor: Executor, sessions: list[Session]) -> Plan:
        plan = by_hand.plan_restore(executor.guards(), sessions, context.arguments.subagents)
        if earlier := by_hand.left_behind(executor.catalog.snapshot, plan):
            ids = " ".join(short_id(each.id) for each in earlier)
            plan.notes.append(f"{plural(len(earlier), 'subagent')} went earlier; to add them: dsh-tui restore {ids}")
        return plan

    return _by_hand(context, planner, prefer_archived=True)


def run_prune(context: Context) -> int:
    context.require_settings(existing=True)
    executor, group = start(context), context.arguments.group
    guards = executor.guards()
    if group == "records":
        plan = plan_drop_records(guards)
    else:
        plan = rules.plan_group(guards, group) if group else rules.plan_prune(guards)
    snapshot = guards.snapshot
    size = sum(each.bytes for each in snapshot.live.values())
    before = {"sessions": len(snapshot.live), "bytes": size, "cache_bytes": cache_bytes(snapshot.home)}
    outcome = execute(context, executor, plan)
    gone = outcome.done if plan.action == "archive" else []
    after = {"sessions": len(snapshot.live) - len(gone), "bytes": size - sum(each.bytes for each in gone)}
    note = f"DSH's store: {before['sessions']:,} → {after['sessions']:,} sessions"
    note += f", {units.size(size)} → {units.size(after['bytes'])}"
    if not outcome.dry_run:
        after["cache_bytes"] = cache_bytes(snapshot.home)
        note += f"; its cache: {units.size(before['cache_bytes'])} → {units.size(after['cache_bytes'])}"
    if outcome.done:
        outcome.notes.insert(0, f"{note}.")
    if gone:
        outcome.notes.append(outcomes.archive_note("dsh-tui delete --archived"))
    if not context.terminal.json:
        note_skipped(context, snapshot.skipped)
    return _report(context, outcome, {"before": before, "after": after, "unread": contract.skipped(snapshot.skipped)})


def _vacuum(context: Context, executor: Executor) -> Outcome:
    arguments, snapshot = context.arguments, executor.catalog.snapshot
    if arguments.no_backup and not (arguments.yes or arguments.dry_run or context.terminal.can_ask):
        raise _needs_yes("vacuum")
    sessions, unknown = _named(snapshot, arguments.ids)
    try:
        with planned_vacuum(
            executor,
            sessions if arguments.ids else _matching(context, executor.guards().everything),
            named=bool(arguments.ids),
            trigger="command",
            progress=context.terminal.progress("Folding and checking"),
            dry_run=arguments.dry_run,
            without_backup=arguments.no_backup,
        ) as plan:
            plan.skipped += unknown
            return execute(context, executor, plan)
    except NoRoom as failure:
        raise Failure(f"{failure}; --no-backup needs room for one log only") from None


def run_vacuum(context: Context) -> int:
    arguments = context.arguments
    if [bool(arguments.ids), bool(arguments.filter), arguments.all, arguments.purge_backups].count(True) != 1:
        raise BadUsage("give some ids, or --filter, or --all, or --purge-backups")
    if arguments.no_backup and arguments.purge_backups:
        raise BadUsage("--no-backup goes with a vacuum, not with --purge-backups")
    context.require_settings()
    executor = start(context)
    if arguments.purge_backups:
        outcome = execute(context, executor, plan_purge(executor.data_dir))
    else:
        outcome = _vacuum(context, executor)
    if (size := executor.data_dir.backup_bytes()) and not arguments.purge_backups:
        outcome.notes.append(outcomes.backups_note(size, "dsh-tui vacuum --purge-backups"))
    return _report(context, outcome, {"backup_bytes": size})


def run_undo(context: Context) -> int:
    executor = start(context)
    entry = entry_to_undo(executor.journal.entries(), context.arguments.entry)
    outcome = execute(context, executor, plan_undo(executor.guards(), executor.data_dir, entry))
    return _report(context, outcome, {"undoes": entry.number})


def run_log(context: Context) -> None:
    terminal, entries = context.terminal, Journal(context.catalog.data_dir).entries()
    reversed_already, shown = undone(entries), entries[-max(0, context.arguments.limit) :]
    if terminal.json:
        terminal.answer({"entries": [contract.entry(each, undone=each.number in reversed_already) for each in shown]})
    elif shown:
        terminal.show(lines.table(outcomes.entry_columns(reversed_already), shown, terminal.width))
    else:
        terminal.say("Nothing has been changed in this home.")
