"""The JSON that commands print. Fields may be added; none is renamed or removed."""

from collections.abc import Iterable

import msgspec

from dsh_tui import units
from dsh_tui.api import Cost, Json, PriceBook, Session, Skipped, Tokens, dump, summed
from dsh_tui.text import inert_json
lazy from dsh_tui.api import (
    TROUBLED,
    Alert,
    Checkup,
    Finding,
    Group,
    JournalEntry,
    Match,
    Outcome,
    Quote,
    Report,
    Route,
    Skip,
    Snapshot,
    Standing,
    Subject,
)


def encode(value: object) -> bytes:
    return inert_json(dump(value)) + b"\n"


def encoded(value: Json) -> msgspec.Raw:
    """For the items of a long list, so that thousands of dictionaries never exist at once."""
    return msgspec.Raw(dump(value))


def tokens(spent: Tokens) -> Json:
    return {
        "input": spent.input,
        "cache_read": spent.cache_read,
        "cache_write": spent.cache_write,
        "output": spent.output,
        "reasoning": spent.reasoning if spent.reasoning_reports else None,
        "total": spent.total,
    }


def cost(estimate: Cost, prices: PriceBook) -> Json:
    amount = None if estimate.known is None else round(estimate.amount, 9)
    doubts = {"unpriced_tokens": estimate.unpriced_tokens, "assumed_tokens": estimate.assumed_tokens}
    return {"amount": amount, "currency": prices.currency, **doubts}


def standing(each: Standing, prices: PriceBook) -> Json:
    about = {"id": each.session.id, "title": each.session.title} if each.session else {}
    return {
        "budget": each.scope,
        **about,
        "limit": each.limit,
        "cost": cost(each.cost, prices),
        "exceeded": each.is_exceeded,
    }


def _price(quote: Quote) -> Json:
    rates = quote.rates
    named = {"input": rates.miss, "cache_read": rates.hit, "cache_write": rates.write, "output": rates.output}
    origin = {"peak": quote.peak, "source": quote.source, "of": quote.name, "assumed": quote.is_assumed}
    return {name: round(rate, 9) for name, rate in named.items()} | origin


def route(each: Route, prices: PriceBook) -> Json:
    return {
        "provider": each.provider,
        "model": each.model,
        "tokens": tokens(each.tokens),
        "cost": cost(each.cost, prices),
        "price": each.quote and _price(each.quote),
    }


def skipped(entries: Iterable[Skipped]) -> list[Json]:
    return [{"path": each.path, "reason": str(each.reason)} | ({"id": each.id} if each.id else {}) for each in entries]


def status(snapshot: Snapshot, backup_bytes: int) -> Json:
    stats = snapshot.stats
    counts = {name: count for name, count in stats._asdict().items() if name != "incomplete"}
    on_disk = {"backup_bytes": backup_bytes, "bytes": stats.live_bytes + stats.archived_bytes + backup_bytes}
    counts["in_trouble"] = sum(each.state.name in TROUBLED for each in snapshot.live.values())
    return counts | on_disk | {"skipped": skipped(snapshot.left_out(snapshot.all))}


def session(each: Session, prices: PriceBook) -> Json:
    summary = each.summary
    header = each.header
    health = each.health
    archived = each.archived
    return {
        "id": each.id,
        "title": each.title,
        "cwd": header.cwd,
        "model": summary.model or None,
        "provider": summary.provider or None,
        "format": header.format,
        "path": each.path,
        "bytes": each.bytes,
        "created": units.iso(header.created),
        "last_active": units.iso(each.last_active),
        "pinned": each.pinned,
        "pinned_in_dsh": each.pinned_in_dsh,
        "hidden": each.hidden,
        "archived": archived is not None,
        "archived_at": units.iso(archived.time) if archived else None,
        "archived_because": str(archived.reason) if archived else None,
        "kind": each.kind,
        "parent": header.parent,
        "continues": each.continues,
        "state": each.state.name,
        "activity": each.state.activity or None,
        "problems": [str(problem.message) for problem in each.problems],
        "complete": not (each.problems and each.losses),
        "tokens": tokens(each.tokens),
        "compaction_tokens": tokens(each.compaction_tokens),
        "cost": cost(prices.cost(summary.spending.own.items()), prices),
        "turns": summary.turns,
        "steps": summary.steps,
        "compactions": summary.compactions,
        "cache_hit": summary.spending.agent.cache_hit,
        "context": {"used": summary.context.used, "window": summary.window},
        "health": health
        and {
            "score": health.score,
            "tier": health.tier,
            "deductions": {"context": health.context, "compactions": health.compactions, "cache": health.cache},
        },
    }


def full_session(each: Session, report: Report, snapshot: Snapshot, prices: PriceBook) -> Json:
    times = report.latency
    family = snapshot.families_of(each).tree(each)
    steps = [msgspec.structs.asdict(step) | {"started": units.iso(step.started)} for step in report.steps]
    breaks = [
        {
            "turn": miss.turn,
            "step": miss.step,
            "tokens": miss.tokens,
            "cause": miss.cause and str(miss.cause),
            "cost": cost(prices.of_breaks(miss), prices),
        }
        for miss in report.cache_breaks
    ]
    return session(each, prices) | {
        "unknown_events": each.unknown_events,
        "latency": {
            "llm_ms": times.llm_ms,
            "tool_ms": times.tool_ms,
            "total_ms": times.llm_ms + times.tool_ms,
            "first_token_ms": times.first_token_ms,
            "tokens_per_second": times.tokens_per_second,
        },
        "tools": msgspec.to_builtins(report.tools),
        "family": {
            "sessions": [member.id for member in family],
            "tokens": tokens(summed(member.tokens for member in family)),
            "cost": cost(prices.of(*family), prices),
        },
        "cache_misses": {"cost": cost(prices.of_breaks(*report.cache_breaks), prices), "breaks": breaks},
        "series": {
            "turns_between_compactions": report.turns_between_compactions,
            "tool_calls_per_turn": [turn.calls for turn in report.turns],
            "steps_per_turn": [turn.steps for turn in report.turns],
            "steps": steps,
        },
    }


def usage_group(group: Group, prices: PriceBook) -> Json:
    return {
        "key": group.key,
        "tokens": tokens(group.tokens),
        "cost": cost(group.cost, prices),
        "requests": group.tokens.requests,
        "cache_hit": group.tokens.cache_hit,
        "sessions": len(group.sessions),
    }


def _changes(done: list[Subject], skipped: list[Skip]) -> Json:
    return {
        "done": [
            {"id": each.id, "title": each.title, "bytes": each.bytes, "reason": str(each.reason), **each.facts}
            for each in done
        ],
        "skipped": [{"id": each.id, "reason": str(each.reason), "refused": each.refused} for each in skipped],
    }


def outcome(result: Outcome) -> Json:
    value = {"action": result.action, "dry_run": result.dry_run, **_changes(result.done, result.skipped)}
    value |= {"entry": result.entry, "pending": result.pending, "notes": list(map(str, result.notes))}
    if result.action == "delete":
        value |= {"detached": result.detached, "workspaces": result.workspaces, "files": result.files}
    return value


def forecast(consequences: list[Outcome]) -> Json | None:
    by_action = sorted(consequences, key=lambda each: each.action)
    return {each.action: _changes(each.done, [])["done"] for each in by_action} or None


def hit(found_in: Session, match: Match) -> Json:
    return {
        "id": found_in.id,
        "title": found_in.title,
        "archived": bool(found_in.archived),
        "seq": match.seq,
        "time": units.iso(match.time),
        "role": match.role,
        "snippet": match.before + match.text + match.after,
    }


def entry(each: JournalEntry, *, undone: bool) -> Json:
    return {
        "number": each.number,
        "action": each.action,
        "result": each.result,
        "trigger": each.trigger,
        "reason": str(each.reason),
        "bytes": each.bytes,
        "undoes": each.undoes,
        "time": units.iso(each.time),
        "undone": undone,
        **_changes(each.done, each.skipped),
    }


def finding(each: Finding) -> Json:
    return {
        "id": each.id,
        "code": each.code,
        "path": each.path,
        "cause": str(each.cause),
        "stops": each.stops,
        "remedy": str(each.remedy),
        "fixes": [fix._asdict() | {"text": str(fix.text)} for fix in each.fixes],
        "seq": each.seq,
    }


def checkup(found: Checkup) -> Json:
    return {
        "findings": [finding(each) for each in found.findings],
        "notices": [finding(each) for each in found.notices],
        "release": {"name": found.release.name, "basis": found.release.basis},
        "refused_later": found.refused_later,
    }


def alert(each: Alert) -> Json:
    about = {"id": each.session.id, "title": each.session.title, "cwd": each.session.header.cwd}
    return {"event": each.kind, "time": units.iso(each.time), **about, "message": str(each.message)}
