"""The health score of a conversation."""

from enum import StrEnum

from msgspec import Struct

from dsh_tui.projection.summary import Summary


class Tier(StrEnum):
    HEALTHY = "healthy"
    FAIR = "fair"
    SUB_HEALTHY = "sub-healthy"
    UNHEALTHY = "unhealthy"


TIERS = ((80, Tier.HEALTHY), (60, Tier.FAIR), (40, Tier.SUB_HEALTHY), (0, Tier.UNHEALTHY))
HANDOFF_BELOW = 60
FEW_REQUESTS = 10


class Health(Struct, frozen=True, gc=False):
    score: int
    context: float
    compactions: float
    cache: float

    @property
    def tier(self) -> Tier:
        return tier_of(self.score)

    def whole_deductions(self) -> list[int]:
        """Context, compactions and cache, rounded so that they add up to what the score lacks."""
        exact = [self.context, self.compactions, self.cache]
        whole = [int(points) for points in exact]
        nearest_first = sorted(range(len(exact)), key=lambda at: whole[at] - exact[at])
        for at in nearest_first[: 100 - self.score - sum(whole)]:
            whole[at] += 1
        return whole


def tier_of(score: int) -> Tier:
    for lowest, name in TIERS:
        if score >= lowest:
            return name
    return TIERS[-1][1]


def _clamp(share: float) -> float:
    return 0.0 if share < 0 else 1.0 if share > 1 else share


def assess(used: int, window: int | None, compactions: int, cache_hit: float | None) -> Health:
    context = 40 * _clamp((used / window - 0.3) / 0.7) if window else 0.0
    compacted = 30 * min(compactions, 5) / 5
    cache = 0.0 if cache_hit is None else 30 * _clamp((1 - cache_hit) / 0.5)
    half_up = 0.5 + 1e-9  # an exact half can come out a hair low in floating point
    return Health(int(100 - context - compacted - cache + half_up), context, compacted, cache)


def health_of(summary: Summary) -> Health | None:
    used = summary.context.used
    return None if used is None else assess(used, summary.window, summary.compactions, summary.spending.warm_cache_hit)
