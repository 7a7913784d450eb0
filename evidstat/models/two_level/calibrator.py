"""From a two-level model's LLR to a calibrated one."""

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray, class_counts
from evidstat.core.errors import InputError
from evidstat.core.logit import Derivatives, binary, newton
from evidstat.core.notices import Notice
from evidstat.core.sources import Sources
from evidstat.models.linear import Logistic

SCORE = "10 asinh(two-level ln LR / 10)"


def as_scores(llrs: FloatArray) -> FloatArray:
    """A column of scores: the LLRs where they are moderate, and growing like their logs beyond.

    Normal tails give LLRs in the thousands, and one such error would otherwise set the slope.
    """
    return 10 * np.arcsinh(llrs[:, None] / 10)


class ShrunkLogistic(Logistic):
    """Logistic regression of two classes on scores that are about natural LLRs already.

    The slope and the offset each have a standard normal prior, in the scores' own units, and each
    class counts as many trials as the smaller has. Where errors are so few that they cannot settle
    the line, the prior keeps it moderate. It has no other penalty.
    """

    title = "Logistic regression with a normal prior"

    def _fit(self, z: FloatArray, codes: IntArray, sources: Sources | None) -> list[Notice]:
        if len(self.classes_) != 2:
            raise InputError(f"{self.title} needs two classes.")
        to_own_units = self._to_user_terms()[1]
        prior = to_own_units.T @ to_own_units / (2 * class_counts(codes, 2).min())

        def objective(point: FloatArray) -> Derivatives:
            value, gradient, hessian = binary(z, codes, 0.0, point)
            return value + point @ prior @ point / 2, gradient + prior @ point, hessian + prior

        weights = np.vstack([newton(objective, np.zeros(len(prior)))[0], np.zeros(len(prior))])
        self._slopes, self._offsets, self.penalty_ = weights[:, :-1], weights[:, -1], np.float64(0)
        return []
