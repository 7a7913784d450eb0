"""The measures of held-out predictions of ordered classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evidstat.core.arrays import BoolArray, FloatArray, IntArray, class_means, set_ends

ORDINAL_MEASURES = (
    "cross_entropy",
    "accuracy",
    "mae",
    "rps",
    "coverage",
    "mean_set_size",
    "gapped_share",
)


@dataclass(frozen=True)
class OrdinalAssessment:
    """One method's held-out probabilities and sets, and their measures.

    Cross-entropy is in nats. `mae` counts levels from the median of the prediction. `rps` is the
    ranked probability score, divided by the number of levels less one.
    """

    probabilities: FloatArray
    sets: BoolArray
    confusion: IntArray
    cross_entropy: float
    accuracy: float
    mae: float
    rps: float
    coverage: float
    mean_set_size: float
    gapped_share: float
    coverage_by_class: dict[str, float]

    @classmethod
    def of(
        cls, log_p: FloatArray, sets: BoolArray, codes: IntArray, levels: Sequence[str]
    ) -> "OrdinalAssessment":
        p, truth, count = np.exp(log_p), (np.arange(len(codes)), codes), len(levels)
        below, sizes = np.cumsum(p, axis=1)[:, :-1], sets.sum(axis=1)
        confusion = np.bincount(codes * count + p.argmax(axis=1), minlength=count**2).reshape(
            count, count
        )
        covered = class_means(sets[truth][:, None].astype(float), codes, count)[:, 0]
        covered[confusion.sum(axis=1) == 0] = np.nan
        return cls(
            probabilities=p,
            sets=sets,
            confusion=confusion,
            cross_entropy=float(-log_p[truth].mean()),
            accuracy=float(np.trace(confusion) / len(codes)),
            mae=float(np.abs((below < 0.5).sum(axis=1) - codes).mean()),
            rps=float(((below - (codes[:, None] <= np.arange(count - 1))) ** 2).mean()),
            coverage=float(sets[truth].mean()),
            mean_set_size=float(sizes.mean()),
            gapped_share=float((np.ptp(set_ends(sets), axis=1) + 1 > sizes).mean()),
            coverage_by_class=dict(zip(levels, covered.tolist(), strict=True)),
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*ORDINAL_MEASURES, "coverage_by_class")}
