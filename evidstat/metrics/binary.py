"""Two-class costs. Each class is sorted once, and everything is read from the sorted scores."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import LN2, BoolArray, FloatArray, IntArray, as_floats, chunks, refuse
from evidstat.core.errors import InputError
from evidstat.metrics.hull import Counts, Hull
from evidstat.metrics.operating import OperatingPoint


class Evaluation:
    """The measures of one set of natural-log LRs, each worked out when first asked for.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    """

    def __init__(self, targets: ArrayLike, nontargets: ArrayLike) -> None:
        self.targets = _sorted(targets, "targets")
        self.nontargets = _sorted(nontargets, "nontargets")

    @classmethod
    def from_labels(cls, llr: FloatArray, is_target: BoolArray) -> "Evaluation":
        """From checked LLRs of both classes, with no copy beyond the one that is sorted."""
        evaluation = cls.__new__(cls)
        evaluation.targets, evaluation.nontargets = llr[is_target], llr[~is_target]
        evaluation.targets.sort()
        evaluation.nontargets.sort()
        return evaluation

    @cached_property
    def hull(self) -> Hull:
        return Hull.from_sorted(self.targets, self.nontargets)

    @cached_property
    def cllr(self) -> float:
        """The log-likelihood-ratio cost in bits (Brümmer and du Preez, 2006)."""
        return _cllr(self.targets, self.nontargets)

    @property
    def cllr_min(self) -> float:
        """Cllr after the best monotone map, with tied scores pooled."""
        return self.hull.cllr_min

    @property
    def eer(self) -> float:
        """The equal error rate on the convex hull of the ROC."""
        return self.hull.eer

    def min_dcf(self, p_target: float = 0.01, c_miss: float = 1.0, c_fa: float = 1.0) -> float:
        """The normalised detection cost at the best threshold.

        Parameters
        ----------
        p_target : float, default 0.01
            The prior of the target class.
        c_miss, c_fa : float, default 1
            The costs of a miss and of a false alarm.
        """
        return self.hull.min_dcf(OperatingPoint(p_target, c_miss, c_fa))

    def act_dcf(self, p_target: float = 0.01, c_miss: float = 1.0, c_fa: float = 1.0) -> float:
        """The normalised detection cost of accepting LLRs at or above the Bayes threshold.

        Parameters
        ----------
        p_target : float, default 0.01
            The prior of the target class.
        c_miss, c_fa : float, default 1
            The costs of a miss and of a false alarm.
        """
        point = OperatingPoint(p_target, c_miss, c_fa)
        return float(point.cost(*self.error_rates(point.threshold)))

    def error_rates(self, threshold: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """The miss and false-alarm rates of accepting LLRs at or above each threshold.

        Parameters
        ----------
        threshold : float or array-like
            Natural-log LRs.
        """
        misses, rejections = self.below(as_floats(threshold, "Thresholds"))
        targets, nontargets = self.totals
        return misses / targets, (nontargets - rejections) / nontargets

    def pav_blocks(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The lowest score, the highest score and the PAV LLR of each block."""
        low, high = (np.full(len(self.hull.llrs), end) for end in (np.inf, -np.inf))
        for side, scores in enumerate((self.targets, self.nontargets)):
            cuts = self._places(side, self.hull.nontargets if side else self.hull.targets)
            held = np.diff(cuts) > 0
            low = np.minimum(low, np.where(held, scores.take(cuts[:-1], mode="clip"), np.inf))
            high = np.maximum(high, np.where(held, scores.take(cuts[1:] - 1, mode="clip"), -np.inf))
        return low, high, self.hull.llrs

    def __repr__(self) -> str:
        return f"Evaluation(cllr={self.cllr:.4g}, cllr_min={self.cllr_min:.4g}, eer={self.eer:.4g})"

    # For the rest of evidstat, where trials may have weights. Side 0 is that of the targets.

    @property
    def totals(self) -> tuple[float, float]:
        return len(self.targets), len(self.nontargets)

    def weights(self, side: int) -> FloatArray | None:
        """The weights of one side's sorted trials, or None if they are all 1."""
        return None

    def below(self, cuts: FloatArray, side: Literal["left", "right"] = "left") -> list[Counts]:
        """The targets and the non-targets below each cut or, with "right", also at it."""
        return [scores.searchsorted(cuts, side) for scores in (self.targets, self.nontargets)]

    def _places(self, side: int, cuts: Counts) -> IntArray:
        """The positions in one side's sorted trials at which these counts are reached."""
        return cuts.astype(int)


def evaluate(targets: ArrayLike, nontargets: ArrayLike) -> Evaluation:
    """All the two-class measures, for the price of one sort.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.

    Examples
    --------
    >>> evaluate([1, 3], [0, 2])
    Evaluation(cllr=1.148, cllr_min=0.5, eer=0.25)
    """
    return Evaluation(targets, nontargets)


def cllr(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """``½ [mean log₂(1 + e^-s) over targets + mean log₂(1 + e^s) over non-targets]``.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    """
    return _cllr(checked_scores(targets, "targets"), checked_scores(nontargets, "nontargets"))


def cllr_min(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """Cllr after the best monotone map, with tied scores pooled.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    """
    return Evaluation(targets, nontargets).cllr_min


def eer(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The equal error rate on the convex hull of the ROC.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    """
    return Evaluation(targets, nontargets).eer


def min_dcf(
    targets: ArrayLike,
    nontargets: ArrayLike,
    p_target: float = 0.01,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """The least ``(Pmiss + β Pfa) / min(1, β)``, where ``β = c_fa (1 - p) / (c_miss p)``.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    p_target : float, default 0.01
        The prior of the target class.
    c_miss, c_fa : float, default 1
        The costs of a miss and of a false alarm.
    """
    return Evaluation(targets, nontargets).min_dcf(p_target, c_miss, c_fa)


def act_dcf(
    targets: ArrayLike,
    nontargets: ArrayLike,
    p_target: float = 0.01,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """The cost of `min_dcf` when LLRs of at least ``ln β`` are accepted.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.
    p_target : float, default 0.01
        The prior of the target class.
    c_miss, c_fa : float, default 1
        The costs of a miss and of a false alarm.
    """
    return Evaluation(targets, nontargets).act_dcf(p_target, c_miss, c_fa)


def pav(targets: ArrayLike, nontargets: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """The LLRs of the targets and the non-targets after the best monotone map, in their order.

    Parameters
    ----------
    targets, nontargets : array-like
        The natural-log LRs of each class's trials.

    Examples
    --------
    >>> [llrs.tolist() for llrs in pav([1, 3], [0, 2])]
    [[0.0, inf], [-inf, 0.0]]
    """
    low, _, llrs = Evaluation(targets, nontargets).pav_blocks()
    first, second = (
        llrs[np.searchsorted(low, as_floats(scores, "Scores"), "right") - 1]
        for scores in (targets, nontargets)
    )
    return first, second


def total_loss(llrs: FloatArray, sign: float) -> float:
    """``Σ ln(1 + e^(sign·s))``, for any s, infinite ones too."""
    parts = (sign * llrs[rows] for rows in chunks(len(llrs)))
    with np.errstate(over="ignore"):
        sums = [np.maximum(s, 0).sum() + np.log1p(np.exp(-np.abs(s))).sum() for s in parts]
        return float(np.sum(sums))


def _cllr(targets: FloatArray, nontargets: FloatArray) -> float:
    nats = total_loss(targets, -1) / len(targets) + total_loss(nontargets, 1) / len(nontargets)
    return nats / (2 * LN2)


def _vector(scores: ArrayLike, name: str) -> FloatArray:
    values = as_floats(scores, name)
    if sum(length != 1 for length in values.shape) > 1 or not values.size:
        raise InputError(
            f"{name} must be one list of scores, not empty; found shape {values.shape}."
        )
    return values.reshape(-1)


def checked_scores(scores: ArrayLike, name: str) -> FloatArray:
    values = _vector(scores, name)
    refuse(np.isnan(values), values, f"{name} must be numbers", "Remove or fix that trial.")
    return values


def _sorted(scores: ArrayLike, name: str) -> FloatArray:
    values = np.sort(_vector(scores, name))
    if math.isnan(values[-1]):  # NaN sorts last, so this check is free
        checked_scores(scores, name)
    return values
