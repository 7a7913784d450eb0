"""A model that is fixed for casework, and the one definition of the LRs that it issues."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from evidstat.casework import model_file
from evidstat.casework.estimator_entries import from_entries, gives_saved_evidence, to_entries
from evidstat.core.arrays import LN10, BoolArray, FloatArray
from evidstat.core.errors import InputError
from evidstat.evidence import Evidence
from evidstat.io.labels import find_classes
from evidstat.io.limits import Limits
from evidstat.io.options import FilePath
from evidstat.models.base import EvidenceModel
from evidstat.models.ordinal.base import OrderedModel


@dataclass(frozen=True)
class Issued:
    """The evidence of some cases, and which of them were held at a limit or lie out of range."""

    evidence: Evidence
    bounded: BoolArray
    out_of_range: BoolArray


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """A fitted estimator, with the limits on what it may issue and the record of its validation.

    `elub_log10` bounds the LR of the estimator's first class to its second. `target` names that
    first class if the labels or the user chose it, and is None if the alphabet did. `alpha` is the
    error rate of an ordinal model's sets.
    """

    estimator: EvidenceModel = field(repr=False)
    target: str | None = None
    elub_log10: tuple[float, float] | None = None
    alpha: float | None = None
    validation: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, estimator: EvidenceModel) -> "FrozenModel":
        """An estimator with the record that it was loaded with, or else with none."""
        loaded = getattr(estimator, "casework_", None)
        return cls(estimator) if loaded is None else replace(loaded, estimator=estimator)

    @property
    def gives_lr(self) -> bool:
        """Whether it weighs one class against one other."""
        return len(self.estimator.classes_) == 2 and not isinstance(self.estimator, OrderedModel)

    def option(self, name: str) -> str | None:
        """An option of the command that saved the model."""
        options = self.provenance.get("options")
        value = options.get(name) if isinstance(options, dict) else None
        return str(value) if value else None

    def target_class(self, stated: str | None = None) -> Any:
        """Of two classes, the one that the user, the file or the labels make the target, if any."""
        classes = self.estimator.classes_.tolist()
        found = find_classes(list(map(str, classes)), [1, 1], stated or self.target, str)
        return classes[found.code_of.index(0)] if found.target else None

    def sides(self, target: Any = None) -> tuple[Any, Any]:
        """The numerator and the denominator of the LR, given the `target_class`."""
        first, second = self.estimator.classes_.tolist()
        if target is None:  # a plain fit has scikit-learn's order, with the positive class last
            target = second if self.elub_log10 is None else first
        return (first, second) if target == first else (second, first)

    def bounds_log10(self, target: Any = None) -> FloatArray:
        """The least and the greatest LR. Without a validation, only the training rows bound it."""
        bounds = np.array(self.elub_log10 or np.log10(self.estimator.counts_ + 1) * [-1, 1])
        return bounds if self.sides(target)[0] == self.estimator.classes_[0] else -bounds[::-1]

    def issue(self, scores: FloatArray, target: Any = None, unbounded: bool = False) -> Issued:
        """The evidence of scores that are on the model's scale.

        Unless `unbounded`, a score beyond the training range counts as the nearest one within it,
        and an LR is held within the bounds.
        """
        x, (low, high) = self.estimator.inputs_(scores), self.estimator.range_
        if unbounded and np.isinf(x).any():
            raise InputError("An infinite score has no unbounded evidence. Leave out --unbounded.")
        outside = ((x < low) | (x > high)).any(axis=1)
        evidence = self.estimator.evidence_of_inputs(x if unbounded else x.clip(low, high))
        bounded = outside & (not unbounded)
        if self.gives_lr:
            sides = self.sides(target)
            llr = evidence.llr(*sides)
            held = llr if unbounded else llr.clip(*self.bounds_log10(target) * LN10)
            evidence, bounded = Evidence.from_llr(held, sides), bounded | (held != llr)
        return Issued(evidence, bounded, outside)

    def save(self, path: FilePath, force: bool = False) -> None:
        model_file.write_document(to_entries(self.estimator, self._record()), path, force)

    @classmethod
    def load(cls, path: FilePath, limits: Limits) -> "FrozenModel":
        """The model in a file. Its estimator keeps the record, in `casework_`."""
        document = model_file.read_document(path, limits)
        with model_file.damage_reported(path):
            frozen: FrozenModel = cls(from_entries(document, limits), **_read_record(document))
            unchanged = gives_saved_evidence(frozen.estimator, document)
        if not unchanged:
            raise InputError(
                f"{path} does not give the evidence that it gave when it was saved: a library "
                "computes differently here. Install the 'versions' that the file lists."
            )
        if any(value not in (None, {}) for value in frozen._record().values()):
            frozen.estimator.casework_ = frozen
        return frozen

    def _record(self) -> model_file.Document:
        """Every field but the estimator."""
        return {item.name: getattr(self, item.name) for item in fields(self)[1:]}


def _read_record(document: model_file.Document) -> dict[str, Any]:
    bounds, alpha = document["elub_log10"], document["alpha"]
    if bounds is not None:
        low, high = model_file.finite(bounds, (2,), "the bounds").tolist()
        model_file.expect(low <= 0 <= high, "the bounds")
        bounds = low, high
    model_file.expect(document["target"] in (None, *document["classes"]), "the target")
    model_file.expect(alpha is None or 0 < alpha < 1, "alpha")
    return {
        "target": document["target"],
        "elub_log10": bounds,
        "alpha": alpha,
        "validation": dict(document["validation"]),
        "provenance": dict(document["provenance"]),
    }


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
    FrozenModel.of(model).save(path, force)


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
        It gives the same evidence as before, unbounded. `apply` adds the bounds.
    """
    return FrozenModel.load(path, Limits.from_mapping(limits)).estimator
