"""A model that is fixed for casework, and the one definition of the LRs that it issues."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np

from evidstat.casework import model_file
from evidstat.casework.estimator_entries import from_entries, gives_saved_evidence, to_entries
from evidstat.casework.support import Support
from evidstat.casework.turns import turned_ranges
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
    """The evidence of some cases, and which were held at a limit.

    The validation says nothing of those that are `unlike` the training rows, or on a `turn` of the
    map. Both count as out of range.
    """

    evidence: Evidence
    bounded: BoolArray
    unlike: BoolArray
    turn: BoolArray

    @property
    def out_of_range(self) -> BoolArray:
        return self.unlike | self.turn


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """A fitted estimator, with the limits on what it may issue and the record of its validation.

    `elub_log10` bounds the LR of the estimator's first class to its second. `target` names that
    first class if the labels or the user chose it, and is None if the alphabet did. `alpha` is the
    error rate of an ordinal model's sets. Several scores have a `support`, unless the model was
    saved without one.
    """

    estimator: EvidenceModel = field(repr=False)
    target: str | None = None
    elub_log10: tuple[float, float] | None = None
    alpha: float | None = None
    validation: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    support: Support | None = field(default=None, repr=False)

    @classmethod
    def fitted(cls, estimator: EvidenceModel, **record: Any) -> "FrozenModel":
        """From an estimator that may still have its training rows."""
        rows = getattr(estimator, "training_", None)
        support = Support.of(*rows) if rows and rows.x.shape[1] > 1 else None
        return cls(estimator, support=support, **record)

    @classmethod
    def of(cls, estimator: EvidenceModel) -> "FrozenModel":
        """An estimator with the record that it was loaded with, or else with none."""
        loaded = getattr(estimator, "casework_", None)
        return cls.fitted(estimator) if loaded is None else replace(loaded, estimator=estimator)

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
        x = self.estimator.inputs_(scores)
        if unbounded and np.isinf(x).any():
            raise InputError("An infinite score has no unbounded evidence. Leave out --unbounded.")
        within, outside = self.within_range(x)
        evidence = self.estimator.evidence_of_inputs(x if unbounded else within)
        bounded = outside & (not unbounded)
        if self.gives_lr:
            sides = self.sides(target)
            llr = evidence.llr(*sides)
            held = llr if unbounded else llr.clip(*self.bounds_log10(target) * LN10)
            evidence, bounded = Evidence.from_llr(held, sides), bounded | (held != llr)
        turn = np.zeros(len(x), dtype=bool)
        for low, high in self.turns():
            turn |= (within[:, 0] >= low) & (within[:, 0] <= high)
        return Issued(evidence, bounded, ~self.support.holds(x) if self.support else outside, turn)

    def within_range(self, x: FloatArray) -> tuple[FloatArray, BoolArray]:
        """Inputs, each held within its training range, and the rows in which that moved one."""
        within = x.clip(*self.estimator.range_)
        return within, (within != x).any(axis=1)

    def turns(self) -> list[tuple[float, float]]:
        """For two classes and one input, where the LR moves the wrong way."""
        if not self.gives_lr or self.estimator.range_.shape[1] > 1:
            return []
        return turned_ranges(self.estimator, self.bounds_log10(self.estimator.classes_[0]))

    def save(self, path: FilePath, force: bool = False) -> None:
        model_file.write_document(to_entries(self.estimator, self._record()), path, force)

    @classmethod
    def load(cls, path: FilePath, limits: Limits) -> "FrozenModel":
        """The model in a file. Its estimator keeps the record, in `casework_`."""
        document = model_file.read_document(path, limits)
        with model_file.damage_reported(path):
            estimator = from_entries(document, limits)
            frozen: FrozenModel = cls(
                estimator, **_read_record(document, estimator.range_.shape[1])
            )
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
        record = {item.name: getattr(self, item.name) for item in fields(self)[1:-1]}
        return record | ({"support": asdict(self.support)} if self.support else {})


def _read_record(document: model_file.Document, inputs: int) -> dict[str, Any]:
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
        "support": Support.from_entry(document["support"], inputs)
        if "support" in document
        else None,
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
