"""search, export and handoff."""

from contextlib import closing
from pathlib import Path

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.cli.context import Context
from dsh_tui.cli.looking import note_skipped, short_id
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display import contract
from dsh_tui.dsh.codec import Json
from dsh_tui.errors import BadUsage, Cancelled, Failure, NoPlace, Refused
from dsh_tui.text import one_line, plural, shorten
lazy from dsh_tui.catalog.search import Match, Query, search
lazy from dsh_tui.display.conversation import hit_line
lazy from dsh_tui.handoff import agent, document, output
lazy from dsh_tui.handoff.export import Export, format_for


def _hit(session: Session, match: Match) -> Json:
    return {
        "id": session.id,
        "title": session.title,
        "archived": bool(session.archived),
        "seq": match.seq,
        "time": units.iso(match.time),
        "role": match.role,
        "snippet": match.before + match.text + match.after,
    }


def _show_hits(terminal: Terminal, session: Session, matches: list[Match]) -> None:
    where, width = f"  {session.project}{' · archived' if session.archived else ''}", terminal.width
    heading = [(short_id(session.id) + "  ", "accent"), (session.title, "bold"), (where, "muted")]
    terminal.show([heading, *(hit_line(each, width) for each in matches)])


def run_search(context: Context) -> None:
    arguments, terminal = context.arguments, context.terminal
    query = Query(" ".join(arguments.text), arguments.regex, arguments.case_sensitive, arguments.tools)
    query.pattern()  # a bad one is refused before the scan
    snapshot, hits, count = context.scan(), [], 0
    skipped, is_cut_off = list(snapshot.skipped), False
    with closing(search(snapshot.all, query, terminal.progress("Searching"))) as results:
        for session, matches, left_out in results:
            skipped += left_out
            matches = matches[: arguments.limit - count] if arguments.limit > 0 else matches
            count += len(matches)
            if terminal.json:
                hits += [_hit(session, each) for each in matches]
            elif matches:
                _show_hits(terminal, session, matches)
            if is_cut_off := 0 < arguments.limit <= count:
                break
    if terminal.json:
        terminal.answer({"hits": hits, "skipped": contract.skipped(skipped), "reached_limit": is_cut_off})
        return
    note_skipped(context, skipped)
    hint = "" if count or query.tools else " Add --tools to search tool input and output too."
    terminal.note(f"{plural(count, 'hit')}{', and stopped at --limit' if is_cut_off else ''}.{hint}")


def run_export(context: Context) -> None:
    arguments, terminal, snapshot = context.arguments, context.terminal, context.scan()
    session = snapshot.find(arguments.id)
    format_name = arguments.format or format_for(arguments.output or "")
    export, notes, kept = Export(session, format_name, not arguments.no_mask), [], None
    value: Json = {"id": session.id, "format": format_name}
    if arguments.output and arguments.output != "-":
        context.require_writable()
        path = output.destination(snapshot.home, None, arguments.output, output.export_name(session.id, format_name))
        kept = output.write(path, export)
        value |= {"path": str(path), "kept": kept and str(kept)}
        notes.append(f"Wrote {path}.")
    elif terminal.json:
        value["text"] = b"".join(export).decode()
    else:
        for part in export:
            terminal.write(part)
    if terminal.json:
        value |= {"masked": export.masked, "dropped": export.dropped, "skipped": contract.skipped(export.skipped)}
        terminal.answer(value | {"problems": [problem.message for problem in session.problems]})
        return
    notes += output.file_notes(kept, export.masked)
    notes += [f"The log has a problem: {each.message}." for each in session.problems if not each.is_loss]
    for note in notes:
        terminal.note(note)
    note_skipped(context, export.skipped)


def run_handoff(context: Context) -> None:
    arguments, terminal = context.arguments, context.terminal
    needs_dsh, to_stdout = arguments.agent or arguments.reopen, arguments.output == "-"
    if needs_dsh and to_stdout:
        raise BadUsage("--agent and --reopen need a file, not stdout")
    if needs_dsh:
        context.require_settings()
    session = context.scan().find(arguments.id)
    handoff = document.build(session, not arguments.no_mask)
    done: Json = {"id": session.id, "route": "log", "masked": handoff.masked, "left_out": list(map(str, handoff.left_out))}
    value: Json = {"done": [done], "skipped": contract.skipped(handoff.skipped), "dry_run": arguments.dry_run}
    if not to_stdout:
        path = _write_handoff(context, session, handoff.directory, handoff.text, done)
        if arguments.reopen:
            _tell(terminal, _reopen(context, session, handoff.directory, path, done))
    elif terminal.json:
        done["path"], value["text"] = None, handoff.text
    else:
        terminal.write(handoff.text.encode())
    if terminal.json:
        terminal.answer(value)
    else:
        note_skipped(context, handoff.skipped)


def _tell(terminal: Terminal, text: str) -> None:
    (terminal.note if terminal.json else terminal.say)(text)


def _write_handoff(context: Context, session: Session, directory: str | None, text: str, done: Json) -> Path:
    arguments = context.arguments
    context.require_writable()
    try:
        path = output.destination(context.catalog.home, directory, arguments.output)
    except NoPlace as failure:
        raise Failure(f"{failure}; name a file with --output") from None
    if arguments.agent:
        kept = _by_agent(context, session, path, done)
    else:
        kept = None if arguments.dry_run else output.write(path, [text.encode()])
    done |= {"path": str(path), "kept": kept and str(kept)}
    for note in (
        f"{'Would write' if arguments.dry_run else 'Wrote'} {path}.",
        *output.file_notes(kept, done["masked"]),
    ):
        _tell(context.terminal, note)
    return path


def _consent_to_queue(context: Context, queued: list[str]) -> None:
    terminal = context.terminal
    terminal.note(agent.QUEUE_RUNS_FIRST)
    for prompt in queued:
        terminal.note(f"  {shorten(one_line(prompt), 2000)}")
    if context.arguments.yes or context.arguments.dry_run:
        return
    if not terminal.can_ask:
        raise Refused(f"DSH would first run {plural(len(queued), 'queued prompt')}, which takes --yes")
    if not terminal.ask("Let them run?"):
        raise Cancelled("nothing was sent")


def _by_agent(context: Context, session: Session, path: Path, done: Json) -> Path | None:
    catalog, settings, arguments = context.catalog, context.settings.current, context.arguments
    try:
        done |= {"route": agent.route_for(catalog, settings, session), "masked": 0, "left_out": []}
        context.terminal.note(agent.SPENDS_TOKENS)
        done["queued"] = queued = agent.queued_prompts(session)
        if queued:
            _consent_to_queue(context, queued)
        if arguments.dry_run:
            return None
        tell, mask = context.terminal.tell, not arguments.no_mask
        written = agent.write_by_agent(catalog, settings, session, path, tell, accepted=queued, mask=mask)
    except Failure as failure:
        raise type(failure)(
            f"{str(failure).rstrip('.')}. Without --agent, the handoff is built from the log, with no DSH"
        ) from None
    done["masked"] = written.masked
    return written.kept


def _reopen(context: Context, session: Session, directory: str | None, path: Path, done: Json) -> str:
    arguments, terminal, settings = context.arguments, context.terminal, context.settings.current
    agent.require_directory(directory)
    done |= {"reopened": None, "prompt": agent.first_prompt(session, path)}
    if arguments.dry_run:
        route = "through dsh web" if settings.web_url else "headless, given a yes"
        return f"Would start a fresh session in {directory}, {route}."
    if not (settings.web_url or arguments.yes or (terminal.can_ask and terminal.ask(f"{agent.UNATTENDED} Start one?"))):
        needs = "No session was started: that takes dsh.url, or --yes for an unattended run."
        return f"{needs} Or give a new session this prompt: {done['prompt']}"
    done["reopened"] = agent.reopen(context.catalog, settings, session, directory, path, terminal.tell)
    hint = "" if session.archived else f" To put the old session away: dsh-tui archive {arguments.id}"
    return f"Started {done['reopened']}.{hint}"
