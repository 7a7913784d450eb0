"""Plots of evidence about any number of classes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidstat.core.arrays import LN10, FloatArray, IntArray, class_means, softmax
from evidstat.evidence import Evidence
from evidstat.report.canvas import GREY, canvas, class_legend, colour, legend, literal, marker

CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, np.sqrt(3) / 2]])

_MOST_POINTS = 3000
_MOST_NAMED_CELLS = 40


def evidence_figure(evidence: Evidence, codes: IntArray, title: str = "") -> Figure:
    """Histograms for two classes, the simplex and ilr plane for three, and else a projection."""
    count = len(evidence.classes)
    figure, axes = canvas(2 if count == 3 else 1, 2, (4.6, 3.9) if count <= 3 else (7.5, 5))
    if count == 2:
        histograms(axes[0], evidence, codes)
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


def histograms(ax: Axes, evidence: Evidence, codes: IntArray) -> None:
    """The distribution of the LR in each of two classes."""
    values = evidence.llr(*evidence.classes) / LN10
    edges = np.histogram_bin_edges(values, 40, tuple(np.quantile(values, [0.002, 0.998])))
    for code, name in enumerate(evidence.classes):
        own = values[codes == code].clip(edges[0], edges[-1])
        shares = np.histogram(own, edges)[0] / max(len(own), 1)
        ax.stairs(
            100 * shares, edges, fill=True, alpha=0.5, color=colour(code), label=literal(name)
        )
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    ax.set(xlabel=f"log₁₀ LR, {literal(evidence.labels[0])}", ylabel="Trials (%)")
    legend(ax)


def simplex(ax: Axes, evidence: Evidence, codes: IntArray, names: Sequence[object]) -> None:
    """Each trial's normalised likelihoods, in the triangle whose corners are the classes."""
    triangle(ax, names)
    for code, rows in _shown(codes, 3):
        _scatter(ax, softmax(evidence[rows].log_likelihoods) @ CORNERS, code, 3)


def triangle(ax: Axes, classes: Sequence[object]) -> None:
    """An empty simplex of three classes, with the borders where the likeliest class changes."""
    ax.fill(*CORNERS.T, fill=False, edgecolor=GREY, linewidth=1)
    for code, (corner, name) in enumerate(zip(CORNERS, classes, strict=True)):
        ax.plot(
            *np.array([CORNERS.mean(axis=0), (CORNERS.sum(axis=0) - corner) / 2]).T,
            ":",
            c=GREY,
            lw=1,
        )
        offset, side = (
            ((-6, -14), "left")
            if code == 0
            else ((6, -14), "right")
            if code == 1
            else ((0, 7), "center")
        )
        ax.annotate(
            literal(name, 24), corner, offset, textcoords="offset points", ha=side, c=colour(code)
        )
    ax.set(aspect="equal", xlim=(-0.06, 1.06), ylim=(-0.08, 0.95))
    ax.axis("off")


def plane(
    ax: Axes, points: FloatArray, codes: IntArray, classes: Sequence[object], labels: Sequence[str]
) -> None:
    """Points in two coordinates, by class. The farthest 1% are drawn on the edge, and counted."""
    shown = list(_shown(codes, len(classes)))
    drawn = points[np.concatenate([rows for _, rows in shown])]
    low, high = np.quantile(drawn, [0.005, 0.995], axis=0)
    margin = 0.08 * (high - low) + 1e-3
    low, high = low - margin, high + margin
    for code, rows in shown:
        _scatter(ax, points[rows].clip(low, high), code, len(classes), literal(classes[code], 20))
    ax.set(xlabel=literal(labels[0]), ylabel=literal(labels[1]))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    if far := int(((drawn < low) | (drawn > high)).any(axis=1).sum()):
        ax.set_title(f"{far} on the edge lie beyond it", fontsize=7, loc="right")
    class_legend(ax)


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
    if count <= _MOST_NAMED_CELLS:
        edges = np.arange(count + 1) - 0.5
        image = ax.pcolormesh(
            edges, edges, shown, cmap="Blues", vmin=0, vmax=top, rasterized=count > 12
        )
        names = [literal(name, 18) for name in classes]
        slanted: dict[str, Any] = (
            {"rotation": 45, "ha": "right"} if max(map(len, names)) > 3 else {}
        )
        ax.set_xticks(range(count), names, **slanted)
        ax.set_yticks(range(count), names)
        ax.set_ylim(count - 0.5, -0.5)
    else:
        image = ax.imshow(shown, cmap="Blues", vmin=0, vmax=top)  # type: ignore[assignment]
    for row, column in np.argwhere(~np.isnan(values)) if count <= 12 else ():
        shade = "white" if values[row, column] > 0.6 * top else "black"
        ax.text(
            column, row, form.format(values[row, column]), ha="center", va="center", c=shade, size=8
        )
    ax.grid(False)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    figure.colorbar(image, ax=ax, shrink=0.7, label=labels[2])
    return figure


def _shown(codes: IntArray, count: int) -> Iterator[tuple[int, IntArray]]:
    """Evenly spaced rows of each class, few enough to draw."""
    for code in range(count):
        rows = np.flatnonzero(codes == code)
        yield code, rows[:: max(-(-len(rows) * count // _MOST_POINTS), 1)]


def _scatter(ax: Axes, points: FloatArray, code: int, count: int, label: str | None = None) -> None:
    style: dict[str, Any] = {"color": colour(code, count), "marker": marker(code), "alpha": 0.5}
    ax.scatter(
        points[:, 0],
        points[:, 1],
        s=8,
        linewidths=0,
        rasterized=True,
        clip_on=False,
        label=label,
        **style,
    )
