"""The pictures that open a report: each system's Cllr with its interval, and the evidence side by side."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from evidstat.report.plots.canvas import GREY, canvas, literal, method_line, shared_legend
from evidstat.report.plots.density_plots import density_panel
from evidstat.report.plots.evidence_plots import View
from evidstat.validation.assessment import Assessment


def interval_figure(systems: Mapping[str, Assessment], order: Sequence[str]) -> Figure:
    """A row for each system, in this `order` from the top. The line is at the least Cllr."""
    figure, (ax,) = canvas(size=(3.9, 0.75 + 0.27 * len(order)))
    for row, name in enumerate(order):
        performance, ink = systems[name].performance, method_line(name, systems)["color"]
        if math.isinf(performance["cllr"]):
            ax.text(1, row, "infinite", ha="right", va="center", transform=ax.get_yaxis_transform())
        ax.plot(performance.interval("cllr"), [row, row], color=ink, lw=2)
        ax.plot(performance["cllr"], row, "o", color=ink, ms=6)
    if math.isfinite(least := systems[order[0]].performance["cllr"]):
        ax.axvline(least, color=GREY, linestyle=":", linewidth=1)
    ax.set_yticks(range(len(order)), [literal(name, 18) for name in order])
    ax.set(xlim=(0, None), ylim=(len(order) - 0.5, -0.5), xlabel="Cllr (bits)")
    ax.grid(False, axis="y")
    return figure


def side_by_side_figure(systems: Mapping[str, Assessment], lead: Assessment) -> Figure:
    """Each system's evidence under its calibrated densities. All are seen in the `View` of `lead`."""
    codes = lead.sample.codes
    view = View.of(lead.evidence, codes) if len(lead.evidence.classes) > 2 else None
    figure, axes = canvas(len(systems), 3, (3.3, 3.6 if view else 2.8))
    for ax, (name, system) in zip(axes, systems.items(), strict=True):
        density_panel(ax, system.evidence, codes, system.normality.family, view)
        ax.set_title(literal(name, 18), loc="left", fontsize=11, fontweight="bold")
        ax.xaxis.label.set_fontsize(9)
        ax.yaxis.label.set_fontsize(9)
    shared_legend(figure, axes[0])
    return figure
