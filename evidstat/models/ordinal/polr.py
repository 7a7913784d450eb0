"""The proportional-odds model."""

import warnings
from typing import ClassVar

import numpy as np
from scipy.special import log_expit

from evidstat.core.arrays import FloatArray, IntArray, log_softmax
from evidstat.core.errors import InputError
from evidstat.core.notices import Notice, note
from evidstat.core.sources import Sources
from evidstat.models.ordinal.base import OrderedModel


class ProportionalOdds(OrderedModel):
    """McCullagh's proportional-odds model, as R's ``MASS::polr``, fitted by statsmodels."""

    title = "Proportional-odds logistic regression"
    saved_shapes: ClassVar = OrderedModel.saved_shapes | {
        "_slopes": "d",
        "_cuts": "t",
        "_seen": "N",
    }

    def _learn(
        self, z: FloatArray, codes: IntArray, sources: Sources | None, rng: np.random.Generator
    ) -> list[Notice]:
        from statsmodels.miscmodels.ordinal_model import OrderedModel as Polr

        self._seen = (np.bincount(codes, minlength=len(self.classes_)) > 0).astype(float)
        with warnings.catch_warnings(action="ignore"):
            try:
                model = Polr(codes, z if z.shape[1] else None, distr="logit")
            except ValueError as error:
                raise InputError(f"polr cannot fit these columns ({error}). Use fewer.") from None
            found = model.fit(method="bfgs", maxiter=500, disp=False, skip_hessian=True)
        self._slopes = found.params[: z.shape[1]]
        self._cuts = model.transform_threshold_params(found.params)[1:-1]
        if found.mle_retvals["converged"]:
            return []
        return [note("not-converged", "The proportional-odds fit did not converge.")]

    def _log_posterior(self, z: FloatArray) -> FloatArray:
        cuts = np.r_[-np.inf, self._cuts, np.inf]
        ends = cuts - (z @ self._slopes)[:, None]
        gaps = np.log(-np.expm1(-np.maximum(np.diff(cuts), 1e-12)))
        logs = np.tile(np.log(self.priors_), (len(z), 1))  # a level never seen keeps its prior
        logs[:, self._seen > 0] = log_expit(ends[:, 1:]) + log_expit(-ends[:, :-1]) + gaps
        return log_softmax(logs)
