"""The ROC as it is, with no hull drawn round it, and the costs of spoofing that are read from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import FloatArray, IntArray, as_floats
from evidstat.core.errors import InputError
from evidstat.metrics.binary import checked_scores

ROUNDING = 1e-12  # of a rate that is a sum of weights

# ASVspoof's priors of a target, a non-target and a spoof, each times the cost of its error.
_MISS, _FALSE_ALARM, _SPOOF_ACCEPTED = 0.9405 * 1, 0.0095 * 10, 0.05 * 10


@dataclass(frozen=True)
class AsvRates:
    """How often a speaker verification system misses a target, and accepts a non-target or a spoof."""

    miss: float
    false_alarm: float
    spoof_acceptance: float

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


@dataclass(frozen=True)
class Steps:
    """The trials of each kind below some rising thresholds, (kinds, thresholds). They may be weighted.

    The kinds are the targets, the non-targets and, if they are told apart, the spoofs. The
    thresholds include every one that could be the best, and the last is above all the trials.
    """

    below: FloatArray

    @classmethod
    def of(
        cls, scores: FloatArray, kinds: IntArray, count: int, weights: FloatArray | None = None
    ) -> "Steps":
        """The steps of some trials, with a threshold at each target's score."""
        edges = np.unique(scores[kinds == 0])
        cells = np.searchsorted(edges, scores, "right") + (len(edges) + 1) * kinds.astype(np.intp)
        totals = np.bincount(cells, weights, count * (len(edges) + 1)).astype(float)
        return cls(totals.reshape(count, -1).cumsum(axis=1))

    def miss_at(self, false_alarm_rate: float) -> float:
        """The least miss rate with no more false alarms than this, among all the other trials."""
        others = self.below[1:].sum(axis=0)
        allowed = 1 - others / others[-1] <= false_alarm_rate + ROUNDING
        return float(self._rejected(0)[allowed].min())

    def a_dcf(self) -> float:
        nontargets, spoofs = 1 - self._rejected(1), 1 - self._rejected(2)
        accepted = _FALSE_ALARM * nontargets + _SPOOF_ACCEPTED * spoofs
        least = (_MISS * self._rejected(0) + accepted).min()
        return float(least) / min(_MISS, _FALSE_ALARM + _SPOOF_ACCEPTED)

    def t_dcf(self, asv: AsvRates) -> float:
        """The least t-DCF, with the first kind as bona fide and the last as spoofs."""
        miss, spoof = _MISS - asv.floor, _SPOOF_ACCEPTED * asv.spoof_acceptance
        least = (miss * self._rejected(0) + spoof * (1 - self._rejected(-1))).min()
        return (asv.floor + float(least)) / (asv.floor + min(miss, spoof))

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
