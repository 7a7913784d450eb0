"""The pictures that go with the two checks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from evidstat.core.arrays import LN10, FloatArray, IntArray, softmax
from evidstat.core.logit import balancing_weights
from evidstat.evidence import Evidence
from evidstat.report.plots.canvas import (
    GREY,
    INK,
    canvas,
    class_legend,
    diagonal,
    legend,
    line,
    literal,
    marker,
    method_line,
    shared_legend,
)

_MOST_ROWS = 2_000_000
_STATED, _OBSERVED = "Stated log₁₀ LR", "Observed log₁₀ LR"


def evidence_of_evidence(
    posterior: FloatArray, codes: IntArray, code: int
) -> tuple[FloatArray, FloatArray]:
    """The stated and the observed LLR of one class against the rest, in bins of the stated one.

    Bins are narrow where the class is uncertain and wide where it is clear: each holds an equal
    sum of sqrt(p (1 - p)). So a bin has trials of both sides, wherever that is possible. One that
    does not has an infinite observed LLR. The `posterior` is under equal priors.
    """
    count, p = posterior.shape[1], posterior[:, code]
    order = np.argsort(p)
    p, is_class, weights = p[order], codes[order] == code, balancing_weights(codes, count)[order]
    uncertainty = np.cumsum(weights * np.sqrt(p * (1 - p)))
    bins = int(np.clip(np.sqrt(min(is_class.sum(), (~is_class).sum())) / 2, 3, 15))
    index = (bins * uncertainty / max(uncertainty[-1], 1e-300)).astype(int).clip(max=bins - 1)
    index = index[np.searchsorted(p, p)]  # tied trials share a bin
    with np.errstate(divide="ignore", invalid="ignore"):
        stated, observed = (
            np.log(np.bincount(index, weights * share) * (count - 1))
            - np.log(np.bincount(index, weights * (1 - share)))
            for share in (p, is_class.astype(float))
        )
    known = np.isfinite(stated) & ~np.isnan(observed)
    return stated[known], observed[known]


def idempotence_figure(evidence: Evidence, codes: IntArray) -> Figure:
    """The evidence of the evidence against the evidence."""
    figure, (ax,) = canvas()
    _by_class(ax, evidence, codes)
    if len(evidence.classes) > 2:
        class_legend(ax)
    return figure


def idempotence_of_each(systems: Mapping[str, Evidence], codes: IntArray) -> Figure:
    """The same for several systems: in one panel for two classes, and else in a panel each."""
    if len(next(iter(systems.values())).classes) == 2:
        figure, (ax,) = canvas()
        for index, (name, evidence) in enumerate(systems.items()):
            style = method_line(name, systems) | {"marker": marker(index)}
            _observed_against_stated(ax, *_posterior(evidence, codes), 0, literal(name), style)
        diagonal(ax)
        ax.set(xlabel=_STATED, ylabel=_OBSERVED)
        legend(ax)
        return figure
    columns = 3 if len(systems) in (2, 3, 5, 6) else 4
    size = (4.6, 3.2) if len(systems) == 1 else (9.6 / columns, 2.5)
    figure, axes = canvas(len(systems), columns, size)
    for ax, (name, evidence) in zip(axes, systems.items(), strict=True):
        _by_class(ax, evidence, codes)
        ax.set_title(literal(name), fontsize=10)
        ax.set(xlabel=_STATED)
    shared_legend(figure, axes[0])
    return figure


def _by_class(ax: Axes, evidence: Evidence, codes: IntArray) -> None:
    count = len(evidence.classes)
    posterior, codes = _posterior(evidence, codes)
    for code in range(count if count > 2 else 1):
        style = (
            line(code, count) | {"marker": marker(code)} | ({"color": INK} if count == 2 else {})
        )
        _observed_against_stated(ax, posterior, codes, code, literal(evidence.classes[code]), style)
    diagonal(ax)
    against = " against the other classes" if count > 2 else ""
    ax.set(xlabel=_STATED + against, ylabel=_OBSERVED)


def _posterior(evidence: Evidence, codes: IntArray) -> tuple[FloatArray, IntArray]:
    step = slice(None, None, -(-len(codes) // _MOST_ROWS) | 1)
    return softmax(evidence[step].log_likelihoods), codes[step]


def _observed_against_stated(
    ax: Axes, posterior: FloatArray, codes: IntArray, code: int, label: str, style: dict[str, Any]
) -> None:
    stated, observed = evidence_of_evidence(posterior, codes, code)
    seen = np.isfinite(observed)
    ax.plot(stated[seen] / LN10, observed[seen] / LN10, label=label, markersize=3.5, **style)
    if not seen.all():
        style = style | {"transform": ax.get_xaxis_transform(), "linestyle": "", "mfc": "none"}
        ax.plot(stated[~seen] / LN10, 1.0 * (observed[~seen] > 0), clip_on=False, ms=3.5, **style)


def quantile_figure(white: FloatArray, codes: IntArray, classes: Sequence[object]) -> Figure:
    """Normal Q-Q plots of standardised evidence, with each class's coordinates pooled."""
    figure, (ax,) = canvas()
    for code, name in enumerate(classes):
        values = white[codes == code].ravel()
        reach = -ndtri(0.5 / max(len(values), 2))
        expected = np.linspace(-reach, reach, 41)
        observed = np.quantile(values, ndtr(expected), method="hazen")
        ax.plot(expected, observed, label=literal(name), **line(code, len(classes)))
    ax.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)
    ax.set(xlabel="Normal quantile", ylabel="Standardised evidence")
    class_legend(ax)
    return figure
