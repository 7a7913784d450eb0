"""The controls and the recovered items of a case, laid out so that what measures alike lies together."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

from evidstat.case.items import MeasuredItem
from evidstat.core.arrays import FloatArray
from evidstat.report.plots.canvas import GREY, canvas, colour, literal, marker

_MOST_LABELS = 24


def fragments_figure(
    controls: Sequence[MeasuredItem],
    recovered: Sequence[tuple[str, Sequence[MeasuredItem]]],
    legend: str,
) -> Figure:
    """`recovered` has the name of each recovered item, and its groups. `legend` names the controls."""
    groups = [(index, group) for index, (_, parts) in enumerate(recovered) for group in parts]
    items = [*controls, *(group for _, group in groups)]
    rows = np.vstack([item.replicates.rows for item in items])
    points = _laid_out(controls[0].comparer.two_level.in_units_of_noise(rows))
    places = np.split(points, np.cumsum([item.size for item in items])[:-1])
    figure, (ax,) = canvas(size=(7.2, 3.3))
    labels = []
    for control, place in zip(controls, places, strict=False):
        ax.plot(*place.T, "+", color="black", ms=9, mew=1.2, zorder=3)
        labels.append((control.name, place, "black"))
    ax.plot([], [], "+", color="black", ms=9, mew=1.2, label=literal(legend))
    for number, ((index, group), place) in enumerate(
        zip(groups, places[len(controls) :], strict=True)
    ):
        shade = colour(number % 6)
        ax.plot(*place.T, marker(index), color=shade, mec="white", mew=0.5, ms=7, alpha=0.9)
        labels.append((group.name, place, shade))
    for index, (name, _) in enumerate(recovered[:7]):
        ax.plot([], [], marker(index), color=GREY, ms=7, label=literal(name, 24))

    span = max(float(np.ptp(points, axis=0).max()), 1.0)
    taken: list[FloatArray] = []
    for text, place, shade in labels[:_MOST_LABELS]:
        spot = _free_spot(place, points, taken, span)
        line = {"arrowstyle": "-", "color": shade, "linewidth": 0.6, "shrinkB": 5}
        ax.annotate(
            literal(text, 22), place.mean(axis=0), tuple(spot), ha="center", va="center", fontsize=8,
            arrowprops=line, annotation_clip=False,
        )  # fmt: skip
        taken.append(spot)
    ax.update_datalim(taken)
    ax.margins(0.1)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#cbd2d9")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)
    return figure


def _laid_out(rows: FloatArray) -> FloatArray:
    """Multidimensional scaling. Long distances are shortened, or one far fragment would hide all the rest."""
    distances = squareform(pdist(rows)) / np.sqrt(2 * rows.shape[1])  # about 1 within a source
    distances = np.arcsinh((distances / 2) ** 1.5)
    centred = distances**2 - (distances**2).mean(axis=0)
    values, vectors = np.linalg.eigh((centred.mean(axis=1, keepdims=True) - centred) / 2)
    start = (vectors * np.sqrt(values.clip(1e-6)))[:, :-3:-1]
    return smacof(distances, init=start, n_init=1, eps=1e-6)[0] if len(rows) > 2 else start


def _free_spot(
    place: FloatArray, points: FloatArray, taken: list[FloatArray], span: float
) -> FloatArray:
    """Where a label beside these points is furthest from all points and labels. Labels are wide."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    shape, centre = np.array([2.0, 1.0]), place.mean(axis=0)
    reach = np.abs(place - centre).max(axis=0) + 0.07 * span * shape
    spots = centre + reach * np.column_stack([np.sin(angles), np.cos(angles)])
    gaps = (spots[:, None] - np.vstack([points, *taken])) / shape
    return spots[np.linalg.norm(gaps, axis=2).min(axis=1).round(6).argmax()]
