"""search, export and handoff."""

from contextlib import closing
from pathlib import Path

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.cli.context import Context
from dsh_tui.cli.looking import note_skipped, short_id
from dsh_tui.dsh.codec import Json
from dsh_tui.errors import BadUsage, Failure
from dsh_tui.text import plural


def run_search(context: Context) -> int:
    from dsh_tui.catalog.search import Query, search

    arguments, terminal = context.arguments, context.terminal
    query = Query(" ".join(arguments.text), arguments.regex, arguments.case_sensitive, arguments.tools)
    query.pattern()
    snapshot, hits, count = context.scan(), [], 0
    sessions = [*snapshot.live.values(), *snapshot.archived.values()]
    skipped = [{"path": each.path, "reason": each.reason} for each in snapshot.skipped]
    progress = terminal.progress("Searching")
    with closing(search(sessions, query)) as results:
        for done, (session, matches, error) in enumerate(results):
            progress(done, len(sessions))
            if error:
                skipped.append({"path": session.files.log, "reason": error})
                terminal.note(f"skipped {session.files.log}: {error}")
            matches = matches[: arguments.limit - count] if arguments.limit > 0 else matches
            count += len(matches)
            if terminal.json:
                about = {"id": session.id, "title": session.title, "archived": bool(session.shelved)}
                for each in matches:
                    snippet = each.before + each.text + each.after
                    hits.append(
                        about | {"seq": each.seq, "time": units.iso(each.time), "role": each.role, "snippet": snippet}
                    )
            elif matches:
                from dsh_tui.display.conversation import hit_line

                where = f"  {session.project}{' · archived' * bool(session.shelved)}"
                terminal.show([[(short_id(session.id) + "  ", "accent"), (session.title, "bold"), (where, "muted")]])
                terminal.show(hit_line(each, terminal.width) for each in matches)
            if 0 < arguments.limit <= count:
                break
    if terminal.json:
        terminal.answer({"hits": hits, "skipped": skipped})
    else:
        note_skipped(context, snapshot)
        terminal.note(
            f"{plural(count, 'hit')}."
            + " Add --tools to search tool input and output too." * (not count and not query.tools)
        )
    return 0


def _masked_note(count: int) -> list[str]:
    return [f"Masked {plural(count, 'value')} that looked like keys or tokens."] if count else []


def _kept_note(kept: Path | None) -> list[str]:
    return [f"The earlier file is kept as {kept}."] if kept else []


def run_export(context: Context) -> None:
    from dsh_tui.handoff import output
    from dsh_tui.handoff.export import Export

    arguments, terminal, snapshot = context.arguments, context.terminal, context.scan()
    session = snapshot.find(arguments.id)
    format_name = arguments.format or ("jsonl" if (arguments.output or "").endswith(".jsonl") else "md")
    export, notes = Export(session, format_name, not arguments.no_mask), []
    value: Json = {"id": session.id, "format": format_name}
    if arguments.output and arguments.output != "-":
        path = output.destination(snapshot.home, None, arguments.output, output.export_name(session.id, format_name))
        kept = output.write(path, export)
        value |= {"path": str(path), "kept": kept and str(kept)}
        notes = [f"Wrote {path}.", *_kept_note(kept)]
    elif terminal.json:
        value["text"] = b"".join(export).decode()
    else:
        for part in export:
            terminal.write(part)
    problems = [problem.message for problem in session.problems]
    if terminal.json:
        terminal.answer(value | {"masked": export.masked, "problems": problems})
        return
    notes += _masked_note(export.masked) + [f"The log has a problem: {each}." for each in problems]
    for note in notes + [f"Left out {plural(export.dropped, 'line')} of the log, not being JSON."] * bool(
        export.dropped
    ):
        terminal.note(note)


def run_handoff(context: Context) -> int:
    from dsh_tui.handoff import document, output

    arguments, terminal, snapshot = context.arguments, context.terminal, context.scan()
    session = snapshot.find(arguments.id)
    handoff = document.build(session, not arguments.no_mask)
    done: Json = {
        "id": session.id,
        "route": "log",
        "masked": handoff.masked,
        "left_out": handoff.left_out,
        "path": None,
    }
    value = {"done": [done], "skipped": [], "dry_run": arguments.dry_run}
    if arguments.output == "-":
        if arguments.agent or arguments.reopen:
            raise BadUsage("--agent and --reopen need a file, not stdout")
        if terminal.json:
            terminal.answer(value | {"text": handoff.text})
        else:
            terminal.write(handoff.text.encode())
        return 0
    context.require_writable()
    path = output.destination(snapshot.home, handoff.directory, arguments.output)
    done["path"] = str(path)
    tell = terminal.note if terminal.json else terminal.say
    if arguments.agent or arguments.reopen:
        context.require_settings()
    if arguments.agent:
        kept = _by_agent(context, session, path, done)
    else:
        kept = None if arguments.dry_run else output.write(path, [handoff.text.encode()])
    done["kept"] = kept and str(kept)
    if not terminal.json:
        for note in (
            f"{'Would write' if arguments.dry_run else 'Wrote'} {path}.",
            *_kept_note(kept),
            *_masked_note(done["masked"]),
        ):
            terminal.say(note)
    if arguments.reopen:
        tell(_reopen(context, session, handoff.directory, path, done))
    if terminal.json:
        terminal.answer(value)
    return 0


def _by_agent(context: Context, session: Session, path: Path, done: Json) -> Path | None:
    from dsh_tui.handoff import agent

    catalog, settings, arguments = context.catalog, context.settings.current, context.arguments
    try:
        done |= {"route": agent.route_for(catalog, settings, session), "masked": 0, "left_out": []}
        context.terminal.note(agent.SPENDS_TOKENS)
        if arguments.dry_run:
            return None
        written = agent.write_by_agent(catalog, settings, session, path, context.terminal.tell, not arguments.no_mask)
    except Failure as failure:
        raise type(failure)(f"{failure}. Without --agent, the handoff is built from the log, with no DSH") from None
    done["masked"] = written.masked
    return written.kept


def _reopen(context: Context, session: Session, directory: str | None, path: Path, done: Json) -> str:
    from dsh_tui.handoff import agent

    arguments, terminal, settings = context.arguments, context.terminal, context.settings.current
    done |= {"reopened": None, "prompt": agent.first_prompt(session, path)}
    if arguments.dry_run:
        route = "through dsh web" if settings.web_url else "headless, given a yes"
        return f"Would start a fresh session in {directory}, {route}."
    if not (settings.web_url or arguments.yes or (terminal.can_ask and terminal.ask(f"{agent.UNATTENDED} Start one?"))):
        needs = "No session was started: that takes dsh.url, or --yes for an unattended run."
        return f"{needs} Or give a new session this prompt: {done['prompt']}"
    done["reopened"] = agent.reopen(context.catalog, settings, session, directory, path, terminal.tell)
    return f"Started {done['reopened']}. To put the old session away: dsh-tui archive {arguments.id}"
