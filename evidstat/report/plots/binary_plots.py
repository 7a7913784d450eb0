"""Plots of two-class LRs. Each is drawn from a few hundred points, however many trials there are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit, ndtr, ndtri

from evidstat.core.arrays import LN2, LN10, FloatArray
from evidstat.metrics.binary import Evaluation
from evidstat.metrics.hull import Hull
from evidstat.metrics.operating import OperatingPoint
from evidstat.report.plots.canvas import (
    GREY,
    INK,
    canvas,
    legend,
    line,
    literal,
    method_line,
    shade_beyond,
)
from evidstat.results.calibration import Curves

_DET_TICKS = (0.001, 0.01, 0.1, 1, 5, 20, 50)
_PRIOR_LOG10_ODDS = np.linspace(-3, 3, 61)
_BINS = 2000
_LOG_LR = "log₁₀ LR"
_PRIOR = "Prior log₁₀ odds"
_WIDEST_LOG10 = 40

Bounds = tuple[float, float] | None


def tippett(
    ax: Axes, evaluation: Evaluation, pair: Sequence[str], bounds: Bounds, classes: Sequence[str]
) -> None:
    """The share of the LRs at or above each value, for each of a `pair` of the `classes`."""
    low, high = _view(evaluation)
    grid = np.union1d(np.linspace(low, high, 300), _landmarks(evaluation).clip(low, high))
    misses, alarms = evaluation.error_rates(np.nextafter(grid, np.inf))
    for name, share in zip(pair, (1 - misses, alarms), strict=True):
        style = line(classes.index(name), len(classes))
        ax.step(grid / LN10, 100 * share, where="post", label=literal(name), **style)
    ends = [(evaluation.targets[0], 100, low, 0.0), (evaluation.nontargets[-1], 0, 0.0, high)]
    if worst := [(llr / LN10, height) for llr, height, left, right in ends if left < llr < right]:
        x, y = np.transpose(worst)
        ax.scatter(x, y, marker="x", color="black", s=24, zorder=3, label="strongest misleading")
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    ax.set(xlabel=_LOG_LR, ylabel="Trials with a higher LR (%)", ylim=(-3, 103))
    ax.set_xlim(low / LN10, high / LN10)
    _count_beyond(ax, evaluation)
    shade_beyond(ax, bounds)
    legend(ax)


def det(ax: Axes, hulls: Mapping[str, Hull]) -> None:
    """Miss rate against false-alarm rate on normal-deviate axes, along the ROC's convex hull."""
    first = next(iter(hulls.values()))
    least = max(min(1 / max(first.targets[-1], first.nontargets[-1]), 0.005), 5e-6)
    limits = ndtri([least, 0.6])
    rates = ndtr(np.linspace(limits[0], limits[1], 150))
    for name, hull in hulls.items():
        balance = hull.p_miss - hull.p_fa
        along = np.unique(np.r_[balance, np.interp(rates, hull.p_miss, balance)])
        along = np.union1d(along, np.interp(rates, hull.p_fa[::-1], balance[::-1]))
        errors = [np.interp(along, balance, p) for p in (hull.p_fa, hull.p_miss)]
        x, y = ndtri(np.clip(errors, 1e-9, 1 - 1e-9))
        ax.plot(x, y, label=literal(name), **method_line(name, hulls))
    if all(hull.eer == 0 for hull in hulls.values()):
        text = "No errors: the classes are separated"
        ax.text(0.5, 0.5, text, ha="center", transform=ax.transAxes, fontsize=9)
    ticks = [tick for tick in _DET_TICKS if tick / 100 >= least]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ndtri(np.array(ticks) / 100), [f"{tick:g}" for tick in ticks])
    ax.plot(limits, limits, color=GREY, linestyle=":", linewidth=1)
    ax.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)")
    legend(ax)


def cross_entropy(ax: Axes, evaluations: Mapping[str, Evaluation], lead: str) -> None:
    """Empirical cross-entropy over priors, with what PAV makes of `lead`."""
    curves = []
    for name, evaluation in evaluations.items():
        curve = _entropy(_binned(evaluation, 0), _binned(evaluation, 1))
        label = literal(name) + ("" if np.isfinite(curve).all() else " (infinite)")
        ax.plot(_PRIOR_LOG10_ODDS, curve, label=label, **method_line(name, evaluations))
        curves.append(curve)
    hull, neutral = evaluations[lead].hull, (np.zeros(1), np.ones(1))
    best = _entropy(*((hull.llrs[share > 0], share[share > 0]) for share in hull.shares))
    ax.plot(_PRIOR_LOG10_ODDS, best, c="black", lw=0.7, label=f"{literal(lead)} after PAV")
    ax.plot(_PRIOR_LOG10_ODDS, _entropy(neutral, neutral), ":", c=GREY, lw=1.2, label="LR = 1")
    ax.set(xlabel=_PRIOR, ylabel="Cross-entropy (bits)")
    _fit_height(ax, curves, min(max(0.05, *(1.7 * e.cllr for e in evaluations.values())), 1.1))
    legend(ax)


def pav(ax: Axes, evaluation: Evaluation, bounds: Bounds) -> None:
    """The LRs against what the best monotone map makes of them."""
    low, high, llrs = evaluation.pav_blocks()
    finite, (left, right) = np.isfinite(llrs), _view(evaluation)
    x = np.column_stack([low, high]).clip(left, right) / LN10
    ax.plot(x[finite].ravel(), np.repeat(llrs[finite], 2) / LN10, marker=".", ms=2, c=INK, lw=1.4)
    reach = 1.5 * float(np.abs(llrs[finite]).max(initial=1.0)) / LN10
    ax.set(xlim=(left / LN10, right / LN10), ylim=(-reach, reach))
    ax.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)
    for ends, edge in zip(x[~finite], llrs[~finite] > 0, strict=True):
        place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
        ax.plot(ends, [float(edge)] * 2, c=INK, lw=3, solid_capstyle="butt", **place)
    ax.set(xlabel=_LOG_LR, ylabel=f"{_LOG_LR} after PAV")
    _count_beyond(ax, evaluation)
    shade_beyond(ax, bounds)


def bayes_error(
    ax: Axes, evaluations: Mapping[str, Evaluation], points: Sequence[OperatingPoint]
) -> None:
    """The normalised detection cost over priors, as it is and at the best threshold."""
    reach = max(3.0, *(abs(point.threshold) / LN10 + 0.3 for point in points))
    log_odds = np.linspace(-reach, reach, 181)
    priors, curves = expit(log_odds * LN10).clip(1e-15, 1 - 1e-15), []
    for name, evaluation in evaluations.items():
        style = method_line(name, evaluations)
        curves.append(np.array([evaluation.act_dcf(p) for p in priors]))
        ax.plot(log_odds, curves[-1], label=literal(name), **style)
        style.update(linewidth=0.6)
        ax.plot(log_odds, [evaluation.min_dcf(p) for p in priors], **style)
    for point in points:
        ax.axvline(-point.threshold / LN10, color=GREY, linewidth=0.8)
    ax.axhline(1, color=GREY, linestyle=":", linewidth=1.2)
    ax.set(xlabel="Effective prior log₁₀ odds", ylabel="Normalised cost")
    _fit_height(ax, curves, 1.3)
    legend(ax)


def score_curves(maps: Curves, lead: str, bounds: Bounds, methods: Sequence[str]) -> Figure:
    """Each method's map from score to LR: the median, and the range over the folds.

    It shows the scores whose LR from `lead` lies within its bounds, and some way beyond.
    """
    scores, llrs, label = maps
    figure, (ax,) = canvas()
    middles = {name: np.median(curves, axis=0) / LN10 for name, curves in llrs.items()}
    for name, curves in llrs.items():
        style = method_line(name, methods)
        ax.plot(scores, middles[name], label=literal(name), **style)
        ends = curves.min(axis=0) / LN10, curves.max(axis=0) / LN10
        ax.fill_between(scores, *ends, color=style["color"], alpha=0.15, lw=0)
    low, high = bounds or (0.0, 0.0)
    within = np.flatnonzero((middles[lead] > low) & (middles[lead] < high))
    if len(within):
        left, right = scores[max(within[0] - 1, 0)], scores[min(within[-1] + 1, len(scores) - 1)]
        margin = 0.3 * (right - left)
        if margin > 0:
            ax.set_xlim(max(left - margin, scores[0]), min(right + margin, scores[-1]))
    ax.axhline(0, color=GREY, linestyle=":", linewidth=1)
    ax.set(xlabel=literal(label), ylabel=_LOG_LR, ylim=(low - 1.5, high + 1.5))
    shade_beyond(ax, bounds, "y")
    legend(ax)
    return figure


def _count_beyond(ax: Axes, evaluation: Evaluation) -> None:
    """Above each end of an axis of LRs, how many lie beyond it and how far they go."""
    both = evaluation.targets, evaluation.nontargets
    left, right = np.multiply(ax.get_xlim(), LN10)
    below = sum(int(llrs.searchsorted(left)) for llrs in both), min(llrs[0] for llrs in both)
    higher = sum(len(llrs) - int(llrs.searchsorted(right, "right")) for llrs in both)
    above = higher, max(llrs[-1] for llrs in both)
    for (count, llr), form, side in ((below, "← {}", "left"), (above, "{} →", "right")):
        if count:
            text = form.format(f"{count:,} more, to {llr / LN10:.3g}")
            corner = (float(side == "right"), 1.0)
            units: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
            ax.annotate(text, corner, (0, 3), ha=side, size=7, **units)


def _fit_height(ax: Axes, curves: Sequence[FloatArray], usual: float) -> None:
    """Room for every finite value, on a scale that turns logarithmic above what is usual."""
    values = np.concatenate(curves)
    top = 1.05 * values[np.isfinite(values)].max(initial=0)
    if top > 3 * usual:
        ax.set_yscale("symlog", linthresh=1, linscale=2)
    ax.set_ylim(0, max(top, usual))


def _landmarks(evaluation: Evaluation) -> FloatArray:
    """Finite LLRs from all through both classes."""
    ranks = np.linspace(0, 1, 201)
    sides = evaluation.targets, evaluation.nontargets
    both = np.concatenate([llrs[np.round(ranks * (len(llrs) - 1)).astype(int)] for llrs in sides])
    return both[np.isfinite(both)]


def _view(evaluation: Evaluation) -> tuple[float, float]:
    """A range with LR = 1, the middle of each class and the misleading LRs, but not far tails."""
    marks = np.r_[_landmarks(evaluation), -1.0, 1.0].clip(-1e12, 1e12)
    medians = np.array([s[len(s) // 2] for s in (evaluation.targets, evaluation.nontargets)])
    reach = max(8 * LN10, 2.5 * float(np.abs(medians).min()))
    widest = max(reach, _WIDEST_LOG10 * LN10)
    low = max(marks.min(), min(-reach, max(evaluation.targets[0], -widest)))
    high = min(marks.max(), max(reach, min(evaluation.nontargets[-1], widest)))
    return low - 0.03 * (high - low), high + 0.03 * (high - low)


def _binned(evaluation: Evaluation, side: int) -> tuple[FloatArray, FloatArray]:
    """One class's LLRs as the means and shares of narrow bins."""
    scores, weights = (evaluation.targets, evaluation.nontargets)[side], evaluation.weights(side)
    edges = np.searchsorted(scores, np.linspace(-30, 30, _BINS))
    starts = np.unique(np.r_[0, edges[edges < len(scores)]])
    counts = np.diff(starts, append=len(scores))
    shares = counts if weights is None else np.add.reduceat(weights, starts)
    with np.errstate(over="ignore"):
        return np.add.reduceat(scores, starts) / counts, shares / shares.sum()


def _entropy(
    targets: tuple[FloatArray, FloatArray], nontargets: tuple[FloatArray, FloatArray]
) -> FloatArray:
    odds = _PRIOR_LOG10_ODDS * LN10
    first = np.logaddexp(0, -(targets[0] + odds[:, None])) @ targets[1]
    second = np.logaddexp(0, nontargets[0] + odds[:, None]) @ nontargets[1]
    return (expit(odds) * first + expit(-odds) * second) / LN2
