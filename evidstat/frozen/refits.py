"""How far a case's LR depends on the calibration sample: the model, refitted to resampled sources."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError
from evidstat.models.base import EvidenceModel
from evidstat.models.counts import Counts
from evidstat.models.methods import Method
from evidstat.validation.held_out.cross_fitting import ScoreFitter
from evidstat.validation.progress import Progress, tracked
from evidstat.validation.resampling import Resampler

REFITS = 200
LEAST_UNITS = 5
_MOST_WORK = 5e6  # about half a minute for all the refits of one score
_MOST_VALUES = 2500  # in one refit
_CASES_AT_ONCE = 20_000


class Refit(NamedTuple):
    """One fit of the calibration, and by how many standard errors a score that has one is moved for it."""

    estimator: EvidenceModel
    errors: float


@dataclass(frozen=True)
class Refits:
    """Bootstrap refits and the number of `units` that they resampled, or why there are none."""

    estimators: list[EvidenceModel] = field(default_factory=list)
    units: int = 0
    lack: str = "it was not saved by `evidstat calibrate` in format version 2 or later"

    @classmethod
    def of(
        cls,
        model: EvidenceModel,
        fitter: ScoreFitter,
        method: Method,
        seed: int,
        progress: Progress,
    ) -> "Refits":
        """For the `model` that `fitter` made from all its rows."""
        resampler = Resampler(fitter.rows.codes, fitter.rows.sources, seed)
        if lack := _obstacle(model, method, resampler.units):
            return cls(lack=lack)
        if isinstance(model, Counts):
            return cls(list(model.redrawn(REFITS)), resampler.units, "")
        estimators = []
        for rows in tracked(resampler.rows(REFITS), REFITS, "Refitting", progress):
            with suppress(InputError):
                estimators.append(fitter.fit(method, rows).for_evidence_only())
        if len(estimators) < 0.9 * REFITS:
            return cls(lack="too many resamples of its trials could not be fitted")
        return cls(estimators, resampler.units, "")

    def interval(self, llr: Callable[[Refit, slice], FloatArray], cases: int) -> FloatArray:
        """A 95% interval for each case's LLR, (cases, 2). `llr` gives one refit's, for some cases."""
        if not self.estimators:
            raise InputError(
                f"This model cannot give an interval, because {self.lack}.",
                "Leave out `--interval`. It needs lda, qda, logistic, counts or a model from 'compare', "
                "saved without `--bootstrap 0`.",
                option="interval",
            )
        count = len(self.estimators)  # they are in a random order, so the quantiles need not be
        refits = list(map(Refit, self.estimators, ndtri((np.arange(count) + 0.5) / count)))
        parts = []
        for start in range(0, cases, _CASES_AT_ONCE):
            values = [llr(refit, slice(start, start + _CASES_AT_ONCE)) for refit in refits]
            parts.append(np.quantile(values, self._levels(), axis=0, method="weibull").T)
        return np.concatenate(parts)

    def _levels(self) -> list[float]:
        """Hesterberg's (2015) expanded percentiles. With few sources, the plain ones cover too seldom."""
        widened = np.sqrt(self.units / (self.units - 1)) * stdtrit(self.units - 1, 0.025)
        return [float(ndtr(widened)), float(ndtr(-widened))]


def _obstacle(model: EvidenceModel, method: Method, units: int) -> str:
    if method.needs_torch:
        return f"{method.name} is too slow to refit {REFITS} times"
    if not method.refittable:
        return f"refits of {method.name} are not known to give a true interval"
    if units < LEAST_UNITS:
        return f"a class rests on under {LEAST_UNITS} effective sources or trials"
    if isinstance(model, Counts):
        return ""
    if model.held_out_ is not None:  # a resample repeats rows, which would mislead its inner folds
        return "its table is wide, and refits to such a table are not known to give a true interval"
    weights = (len(model.classes_) - 1) * (model.range_.shape[1] + 1)
    values = sum(np.size(array) for array in model.to_arrays().values())
    if model.counts_.sum() * (weights + weights**2 / 20) > _MOST_WORK or values > _MOST_VALUES:
        return f"it has too many rows or parameters to refit {REFITS} times"
    return ""
