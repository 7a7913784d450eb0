"""Evidence, and CDA's residual, under the normal densities that they should have."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidstat.core.arrays import LN10, FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.idempotence.family import CalibratedNormal
from evidstat.report.plots.canvas import INK, canvas, class_legend, colour, legend, literal
from evidstat.report.plots.evidence_plots import BINS, View, histograms, plane

_SHARES = 0.5, 0.95  # of a density, within its two ellipses
_MOST_WITH_TWO_ELLIPSES = 4  # classes
_READING = "Solid ellipses hold 50% of the fitted density, and dashed ones 95%"


def density_figure(
    evidence: Evidence, codes: IntArray, family: CalibratedNormal, title: str
) -> Figure:
    figure, (ax,) = canvas(size=(6, 4.4))
    view = View.of(evidence, codes) if len(evidence.classes) > 2 else None
    density_panel(ax, evidence, codes, family, view)
    if view:
        figure.supxlabel(_READING, fontsize=7)
    class_legend(ax)
    figure.suptitle(literal(title, 90), fontsize=10)
    return figure


def density_panel(
    ax: Axes,
    evidence: Evidence,
    codes: IntArray,
    family: CalibratedNormal | None,
    view: View | None,
) -> None:
    """Evidence under the calibrated normal densities of its classes. Two classes need no `view`."""
    count = len(evidence.classes)
    if view is None:
        histograms(ax, evidence.log_ratios[:, 0] / LN10, codes, evidence.classes)
        ax.set(xlabel=f"log₁₀ LR, {literal(evidence.labels[0])}", ylabel="Trials (%)")
    else:
        view.draw(ax, evidence, codes)
    if family is None:
        return
    if view is None:  # a calibrated LLR has the mean ±D and the variance 2D, for the divergence D
        divergence = float(family.divergences[0, 1])
        for code, sign in enumerate((1, -1)):
            _curve(ax, sign * divergence / LN10, np.sqrt(2 * divergence) / LN10, colour(code, 2))
    else:
        axes = family.basis @ view.directions
        shares = _SHARES if count <= _MOST_WITH_TWO_ELLIPSES else _SHARES[:1]
        for code, mean in enumerate(family.means @ axes):
            _ellipses(ax, mean, axes.T @ family.cov @ axes, colour(code, count), shares)


def residual_figure(
    residual: FloatArray, codes: IntArray, classes: Sequence[Any], title: str = ""
) -> Figure:
    if not residual.shape[1]:
        raise InputError("This model has no residual, since its scores are fewer than its classes.")
    figure, (ax,) = canvas(size=(6, 4.4) if title else (4.6, 3.6))
    if residual.shape[1] == 1:
        histograms(ax, residual[:, 0], codes, classes)
        _curve(ax, 0.0, 1.0, INK)
        ax.set(xlabel="Residual", ylabel="Rows (%)")
        legend(ax)
    else:
        plane(ax, residual[:, :2], codes, classes, ["First residual coordinate", "Second"])
        _ellipses(ax, np.zeros(2), np.eye(2), INK, _SHARES)
        ax.autoscale()
        if title:
            figure.supxlabel(_READING, fontsize=7)
        ax.set_aspect("equal")
    if title:
        figure.suptitle(literal(title, 90), fontsize=10)
    return figure


def _curve(ax: Axes, mean: float, deviation: float, ink: Any) -> None:
    """A normal density, on the scale of the histograms that are drawn."""
    if deviation:
        width = ax.patches[0].get_path().get_extents().width / BINS
        steps = np.linspace(-3.5, 3.5, 141)
        heights = 100 * width * np.exp(-(steps**2) / 2) / (deviation * np.sqrt(2 * np.pi))
        ax.plot(mean + deviation * steps, heights, color=ink, linewidth=1.3)


def _ellipses(
    ax: Axes, mean: FloatArray, covariance: FloatArray, ink: Any, shares: Sequence[float]
) -> None:
    variances, axes = np.linalg.eigh(covariance)
    turn = np.linspace(0, 2 * np.pi, 121)
    ring = np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(variances.clip(0)) @ axes.T
    for share, style in zip(shares, ("-", "--"), strict=False):
        points = mean + np.sqrt(-2 * np.log(1 - share)) * ring
        ax.plot(*points.T, style, color=ink, linewidth=1.2, zorder=4)
