"""The entries of a model file that are not its estimator's, to and from a `FrozenModel`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from evidstat.casework import held_out
from evidstat.casework.file import comparer_entries
from evidstat.casework.file.document import Document, expect, finite
from evidstat.casework.file.estimator_entries import support_from_entry
from evidstat.casework.refits import Refits
from evidstat.casework.wording.about import About
from evidstat.core.strict_json import strict
from evidstat.models.base import EvidenceModel

if TYPE_CHECKING:
    from evidstat.casework.frozen import FrozenModel


def record_entries(frozen: "FrozenModel") -> Document:
    """What a reader of the file looks for first."""
    return {
        "target": frozen.target,
        "elub_log10": frozen.elub_log10,
        "elub_matrix_log10": strict(frozen.elub_matrix_log10),
        "alpha": frozen.alpha,
        "about": frozen.about.given,
        "validation": frozen.validation,
        "provenance": frozen.provenance,
    } | ({"support": asdict(frozen.support)} if frozen.support else {})


def long_entries(frozen: "FrozenModel") -> Document:
    """What goes at the end of the file."""
    return {
        "held_out": frozen.held_out and held_out.to_entry(frozen.held_out),
        "refits": None if frozen.refits == Refits() else frozen.refits.to_entry(),
    } | ({"measurements": comparer_entries.to_entry(frozen.comparer)} if frozen.comparer else {})


def read_record(document: Document, estimator: EvidenceModel) -> dict[str, Any]:
    """The fields of a `FrozenModel`. Call it inside `damage_reported`."""
    bounds, matrix, alpha = document["elub_log10"], document["elub_matrix_log10"], document["alpha"]
    count, support = len(estimator.classes_), document.get("support")
    trials, refits, measured = (
        document["held_out"],
        document["refits"],
        document.get("measurements"),
    )
    expect(measured is None or (count, estimator.inputs_.count) == (2, 1), "the calibration")
    if bounds is not None:
        low, high = finite(bounds, (2,), "the bounds").tolist()
        expect(count == 2 and low <= 0 <= high, "the bounds")
        bounds = low, high
    if matrix is not None:
        matrix = finite(matrix, (count, count), "the bounds")
        expect(matrix.min() >= 0 and not np.diag(matrix).any(), "the bounds")
    expect(document["target"] in (None, *document["classes"]), "the target")
    expect(alpha is None or 0 < alpha < 1, "alpha")
    return {
        "target": document["target"],
        "elub_log10": bounds,
        "elub_matrix_log10": matrix,
        "alpha": alpha,
        "about": About.read(dict(document["about"] or {})),
        "validation": dict(document["validation"]),
        "provenance": dict(document["provenance"]),
        "support": None
        if support is None
        else support_from_entry(support, estimator.range_.shape[1]),
        "training_files": {
            str(own["name"]): str(own["sha256"]) for own in document["provenance"].get("files", ())
        },
        "versions": dict(document["versions"]),
        "held_out": None if trials is None else held_out.from_entry(trials, document["classes"]),
        "refits": Refits() if refits is None else Refits.from_entry(refits, estimator),
        "comparer": None if measured is None else comparer_entries.from_entry(measured),
    }
