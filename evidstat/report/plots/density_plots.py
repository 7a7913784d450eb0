"""Rows in CDA's base space, under the normal densities that the model gives them there."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidstat.core.arrays import LN10, FloatArray, IntArray
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.idempotence.family import CalibratedNormal
from evidstat.report.plots.canvas import canvas, colour, legend, literal
from evidstat.report.plots.evidence_plots import BINS, histograms, plane

_SHARES = 0.5, 0.95  # of a density, within its two ellipses
_READING = "The ellipses hold 50% and 95% of the fitted density"


def density_figure(
    evidence: Evidence, codes: IntArray, family: CalibratedNormal, title: str
) -> Figure:
    figure, (ax,) = canvas(size=(6, 4.4))
    count = len(evidence.classes)
    if count == 2:  # a calibrated LLR has the mean ±D and the variance 2D, for the divergence D
        divergence = float(family.divergences[0, 1])
        histograms(ax, evidence.log_ratios[:, 0] / LN10, codes, evidence.classes)
        for code, sign in enumerate((1, -1)):
            _curve(ax, sign * divergence / LN10, np.sqrt(2 * divergence) / LN10, colour(code, 2))
        ax.set(xlabel=f"log₁₀ LR, {literal(evidence.labels[0])}", ylabel="Rows (%)")
        legend(ax)
    else:
        axes, labels = np.eye(2), [f"Balance: {label}" for label in evidence.labels]
        if count > 3:
            axes = np.linalg.svd(family.means - family.means.mean(axis=0))[2][:2].T
            labels = ["First principal axis of the class means", "Second axis"]
        plane(ax, evidence.coordinates @ axes, codes, evidence.classes, labels)
        for code, mean in enumerate(family.means @ axes):
            _ellipses(ax, mean, axes.T @ family.cov @ axes, colour(code, count))
    figure.suptitle(literal(title, 90), fontsize=10)
    return figure


def residual_figure(
    residual: FloatArray, codes: IntArray, classes: Sequence[Any], title: str
) -> Figure:
    if not residual.shape[1]:
        raise InputError("This model has no residual, since its scores are fewer than its classes.")
    figure, (ax,) = canvas(size=(6, 4.4))
    if residual.shape[1] == 1:
        histograms(ax, residual[:, 0], codes, classes)
        _curve(ax, 0.0, 1.0, "black")
        ax.set(xlabel="Residual", ylabel="Rows (%)")
        legend(ax)
    else:
        plane(ax, residual[:, :2], codes, classes, ["First residual coordinate", "Second"])
        _ellipses(ax, np.zeros(2), np.eye(2), "black")
        ax.set_aspect("equal")
    figure.suptitle(literal(title, 90), fontsize=10)
    return figure


def _curve(ax: Axes, mean: float, deviation: float, ink: Any) -> None:
    """A normal density, on the scale of the histograms that are drawn."""
    if deviation:
        width = ax.patches[0].get_path().get_extents().width / BINS
        steps = np.linspace(-3.5, 3.5, 141)
        heights = 100 * width * np.exp(-(steps**2) / 2) / (deviation * np.sqrt(2 * np.pi))
        ax.plot(mean + deviation * steps, heights, color=ink, linewidth=1.3)


def _ellipses(ax: Axes, mean: FloatArray, covariance: FloatArray, ink: Any) -> None:
    variances, axes = np.linalg.eigh(covariance)
    turn = np.linspace(0, 2 * np.pi, 121)
    ring = np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(variances.clip(0)) @ axes.T
    for share, style in zip(_SHARES, ("-", "--"), strict=True):
        points = mean + np.sqrt(-2 * np.log(1 - share)) * ring
        ax.plot(*points.T, style, color=ink, linewidth=1.2, zorder=4)
    ax.autoscale()
    ax.set_title(_READING, fontsize=7, loc="left")
