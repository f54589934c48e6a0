"""Write a handoff, from the log or by the agent, and start the session that carries on from it."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dsh_tui.api.host import Activity, Observer
from dsh_tui.api.requests import AskAgentForHandoff, Consent, Reopen, WriteHandoff
from dsh_tui.catalog.session import Session
from dsh_tui.changes.plan import Action, Outcome, Subject
from dsh_tui.handoff import document, output
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.messages import Text, bare_remedy, msg
lazy from dsh_tui.handoff import agent


def _outcome(action: Action, session: Session, facts: dict[str, Any], notes: list[Text], *, dry_run: bool) -> Outcome:
    done = [Subject(id=session.id, title=session.title, facts=facts)]
    return Outcome(action=action, done=done, skipped=[], notes=notes, dry_run=dry_run)


def _about_file(
    session: Session, path: Path, facts: dict[str, Any], *, kept: Path | None = None, dry_run: bool
) -> Outcome:
    said = msg("Would write {path}.", path=str(path)) if dry_run else msg("Wrote {path}.", path=str(path))
    notes: list[Text] = [said, *output.file_notes(kept, facts["masked"])]
    return _outcome("handoff", session, facts | {"path": str(path), "kept": kept and str(kept)}, notes, dry_run=dry_run)


def write(job: Preparation, request: WriteHandoff) -> Prepared:
    session = job.bench.session(request.key, job.observer)
    handoff = document.build(session, request.mask)
    path = output.destination(job.bench.home, handoff.directory, request.output)
    facts = {"route": "log", "masked": handoff.masked, "left_out": list(map(str, handoff.left_out))}

    def outcome(*, kept: Path | None = None, dry_run: bool) -> Outcome:
        written = _about_file(session, path, facts, kept=kept, dry_run=dry_run)
        written.left_out = handoff.skipped
        return written

    def run(observer: Observer) -> Outcome:
        text = handoff.text if request.text is None else request.text
        return outcome(kept=output.write(path, [text.encode()]), dry_run=False)

    return Prepared(preview=outcome(dry_run=True), run=run)


def ask_agent(job: Preparation, request: AskAgentForHandoff) -> Prepared:
    catalog, settings = job.bench.catalog, job.bench.settings.current
    session = job.bench.snapshot(job.observer).require(request.key)
    from_log = document.build(session)
    path = output.destination(job.bench.home, from_log.directory, request.output)
    route = agent.route_for(catalog, settings, session)
    queued = agent.queued_prompts(session)
    facts = {"route": route, "masked": 0, "left_out": [], "queued": queued}

    def run(observer: Observer) -> Outcome:
        written = agent.write_by_agent(
            catalog,
            settings,
            catalog.snapshot.require(request.key),
            path,
            lambda doing: observer(Activity(doing)),
            accepted=queued,
            mask=request.mask,
        )
        outcome = _about_file(session, path, facts | {"masked": written.masked}, kept=written.kept, dry_run=False)
        return replace(outcome, left_out=from_log.skipped)

    warnings: list[Text] = [agent.SPENDS_TOKENS]
    if queued:
        warnings += [agent.QUEUE_RUNS_FIRST, *(f"❯ {prompt}" for prompt in queued)]
    return Prepared(
        preview=replace(_about_file(session, path, facts, dry_run=True), left_out=from_log.skipped),
        run=run,
        consent=Consent.REQUIRED if queued else Consent.REVIEW,
        question=msg("Ask the agent, and let them run?") if queued else msg("Ask the agent?"),
        warnings=warnings,
    )


def reopen(job: Preparation, request: Reopen) -> Prepared:
    catalog, settings, path = job.bench.catalog, job.bench.settings.current, Path(request.path)
    session = job.bench.session(request.key, job.observer)
    directory = agent.require_directory(document.build(session).directory)
    facts = {"prompt": agent.first_prompt(session, path), "reopened": None}

    def run(observer: Observer) -> Outcome:
        fresh = agent.reopen(catalog, settings, session, directory, path, lambda doing: observer(Activity(doing)))
        notes: list[Text] = [msg("Started {id}.", id=fresh)]
        if not session.archived:
            how = bare_remedy("archive", f"dsh-tui archive {session.id}")
            notes.append(msg("To put the old session away: {how}", how=how))
        return _outcome("reopen", session, facts | {"reopened": fresh}, notes, dry_run=False)

    if settings.web_url:
        would = msg("Would start a fresh session in {directory}, through dsh web.", directory=directory)
        warning: Text = msg("It starts in {directory}, through dsh web, and spends tokens.", directory=directory)
    else:
        would = msg("Would start a fresh session in {directory}, headless, given a yes.", directory=directory)
        warning = agent.UNATTENDED
    return Prepared(
        preview=_outcome("reopen", session, facts, [would], dry_run=True),
        run=run,
        consent=Consent.REVIEW if settings.web_url else Consent.REQUIRED,
        question=msg("Start a fresh session?"),
        warnings=[warning],
    )
