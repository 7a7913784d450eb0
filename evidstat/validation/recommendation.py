"""Which method to use."""

from collections.abc import Collection, Mapping, Sequence

MARGIN = 0.02  # of the best Cllr
LEAST_MARGIN = 0.002  # bits


def recommend(
    costs: Mapping[str, float],
    by_simplicity: Sequence[str],
    passing: Collection[str] = (),
    margin: float = MARGIN,
) -> tuple[str, str]:
    """The simplest method whose held-out Cllr is near the best, and why.

    If some methods are `passing` every criterion, only those count. A test of significance is no
    guide here: with few sources it would let a far worse method through.
    """
    pool = [name for name in by_simplicity if name in passing] or list(by_simplicity)
    best = min(pool, key=lambda name: costs[name])
    allowed = costs[best] + max(margin * costs[best], LEAST_MARGIN)
    chosen = next((name for name in pool if costs[name] <= allowed), best)
    if len(by_simplicity) == 1:
        return chosen, "it is the only method that was fitted"
    if len(pool) == 1:
        return chosen, "it is the only method that meets every criterion"
    among = " among those that meet every criterion" * (len(pool) < len(by_simplicity))
    if chosen == best:
        return chosen, f"it has the lowest held-out Cllr{among}"
    near = (
        f"{margin:.0%}" if costs[chosen] <= (1 + margin) * costs[best] else f"{LEAST_MARGIN} bits"
    )
    return chosen, f"it is the simplest method within {near} of the best{among}, {best}"
