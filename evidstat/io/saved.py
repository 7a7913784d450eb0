"""Models as readable JSON files. Loading one runs no code from it. See docs/model-format.md."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evidstat._files import json_text, strict, versions, write_atomically
from evidstat.aitchison.bases import as_basis
from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, listed
from evidstat.core.scales import SCALES, Scale
from evidstat.io.decoding import unreadable
from evidstat.io.options import FilePath, Limits
from evidstat.models.base import EvidenceModel
from evidstat.models.casework import Casework
from evidstat.models.registry import MODELS
from evidstat.models.standardizer import Standardizer

FORMAT = "evidstat-model"
VERSION = 1
_CHECKED_MEANS = 5
_TOLERANCE = 1e-6
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError)


def save(model: EvidenceModel, path: FilePath, force: bool = False) -> None:
    """Write a fitted model to one JSON file, atomically. Only `force` replaces an existing file."""
    method = next((name for name, kind in MODELS.items() if type(model) is kind), None)
    if method is None:
        raise InputError(f"Only evidstat's own models can be saved; found {type(model).__name__}.")
    check_is_fitted(model)
    standardizer = asdict(model._standardizer)
    arrays = {"basis": model.basis_, **standardizer, **model._state()}
    document = {
        "format": FORMAT,
        "format_version": VERSION,
        "method": method,
        "classes": model.classes_,
        "columns": model._columns,
        "scale": model._encoding.scale,
        "class_scores": model._encoding.per_class,
        **asdict(model.casework_ or Casework()),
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
        "parameters": {
            name: {"shape": np.shape(array), "values": np.ravel(array)}
            for name, array in arrays.items()
        },
        "check": _check_values(model),
    }
    try:
        document = strict(document)
        text = json_text(document | {"sha256": _checksum(document)})
    except TypeError as error:
        raise InputError(
            f"Classes and column names must be text or numbers to be saved: {error}"
        ) from None
    write_atomically(Path(path), f"{text}\n".encode(), force)


def load(path: FilePath, limits: Mapping[str, int] | None = None) -> EvidenceModel:
    """The model in a file that `save` or ``--save`` wrote. It gives the same evidence as before."""
    bounds = Limits.from_mapping(limits)
    try:
        with Path(path).open("rb") as stream:
            content = stream.read(bounds.model_bytes + 1)
    except OSError as error:
        raise unreadable(str(path), error) from None
    bounds.check("model_bytes", len(content), f"{path} is larger than any model should be")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a saved model, or is damaged: it is not JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved model. Make one with 'evidstat calibrate --save'.")
    version = document.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, which is newer than this evidstat's {VERSION}. "
            "Upgrade evidstat."
        )
    try:
        if version != VERSION or document.pop("sha256") != _checksum(document):
            raise ValueError("its contents do not match its checksum")
        with np.errstate(all="ignore"):
            model = _build(document, bounds)
            found = _check_values(model)
            expected = _finite(document["check"], found.shape, "the check values")
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"{path} is damaged: {cause}. Restore it, or save the model again."
        ) from None
    if np.abs(found - expected).max() > _TOLERANCE * max(np.abs(expected).max(), 1.0):
        raise InputError(
            f"{path} does not give the evidence that it gave when it was saved: a library computes "
            "differently here. Install the 'versions' that the file lists."
        )
    return model


def _check_values(model: EvidenceModel) -> FloatArray:
    """The log-likelihoods at the first few class means, and at both ends of the training range."""
    return model._evidence(np.vstack([model.means_[:_CHECKED_MEANS], model.range_])).log_likelihoods


def _build(document: dict[str, Any], limits: Limits) -> EvidenceModel:
    model = MODELS[document["method"]](**document["settings"])
    classes, columns, training = document["classes"], document["columns"], document["training"]
    encoding = Scale(document["scale"], document["class_scores"])
    limits.check("classes", len(classes), f"it has {len(classes)} classes")
    _expect(_are_names(classes) and len(classes) > 1, "the classes")
    _expect(encoding.scale in SCALES and isinstance(encoding.per_class, bool), "the scale")
    model.range_ = _finite(training["range"], (2, len(training["range"][0])), "the training range")
    terms = model.range_.shape[1]
    count = terms + encoding.per_class
    _expect(columns is None or (_are_names(columns) and len(columns) == count), "the columns")
    model._name(
        np.array(classes, dtype=object if isinstance(classes[0], str) else None),
        columns,
        count,
        encoding,
    )
    model.means_ = _finite(training["means"], (len(classes), terms), "the means")
    model.counts_ = _finite(training["counts"], (len(classes),), "the counts").astype(int)
    model.priors_ = _finite(training["priors"], (len(classes),), "the priors")
    _expect(model.counts_.min() >= 0 and model.priors_.min() > 0, "the classes' sizes")
    _expect((model.range_[0] <= model.range_[1]).all(), "the training range")
    model.call_, model.notes_ = document["call"], [str(note) for note in document["notes"]]
    model.casework_ = _casework(document)
    state = {
        name: np.array(array["values"], dtype=float).reshape(array["shape"])
        for name, array in document["parameters"].items()
    }
    _expect(
        all(np.isfinite(a).all() for name, a in state.items() if name != "history"),
        "the parameters",
    )
    model.basis_ = as_basis(state.pop("basis"), len(classes))
    kept = state.pop("kept").astype(int)
    _expect(
        kept.ndim == 1 and np.array_equal(kept, np.intersect1d(kept, range(terms))),
        "the columns in use",
    )
    centre, scale = (_finite(state.pop(name), kept.shape, name) for name in ("centre", "scale"))
    _expect(bool(scale.all()), "scale")
    model._standardizer = Standardizer(kept, centre, scale)
    model._restore(state)
    if state:
        raise ValueError(f"it has unknown parameters {listed(state)}")
    return model


def _casework(document: dict[str, Any]) -> Casework | None:
    bounds, alpha = document["elub_log10"], document["alpha"]
    if bounds is not None:
        low, high = _finite(bounds, (2,), "the bounds").tolist()
        _expect(low <= 0 <= high, "the bounds")
        bounds = low, high
    _expect(document["target"] in (None, *document["classes"]), "the target")
    _expect(alpha is None or 0 < alpha < 1, "alpha")
    casework = Casework(
        document["target"],
        bounds,
        alpha,
        dict(document["validation"]),
        dict(document["provenance"]),
    )
    return None if casework == Casework() else casework


def _settings(model: EvidenceModel) -> dict[str, Any]:
    """The constructor's arguments. A generator cannot be saved, and is not needed to score."""
    settings = model.get_params()
    if not isinstance(settings.get("random_state", 0), int | np.integer):
        settings["random_state"] = None
    if hasattr(settings.get("priors"), "keys"):
        settings["priors"] = model.priors_
    return {k: list(v) if isinstance(v, range) else v for k, v in settings.items()}


def _checksum(document: dict[str, Any]) -> str:
    return hashlib.sha256(
        json.dumps(document, sort_keys=True, allow_nan=False).encode()
    ).hexdigest()


def _finite(values: Any, shape: tuple[int, ...], what: str) -> FloatArray:
    array = np.array(values, dtype=float)
    _expect(array.shape == shape and bool(np.isfinite(array).all()), what)
    return array


def _are_names(names: Any) -> bool:
    plain = isinstance(names, list) and all(isinstance(n, str | int | float) for n in names)
    return plain and len(set(names)) == len(names)


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} cannot be right")
