"""The few held-out trials that a saved model keeps, so that a case can be drawn among them."""

import numpy as np

from evidstat.casework.file.document import Document, expect, finite
from evidstat.evidence import evidence_of_ratios
from evidstat.validation.totals import Sample

_MOST_A_CLASS = 500
_LEAST_A_CLASS = 20
_MOST_VALUES = 100_000


def thinned(sample: Sample) -> Sample | None:
    """Trials at even steps from each class's worst to its best. Very many classes keep none."""
    evidence, count = sample.evidence, len(sample.counts)
    most = min(_MOST_A_CLASS, _MOST_VALUES // (count * (count - 1)))
    if most < _LEAST_A_CLASS:
        return None
    kept = []
    for code in range(count):
        rows = np.flatnonzero(sample.codes == code)
        logs = evidence[rows].log_likelihoods
        rows = rows[np.argsort(logs[:, code] - np.delete(logs, code, axis=1).max(axis=1))]
        kept.append(rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)])
    return sample[np.concatenate(kept)]


def to_entry(sample: Sample) -> Document:
    return {"counts": sample.counts, "log_ratios": sample.evidence.log_ratios.ravel().round(4)}


def from_entry(entry: Document, classes: list[object]) -> Sample:
    counts = finite(entry["counts"], (len(classes),), "the held-out trials").astype(int)
    expect(counts.min() > 0 and counts.max() <= _MOST_A_CLASS, "the held-out trials")
    size = counts.sum() * (len(classes) - 1)
    ratios = finite(entry["log_ratios"], (size,), "the held-out trials").reshape(counts.sum(), -1)
    return Sample(evidence_of_ratios(ratios, classes), np.repeat(range(len(classes)), counts))
