"""Pictures of compositions, and of evidence as compositions: what their `plot` draws."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from evidstat.aitchison import Composition, gram_schmidt_basis
from evidstat.aitchison.labels import Labels, labels_of, part_order, row_order
from evidstat.core.arrays import LN10, FloatArray, IntArray, as_finite, softmax
from evidstat.core.errors import InputError
from evidstat.report.content.groups import group_codes
from evidstat.report.plots.canvas import GREY, class_legend, colour, given_or_new, literal, marker
from evidstat.report.plots.evidence_plots import histograms
from evidstat.report.plots.points import CORNERS, scatter, triangle

_FEW_ROWS = 300
_MOST_PATHS = 30
_MOST_INNER_ENTRIES = 6
_MOST_ROWS = 5000
_MOST_RAYS = 20
_RAY = "#b91c1c"
_THREAD = {"arrowstyle": "-", "color": _RAY, "linewidth": 0.4, "shrinkA": 0}
_GRID = (0.2, 0.4, 0.6, 0.8)
_PRIOR: dict[str, Any] = {"color": "black", "marker": "*", "s": 90, "zorder": 4, "label": "Prior"}


@dataclass(frozen=True)
class Regions:
    """Ellipses of one `covariance` round some rows of logs: one for each group, or many along a line."""

    centres: FloatArray
    covariance: FloatArray
    radii: FloatArray

    def rings(self, plane: FloatArray) -> FloatArray:
        """Their outlines as seen in a plane of two log-ratios, (regions, points, parts)."""
        variances, axes = np.linalg.eigh(plane @ self.covariance @ plane.T)
        turn = np.linspace(0, 2 * np.pi, 61)
        circle = np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(variances.clip(0))
        return self.centres[:, None] + self.radii[:, None, None] * (circle @ axes.T @ plane)


@dataclass(frozen=True)
class Cloud:
    """The logs of each row's parts, with any prior added, and the row's group."""

    logs: FloatArray
    names: Sequence[Any]
    codes: IntArray
    groups: Sequence[Any]  # empty if the rows are not grouped
    prior: FloatArray | None
    line: FloatArray | None = None
    shading: "pd.Series | None" = None  # a number for each row
    is_centred: bool = False
    regions: Regions | None = None
    # For a biplot that is not the rows' own: its centre, its standard deviations, and its axes as rows.
    components: tuple[FloatArray, FloatArray, FloatArray] | None = None

    @classmethod
    def of(cls, logs: FloatArray, labels: Labels, prior: Any, groups: Any) -> "Cloud":
        names = list(labels.names or range(logs.shape[-1]))
        logs = logs.reshape(-1, len(names))
        if not len(logs):
            raise InputError("There are no rows to draw.")
        start = None if prior is None else _prior_logs(prior, labels, len(names))
        if groups is None and len(logs) == 2:
            groups = [f"Row {row}" for row in (range(2) if labels.index is None else labels.index)]
        codes, found = group_codes(groups, labels.index, len(logs), names)
        return cls(logs if start is None else logs + start, names, codes, found, start)

    @property
    def is_of_points(self) -> bool:
        """Whether the rows are points in a plane: that of a ternary diagram, or of a biplot."""
        varies = len(self.logs) > 2 and not np.allclose(self.logs, self.logs[0], 0, 1e-9)
        return len(self.names) == 3 or (len(self.names) > 3 and varies)

    def with_more(self, labels: Labels, line: Any, color: Any, center: bool) -> "Cloud":
        if not self.is_of_points:
            raise InputError("line, color and center are for a ternary diagram or a biplot.")
        logs = shading = None
        if line is not None:
            curve = Composition(line)
            logs = np.atleast_2d(
                curve.clr()[..., part_order(curve.part_labels.names, labels.names)]
            )
            if logs.shape[1:] != (len(self.names),):
                raise InputError(
                    f"The line needs rows of {len(self.names)} parts; found {logs.shape}."
                )
        if color is not None:
            order = (
                row_order(color.index, labels.index)
                if isinstance(color, pd.Series)
                else slice(None)
            )
            numbers = as_finite(color, "color")
            if numbers.shape != (len(self.logs),):
                raise InputError(
                    f"color needs a number for each of {len(self.logs)} rows; found {numbers.shape}."
                )
            shading = pd.Series(numbers[order], name=getattr(color, "name", None))
        return replace(self, line=logs, shading=shading, is_centred=center)

    def path(self, row: int) -> FloatArray:
        """The straight line of the simplex from the prior to a row, in logs. It is dense near the prior."""
        assert self.prior is not None
        return self.prior + np.linspace(0, 1, 200)[:, None] ** 3 * (self.logs[row] - self.prior)


def composition_figure(cloud: Cloud, ax: Axes | None, what: str) -> Figure:
    """The picture that suits the number of parts and rows. `what` names the parts on the axes."""
    (rows, parts), is_new = cloud.logs.shape, ax is None
    by_part = parts != 3 and (rows < 3 or np.allclose(cloud.logs, cloud.logs[0], 0, 1e-9))
    figure, ax = given_or_new(ax, (5.2, min(1.5 + 0.28 * parts, 12) if by_part else 4.6))
    if parts == 3 and not cloud.components:
        _ternary(ax, cloud)
    elif by_part:
        _part_by_part(ax, cloud)
        ax.set_xlabel(f"{what} (% of the total)")
    elif parts == 2:
        _ratios(ax, cloud, what)
    else:
        _biplot(ax, cloud)
    entries = len(ax.get_legend_handles_labels()[1])
    if entries > _MOST_INNER_ENTRIES or (entries and is_new and (parts != 3 or cloud.components)):
        class_legend(ax)
    elif entries:  # the user's figure may have no room beside the axes
        ax.legend(loc="upper left" if parts == 3 else "best", fontsize=8, frameon=parts != 3)
    return figure


def _ternary(ax: Axes, cloud: Cloud) -> None:
    centre = cloud.logs.mean(axis=0) if cloud.is_centred else np.zeros(3)
    triangle(
        ax, cloud.names, coloured=cloud.groups == cloud.names, has_borders=not cloud.is_centred
    )

    def project(logs: FloatArray) -> FloatArray:
        return softmax(logs - centre) @ CORNERS

    for share in _GRID:  # a line of one share stays straight when the simplex is perturbed
        ends = np.log([[1 - share, 1e-300, share], [1e-300, 1 - share, share]])
        for turn in range(3):
            ax.plot(
                *project(np.roll(ends, turn, axis=1)).T, color="#e5e7eb", linewidth=0.6, zorder=0
            )
        x, y = project(ends[1]) + np.array([0.015, 0])
        ax.text(x, y, f"{share:.0%}", va="center", size=7, color=GREY)
    if cloud.is_centred:
        ax.set_title("Centred", fontsize=8, loc="right")
    _points(ax, cloud, project, gram_schmidt_basis(3))


def _biplot(ax: Axes, cloud: Cloud) -> None:
    """The covariance biplot (Aitchison and Greenacre 2002): the ends of rays that vary together are near."""
    if cloud.components:
        centre, spreads, axes = cloud.components
    else:
        centre = cloud.logs.mean(axis=0)
        _, spreads, axes = np.linalg.svd(cloud.logs - centre, full_matrices=False)
        spreads = spreads / np.sqrt(len(cloud.logs) - 1)
    axes = axes[:2] * np.sign(axes[[0, 1], np.abs(axes[:2]).argmax(axis=1)])[:, None]
    units = np.maximum(spreads[:2], spreads[0] / 100)
    _points(ax, cloud, lambda logs: (logs - centre) @ axes.T / units, axes)

    rays = axes.T * spreads[:2]
    lengths = np.linalg.norm(rays, axis=1)
    tips = {part: 2.5 * rays[part] / lengths.max() for part in np.argsort(-lengths)[:_MOST_RAYS]}
    for x, y in tips.values():
        ax.plot([0, x], [0, y], color=_RAY, linewidth=1, zorder=4)
    if len(rays) > _MOST_RAYS:
        ax.set_title(f"The {_MOST_RAYS} longest of {len(rays)} rays", fontsize=7, loc="right")
    first, second = spreads[:2] ** 2 / (spreads @ spreads)
    ax.set_xlabel(f"First clr component ({first:.0%} of the variance)")
    ax.set_ylabel(f"Second ({second:.0%})")
    ax.margins(0.1)
    ax.set_aspect("equal", adjustable="datalim")
    _name_rays(ax, [literal(cloud.names[part], 16) for part in tips], np.array(list(tips.values())))


def _name_rays(ax: Axes, names: Sequence[str], tips: FloatArray) -> None:
    """Each name stands as near to its ray's tip as it can without hiding another."""
    ax.apply_aspect()
    places = ax.transData.transform(tips) * 72 / ax.figure.dpi
    unit = np.ptp(ax.get_ylim()) / ax.bbox.height * ax.figure.dpi / 72  # a point, on the axes
    taken: list[Bbox] = []
    for name, tip, place in zip(names, tips, places, strict=True):
        side, rise = np.where(tip > 0, 1, -1)
        size = np.array(
            [side * (6.2 * len(name) + 4), rise * 13.0]
        )  # in points, with some to spare
        offsets = (
            np.array([0.0, rise * 7.0 * ((k + 1) // 2) * (-1) ** (k + 1)])
            for k in itertools.count()
        )
        boxes = (
            (offset, Bbox(np.sort([place + offset, place + offset + size], axis=0)))
            for offset in offsets
        )
        offset, box = next(pair for pair in boxes if not pair[1].count_overlaps(taken))
        taken.append(box)
        ax.annotate(
            name, tuple(tip), tuple(tip + offset * unit), color=_RAY, size=9, zorder=5,
            ha="left" if side > 0 else "right", va="bottom" if rise > 0 else "top",
            bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
            arrowprops=_THREAD if offset[1] else None,
        )  # fmt: skip


def _points(
    ax: Axes, cloud: Cloud, project: Callable[[FloatArray], FloatArray], plane: FloatArray
) -> None:
    """The rows and all else, at the places that `project` gives their logs. It shows just that `plane`."""
    count, few = max(len(cloud.groups), 1), len(cloud.logs) <= _FEW_ROWS
    step = -(-len(cloud.logs) // _MOST_ROWS)
    if step > 1:
        ax.set_title(f"One row in {step} is drawn", fontsize=7, loc="left")
    for code, ring in enumerate(cloud.regions.rings(plane) if cloud.regions else ()):
        if cloud.line is not None:  # together they make one band
            ax.fill(*project(ring).T, color="#d1d5db", linewidth=1, zorder=1)
        else:
            ax.fill(
                *project(ring).T, facecolor="#ffffffb0", edgecolor="black", linewidth=2.6, zorder=5
            )
            ax.plot(*project(ring).T, color=colour(code, count), linewidth=1.6, zorder=5)
    if cloud.line is not None:
        ax.plot(*project(cloud.line).T, color="black", linewidth=1.5, zorder=4)
    if cloud.shading is not None:
        x, y = project(cloud.logs[::step]).T
        marks = ax.scatter(
            x, y, 26 if few else 8, cloud.shading[::step], cmap="viridis", linewidths=0, zorder=3
        )
        label = "" if cloud.shading.name is None else literal(cloud.shading.name, 24)
        ax.figure.colorbar(marks, ax=ax, shrink=0.6, label=label)
    for code in range(count if cloud.shading is None else 0):
        if len(rows := np.flatnonzero(cloud.codes == code)[::step]):
            scatter(ax, project(cloud.logs[rows]), code, count, _label(cloud, code), few)
    if cloud.prior is not None:
        ax.scatter(*project(cloud.prior), **_PRIOR)
        for row in range(0, len(cloud.logs), -(-len(cloud.logs) // _MOST_PATHS)):
            shade = colour(int(cloud.codes[row]), count)
            ax.plot(*project(cloud.path(row)).T, color=shade, linewidth=0.9, alpha=0.6)


def _ratios(ax: Axes, cloud: Cloud, what: str) -> None:
    groups = cloud.groups or [_label(cloud, 0) or ""]
    present, codes = np.unique(cloud.codes, return_inverse=True)
    histograms(ax, cloud.logs @ [1, -1] / LN10, codes, [groups[code] for code in present])
    if cloud.prior is not None:
        ax.axvline(float(cloud.prior @ [1, -1]) / LN10, color="black", linewidth=1.2, label="Prior")
    first, second = (literal(name, 14) for name in cloud.names)
    ax.set(xlabel=f"log₁₀ of the {what.lower()} ratio, {first} to {second}", ylabel="Rows (%)")


def _part_by_part(ax: Axes, cloud: Cloud) -> None:
    places, count = np.arange(len(cloud.names)), max(len(cloud.groups), 1)
    start = 0 * places if cloud.prior is None else 100 * softmax(cloud.prior)
    if cloud.prior is not None:
        ax.scatter(start, places, **_PRIOR)
    for row, shares in enumerate(100 * softmax(cloud.logs[:2])):
        code = cloud.codes[row]
        shade, heights = colour(int(code), count), places + 0.25 * row
        label = None if code in cloud.codes[:row] else _label(cloud, code)
        ax.hlines(heights, start, shares, color=shade, linewidth=1)
        ax.scatter(shares, heights, color=shade, marker=marker(code), label=label, zorder=3)
    ax.set_yticks(places, [literal(name, 24) for name in cloud.names])
    ax.update_datalim([(0, 0)])
    ax.set_ylim(len(places) - 0.4, -0.6)


def _label(cloud: Cloud, code: int) -> str | None:
    if cloud.groups:
        return literal(cloud.groups[code], 20)
    return None if cloud.prior is None else "Posterior"


def _prior_logs(prior: Any, labels: Labels, parts: int) -> FloatArray:
    if (size := len(prior) if isinstance(prior, Mapping) else np.size(prior)) != parts:
        raise InputError(
            f"A plot takes one prior of {parts} parts; found {size} values. If they name each row's "
            "group, pass them as groups=."
        )
    return Composition(prior).clr().ravel()[part_order(labels_of(prior).names, labels.names)]
