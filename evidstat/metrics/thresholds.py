"""Thresholds on the scores themselves, the empirical EER and the AUC.

A threshold accepts the scores at or above it. It is put midway between two neighbouring scores, so
that it does the same when rounded, or when a score must exceed it. Infinity rejects everything.
"""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.operating import OperatingPoint
from evidstat.metrics.steps import ROUNDING


def empirical_eer(evaluation: Evaluation) -> tuple[float, float]:
    """The mean of the two error rates where they are closest, as ASVspoof gives it; and the threshold."""
    past = _lowest_score(evaluation, lambda miss, false_alarm: miss >= false_alarm)
    before = _highest_below(evaluation, past)
    rates = {score: _rates(evaluation, score) for score in (before, past) if score is not None}
    options = [*rates.items(), *([(None, (1.0, 0.0))] if past is None else [])]
    score, closest = min(options, key=lambda option: round(abs(option[1][0] - option[1][1]), 12))
    return sum(closest) / 2, _just_below(evaluation, score)


def auc(evaluation: Evaluation) -> float:
    """The chance that a target outscores a non-target. A tie counts as half."""
    side = int(len(evaluation.nontargets) < len(evaluation.targets))
    return float(np.average(placements(evaluation, side), weights=evaluation.weights(side)))


def placements(evaluation: Evaluation, side: int) -> FloatArray:
    """For each of one side's sorted trials, the AUC of that trial alone (DeLong et al. 1988)."""
    scores, other = (evaluation.targets, evaluation.nontargets)[side], 1 - side
    below = evaluation.below(scores, "left")[other] + evaluation.below(scores, "right")[other]
    share = np.asarray(below / (2 * evaluation.totals[other]))
    return 1 - share if side else share


def eer_of_split_ties(evaluation: Evaluation) -> float:
    """The empirical EER if, as in ASVspoof's code, a tie's targets are rejected before its non-targets."""
    past = _lowest_score(evaluation, lambda miss, false_alarm: miss >= false_alarm)
    tied = _highest_below(evaluation, past)
    assert tied is not None
    miss, _ = (1.0, 0.0) if past is None else _rates(evaluation, past)
    return min(miss, _rates(evaluation, tied)[1])


def min_dcf_threshold(evaluation: Evaluation, point: OperatingPoint) -> float:
    hull = evaluation.hull
    vertex = np.argmin(point.cost(hull.p_miss, hull.p_fa))
    least, most = hull.p_miss[vertex] - ROUNDING, hull.p_fa[vertex] + ROUNDING
    score = _lowest_score(evaluation, lambda p_miss, p_fa: p_miss >= least and p_fa <= most)
    return _just_below(evaluation, score)


def false_alarm_threshold(evaluation: Evaluation, rate: float) -> float:
    """The lowest threshold whose false-alarm rate is at most `rate`."""
    score = _lowest_score(evaluation, lambda _, false_alarm: false_alarm <= rate + ROUNDING)
    return _just_below(evaluation, score)


def _rates(evaluation: Evaluation, threshold: float) -> tuple[float, float]:
    miss, false_alarm = evaluation.error_rates(threshold)
    return float(miss), float(false_alarm)


def _lowest_score(evaluation: Evaluation, holds: Callable[[float, float], bool]) -> float | None:
    """The lowest score whose error rates, as a threshold, pass `holds`. Higher ones must pass too."""
    found = []
    for scores in (evaluation.targets, evaluation.nontargets):
        place = bisect_left(scores, True, key=lambda score: holds(*_rates(evaluation, score)))
        found += scores[place : place + 1].tolist()
    return min(found, default=None)


def _highest_below(evaluation: Evaluation, score: float | None) -> float | None:
    """The highest score below `score` or, for None, the highest of all."""
    sides = evaluation.targets, evaluation.nontargets
    lower = (side if score is None else side[: side.searchsorted(score)] for side in sides)
    return max((float(side[-1]) for side in lower if len(side)), default=None)


def _just_below(evaluation: Evaluation, score: float | None) -> float:
    if score is None:
        return math.inf
    lower = _highest_below(evaluation, score)
    return middle if lower is not None and (middle := lower / 2 + score / 2) > lower else score
