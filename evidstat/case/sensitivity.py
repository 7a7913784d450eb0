"""How far the LR of two propositions moves, as the assumptions vary within their ranges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product

import numpy as np
from scipy.optimize import minimize_scalar

from evidstat.case.assumptions import Assumed, Changes
from evidstat.case.lifts import Lift
from evidstat.core.arrays import FloatArray

_MOST_CORNERS = 256
_GRID_POINTS = 7
_MOST_ROUNDS = 6


@dataclass(frozen=True)
class Sensitivity:
    """That of one finding. The findings share no assumption, so their least and greatest LLRs add up."""

    lift: Lift
    _known: dict[object, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def ranged(self) -> list[Assumed]:
        return [each for each in self.lift.assumed if each.low < each.high]

    def shifts(self, pair: tuple[int, int], varied: Sequence[Assumed]) -> tuple[float, float]:
        """The least and the greatest change in the LLR of a `pair` of propositions."""
        if (key := (pair, tuple(varied))) not in self._known:
            self._known[key] = self._searched(pair, varied)
        return self._known[key]

    def _searched(self, pair: tuple[int, int], varied: Sequence[Assumed]) -> tuple[float, float]:

        def shift(changes: Changes) -> float:
            first, second = (self._at(tuple(changes.items())) - self._at(()))[list(pair)]
            return float(first - second)

        return _least(shift, varied), -_least(lambda changes: -shift(changes), varied)

    @cached_property
    def _at(self) -> Callable[[tuple[tuple[Assumed, float], ...]], FloatArray]:
        return cache(lambda changes: self.lift.log_likelihoods(dict(changes)))


def _least(shift: Callable[[Changes], float], varied: Sequence[Assumed]) -> float:
    """From the best corner of the ranges, or of a sample of many, each assumption is improved in turn."""
    ends = [(each.low, each.high) for each in varied]
    if 2 ** len(ends) <= _MOST_CORNERS:
        corners = list(product(*ends))
    else:
        rng = np.random.default_rng(0)
        corners = list(zip(*(rng.choice(own, _MOST_CORNERS).tolist() for own in ends), strict=True))
    corners.append(tuple(each.value for each in varied))
    best = min((dict(zip(varied, corner, strict=True)) for corner in corners), key=shift)
    for _ in range(_MOST_ROUNDS):
        before = shift(best)
        for each in varied:
            best[each] = _best_value(shift, best, each)
        if shift(best) > before - 1e-9:
            break
    return min(shift(best), 0.0)


def _best_value(shift: Callable[[Changes], float], others: Changes, assumed: Assumed) -> float:
    """The LR is monotone in a chance, but need not be in a mean or a shape."""

    def alone(value: float) -> float:
        return shift({**others, assumed: value})

    grid = (
        np.geomspace(assumed.low, assumed.high, _GRID_POINTS).tolist()
        if not assumed.is_a_chance
        else []
    )
    values = [others[assumed], assumed.low, assumed.high]
    if grid:
        place = min(range(len(grid)), key=lambda k: alone(grid[k]))
        around = grid[max(place - 1, 0)], grid[min(place + 1, len(grid) - 1)]
        values += [grid[place], minimize_scalar(alone, bounds=around, options={"maxiter": 12}).x]
    return min(values, key=alone)
