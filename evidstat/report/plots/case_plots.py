"""A case report's plots: the case among the validation's trials, and what its scores contributed."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from evidstat.case.comparison_lrs import Comparisons
from evidstat.case.derivation import Contributions
from evidstat.case.wording.about import About
from evidstat.case.wording.propositions import Wording
from evidstat.case.wording.verbal_scale import rounded_lr
from evidstat.core.arrays import LN10, FloatArray, softmax
from evidstat.evidence import Evidence
from evidstat.report.plots.canvas import GREY, RED, canvas, legend, line, literal
from evidstat.report.plots.evidence_plots import simplex
from evidstat.report.plots.explanation_plots import largest, waterfall
from evidstat.report.plots.points import CORNERS
from evidstat.validation.totals import Sample

_WIDEST_LINEAR_LOG10 = 12
_MOST_STEPS = 6


@dataclass(frozen=True)
class TippettCurves:
    """At each LR, the share of each side's trials that reach it, with the classes as weighted."""

    log10_lr: FloatArray
    numerator: FloatArray
    denominator: FloatArray

    @classmethod
    def of(cls, comparisons: Comparisons, trials: Sample) -> "TippettCurves":
        """Of the validation's `trials`, weighed as the `comparisons` are."""
        sides = comparisons.sides
        assert sides is not None
        classes = trials.evidence.classes
        values = (
            comparisons.model.llr(trials.evidence, sides, comparisons.unbounded) / LN10
        ).round(9)
        by_class = {
            name: np.sort(values[trials.codes == classes.index(name)]) for name in sides.classes
        }
        grid = np.unique(np.concatenate(list(by_class.values())))
        reached = {name: 1 - lrs.searchsorted(grid) / len(lrs) for name, lrs in by_class.items()}
        first, second = (
            np.sum([weight * reached[name] for name, weight in side.items()], axis=0)
            for side in (sides.numerator, sides.denominator)
        )
        return cls(grid, first, second)


def tippett_figure(
    about: About,
    curves: TippettCurves,
    marks: Sequence[float],
    name: str,
    interval: tuple[float, float] | None = None,
) -> Figure:
    """With a line at each log10 LR in `marks`, which the legend calls by their `name`."""
    figure, (ax,) = canvas(size=(4.8, 3.2))
    shown = np.r_[curves.log10_lr, marks, interval or (), -1, 1]
    left, right = np.array([shown.min(), shown.max()]) + 0.05 * np.ptp(shown) * np.array([-1, 1])
    for index, key in enumerate(("numerator", "denominator")):
        x, y = np.r_[left, curves.log10_lr, right], np.r_[1, getattr(curves, key), 0]
        ax.step(x, 100 * y, where="pre", label=literal(about.say("report", key)), **line(index))
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    places = np.unique(np.round(marks, 3))
    height, width = (103, 2) if len(marks) == 1 else (25, 1)
    ax.vlines(places, -3, height, color=RED, linewidth=width, label=literal(name), zorder=3)
    if interval:
        label = literal(about.say("report", "sensitivity"))
        ax.axvspan(*interval, color=RED, alpha=0.12, linewidth=0, label=label)
    if right - left > 2 * _WIDEST_LINEAR_LOG10:
        ax.set_xscale("asinh", linear_width=3)
        ax.set_xticks([tick for tick in (-1e3, -100, -10, 0, 10, 100, 1e3) if left < tick < right])
    else:
        ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda log10, _: about.number(lr_tick(log10))))
    for axis, key, letters in ((ax.xaxis, "tippett_x", 60), (ax.yaxis, "tippett_y", 30)):
        axis.set_label_text(
            textwrap.fill(literal(about.say("report", key), 90), letters), fontsize=9
        )
    ax.set(xlim=(left, right), ylim=(-3, 103))
    legend(ax)
    return figure


def simplex_figure(wording: Wording, evidence: Evidence, trials: Sample) -> Figure:
    figure, (ax,) = canvas(size=(4.8, 3.2))
    simplex(ax, trials.evidence, trials.codes, list(map(wording.name, trials.evidence.classes)))
    point = softmax(evidence.log_likelihoods) @ CORNERS
    label = literal(wording.about.say("report", "this_case"))
    ax.plot(*point, "*", color=RED, mec="white", mew=0.6, ms=15, label=label, clip_on=False)
    ax.legend(loc="upper right", fontsize=8, edgecolor=GREY)
    return figure


def contributions_figure(wording: Wording, shares: Contributions) -> Figure:
    about = wording.about
    say = partial(about.say, "report")
    named = [(about.name(name), step) for name, step in shares.steps.items()]
    steps = largest(named, _MOST_STEPS, lambda count: say("more_columns", count=count))
    figure, (ax,) = canvas(size=(4.8, 1.1 + 0.2 * len(steps)))

    def text(log10: float, is_step: bool) -> str:
        return ("× " if is_step else "") + wording.lr(log10)

    waterfall(ax, (say("baseline"), shares.baseline), steps, say("this_case"), text)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda log10, _: about.number(lr_tick(log10))))
    ax.set_xlabel(textwrap.fill(literal(say("tippett_x"), 90), 45), fontsize=9)
    return figure


def lr_tick(log10: float) -> str:
    return rounded_lr(log10) if abs(log10) <= 4 else f"$10^{{{log10:.0f}}}$"
