"""A model from `compare`, which turns two items' measurements into a score before it calibrates that."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import chdtri

from evidstat.casework.case_ids import case_ids
from evidstat.casework.frozen import FrozenModel
from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.core.notices import Notice
from evidstat.io.measurements import Measurements
from evidstat.models.two_level.design_lines import DesignLines
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.validation.held_out.pairs import PairFit
from evidstat.validation.held_out.study import Study
from evidstat.validation.magnitudes import Magnitudes
from evidstat.validation.preparation import Preparation
from evidstat.validation.support import Support

_SCATTERED_SHARE = 0.01  # of the validation's sources
_SCATTERED_BY_CHANCE = 0.001  # for normal replicates
_LEAST_VALUES_NOT_TO_TIE = 3
_GREATEST_LOG = 30


@dataclass(frozen=True)
class Comparer:
    """A two-level model, and what its validation covered.

    Attributes
    ----------
    support : Where the rows lay that the two-level model was fitted to.
    most_scatter : The `TwoLevel.scatter` that few of the validation's sources exceeded.
    replicates : The usual range of the number of replicates, of the smaller item and of the larger.
    replicates_by_role : The same of the control and of the recovered item. A version 2 file lacks it.
    magnitudes : How large the features of those rows were. A version 2 file lacks them too.
    designs, lines : The numbers of replicates that ``--replicates`` named, and any calibration by those.
    """

    preparation: Preparation
    two_level: TwoLevel
    support: Support
    most_scatter: float
    replicates: IntArray
    replicates_by_role: IntArray | None
    magnitudes: Magnitudes | None
    designs: tuple[tuple[int, int], ...]
    lines: DesignLines

    @classmethod
    def of(cls, preparation: Preparation, fit: PairFit, study: Study) -> "Comparer":
        scatter = np.quantile(study.unseen_scatter(), 1 - _SCATTERED_SHARE, method="higher")
        sizes = np.hstack([(d.control.sizes, d.recovered.sizes) for d in study.designs])
        designs = tuple(design.replicates for design in study.designs if design.replicates)
        tail = 0 if designs else 0.025
        by_size, by_role = (
            np.quantile(counts, [tail, 1 - tail], axis=1, method="nearest").T
            for counts in (np.sort(sizes, axis=0), sizes)
        )
        fitted = study.background or study.whole
        support, magnitudes = Support.of_items(fitted), Magnitudes.of(fitted, preparation.transform)
        covered = support, float(scatter), by_size, by_role, magnitudes, designs
        return cls(preparation, fit.two_level, *covered, fit.lines)

    def llr(self, control: Items, recovered: Items) -> FloatArray:
        """The two-level model's LLR for one case, before calibration."""
        only = np.zeros(1, dtype=np.intp)
        return self.two_level.llrs(control, recovered, only, only)

    def usual_replicates(self) -> list[str]:
        """The usual numbers or ranges of replicates: by role if those are known, and else by size."""
        usual = self.replicates if self.replicates_by_role is None else self.replicates_by_role
        return ["–".join(map(str, np.unique(ends))) for ends in usual]

    def usual_replicates_in_words(self) -> str:
        form = (
            "{} of one item and {} of the other"
            if self.replicates_by_role is None
            else "{} against {}"
        )
        return form.format(*self.usual_replicates())

    def description(self) -> dict[str, Any]:
        """All but the long arrays, for JSON."""
        preparation, two_level = self.preparation, self.two_level
        return {
            "between": two_level.between,
            **asdict(preparation.columns),
            "transform": preparation.transform,
            "detection_limits": preparation.least_values,
            "had_zeros": preparation.had_zeros,
            "non_detects": {
                "limits": dict(preparation.known_limits.by_feature),
                "stated": preparation.known_limits.stated,
                "features": preparation.had_non_detects,
            },
            "fitted_sources": two_level.n_sources_,
            "fitted_rows": two_level.n_rows_,
            "seed": two_level.random_state,
            "notes": two_level.notes_,
            "most_scatter": self.most_scatter,
            "replicates": self.replicates,
            "replicates_by_role": self.replicates_by_role,
            "designs": self.designs,
            "design_lines": asdict(self.lines) if self.lines else None,
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasurementModel(FrozenModel):
    """A model from `compare`. Its `comparer` gives a case the one score that its estimator calibrates."""

    comparer: Comparer = field(repr=False)

    takes: ClassVar = "measurements"
    wording_tables: ClassVar = ("statement", "measurements")

    @property
    def method_name(self) -> str:
        return self.comparer.two_level.between

    @property
    def fitted_to(self) -> str:
        return "the sources"

    @property
    def fit_notices(self) -> list[Notice]:
        return [*self.comparer.two_level.notices_, *self.estimator.notices_]

    def measurements(self) -> dict[str, Any]:
        return self.comparer.description()


@dataclass(frozen=True)
class MeasuredItem:
    """The control or the recovered item of a case, and how it stands to a comparer's validation."""

    comparer: Comparer
    measured: Measurements

    @cached_property
    def replicates(self) -> Items:
        one_item = np.zeros(len(self.measured.values), dtype=np.intp)
        return self.comparer.preparation.items(self.measured, one_item)

    def is_unlike(self, times: float = 1) -> bool:
        """Whether its mean is beyond so many `times` the reach of the validation's rows."""
        return not self.comparer.support.holds(self.replicates.means, times)[0]

    def is_far_out(self, times: float) -> bool:
        """Whether it is unlike by so many `times`, is of another size, or seems to be in logs."""
        magnitudes, transform = self.comparer.magnitudes, self.comparer.preparation.transform
        is_other_size = magnitudes and not magnitudes.hold(self.replicates.means, transform)[0]
        return bool(is_other_size) or self.is_unlike(times) or self._seems_to_be_logs()

    def is_scattered(self, times: float = 1) -> bool:
        """Whether its variance is so many `times` what the validation's sources, or chance, seldom reach."""
        two_level = self.comparer.two_level
        dof = self.replicates.degrees_of_freedom * len(two_level.features_)
        by_chance = chdtri(dof, _SCATTERED_BY_CHANCE) / dof if dof else np.inf
        most = max(self.comparer.most_scatter, by_chance)
        return bool(two_level.scatter(self.replicates)[0] > times * most)

    def _seems_to_be_logs(self) -> bool:
        """Whether it is unlike the validation's sources as it is, but like them once its logs are undone."""
        values = self.measured.values
        are_counts = self.comparer.preparation.transform == "root"
        if are_counts or not self.is_unlike() or np.abs(values).max() > _GREATEST_LOG:
            return False
        undone = (replace(self.measured, values=base**values) for base in (10.0, np.e))
        return not all(MeasuredItem(self.comparer, amounts).is_unlike() for amounts in undone)

    def has_made_up_rows(self) -> bool:
        """Whether a row is a copy of another, or the mean of the others."""
        values = self.measured.values
        (rows, features), least = values.shape, _LEAST_VALUES_NOT_TO_TIE
        if (rows - len(np.unique(values, axis=0))) * (features - 1) >= least - 1:
            return True
        return features >= least and bool(Items.each_of([values]).has_mean_row()[0])

    def has_unusual_size_beside(self, other: "MeasuredItem") -> bool:
        sizes = np.sort([len(item.replicates.rows) for item in (self, other)])
        least, most = self.comparer.replicates.T
        return bool(((sizes < least) | (sizes > most)).any())

    def shares_rows_with(self, other: "MeasuredItem", every_row: bool = False) -> bool:
        """Whether some row, or `every_row` of one item, is in both, with too many values for chance."""
        first, second = (set(map(tuple, item.measured.values.tolist())) for item in (self, other))
        is_enough = not every_row or first <= second or second <= first
        values = len(first & second) * self.measured.values.shape[1]
        return is_enough and values >= _LEAST_VALUES_NOT_TO_TIE

    def is_of_another_case_than(self, other: "MeasuredItem") -> bool:
        first, second = (set(case_ids(item.measured.table)) for item in (self, other))
        return bool(first and second and first != second)
