"""The plots on the court's propositions: the survey, the assumptions' effects, and the findings' path."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from evidstat.case.assumptions import Survey
from evidstat.case.wording.about import About
from evidstat.core.arrays import LN10, FloatArray, softmax
from evidstat.report.plots.canvas import GREY, RED, canvas, colour, literal, shared_legend
from evidstat.report.plots.case_plots import lr_tick
from evidstat.report.plots.points import CORNERS, triangle

_MOST_COUNTS = 30


@dataclass(frozen=True)
class Bars:
    """The stated log10 LR of two propositions, and the `ends` of some ranges of it, (ranges, 2)."""

    title: str
    log10_lr: float
    ends: FloatArray


def survey_figure(about: About, surveys: Sequence[Survey]) -> Figure:
    figure, axes = canvas(len(surveys), 2, (3.5, 2.3))
    for ax, survey in zip(axes, surveys, strict=True):
        most = min(max(survey.counts) + 1, _MOST_COUNTS)
        numbers = np.arange(survey.least, most + 1)
        shares = np.array([survey.counts.get(k, 0) for k in numbers.tolist()]) / sum(
            survey.counts.values()
        )
        ax.bar(numbers, 100 * shares, color="#b6c6dc")
        ax.plot(numbers, 100 * survey.chances(most, {})[numbers], "o", color=colour(0), ms=4)
        key = "survey_x_sizes" if survey.least else "survey_x_groups"
        ax.set_xlabel(literal(about.say("opinion", key)), fontsize=9)
        ax.set_ylabel(literal(about.say("opinion", "survey_y")), fontsize=9)
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: about.figure(share)))
        ax.tick_params(which="minor", labelleft=False)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def ranges_figure(
    about: About, names: Sequence[str], panels: Sequence[Bars], shown: Sequence[int]
) -> Figure:
    """The ranges at the `shown` places, from the top down. The last is that of all the assumptions."""
    figure, axes = canvas(len(panels), len(panels), (7.2 / len(panels), 0.9 + 0.42 * len(shown)))
    places = np.arange(len(shown))
    for ax, panel in zip(axes, panels, strict=True):
        low, high = panel.ends[list(shown)].T
        colours = [*["#7f9cc4"] * (len(shown) - 1), colour(0)]
        ax.barh(places, high - low, 0.55, low, color=colours)
        ax.axvline(panel.log10_lr, color=RED, linewidth=1.4)
        left, right = np.floor(low.min() - 0.02), np.ceil(high.max() + 0.02)
        if left <= 0 <= right:
            ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
        ax.set(xlim=(left, right), ylim=(len(shown) - 0.5, -0.5))
        ax.set_yticks([])
        ax.xaxis.set_major_locator(MaxNLocator(2 if panels[1:] else 5, integer=True))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda log10, _: about.number(lr_tick(log10))))
        ax.tick_params(axis="x", labelsize=7 if panels[1:] else 9)
        ax.set_xlabel(textwrap.fill(literal(panel.title, 60), 22), fontsize=8)
    labels = [textwrap.fill(literal(names[k], 170), 60) for k in shown]
    axes[0].set_yticks(places, labels, fontsize=7)
    return figure


def path_figure(steps: FloatArray, names: Sequence[str], corners: Sequence[str]) -> Figure:
    """Each finding's log-likelihoods, (findings, 3), in the triangle and then in the plane of log-ratios."""
    figure, (simplex, plane) = canvas(2, 2, (3.5, 3.3))
    triangle(simplex, corners, coloured=False)
    stops = np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
    directions = CORNERS - CORNERS.mean(axis=0)
    points = stops @ directions / LN10
    reach = 1.15 * max(np.hypot(*points.T).max(), 0.5)
    for direction, name in zip(directions * np.sqrt(3) * reach, corners, strict=True):
        plane.plot([0, direction[0]], [0, direction[1]], ":", color=GREY, linewidth=1)
        side = "bottom" if direction[1] > 0 else "top"
        plane.annotate(literal(name, 24), direction * 1.05, ha="center", va=side)
    for index, name in enumerate(names):
        shade, along = colour(index, len(names)), np.linspace(0, 1, 200)[:, None]
        curve = softmax(stops[index] + along * steps[index]) @ CORNERS
        simplex.plot(*curve.T, color=shade, linewidth=1.8, label=f"{index + 1}. {literal(name)}")
        simplex.plot(*curve[-1], "o", color=shade, ms=4)
        arrow = {"arrowstyle": "-|>", "color": shade, "linewidth": 1.8, "shrinkA": 0, "shrinkB": 0}
        plane.annotate("", points[index + 1], points[index], arrowprops=arrow)
        middle = points[index : index + 2].mean(axis=0)
        plane.annotate(str(index + 1), middle, (3, 5), textcoords="offset points", color=shade)
    plane.set(aspect="equal", xlim=(-1.2 * reach, 1.2 * reach), ylim=(-1.05 * reach, 1.2 * reach))
    plane.axis("off")
    shared_legend(figure, simplex)
    return figure
