"""Operating points of the detection cost function."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evidstat.core.arrays import FloatArray, as_floats
from evidstat.core.errors import InputError


@dataclass(frozen=True)
class OperatingPoint:
    """The prior of the target class, and the costs of a miss and of a false alarm."""

    p_target: float = 0.01
    c_miss: float = 1.0
    c_fa: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.p_target < 1:
            raise InputError(f"p_target must lie between 0 and 1; found {self.p_target}.")
        if not (0 < self.c_miss < math.inf and 0 < self.c_fa < math.inf):
            raise InputError(
                f"c_miss and c_fa must be positive and finite; found {self.c_miss} and {self.c_fa}."
            )

    @property
    def beta(self) -> float:
        """What a false alarm costs, in misses, once the prior is counted."""
        return self.c_fa * (1 - self.p_target) / (self.c_miss * self.p_target)

    @property
    def threshold(self) -> float:
        """The least LLR that the Bayes decision accepts."""
        return math.log(self.beta)

    def cost(self, p_miss: FloatArray | float, p_fa: FloatArray | float) -> FloatArray | float:
        """The cost of these error rates, where deciding without the evidence costs 1."""
        return (p_miss + self.beta * p_fa) / min(1.0, self.beta)


def operating_points(
    classes: int,
    p_target: float | Sequence[float] | None = None,
    c_miss: float | None = None,
    c_fa: float | None = None,
) -> tuple[OperatingPoint, ...]:
    """The points that these options ask for. The default prior is 0.01, or 0.5 past two classes."""
    priors = [] if p_target is None else as_floats(p_target, "p_target").ravel().tolist()
    costs = [1.0 if cost is None else cost for cost in (c_miss, c_fa)]
    priors = priors or [0.01 if classes == 2 else 0.5]
    return tuple(OperatingPoint(prior, *costs) for prior in priors)
