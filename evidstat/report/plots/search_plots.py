"""Plots of searches: the rank curve, and misses against false hits."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from evidstat.report.plots.canvas import Axes, Figure, canvas, legend, literal, method_line
from evidstat.validation.identification import Identification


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
