"""Plots of further questions about a system: the bands of its LRs, each source, and its searches."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.patches import Rectangle
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from evidstat.report.plots.canvas import (
    GREY,
    INK,
    RED,
    Axes,
    Figure,
    canvas,
    legend,
    literal,
    method_line,
)
from evidstat.validation.identification import Identification
from evidstat.validation.questions.bands import Band
from evidstat.validation.questions.sources import BySource

_MOST_MARKS, _MOST_NAMES = 2000, 10


def band_figure(bands: Sequence[Band]) -> Figure:
    figure, (ax,) = canvas()
    labelled = set[str]()
    for band in (band for band in bands if band.targets or band.nontargets):
        # An open band is drawn one power of ten wide.
        low = math.log10(band.low or band.high / 10)
        high = math.log10(band.high) if math.isfinite(band.high) else low + 1
        ax.add_patch(
            Rectangle((low, low), high - low, high - low, color="#000000", alpha=0.09, lw=0)
        )
        ax.update_datalim([(low, low), (high, high)])
        x = (low + high) / 2
        kind = "overstated" if band.overstated else "not shown to be overstated"
        ink, shape = (RED, "s") if band.overstated else (INK, "o")
        bottom, top = band.interval
        if math.isinf(bottom) or math.isinf(top):
            start, end, shape = (
                (top, top - 0.6, "v") if math.isinf(bottom) else (bottom, bottom + 0.6, "^")
            )
            ax.plot([x, x], [start, end], color=ink, lw=1.2, marker="_", markevery=[0])
            ax.plot(x, end, shape, color=ink, ms=5)
        elif math.isfinite(band.observed_log10):
            ax.plot([x, x], band.interval, color=ink, lw=1.2, marker="_")
            ax.plot(
                x,
                band.observed_log10,
                shape,
                color=ink,
                ms=4.5,
                label=None if kind in labelled else kind,
            )
            labelled.add(kind)
    ax.axhline(0, color=GREY, linestyle=":", linewidth=1)
    ax.autoscale_view()
    ax.set(xlabel="Stated log₁₀ LR", ylabel="Observed log₁₀ LR")
    if "overstated" in labelled:
        legend(ax)
    return figure


def has_both_classes(sources: BySource) -> bool:
    return bool(np.isfinite(sources.means).all(axis=1).any())


def source_figure(sources: BySource, pair: Sequence[str]) -> Figure:
    figure, (ax,) = canvas()
    drawn = np.flatnonzero(np.isfinite(sources.means).all(axis=1))
    blamed = [number for number in sources.blamed if number in drawn]
    others = np.setdiff1d(drawn, blamed)
    # Of very many, those at even steps from the worst to the best are drawn.
    others = others[np.argsort(sources.means[others] @ [1, -1])][:: len(others) // _MOST_MARKS + 1]
    ax.scatter(sources.means[others, 1], sources.means[others, 0], s=12, color=INK, alpha=0.6, lw=0)
    if blamed:
        ax.scatter(
            sources.means[blamed, 1],
            sources.means[blamed, 0],
            s=22,
            color=RED,
            marker="s",
            ec="black",
            lw=0.5,
            label="make most of the errors",
        )
        legend(ax)
    for number in blamed[:_MOST_NAMES] if sources.names else ():
        name = literal((sources.names or [])[number], 18)
        ax.annotate(
            name, tuple(sources.means[number, ::-1]), (4, 3), textcoords="offset points", size=7
        )
    ax.axhline(0, color=GREY, linestyle=":", linewidth=1)
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    ax.set(
        xlabel=f"Mean log₁₀ LR, {literal(pair[1], 18)}",
        ylabel=f"Mean log₁₀ LR, {literal(pair[0], 18)}",
    )
    return figure


def rank_figure(systems: Mapping[str, Identification]) -> Figure:
    figure, (ax,) = canvas()
    for name, searches in systems.items():
        ranks, shares = searches.rank_curve()
        ax.step(
            ranks, 100 * shares, where="post", label=literal(name), **method_line(name, systems)
        )
    _plain_log_axis(ax)
    ax.set(xlabel="Rank", ylabel="Mates found (%)", ylim=(None, 101))
    legend(ax)
    return figure


def open_set_figure(systems: Mapping[str, Identification]) -> Figure:
    figure, (ax,) = canvas()
    for name, searches in systems.items():
        false_hits, misses = searches.open_set_curve()
        least = 0.5 / len(searches.false_llrs)  # stands for none, which a logarithm cannot show
        points = 100 * np.maximum(false_hits, least), 100 * misses
        ax.step(*points, where="post", label=literal(name), **method_line(name, systems))
    _plain_log_axis(ax)
    ax.set(xlabel="False hits (%)", ylabel="Misses (%)", ylim=(0, None))
    legend(ax)
    return figure


def _plain_log_axis(ax: Axes) -> None:
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 2000 * low else (1,)))
    ax.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    ax.xaxis.set_minor_formatter(NullFormatter())
