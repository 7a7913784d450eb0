"""The pictures that go with the two checks."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from evidstat.core.arrays import LN10, FloatArray, IntArray, softmax
from evidstat.core.logit import balancing_weights
from evidstat.evidence import Evidence
from evidstat.report.plots.canvas import GREY, canvas, class_legend, diagonal, line, literal, marker

_MOST_ROWS = 2_000_000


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
    count = len(evidence.classes)
    step = slice(None, None, -(-len(codes) // _MOST_ROWS) | 1)
    posterior = softmax(evidence[step].log_likelihoods)
    for code in range(count if count > 2 else 1):
        stated, observed = evidence_of_evidence(posterior, codes[step], code)
        label = literal(evidence.classes[code])
        seen, style = np.isfinite(observed), line(code, count)
        style.update(marker=marker(code), markersize=3.5)
        ax.plot(stated[seen] / LN10, observed[seen] / LN10, label=label, **style)
        style.update(transform=ax.get_xaxis_transform(), clip_on=False, linestyle="", mfc="none")
        ax.plot(stated[~seen] / LN10, 1.0 * (observed[~seen] > 0), **style)
    diagonal(ax)
    against = " against the other classes" if count > 2 else ""
    ax.set(xlabel=f"Stated log₁₀ LR{against}", ylabel="Observed log₁₀ LR")
    if count > 2:
        class_legend(ax)
    return figure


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
