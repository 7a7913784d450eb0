"""An estimator as entries of a model file, and back. Nothing from the file is run as code."""

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evidstat.aitchison.bases import as_basis
from evidstat.aitchison.censored import LogRatioNormal
from evidstat.aitchison.composition import Composition
from evidstat.aitchison.zeros import ZeroRule
from evidstat.core.arrays import FloatArray
from evidstat.core.conditions import Condition
from evidstat.core.errors import InputError, listed
from evidstat.core.frames import is_frame
from evidstat.core.notices import note
from evidstat.core.provenance import versions
from evidstat.core.scales import SCALES, Scale
from evidstat.core.strict_json import strict
from evidstat.frozen.file.document import Document, expect, finite
from evidstat.frozen.model import AS_GIVEN
from evidstat.io.limits import Limits
from evidstat.models.base import EvidenceModel
from evidstat.models.formulas.design import Design, PartColumns
from evidstat.models.inputs import Inputs
from evidstat.models.methods import METHODS, method_of
from evidstat.validation.support import Support

_CHECKED_MEANS = 5
_TOLERANCE = 1e-6


def to_entries(model: EvidenceModel, scale: str, record: Document) -> Document:
    """The entries of a fitted estimator, with `record` near the top where a reader will see it."""
    method = method_of(model)
    if method is None:
        raise InputError(f"Only evidstat's own models can be saved; found {type(model).__name__}.")
    check_is_fitted(model)
    return {
        "method": method.name,
        "classes": model.classes_,
        "columns": model.inputs_.columns,
        "scale": scale,
        "class_scores": model.inputs_.scale.per_class,
        **({"conditions": list(map(asdict, model.conditions_))} if model.conditions_ else {}),
        **({"categories": model.inputs_.levels} if model.inputs_.levels else {}),
        **({"design": _design_entry(model.design_)} if model.design_ else {}),
        **record,
        "training": {
            "counts": model.counts_,
            "priors": model.priors_,
            "range": model.range_,
            "means": model.means_,
        },
        "call": model.call_,
        "notes": model.notes_,
        "settings": _settings(model),
        "versions": versions(),
        "parameters": parameter_entries(model) | array_entries({"basis": model.basis_}),
        "check": _check_values(model),
    }


def parameter_entries(model: EvidenceModel) -> Document:
    """What a fit has learnt, as named arrays."""
    return array_entries({**model.standardizer_.arrays(), **model.to_arrays()})


def with_parameters(model: EvidenceModel, parameters: Document) -> EvidenceModel:
    """The estimator as another fit left it. Call it inside `damage_reported`."""
    other = copy(model)
    _restore_parameters(other, parameters | array_entries({"basis": model.basis_}))
    return other


def array_entries(arrays: Mapping[str, Any]) -> Document:
    return {
        name: {"shape": np.shape(array), "values": np.ravel(array)}
        for name, array in arrays.items()
    }


def from_entries(document: Document, limits: Limits) -> EvidenceModel:
    """The estimator that a document describes. Call it inside `damage_reported`."""
    estimators = {method.name: method.estimator for method in METHODS}
    model = estimators[document["method"]](**document["settings"])
    _restore_training(model, document, limits)
    _restore_parameters(model, document["parameters"])
    model.restore_conditions(tuple(map(_condition, document.get("conditions", ()))))
    design = _design(document["design"], model.inputs_.names) if "design" in document else None
    notes = [note("saved-note", str(text)) for text in document["notes"]]
    return model.made_by(document["call"], design, notes)


def gives_saved_evidence(model: EvidenceModel, document: Document) -> bool:
    """Whether the estimator computes here what it computed when it was saved."""
    return matches_check(_check_values(model), document)


def matches_check(values: FloatArray, entries: Document) -> bool:
    expected = finite(entries["check"], values.shape, "the check values")
    return bool(np.abs(values - expected).max() <= _TOLERANCE * max(np.abs(expected).max(), 1.0))


def _check_values(model: EvidenceModel) -> FloatArray:
    """The log-likelihoods at the first few class means, and at both ends of the training range."""
    x = np.vstack([model.means_[:_CHECKED_MEANS], model.range_])
    return model.evidence_of_inputs(x).log_likelihoods


def _restore_training(model: EvidenceModel, document: Document, limits: Limits) -> None:
    """The classes, the score columns, and what is kept of the training rows."""
    classes, columns, training = document["classes"], document["columns"], document["training"]
    name = "ln" if document["scale"] == AS_GIVEN else document["scale"]
    scale = Scale(name, document["class_scores"])
    limits.check("classes", len(classes), f"it has {len(classes)} classes")
    expect(are_names(classes) and len(classes) > 1, "the classes")
    expect(scale.name in SCALES and isinstance(scale.per_class, bool), "the scale")
    ends = finite(training["range"], (2, len(training["range"][0])), "the training range")
    terms = ends.shape[1]
    levels = tuple(
        None if of is None else tuple(map(str, of)) for of in document.get("categories", ())
    )
    count = len(levels) or terms + scale.per_class
    expect(columns is None or (are_names(columns) and len(columns) == count), "the columns")
    model.name_parts(
        np.array(classes, dtype=object if isinstance(classes[0], str) else None),
        Inputs(count, None if columns is None else tuple(columns), scale, levels),
    )
    expect(len(model.inputs_.terms) == terms, "the categories")
    means = finite(training["means"], (len(classes), terms), "the means")
    counts = finite(training["counts"], (len(classes),), "the counts").astype(int)
    priors = finite(training["priors"], (len(classes),), "the priors")
    expect(counts.min() >= 0 and priors.min() > 0, "the classes' sizes")
    expect((ends[0] <= ends[1]).all(), "the training range")
    model.restore_training(counts, priors, ends, means)


def arrays_of(parameters: Document) -> dict[str, FloatArray]:
    """The inverse of `array_entries`."""
    return {
        name: np.array(array["values"], dtype=float).reshape(array["shape"])
        for name, array in parameters.items()
    }


def _restore_parameters(model: EvidenceModel, parameters: Document) -> None:
    arrays = arrays_of(parameters)
    learnt = (array for name, array in arrays.items() if not name.endswith("history"))
    expect(all(np.isfinite(array).all() for array in learnt), "the parameters")
    model.restore_parameters(arrays, as_basis(arrays.pop("basis"), len(model.classes_)))
    if arrays:
        raise ValueError(f"it has unknown parameters {listed(arrays)}")


def support_from_entry(entry: Document, columns: int) -> Support:
    count, shape = len(entry["radii"]), np.shape(entry["whiten"])
    expect(shape in ((count, columns), (count, columns, columns)), "the support")
    shapes = {"centres": (count, columns), "whiten": shape, "radii": (count,)}
    return Support(**{key: finite(entry[key], shapes[key], "the support") for key in shapes})


def _design_entry(design: Design) -> Document:
    entry: Document = {"terms": list(design.terms.values()), "levels": design.levels}
    compositions = [
        strict({"parts": each.parts, **asdict(each.rule)}) for each in design.compositions
    ]
    return entry | ({"compositions": compositions} if compositions else {})


def _design(entry: Document, names: list[str]) -> Design:
    """It is tried on no rows, which refuses any operation or factor that is not known."""
    levels = {name: list(map(str, of)) for name, of in entry["levels"].items()}
    compositions = list(map(_part_columns, entry.get("compositions", ())))
    design = Design(dict(zip(names, entry["terms"], strict=True)), levels, compositions)
    logs = [np.empty((0, len(each.parts))) for each in compositions]
    design.frame(pd.DataFrame(columns=design.columns, dtype=float), logs)
    return design


def _part_columns(entry: Document) -> PartColumns:
    count = len(entry["parts"])
    limits, deltas = (
        entry[key] and finite(entry[key], (count,), key) for key in ("limits", "deltas")
    )
    normal = entry["normal"] and LogRatioNormal(
        finite(entry["normal"]["mean"], (count,), "the mean"),
        finite(entry["normal"]["precision"], (count, count), "the precision"),
    )
    return PartColumns(
        tuple(map(str, entry["parts"])), ZeroRule(limits, deltas, entry["zeros"], normal)
    )


def _condition(entry: Document) -> Condition:
    name, levels = entry["name"], entry["levels"]
    expect(all(isinstance(text, str) for text in (name, *(levels or ()))), "the conditions")
    return Condition(name, None if levels is None else tuple(levels))


def _settings(model: EvidenceModel) -> dict[str, Any]:
    """The constructor's arguments. A generator cannot be saved, and is not needed to score."""
    settings = model.get_params()
    if not isinstance(settings.get("random_state", 0), int | np.integer):
        settings["random_state"] = None
    if hasattr(settings.get("priors"), "keys") or isinstance(settings.get("priors"), Composition):
        settings["priors"] = model.priors_
    if is_frame(settings.get("basis")):
        settings["basis"] = model.basis_
    return {k: list(v) if isinstance(v, range) else v for k, v in settings.items()}


def are_names(names: Any) -> bool:
    plain = isinstance(names, list) and all(isinstance(n, str | int | float) for n in names)
    return plain and len(set(names)) == len(names)
