"""A model from `compare`, which turns two items' measurements into a score before it calibrates that."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.core.notices import Notice
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.validation_record import MixedCases
from evidstat.models.methods import TWO_LEVEL_CALIBRATION
from evidstat.models.two_level.calibrated import CalibratedTwoLevel
from evidstat.models.two_level.design_lines import DesignLines
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.validation.held_out.pairs import PairFit
from evidstat.validation.held_out.study import Study
from evidstat.validation.magnitudes import Magnitudes
from evidstat.validation.preparation import Preparation
from evidstat.validation.single_features import SingleFeatures
from evidstat.validation.support import Support

_SCATTERED_SHARE = 0.01  # of the validation's sources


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
    single_features : How often one feature alone told its sources apart. Files before version 4 lack that.
    within : The columns in which the sources of each of its comparisons agreed.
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
    single_features: SingleFeatures | None
    within: tuple[str, ...]

    @classmethod
    def of(
        cls, preparation: Preparation, fit: PairFit, study: Study, within: Sequence[str]
    ) -> "Comparer":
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
        model = CalibratedTwoLevel(
            fit.two_level, fit.lines, fit.calibration.fit(TWO_LEVEL_CALIBRATION)
        )
        single = SingleFeatures.of(study, fit.two_level.between, model.calibrated, preparation)
        return cls(preparation, fit.two_level, *covered, fit.lines, single, tuple(within))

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
            "single_features": self.single_features and asdict(self.single_features),
            "within": self.within,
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

    @property
    def mixed_cases(self) -> MixedCases | None:
        return self.record.mixed_cases if self.record else None

    def measurements(self) -> dict[str, Any]:
        return self.comparer.description()

    def llrs_between(self, first: Items, second: Items, a: IntArray, b: IntArray) -> FloatArray:
        """`calibrated` for each pair of ``first[a]`` and ``second[b]``."""
        sizes = np.column_stack([first.sizes[a], second.sizes[b]])
        return self.calibrated(self.comparer.two_level.llrs(first, second, a, b), sizes)

    def calibrated(self, llrs: FloatArray, sizes: IntArray) -> FloatArray:
        """The LLRs of one source to two, before any limits, from the two-level model's own."""
        return CalibratedTwoLevel(
            self.comparer.two_level, self.comparer.lines, self.estimator
        ).calibrated(llrs, sizes)
