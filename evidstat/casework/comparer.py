"""The first part of a model from `compare`: from two items' measurements to a score."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import chdtri

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.io.measurements import Measurements
from evidstat.models.two_level.calibrator import as_scores
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.validation.held_out.pairs import Study
from evidstat.validation.preparation import Preparation
from evidstat.validation.support import Support

_SCATTERED_SHARE = 0.01  # of the validation's sources
_SCATTERED_BY_CHANCE = 0.001  # for normal replicates
_LEAST_VALUES_NOT_TO_TIE = 3


@dataclass(frozen=True)
class Comparer:
    """A two-level model, and what its validation covered.

    Attributes
    ----------
    support : Where the rows lay that the two-level model was fitted to.
    most_scatter : The `TwoLevel.scatter` that few of the validation's sources exceeded.
    replicates : The least and the most that were usual, of the smaller item and then of the larger.
    """

    preparation: Preparation
    two_level: TwoLevel
    support: Support
    most_scatter: float
    replicates: IntArray

    @classmethod
    def of(cls, preparation: Preparation, two_level: TwoLevel, study: Study) -> "Comparer":
        scatter = np.quantile(study.unseen_scatter(), 1 - _SCATTERED_SHARE, method="higher")
        sizes = np.sort([study.control.sizes, study.recovered.sizes], axis=0)
        usual = np.quantile(sizes, [0.025, 0.975], axis=1, method="nearest").T
        support = Support.of_items(study.background or study.whole)
        return cls(preparation, two_level, support, float(scatter), usual)

    def item(self, measured: Measurements) -> Items:
        return self.preparation.items(measured, np.zeros(len(measured.values), dtype=np.intp))

    def scores(self, control: Items, recovered: Items) -> FloatArray:
        """The one score of a case, as its calibration takes it."""
        only = np.zeros(1, dtype=np.intp)
        return as_scores(self.two_level.llrs(control, recovered, only, only))

    def flags(self, control: Measurements, recovered: Measurements) -> Iterator[str]:
        """The ways in which a case is beyond the validation, as keys of [measurements]."""
        items = self.item(control), self.item(recovered)
        for side, measured, item in zip(
            ("control", "recovered"), (control, recovered), items, strict=True
        ):
            if not self.support.holds(item.means)[0] or self.preparation.has_new_zeros(measured):
                yield f"{side}_unlike"
            if self._is_scattered(item):
                yield f"{side}_scattered"
            if _has_made_up_rows(measured.values):
                yield f"{side}_copies"
        sizes = np.sort([len(item.rows) for item in items])
        if ((sizes < self.replicates[:, 0]) | (sizes > self.replicates[:, 1])).any():
            yield "unusual_replicates"
        first, second = (set(map(tuple, own.values.tolist())) for own in (control, recovered))
        if len(first & second) * control.values.shape[1] >= _LEAST_VALUES_NOT_TO_TIE:
            yield "shared_rows"

    def usual_replicates(self) -> list[str]:
        """`replicates` as two numbers or ranges."""
        return ["–".join(map(str, np.unique(ends))) for ends in self.replicates]

    def description(self) -> dict[str, Any]:
        """All but the long arrays, for JSON."""
        preparation, two_level = self.preparation, self.two_level
        return {
            "between": two_level.between,
            **asdict(preparation.columns),
            "transform": preparation.transform,
            "detection_limits": preparation.detection_limits,
            "had_zeros": preparation.had_zeros,
            "fitted_sources": two_level.n_sources_,
            "fitted_rows": two_level.n_rows_,
            "seed": two_level.random_state,
            "notes": two_level.notes_,
            "most_scatter": self.most_scatter,
            "replicates": self.replicates,
        }

    def _is_scattered(self, item: Items) -> bool:
        dof = item.degrees_of_freedom * len(self.two_level.features_)
        by_chance = chdtri(dof, _SCATTERED_BY_CHANCE) / dof if dof else np.inf
        return bool(self.two_level.scatter(item)[0] > max(self.most_scatter, by_chance))


def _has_made_up_rows(values: FloatArray) -> bool:
    """Whether a row of one item is a copy of another, or the mean of the others."""
    rows, features = values.shape
    if (rows - len(np.unique(values, axis=0))) * (features - 1) >= _LEAST_VALUES_NOT_TO_TIE - 1:
        return True
    return features >= _LEAST_VALUES_NOT_TO_TIE and bool(Items.each_of([values]).has_mean_row()[0])
