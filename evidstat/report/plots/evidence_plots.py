"""Plots of evidence about any number of classes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evidstat.core.arrays import LN10, FloatArray, IntArray, class_means, softmax
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.report.document.text import shorten
from evidstat.report.plots.canvas import GREY, INK, canvas, class_legend, colour, legend, literal
from evidstat.report.plots.points import CORNERS, scatter, shown_rows, triangle

BINS = 40
_MOST_NAMED_CELLS = 40


class View(NamedTuple):
    """Two orthonormal directions among centred log-likelihoods, (N, 2), and their labels."""

    directions: FloatArray
    labels: Sequence[str]

    @classmethod
    def of(cls, evidence: Evidence, codes: IntArray) -> "View":
        """For three classes the ilr plane, turned as the triangle is; for more, the plane of their means."""
        if len(evidence.classes) == 3:
            first, second, third = (shorten(str(name), 14) for name in evidence.classes)
            labels = f"{second} vs {first}", f"{third} vs {first}, {second}"
            directions = (CORNERS - CORNERS.mean(axis=0)) * np.sqrt(2)
            return cls(directions, [f"Balance: {label}" for label in labels])
        means = class_means(evidence.coordinates, codes, len(evidence.classes))
        axes = np.linalg.svd(means - means.mean(axis=0))[2][:2]
        return cls(
            (axes @ evidence.basis).T, ["First principal axis of the class means", "Second axis"]
        )

    def draw(self, ax: Axes, evidence: Evidence, codes: IntArray) -> None:
        """The trials and the origin; for three classes, also the rays where the likeliest class changes."""
        points = evidence.coordinates @ evidence.basis @ self.directions
        plane(ax, points, codes, evidence.classes, self.labels, has_legend=False)
        (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
        reach = 10 * np.abs([left, right, bottom, top]).max()
        for direction in self.directions if len(evidence.classes) == 3 else ():
            ax.add_artist(Line2D(*np.outer(-direction, [0, reach]), ls=":", c=INK, lw=1, zorder=3))
        ax.plot(0, 0, "+", c=INK, ms=9, zorder=5)
        # The limits follow the data, so that equal units can widen them.
        ax.ignore_existing_data_limits = True
        ax.update_datalim([(left, bottom), (right, top), (0, 0)])
        aspect = "equal" if len(evidence.classes) == 3 else "auto"
        ax.set(aspect=aspect, adjustable="datalim", autoscale_on=True)
        ax.margins(0.02)


def evidence_figure(evidence: Evidence, codes: IntArray, title: str = "") -> Figure:
    """Histograms for two classes, the simplex and ilr plane for three, and else a projection."""
    count = len(evidence.classes)
    figure, axes = canvas(2 if count == 3 else 1, 2, (4.6, 3.9) if count <= 3 else (7.5, 5))
    if count == 2:
        label = f"log₁₀ LR, {literal(evidence.labels[0])}"
        histograms(axes[0], evidence.log_ratios[:, 0] / LN10, codes, evidence.classes)
        axes[0].set(xlabel=label, ylabel="Trials (%)")
        legend(axes[0])
    else:
        if count == 3:
            simplex(axes[0], evidence, codes, evidence.classes)
        View.of(evidence, codes).draw(axes[-1], evidence, codes)
        class_legend(axes[-1])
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
    ax: Axes,
    points: FloatArray,
    codes: IntArray,
    classes: Sequence[object],
    labels: Sequence[str],
    has_legend: bool = True,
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
    if has_legend:
        class_legend(ax)


def discriminants_figure(
    scores: FloatArray, codes: IntArray, classes: Sequence[object], title: str
) -> Figure:
    if not scores.shape[1]:
        raise InputError("The classes have one mean, so there is no discriminant to draw.")
    figure, (ax,) = canvas(size=(6, 4.4))
    if scores.shape[1] == 1:
        histograms(ax, scores[:, 0], codes, classes)
        ax.set(xlabel="LD1", ylabel="Rows (%)")
        class_legend(ax)
    else:
        plane(ax, scores[:, :2], codes, classes, ["LD1", "LD2"])
    figure.suptitle(literal(title, 90), fontsize=10)
    return figure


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
    shading: dict[str, Any] = {"cmap": "Greys", "vmin": 0, "vmax": top}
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
