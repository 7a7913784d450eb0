"""The true classes of trials, as positions among the classes of their evidence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evidstat.core.arrays import IntArray, refuse_missing
from evidstat.core.errors import InputError, listed, quoted
from evidstat.evidence import Evidence


def label_codes(
    labels: ArrayLike, classes: Sequence[Any], rows: int, complete: bool = True
) -> IntArray:
    """The position in `classes` of each label. If `complete`, every class must occur."""
    refuse_missing(labels, "label")
    labels = np.asarray(labels)
    if labels.shape != (rows,):
        raise InputError(f"{rows} trials need {rows} labels; found shape {labels.shape}.")
    codes = np.full(rows, -1)
    for code, name in enumerate(classes):
        codes[labels == name] = code
    if (codes < 0).any():
        row = int(np.argmin(codes))
        raise InputError(
            f"Label {quoted(labels[row])} at index {row} is not one of the classes "
            f"{listed(classes)}."
        )
    absent = [name for code, name in enumerate(classes) if code not in codes]
    if absent and complete:
        raise InputError(f"There is no trial of {listed(absent)}; every class needs trials.")
    return codes


def labelled_evidence(
    evidence: Evidence | ArrayLike, labels: ArrayLike
) -> tuple[Evidence, IntArray]:
    """A batch of evidence, from itself or from log-likelihoods, with the class code of each row."""
    if not isinstance(evidence, Evidence):
        evidence = Evidence.from_log_likelihoods(evidence)
    if evidence.log_ratios.ndim != 2:
        raise InputError("The evidence must have one row for each trial.")
    return evidence, label_codes(labels, evidence.classes, len(evidence))
