"""Exclusions that rest on one feature, as one wrong unit or one slip of the hand would give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evidstat.core.arrays import LN10, FloatArray, IntArray
from evidstat.core.items import Items
from evidstat.models.two_level.estimator import TwoLevel
from evidstat.validation.held_out.study import INNER_FOLDS, Study
from evidstat.validation.preparation import Preparation

NO_FEATURE = -1
_MOST_FEATURES = 60
_FEATURES_TO_TRY = 8  # for each pair: those in which it differs most
_PAIRS_TO_TRY = 4000
_RARE = 0.01
_NEAR_A_POWER = 0.15  # in powers of ten

Calibration = Callable[[FloatArray, IntArray], FloatArray]  # from raw LLRs and their items' sizes


def deciding_features(
    two_level: TwoLevel,
    calibrated: Calibration,
    preparation: Preparation,
    sides: tuple[Items, Items],
    pairs: tuple[IntArray, IntArray],
) -> IntArray:
    """For each pair whose LR is under 1/10, the feature without which it is over 10, if there is one.

    A weak method is never calibrated to over 10, so the two-level model's own LR counts too.
    """
    (first, second), (a, b) = sides, pairs
    features = np.full(len(a), NO_FEATURE)
    if not 1 < two_level.axes <= _MOST_FEATURES or two_level.moments_.span:
        return features
    sizes = np.column_stack([first.sizes[a], second.sizes[b]])
    is_excluded = calibrated(two_level.llrs(first, second, a, b), sizes) < -LN10
    directions, white = preparation.directions, two_level.in_units_of_noise
    along = white(directions) - white(0 * directions)
    gaps = (white(first.means)[a] - white(second.means)[b]) @ along.T
    gaps = np.abs(gaps) / np.linalg.norm(along, axis=1).clip(1e-300)
    is_tried = (-gaps).argsort(axis=1).argsort(axis=1) < _FEATURES_TO_TRY
    best = np.full(len(a), LN10)
    for feature, direction in enumerate(directions):
        if len(rows := np.flatnonzero(is_excluded & is_tried[:, feature])):
            raw = two_level.llrs_without(direction, first, second, a[rows], b[rows])
            llrs = calibrated(raw, sizes[rows])
            llrs = np.where(llrs > 0, np.maximum(llrs, raw), llrs)
            features[rows[llrs > best[rows]]] = feature
            best[rows] = np.maximum(best[rows], llrs)
    return features


@dataclass(frozen=True)
class SingleFeatures:
    """The share of a validation's different-source pairs that one feature excluded, and by how much at most.

    `decades` has the greatest `Preparation.decades` in each feature among those pairs.
    """

    share: float
    decades: FloatArray

    @classmethod
    def of(
        cls, study: Study, between: str, calibrated: Calibration, preparation: Preparation
    ) -> "SingleFeatures":
        """Each pair is weighed by a model that saw neither of its sources."""
        decades, is_decided = np.zeros(len(preparation.directions)), []
        design = study.designs[0]
        for seen, new in study.inner_folds(np.arange(study.count)):
            made = study.comparisons_among(new, _PAIRS_TO_TRY // INNER_FOLDS * len(study.designs))
            made = made[np.flatnonzero((made.design == 0) & (made.a != made.b))]
            if not len(made.a):
                continue
            a, b = design.sources.searchsorted([made.a, made.b])
            sides = design.control, design.recovered
            features = deciding_features(
                study.fit(between, seen), calibrated, preparation, sides, (a, b)
            )
            rows = np.flatnonzero(features != NO_FEATURE)
            gaps = preparation.decades(
                design.control.means[a[rows]], design.recovered.means[b[rows]]
            )
            np.maximum.at(
                decades, features[rows], np.abs(gaps[np.arange(len(rows)), features[rows]])
            )
            is_decided += (features != NO_FEATURE).tolist()
        return cls(float(np.mean(is_decided or [0])), decades)


def looks_like_a_slip(seen: SingleFeatures | None, feature: int, decades: float) -> bool:
    """Whether different sources seldom differ so, or it is by a power of ten beyond any that they showed."""
    if seen and seen.share < _RARE:
        return True
    is_a_power = round(decades) != 0 and abs(decades - round(decades)) < _NEAR_A_POWER
    return is_a_power and abs(decades) > (seen.decades[feature] if seen else 0)
