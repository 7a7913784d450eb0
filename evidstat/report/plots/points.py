"""What every picture of points on the simplex is made of: the triangle, and points by group."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.report.plots.canvas import GREY, colour, literal, marker

CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, np.sqrt(3) / 2]])

_NAME_PLACES = (((-6, -14), "left"), ((6, -14), "right"), ((0, 7), "center"))
_MOST_POINTS = 3000


def triangle(
    ax: Axes, names: Sequence[object], coloured: bool = True, has_borders: bool = True
) -> None:
    """An empty simplex of three parts, with the borders where the largest part changes.

    If `coloured`, each corner's name has the colour of the group of that position.
    """
    ax.fill(*CORNERS.T, fill=False, edgecolor=GREY, linewidth=1)
    for code, (corner, name) in enumerate(zip(CORNERS, names, strict=True)):
        border = np.array([CORNERS.mean(axis=0), (CORNERS.sum(axis=0) - corner) / 2])
        if has_borders:
            ax.plot(*border.T, ":", c=GREY, lw=1)
        (offset, side), shade = _NAME_PLACES[code], colour(code) if coloured else "black"
        ax.annotate(literal(name, 24), corner, offset, textcoords="offset points", ha=side, c=shade)
    ax.set(aspect="equal", xlim=(-0.06, 1.06), ylim=(-0.08, 0.95))
    ax.axis("off")


def shown_rows(codes: IntArray, count: int) -> Iterator[tuple[int, IntArray]]:
    """Evenly spaced rows of each group, few enough to draw."""
    for code in range(count):
        rows = np.flatnonzero(codes == code)
        yield code, rows[:: max(-(-len(rows) * count // _MOST_POINTS), 1)]


def scatter(
    ax: Axes, points: FloatArray, code: int, count: int, label: str | None = None, few: bool = False
) -> None:
    """The points of group `code` among `count`. A `few` are drawn large, and many small and faint."""
    style: dict[str, Any] = {"color": colour(code, count), "marker": marker(code), "linewidths": 0}
    style |= (
        {"s": 26, "alpha": 0.85, "zorder": 3} if few else {"s": 8, "alpha": 0.5, "rasterized": True}
    )
    ax.scatter(points[:, 0], points[:, 1], clip_on=False, label=label, **style)
