"""The ROC as it is, with no hull drawn round it, and the costs of spoofing that are read from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, IntArray, as_floats
from evidstat.core.errors import InputError
from evidstat.metrics.binary import checked_scores

ROUNDING = 1e-12  # of a rate that is a sum of weights

# ASVspoof's priors of a target, a non-target and a spoof, each times the cost of its error.
_MISS, _FALSE_ALARM, _SPOOF_ACCEPTED = 0.9405 * 1, 0.0095 * 10, 0.05 * 10
_ANY_OTHER = _FALSE_ALARM + _SPOOF_ACCEPTED

# An LR of the target against this mixture has its least expected a-DCF at this threshold.
OTHER_CLASSES = {"nontarget": _FALSE_ALARM / _ANY_OTHER, "spoof": _SPOOF_ACCEPTED / _ANY_OTHER}
A_DCF_THRESHOLD = math.log(_ANY_OTHER / _MISS)


@dataclass(frozen=True)
class AsvRates:
    """How often a speaker verification system misses a target, and accepts a non-target or a spoof.

    The `year` is that of the t-DCF's form. `by_attack` has the share of each attack that is accepted.
    """

    miss: float
    false_alarm: float
    spoof_acceptance: float
    year: int = 2021
    by_attack: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, given: ArrayLike) -> "AsvRates":
        """From three numbers, or from text with commas between them."""
        rates = as_floats(given.split(",") if isinstance(given, str) else given, "The ASV rates")
        if rates.shape != (3,) or not ((rates >= 0) & (rates <= 1)).all():
            raise InputError(
                "The ASV rates are three shares from 0 to 1: the misses, the false alarms and the "
                f"spoofs accepted, as in 0.02,0.02,0.5. Found {given!r}."
            )
        asv = cls(*rates.tolist())
        if asv.floor > _MISS or asv.floor + asv.spoof_acceptance == 0:
            raise InputError(
                f"With the ASV rates {given!r}, no countermeasure could change the cost. Check their "
                "order: the misses, the false alarms and the spoofs accepted."
            )
        return asv

    @property
    def floor(self) -> float:
        """C₀: what the speaker system's own errors cost."""
        return _MISS * self.miss + _FALSE_ALARM * self.false_alarm

    def of_attack(self, name: str) -> "AsvRates":
        return replace(self, spoof_acceptance=self.by_attack.get(name, self.spoof_acceptance))


@dataclass(frozen=True)
class Steps:
    """The trials of each kind below some rising thresholds, (kinds, thresholds). They may be weighted.

    The kinds are the targets, the non-targets and, if they are told apart, the spoofs. The
    thresholds include every one that could be the best, and the last is above all the trials.
    """

    below: FloatArray
    sizes: IntArray  # the trials of each kind, with no weights

    @classmethod
    def of(
        cls,
        scores: FloatArray,
        kinds: IntArray,
        count: int,
        weights: FloatArray | None = None,
        edges: FloatArray | None = None,
    ) -> "Steps":
        """The steps of some trials: at the `edges`, or else at each score of a kind but the last."""
        edges = np.unique(scores[kinds < count - 1]) if edges is None else edges
        cells = np.searchsorted(edges, scores, "right") + (len(edges) + 1) * kinds.astype(np.intp)
        totals = np.bincount(cells, weights, count * (len(edges) + 1)).astype(float)
        return cls(totals.reshape(count, -1).cumsum(axis=1), np.bincount(kinds, minlength=count))

    def miss_at(self, false_alarm_rate: float) -> float:
        """The least miss rate with no more false alarms than this, among all the other trials."""
        others = self.below[1:].sum(axis=0)
        allowed = 1 - others / others[-1] <= false_alarm_rate + ROUNDING
        return float(self._rejected(0)[allowed].min())

    def a_dcfs(self) -> FloatArray:
        """The a-DCF at each threshold."""
        nontargets, spoofs = 1 - self._rejected(1), 1 - self._rejected(2)
        accepted = _FALSE_ALARM * nontargets + _SPOOF_ACCEPTED * spoofs
        return (_MISS * self._rejected(0) + accepted) / min(_MISS, _ANY_OTHER)

    def a_dcf(self) -> float:
        return float(self.a_dcfs().min())

    def t_dcf(self, asv: AsvRates) -> float:
        """The least t-DCF. The last kind is the spoofs, and all the others are bona fide."""
        miss, spoof = _MISS - asv.floor, _SPOOF_ACCEPTED * asv.spoof_acceptance
        sizes = self.sizes[:-1]
        rejected = sum(size * self._rejected(kind) for kind, size in enumerate(sizes) if size)
        least = np.min(miss * rejected / sizes.sum() + spoof * (1 - self._rejected(-1)))
        floor = 0.0 if asv.year == 2019 else asv.floor
        return (floor + float(least)) / (floor + min(miss, spoof) or math.nan)

    def _rejected(self, kind: int) -> FloatArray:
        """The share of one kind's trials below each threshold, or NaN if it has none."""
        return self.below[kind] / (self.below[kind, -1] or np.nan)


def a_dcf(targets: ArrayLike, nontargets: ArrayLike, spoofs: ArrayLike) -> float:
    """The least a-DCF of one score (Shim et al. 2024), with the priors and costs of ASVspoof 5.

    It is the minimum of ``(0.9405 Pmiss + 0.095 Pfa_nontarget + 0.5 Pfa_spoof) / 0.595``.

    Parameters
    ----------
    targets, nontargets, spoofs : array-like
        The scores of each class's trials. High ones favour the target.

    Examples
    --------
    >>> round(a_dcf([4, 3, 1, -1], [2, -2, -3, -4], [2.5, 0, -0.5, -5]), 6)
    0.645168
    """
    return _steps(targets=targets, nontargets=nontargets, spoofs=spoofs).a_dcf()


def t_dcf(bonafide: ArrayLike, spoofs: ArrayLike, asv_rates: ArrayLike) -> float:
    """The least tandem cost of a countermeasure (Kinnunen et al. 2020), as in ASVspoof 2021.

    It is the minimum of ``(C₀ + C₁ Pmiss + C₂ Pfa) / (C₀ + min(C₁, C₂))``. From the speaker system's
    rates, ``C₀ = 0.9405 miss + 0.095 false alarm``, ``C₁ = 0.9405 - C₀`` and ``C₂ = 0.5 spoof``.

    Parameters
    ----------
    bonafide, spoofs : array-like
        The countermeasure's scores. High ones favour bona fide speech.
    asv_rates : array-like, (3,)
        The speaker system's rates of misses, of false alarms and of spoofs accepted.

    Examples
    --------
    >>> round(t_dcf([4, 3, 1, -1], [2.5, 0, -0.5, -5], (0.02, 0.02, 0.5)), 6)
    0.769126
    """
    return _steps(bonafide=bonafide, spoofs=spoofs).t_dcf(AsvRates.of(asv_rates))


def _steps(**by_kind: ArrayLike) -> Steps:
    scores = [checked_scores(values, name) for name, values in by_kind.items()]
    kinds = np.repeat(np.arange(len(scores)), [len(of_kind) for of_kind in scores])
    return Steps.of(np.concatenate(scores), kinds, len(scores))
