"""Write a handoff, and start the session that carries on from it."""

from dsh_tui import api
from dsh_tui.cli import options
from dsh_tui.cli.command import Synopsis, flag
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display.language import say, tr
from dsh_tui.errors import BadUsage, Failure, NoPlace
lazy from dsh_tui.cli.change import change
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.display import contract
lazy from dsh_tui.messages import Text, msg


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("write HANDOFF.md, to carry on in a fresh session"),
        examples=("4f2a", "4f2a --output -", "4f2a --agent --reopen"),
        options=(
            options.one_id(),
            options.output(),
            flag("--agent", help=say("have the session's agent write it, which spends tokens")),
            flag("--reopen", help=say("start a fresh session that reads it")),
            flag("-y", "--yes", help=say("do not ask before queued prompts run, or a headless DSH for --reopen")),
            options.no_mask(),
            options.dry_run(),
        ),
    )


def _tell(terminal: Terminal, text: Text) -> None:
    if terminal.json:
        terminal.note(text)
    else:
        terminal.print(text)


def _conclude(context: Context, done: api.Json, left_out: list[api.Skipped], **more: str) -> None:
    if context.terminal.json:
        value = {"done": [done], "skipped": contract.skipped(left_out), "dry_run": context.arguments.dry_run}
        context.terminal.answer(value | more)
    else:
        context.terminal.note_left_out(left_out)


def _print(context: Context, session: api.Session) -> None:
    draft = context.ask(api.DraftHandoff(session.key, mask=not context.arguments.no_mask))
    if not context.terminal.json:
        context.terminal.write(draft.text.encode())
    omitted = list(map(str, draft.left_out))
    done = {"id": session.id, "route": "log", "masked": draft.masked, "left_out": omitted, "path": None}
    _conclude(context, done, draft.skipped, text=draft.text)


def _write(context: Context, session: api.Session) -> api.Outcome:
    arguments = context.arguments
    writing = api.AskAgentForHandoff if arguments.agent else api.WriteHandoff
    try:
        return change(context, writing(session.key, arguments.output, mask=not arguments.no_mask)).outcome
    except NoPlace as failure:
        raise Failure(msg("{cause}; name a file with --output", cause=failure.message)) from None
    except Failure as failure:
        if not arguments.agent or arguments.read_only:
            raise
        advice = msg("{cause}. Without --agent, the handoff is built from the log, with no DSH", cause=failure.message)
        raise type(failure)(advice) from None


def _reopen(context: Context, session: api.Session, path: str) -> api.Json:
    outcome = change(context, api.Reopen(session.key, path), optional=True).outcome
    facts = outcome.done[0].facts
    if facts["reopened"] or context.arguments.dry_run:
        said = " ".join(map(tr, outcome.notes))
    else:
        said = say(
            "No session was started: that takes dsh.url, or --yes for an unattended run. "
            "Or give a new session this prompt: {prompt}",
            prompt=facts["prompt"],
        )
    _tell(context.terminal, said)
    return {"reopened": facts["reopened"], "prompt": facts["prompt"]}


def run(context: Context) -> None:
    arguments = context.arguments
    to_stdout = arguments.output == "-"
    if arguments.agent or arguments.reopen:
        if to_stdout:
            raise BadUsage(msg("--agent and --reopen need a file, not stdout"))
        context.require_settings()
    session = context.snapshot().find(arguments.id)
    if to_stdout:
        _print(context, session)
        return
    outcome = _write(context, session)
    for note in outcome.notes:
        _tell(context.terminal, note)
    done = {"id": session.id, **outcome.done[0].facts}
    if arguments.reopen:
        done |= _reopen(context, session, done["path"])
    _conclude(context, done, outcome.left_out)
