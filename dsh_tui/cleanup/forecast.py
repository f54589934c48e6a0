"""What automatic cleanup would do now under other settings, so that nobody turns it on blind."""

from msgspec import Struct

from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.changes.guards import Guards
from dsh_tui.changes.plan import Plan
from dsh_tui.cleanup import rules
from dsh_tui.settings import Settings


class Forecast(Struct, frozen=True, kw_only=True):
    settings: Settings
    archive: Plan
    delete: Plan
    cleans_more: bool  # whether the change lets cleanup do, unattended, what it could not before
    deletes_more: bool
    starts_vacuuming: bool

    @property
    def needs_consent(self) -> bool:
        return self.cleans_more or self.starts_vacuuming


def cleans(settings: Settings | None) -> bool:
    return settings is not None and settings.auto and not settings.dry_run


def _vacuums(settings: Settings | None) -> bool:
    return settings is not None and settings.auto_vacuum and not settings.dry_run


def _adds_to(plan: Plan, earlier: Plan) -> bool:
    return not {each.id for each in plan.subjects} <= {each.id for each in earlier.subjects}


def _limits(settings: Settings) -> tuple[int | None, ...]:
    """The lower any of them, the more goes: if not now, then later, when nobody is there to ask."""
    return (
        settings.one_shot_idle,
        settings.subagent_idle,
        settings.main_idle,
        settings.max_sessions or None,
        settings.archive_retention,
        settings.live_window,
    )


def _is_lower(limit: int | None, was: int | None) -> bool:
    return limit is not None and (was is None or limit < was)


def forecast(snapshot: Snapshot, before: Settings | None, after: Settings, now: int) -> Forecast:
    """`before` is None if a fault in the file had paused cleanup."""
    guards = Guards(snapshot, after, now)
    archive = rules.plan_prune(guards)
    delete = rules.plan_retention(guards)
    if before and cleans(before):
        earlier = Guards(snapshot, before, now)
        deletes_more = _adds_to(delete, rules.plan_retention(earlier))
        is_stricter = any(map(_is_lower, _limits(after), _limits(before), strict=True))
        cleans_more = is_stricter or deletes_more or _adds_to(archive, rules.plan_prune(earlier))
    else:
        cleans_more = True
        deletes_more = bool(delete.items)
    return Forecast(
        settings=after,
        archive=archive,
        delete=delete,
        cleans_more=cleans(after) and cleans_more,
        deletes_more=cleans(after) and deletes_more,
        starts_vacuuming=_vacuums(after) and not _vacuums(before),
    )
