"""Pictures of what each column contributes to the evidence."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evidstat.core.arrays import LN10
from evidstat.core.errors import InputError
from evidstat.models.explanation import Explanation
from evidstat.report.content.compositions import log10_lrs, norms, pair_of
from evidstat.report.plots.canvas import GREY, colour, given_or_new, literal

Step = tuple[str, float]

_MOST_BARS = 15


def explanation_figure(
    found: Explanation, row: int | None, classes: Any, ax: Axes | None
) -> Figure:
    rows = len(found.evidence)
    row = 0 if row is None and rows == 1 else row
    if row is not None and not (isinstance(row, int | np.integer) and -rows <= row < rows):
        raise InputError(f"row is a position from 0 to {rows - 1}; found {row!r}.")
    pair = pair_of(found, row, classes)
    figure, ax = given_or_new(ax, (5.6, 1.5 + 0.3 * min(len(found), _MOST_BARS)))
    values = log10_lrs(found, pair)
    label = f"log₁₀ LR, {literal(pair[0], 20)} vs {literal(pair[1], 20)}"
    if row is not None:
        by_column = [(str(name), llrs[row]) for name, llrs in values.items()]
        steps = largest(by_column, _MOST_BARS, "{} others".format)
        start = "Baseline", float(found.baseline.llr(*pair)) / LN10
        waterfall(ax, start, steps, "This row", lambda x, step: f"{x:+.2f}" if step else f"{x:.2f}")
    elif classes is None and len(found.evidence.classes) > 2:
        _spreads(ax, norms(found))
        label = "Aitchison norm of the contribution"
    else:
        _spreads(ax, values)
    ax.set_xlabel(label)
    return figure


def largest(steps: Sequence[Step], most: int, others: Callable[[int], str]) -> list[Step]:
    """At most so many steps, largest first. The last may be the sum of the rest, named by their count."""
    ordered = sorted(steps, key=lambda step: -abs(step[1]))
    if len(ordered) > most:
        rest = ordered[most - 1 :]
        ordered[most - 1 :] = [(others(len(rest)), sum(size for _, size in rest))]
    return ordered


def waterfall(
    ax: Axes, start: Step, steps: Sequence[Step], end: str, text: Callable[[float, bool], str]
) -> None:
    """Bars that lead, one after another, from a starting log10 LR to their total.

    `text` words a value, given whether it is a step.
    """
    ax.use_sticky_edges = False
    ax.update_datalim([(-1, 0), (1, 0)])
    sizes = [size for _, size in steps]
    reached = start[1] + np.cumsum([0, *sizes])
    for place, (before, size) in enumerate(zip(reached, sizes, strict=False), start=1):
        shade = colour(int(size < 0))
        ax.barh(place, size, 0.55, before, color=shade)
    places = np.arange(len(reached))
    ax.vlines(reached, places, places + 1, color=GREY, linewidth=0.8)
    ax.plot(reached[[0, -1]], [0, len(reached)], "D", color="black", markersize=5)
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    names = [start[0], *(name for name, _ in steps), end]
    ax.set_yticks(range(len(names)), [literal(name, 32) for name in names])
    texts = [text(start[1], False), *(text(size, True) for size in sizes), text(reached[-1], False)]
    beside = ax.get_yaxis_transform()
    for place, wording in enumerate(texts):
        ax.text(1.02, place, literal(wording), transform=beside, va="center", size=9)
    ax.set_ylim(len(reached) + 0.6, -0.6)
    ax.grid(False, axis="y")


def _spreads(ax: Axes, values: dict[Any, Any]) -> None:
    """A box plot over the rows for each column, those that matter most first."""
    names = sorted(values, key=lambda name: -np.abs(values[name]).mean())[:_MOST_BARS]
    ax.boxplot(
        [values[name] for name in names],
        orientation="horizontal",
        tick_labels=[literal(name, 32) for name in names],
        widths=0.55,
        medianprops={"color": colour(0)},
        flierprops={"markersize": 2, "rasterized": True},
    )
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    ax.set_ylim(len(names) + 0.6, 0.4)
    if len(values) > len(names):
        ax.set_title(f"The {len(names)} largest of {len(values)} columns", fontsize=7, loc="right")
