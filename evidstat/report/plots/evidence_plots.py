"""Plots of evidence about any number of classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidstat.core.arrays import LN10, FloatArray, IntArray, class_means, softmax
from evidstat.evidence import Evidence
from evidstat.report.plots.canvas import GREY, canvas, class_legend, colour, legend, literal
from evidstat.report.plots.points import CORNERS, scatter, shown_rows, triangle

BINS = 40
_MOST_NAMED_CELLS = 40


def evidence_figure(evidence: Evidence, codes: IntArray, title: str = "") -> Figure:
    """Histograms for two classes, the simplex and ilr plane for three, and else a projection."""
    count = len(evidence.classes)
    figure, axes = canvas(2 if count == 3 else 1, 2, (4.6, 3.9) if count <= 3 else (7.5, 5))
    if count == 2:
        label = f"log₁₀ LR, {literal(evidence.labels[0])}"
        histograms(axes[0], evidence.log_ratios[:, 0] / LN10, codes, evidence.classes)
        axes[0].set(xlabel=label, ylabel="Trials (%)")
        legend(axes[0])
    elif count == 3:
        simplex(axes[0], evidence, codes, evidence.classes)
        labels = [f"Balance: {label}" for label in evidence.labels]
        plane(axes[1], evidence.coordinates, codes, evidence.classes, labels)
    else:
        points = evidence.coordinates
        means = class_means(points, codes, count)
        directions = np.linalg.svd(means - means.mean(axis=0))[2][:2]
        labels = ["First principal axis of the class means", "Second axis"]
        plane(axes[0], points @ directions.T, codes, evidence.classes, labels)
    if title:
        figure.suptitle(literal(title, 90), fontsize=10)
    return figure


def histograms(ax: Axes, values: FloatArray, codes: IntArray, groups: Sequence[object]) -> None:
    """The distribution of a log-ratio in each group, in percent. The far tails join the end bins."""
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.002, 0.998]) if len(finite) else (-1, 1)
    edges = np.histogram_bin_edges(finite, BINS, (low, high))
    for code, name in enumerate(groups):
        in_group = values[codes == code].clip(edges[0], edges[-1])
        shares = np.histogram(in_group, edges)[0] / max(len(in_group), 1)
        shade = colour(code, len(groups))
        ax.stairs(100 * shares, edges, fill=True, alpha=0.5, color=shade, label=literal(name))
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    width = edges[1] - edges[0]
    if far := int(((values < edges[0] - width) | (values > edges[-1] + width)).sum()):
        ax.set_title(f"{far} in the end bins lie far beyond them", fontsize=7, loc="right")


def simplex(ax: Axes, evidence: Evidence, codes: IntArray, names: Sequence[object]) -> None:
    """Each trial's normalised likelihoods, in the triangle whose corners are the classes."""
    triangle(ax, names)
    for code, rows in shown_rows(codes, 3):
        scatter(ax, softmax(evidence[rows].log_likelihoods) @ CORNERS, code, 3)


def plane(
    ax: Axes, points: FloatArray, codes: IntArray, classes: Sequence[object], labels: Sequence[str]
) -> None:
    """Points in two coordinates, by class. The farthest 1% are drawn on the edge, and counted."""
    shown = list(shown_rows(codes, len(classes)))
    drawn = points[np.concatenate([rows for _, rows in shown])]
    low, high = np.quantile(drawn, [0.005, 0.995], axis=0)
    margin = 0.08 * (high - low) + 1e-3
    low, high = low - margin, high + margin
    for code, rows in shown:
        scatter(ax, points[rows].clip(low, high), code, len(classes), literal(classes[code], 20))
    ax.set(xlabel=literal(labels[0]), ylabel=literal(labels[1]))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    if far := int(((drawn < low) | (drawn > high)).any(axis=1).sum()):
        ax.set_title(f"{far} on the edge lie beyond it", fontsize=7, loc="right")
    class_legend(ax)


def confusion_figure(counts: IntArray, classes: Sequence[object], noun: str) -> Figure:
    """Each row of a confusion matrix in percent. `noun` is "class" or "level"."""
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    labels = [f"Likeliest {noun}", f"True {noun}", "Share of the row (%)"]
    return heat_map(shares, classes, labels, "{:.0f}")


def heat_map(
    values: FloatArray, classes: Sequence[object], labels: Sequence[str], form: str
) -> Figure:
    """A class-by-class matrix. `labels` name the columns, the rows and the values."""
    count = len(classes)
    side = float(np.clip(2.4 + 0.2 * count, 3.6, 7.5))
    figure, (ax,) = canvas(size=(side + 1, side))
    finite = values[np.isfinite(values)]
    top = max(float(finite.max(initial=0.0)), 1e-9)
    shown = np.minimum(values, top)
    shading: dict[str, Any] = {"cmap": "Blues", "vmin": 0, "vmax": top}
    if count <= _MOST_NAMED_CELLS:
        edges = np.arange(count + 1) - 0.5
        image = ax.pcolormesh(edges, edges, shown, rasterized=count > 12, **shading)
        names = [literal(name, 18) for name in classes]
        are_long = max(map(len, names)) > 3
        slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if are_long else {}
        ax.set_xticks(range(count), names, **slanted)
        ax.set_yticks(range(count), names)
        ax.set_ylim(count - 0.5, -0.5)
    else:
        image = ax.imshow(shown, **shading)  # type: ignore[assignment]
    for row, column in np.argwhere(~np.isnan(values)) if count <= 12 else ():
        shade = "white" if values[row, column] > 0.6 * top else "black"
        text = form.format(values[row, column])
        ax.text(column, row, text, ha="center", va="center", c=shade, size=8)
    ax.grid(False)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    figure.colorbar(image, ax=ax, shrink=0.7, label=labels[2])
    return figure
