"""`save` and `load`: a frozen model to its file, and back."""

from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from typing import Any

import numpy as np

from evidstat.core.errors import InputError, refuse_empty_path
from evidstat.core.strict_json import strict
from evidstat.frozen.comparer import MeasurementModel
from evidstat.frozen.file import comparer_entries, validation_entries
from evidstat.frozen.file.document import (
    Document,
    damage_reported,
    expect,
    finite,
    read_document,
    write_document,
)
from evidstat.frozen.file.estimator_entries import (
    from_entries,
    gives_saved_evidence,
    matches_check,
    support_from_entry,
    to_entries,
)
from evidstat.frozen.model import FrozenModel
from evidstat.frozen.refits import Refits
from evidstat.frozen.scope import Scope, without_partitions
from evidstat.io.limits import Limits
from evidstat.io.reading import Clause, FilePath, Origin, SavedReading, as_pairs
from evidstat.metrics.campaigns import CAMPAIGNS
from evidstat.models.base import EvidenceModel
from evidstat.models.two_level.estimator import TwoLevel


def save(model: EvidenceModel, path: FilePath, force: bool = False) -> None:
    """Write a fitted model to one JSON file, which appears whole or not at all.

    Parameters
    ----------
    model : estimator
        One of evidstat's own. If it was loaded, it keeps its bounds and its validation.
    path : path
        The file to write.
    force : bool, default False
        Replace a file that exists already.
    """
    refuse_empty_path(path, "path")
    _refuse_other_estimators(model)
    write_model(FrozenModel.of(model), path, force)


def load(path: FilePath, limits: Mapping[str, int] | None = None) -> EvidenceModel:
    """Read a file that `save` or ``--save`` wrote. No code from the file is run.

    Parameters
    ----------
    path : path
        The model file.
    limits : dict, optional
        Higher limits on its size, as in ``{"model_bytes": 10**9}``.

    Returns
    -------
    estimator
        It gives the same evidence as before, unbounded. `apply` adds the bounds. For a model from
        `compare` it is the calibration, which keeps the two-level model for `apply` and `save`.
    """
    return read_model(path, Limits.from_mapping(limits)).estimator


def given_model(model: EvidenceModel | FilePath, limits: Limits) -> FrozenModel:
    """The model that a command was given, as an estimator or as a file."""
    if isinstance(model, str | PathLike):
        return read_model(model, limits)
    _refuse_other_estimators(model)
    return FrozenModel.of(model)


def _refuse_other_estimators(model: object) -> None:
    if isinstance(model, TwoLevel):
        raise InputError("A two-level model is saved with its calibration. Use compare(save=...).")
    if not isinstance(model, EvidenceModel):
        raise InputError(
            f"The model must be one of evidstat's own estimators; found {type(model).__name__}.",
            "For a pipeline, transform the data yourself and give its last step.",
        )


def write_model(frozen: FrozenModel, path: FilePath, force: bool) -> str:
    """Write the model file, with its long entries last, and return its hash."""
    entries = to_entries(frozen.estimator, frozen.scale, _record_entries(frozen))
    entries["held_out"] = frozen.held_out and validation_entries.trials_entry(frozen.held_out)
    if frozen.fingerprints:
        entries["fingerprints"] = list(
            map(validation_entries.fingerprint_entry, frozen.fingerprints)
        )
    has_refits = frozen.refits != Refits()
    entries["refits"] = validation_entries.refits_entry(frozen.refits) if has_refits else None
    if isinstance(frozen, MeasurementModel):
        entries["measurements"] = comparer_entries.to_entry(frozen.comparer)
    return write_document(entries, path, force)


def read_model(path: FilePath, limits: Limits) -> FrozenModel:
    """The model in a file. Its estimator keeps the record, in `frozen_`."""
    refuse_empty_path(path, "path")
    document, sha256 = read_document(path, limits)
    with damage_reported(path):
        estimator = from_entries(document, limits)
        record: dict[str, Any] = _read_record(document, estimator) | {"sha256": sha256}
        frozen = FrozenModel(estimator, **record)
        unchanged = gives_saved_evidence(estimator, document)
        if (entry := document.get("measurements")) is not None:
            expect(frozen.two_classes and estimator.inputs_.count == 1, "the calibration")
            comparer = comparer_entries.from_entry(entry)
            frozen = MeasurementModel(estimator, comparer=comparer, **record)
            unchanged &= matches_check(comparer_entries.check_values(comparer), entry)
        if frozen.record and frozen.two_classes:
            expect(frozen.elub_log10 is not None, "the bounds")
    if not unchanged:
        raise InputError(
            f"{path} does not give the evidence that it gave when it was saved: a library "
            "computes differently here.",
            "Install the 'versions' that the file lists.",
        )
    if any(_record_entries(frozen).values()):
        estimator.loaded_from(frozen)
    return frozen


def _record_entries(frozen: FrozenModel) -> Document:
    """What a reader of the file looks for first."""
    has_scope = frozen.scope != Scope() or frozen.option("where")
    optional: dict[str, Any] = {"reading": frozen.reading, "support": frozen.support}
    return (
        {
            "target": frozen.target,
            "elub_log10": frozen.elub_log10,
            "elub_matrix_log10": strict(frozen.elub_matrix_log10),
            "alpha": frozen.alpha,
            "about": frozen.words,
            "scope": strict(asdict(frozen.scope)) if has_scope else None,
            "validation": frozen.validation,
            "provenance": frozen.provenance,
        }
        | {
            key: strict(asdict(part))
            for key, part in optional.items()
            if part not in (None, SavedReading())
        }
        | ({} if frozen.usual_range is None else {"usual_range": frozen.usual_range.tolist()})
    )


def _read_record(document: Document, estimator: EvidenceModel) -> dict[str, Any]:
    """The fields of a `FrozenModel` beside its estimator."""
    bounds, matrix, alpha = document["elub_log10"], document["elub_matrix_log10"], document["alpha"]
    classes, count = document["classes"], len(estimator.classes_)
    if bounds is not None:
        low, high = finite(bounds, (2,), "the bounds").tolist()
        expect(count == 2 and low <= 0 <= high, "the bounds")
        bounds = low, high
    if matrix is not None:
        matrix = finite(matrix, (count, count), "the bounds")
        expect(matrix.min() >= 0 and not np.diag(matrix).any(), "the bounds")
    expect(document["target"] in (None, *classes), "the target")
    expect(alpha is None or 0 < alpha < 1, "alpha")
    files = document["provenance"].get("files", ())
    record = {
        "target": document["target"],
        "elub_log10": bounds,
        "elub_matrix_log10": matrix,
        "alpha": alpha,
        "words": dict(document["about"] or {}),
        "scope": _read_scope(document),
        "reading": _read_reading(document.get("reading")),
        "validation": dict(document["validation"]),
        "record": validation_entries.read_record(dict(document["validation"])),
        "provenance": dict(document["provenance"]),
        "training_files": {str(file["name"]): str(file["sha256"]) for file in files},
        "versions": dict(document["versions"]),
    }
    if (entry := document.get("support")) is not None:
        record["support"] = support_from_entry(
            entry, estimator.range_[:, estimator.inputs_.numbers].shape[1]
        )
    if (entry := document.get("usual_range")) is not None:
        record["usual_range"] = finite(entry, (2,), "the usual range")
    record["fingerprints"] = list(
        map(validation_entries.read_fingerprint, document.get("fingerprints") or ())
    )
    if (entry := document["held_out"]) is not None:
        record["held_out"] = validation_entries.read_trials(entry, classes)
    if (entry := document["refits"]) is not None:
        record["refits"] = validation_entries.read_refits(entry, estimator)
    return record


def _read_scope(document: Document) -> Scope:
    """An older file has no entry for it, but its provenance has the ``--where``."""
    if (entry := document["scope"]) is None:
        options = document["provenance"].get("options")
        return Scope.of(
            Clause.parse_each(options.get("where") if isinstance(options, dict) else None), None
        )
    clauses = tuple(
        Clause(str(clause["column"]), tuple(map(str, clause["values"])), bool(clause["negated"]))
        for clause in entry["clauses"]
    )
    ends = {
        name: finite(span, (2,), "the scope").tolist() for name, span in entry["ranges"].items()
    }
    return Scope(
        without_partitions(clauses), {name: (low, high) for name, (low, high) in ends.items()}
    )


def _read_reading(entry: Document | None) -> SavedReading:
    """How the validation's scores were read."""
    if entry is None:
        return SavedReading()
    expect(entry["failures"] in (None, "drop", "reject"), "the failures")
    origins = {
        name: Origin(str(column), str(form)) for name, (column, form) in entry["origins"].items()
    }
    layout = None if entry["layout"] is None else str(entry["layout"])
    failure, preset = tuple(map(str, entry["failure"])), entry.get("preset")
    expect(preset is None or str(preset) in CAMPAIGNS, "the preset")
    pivot, split, blank = (
        as_pairs(dict(entry.get(key, {}))) for key in ("pivot", "split", "blank")
    )
    expect(all([*pivot.values(), *split.values(), *blank.values()]), "the reading")
    transpose = bool(entry.get("transpose"))
    return SavedReading(
        pivot, split, blank, failure, entry["failures"], layout, origins, preset, transpose
    )
