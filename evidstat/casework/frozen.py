"""A model that is fixed for casework, and the one definition of the LRs that it issues."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from evidstat.casework.comparer import Comparer
from evidstat.casework.file import document as model_file
from evidstat.casework.file.comparer_entries import check_values
from evidstat.casework.file.estimator_entries import (
    from_entries,
    gives_saved_evidence,
    matches_check,
    scale_name,
    to_entries,
)
from evidstat.casework.file.record import long_entries, read_record, record_entries
from evidstat.casework.findings import Findings
from evidstat.casework.refits import Refits
from evidstat.casework.sides import Sides, find_class
from evidstat.casework.turns import turned_ranges
from evidstat.casework.wording.about import About
from evidstat.core.arrays import LN10, BoolArray, FloatArray
from evidstat.core.conditions import Covariates
from evidstat.core.errors import InputError, Place
from evidstat.core.groups import Group
from evidstat.core.pair_bounds import pair_matrix, pair_range
from evidstat.evidence import Evidence
from evidstat.io.labels import find_classes
from evidstat.io.limits import Limits
from evidstat.io.reading import FilePath
from evidstat.models.base import EvidenceModel
from evidstat.models.conditional.estimator import Conditional
from evidstat.models.ordinal.base import OrderedModel
from evidstat.validation.support import Support
from evidstat.validation.totals import Sample

_FAR = 1e6  # times the training range


@dataclass(frozen=True)
class Issued:
    """The evidence of some cases, their LLRs if two sides were given, and a flag of each kind.

    Attributes
    ----------
    evidence : Bounded for two classes. For more, only the scores were held within their range.
    moved, limited : A score was held within its range; the LR was held within its bounds.
    at_least : Without the limits, the LR would be no weaker.
    unsupported : The bounds were lifted, and the LR is beyond them or there are none.
    beyond_bounds : Some LR of the unbounded evidence is beyond its bound. None with no bounds.
    unlike, turn : The scores are unlike the training rows, or lie where the map turns round.
    pooled, odd_condition : A conditional model fell back on its pooled fit, or met a number beyond
        its training range.
    """

    evidence: Evidence
    llr: FloatArray
    moved: BoolArray
    limited: BoolArray
    at_least: BoolArray
    unsupported: BoolArray
    beyond_bounds: BoolArray | None
    unlike: BoolArray
    turn: BoolArray
    pooled: BoolArray
    odd_condition: BoolArray

    @property
    def bounded(self) -> BoolArray:
        """The cases that were held at either limit."""
        return self.moved | self.limited

    @property
    def out_of_range(self) -> BoolArray:
        """The cases of which the validation says nothing."""
        return self.unlike | self.turn | self.pooled | self.odd_condition


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """A fitted estimator, with the limits on what it may issue and the record of its validation.

    Attributes
    ----------
    target : The class that the labels or the user made the numerator, if they did.
    elub_log10 : For two classes, the bounds on the LR of the estimator's first to its second.
    elub_matrix_log10 : For more, the greatest LR of each class to each other.
    alpha : The error rate of an ordinal model's sets.
    about : The laboratory's own words.
    support : Where several scores lay together, unless the model was saved without that.
    comparer : For a model from `compare`, what turns measurements into the estimator's one score.
    held_out, refits : Some of the validation's trials, and the fits behind a case's interval.
    training_files, versions, sha256 : Of a model that was read from a file: the hashes of its
        inputs by name, the libraries that saved it, and the file's own hash.
    """

    estimator: EvidenceModel = field(repr=False)
    target: str | None = None
    elub_log10: tuple[float, float] | None = None
    elub_matrix_log10: FloatArray | None = field(default=None, repr=False)
    alpha: float | None = None
    about: About = field(default_factory=About, repr=False)
    validation: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    support: Support | None = field(default=None, repr=False)
    held_out: Sample | None = field(default=None, repr=False)
    refits: Refits = field(default_factory=Refits, repr=False)
    comparer: Comparer | None = field(default=None, repr=False)
    training_files: dict[str, str] = field(default_factory=dict, repr=False)
    versions: dict[str, str] = field(default_factory=dict, repr=False)
    sha256: str | None = None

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

    @classmethod
    def given(cls, model: EvidenceModel | FilePath, limits: Limits) -> "FrozenModel":
        """The model that a command was given, as an estimator or as a file."""
        return cls.of(model) if isinstance(model, EvidenceModel) else cls.load(model, limits)

    @property
    def classes(self) -> list[Any]:
        return self.estimator.classes_.tolist()

    @property
    def ordered(self) -> bool:
        return isinstance(self.estimator, OrderedModel)

    @property
    def two_classes(self) -> bool:
        """Whether it can only weigh one class against one other."""
        return len(self.classes) == 2 and not self.ordered

    @property
    def scale(self) -> str:
        """What the score columns hold, if that was ever said or seen."""
        return scale_name(self.estimator, self.option("scale"))

    @cached_property
    def findings(self) -> Findings | None:
        """What `calibrate` found, if the model comes from there."""
        return Findings.from_entry(self.validation) if "cllr" in self.validation else None

    def option(self, name: str) -> str | None:
        """An option of the command that saved the model."""
        options = self.provenance.get("options")
        value = options.get(name) if isinstance(options, dict) else None
        return str(value) if value else None

    def wording(self, newer: About) -> About:
        """The remembered words, of which a version 1 file has only the scale, and then `newer`."""
        return self.about.with_scale(self.option("verbal_scale")).updated(newer)

    def target_class(self) -> Any:
        """The class that the file or the labels make the target, if any."""
        name = self.target
        if name is None and self.two_classes:
            name = find_classes(
                list(map(str, self.classes)), [1, 1], None, lambda _: Place("")
            ).target
        return None if name is None else find_class(str(name), self.classes)

    def sides(self, target: Group = None, nontarget: Group = None) -> Sides:
        """The sides as stated, or else the target against the other classes."""
        usual = self.target_class()
        if self.two_classes and all(own is None for own in (target, nontarget, usual)):
            # A plain fit has scikit-learn's order, with the positive class last.
            first, second = self.classes[:: -1 if self.elub_log10 is None else 1]
            return Sides({first: 1.0}, {second: 1.0}, assumed=True)
        return Sides.stated(target, nontarget, self.classes, usual)

    @cached_property
    def bounds_log10(self) -> FloatArray | None:
        """The greatest LR of each class to each other.

        Without a validation, only the numbers of training rows bound it. An ordinal model has no
        bounds, and nor has a validated one of more than two classes from a version 1 file.
        """
        if self.elub_log10 is not None:
            return pair_matrix(*self.elub_log10)
        if self.elub_matrix_log10 is not None or self.ordered or self.findings:
            return self.elub_matrix_log10
        return np.log10(self.estimator.counts_ + 1) * (1 - np.eye(len(self.classes)))

    def range_log10(self, numerator: Any, denominator: Any) -> tuple[float, float] | None:
        """The least and the greatest LR of one pair of classes."""
        if self.bounds_log10 is None:
            return None
        return pair_range(self.bounds_log10, *map(self.classes.index, (numerator, denominator)))

    def bounds_among(self, classes: Sequence[Any]) -> FloatArray | None:
        """`bounds_log10` for these classes, in their order."""
        own = [self.classes.index(name) for name in classes]
        return None if self.bounds_log10 is None else self.bounds_log10[np.ix_(own, own)]

    def bounded(self, evidence: Evidence) -> Evidence:
        """Evidence about all of the classes or some, within their bounds."""
        if (bounds := self.bounds_among(evidence.classes)) is None:
            raise InputError(
                "This model was saved in format version 1, which has no bounds for more than two "
                "classes. Run 'evidstat calibrate --save' again, or accept LRs that no validation "
                "limits with --unbounded."
            )
        return evidence.bounded(bounds * LN10)

    def beyond_bounds(self, evidence: Evidence) -> BoolArray:
        """The rows in which the LR of some two classes is beyond its bound."""
        return (self.bounded(evidence).log_ratios != evidence.log_ratios).any(axis=1)

    def llr(self, evidence: Evidence, sides: Sides, unbounded: bool) -> FloatArray:
        """The LLR of two sides. The classes in neither are dropped before the rest are bounded."""
        own = evidence.subset(sides.classes)
        return sides.llr(own if unbounded else self.bounded(own))

    def issue(
        self,
        scores: FloatArray,
        sides: Sides | None,
        unbounded: bool = False,
        covariates: Covariates | None = None,
    ) -> Issued:
        """The evidence of scores that are on the model's scale.

        Unless `unbounded`, a score beyond the training range counts as the nearest one within it,
        and an LR is held within the bounds.
        """
        x = self.estimator.inputs_(scores)
        if unbounded and np.isinf(x).any():
            raise InputError("An infinite score has no unbounded evidence. Leave out --unbounded.")
        within, outside = self.within_range(x)
        evidence = self.estimator.evidence_of_inputs(x if unbounded else within, covariates)
        beyond = None if self.bounds_log10 is None else self.beyond_bounds(evidence)
        llr: FloatArray = np.empty(0)
        moved = outside & (not unbounded)
        limited = at_least = unsupported = np.zeros_like(outside)
        if sides is not None:
            llr = self.llr(evidence, sides, unbounded)
            free = sides.llr(evidence)
            limited = np.abs(llr - free) > 1e-9
            if moved.any():
                free = sides.llr(self.estimator.evidence_of_inputs(self._tamed(x), covariates))
            at_least = (moved | limited) & (np.sign(llr) * free >= np.abs(llr) - 1e-9)
            if unbounded:
                held = np.inf if beyond is None else self.llr(evidence, sides, unbounded=False)
                unsupported = np.abs(llr - held) > 1e-9
            evidence = Evidence.from_llr(llr, sides.classes) if self.two_classes else evidence
        turn = np.zeros(len(x), dtype=bool)
        for low, high in self.turns():
            turn |= (within[:, 0] >= low) & (within[:, 0] <= high)
        unlike = ~self.support.holds(x) if self.support else outside
        pooled = odd = np.zeros_like(turn)
        if covariates and isinstance(self.estimator, Conditional):
            pooled = self.estimator.falls_back(covariates)
            odd = self.estimator.is_beyond(covariates) & ~pooled
        return Issued(
            evidence, llr, moved, limited, at_least, unsupported, beyond, unlike, turn, pooled, odd
        )

    def interval(self, scores: FloatArray, sides: Sides, unbounded: bool = False) -> FloatArray:
        """For each case, a 95% interval from the LLRs that the refits give under the same limits."""
        x = self.estimator.inputs_(scores)
        x = x if unbounded else self.within_range(x)[0]
        return self.refits.interval(
            lambda refit, rows: self.llr(refit.evidence_of_inputs(x[rows]), sides, unbounded),
            len(x),
        )

    def within_range(self, x: FloatArray) -> tuple[FloatArray, BoolArray]:
        """Inputs, each held within its training range, and the rows in which that moved one."""
        within = x.clip(*self.estimator.range_)
        return within, (within != x).any(axis=1)

    def _tamed(self, x: FloatArray) -> FloatArray:
        """Inputs as they are, unless so far out that they could not be computed with."""
        (low, high), reach = self.estimator.range_, _FAR * np.ptp(self.estimator.range_, axis=0)
        return x.clip(low - reach, high + reach)

    def turns(self) -> list[tuple[float, float]]:
        """For two classes and one input, where the LR moves the wrong way."""
        if not self.two_classes or self.estimator.range_.shape[1] > 1:
            return []
        return turned_ranges(self.estimator, np.array(self.range_log10(*self.classes)))

    def save(self, path: FilePath, force: bool = False) -> str:
        """Write the model file, and return its hash."""
        entries = to_entries(self.estimator, self.option("scale"), record_entries(self))
        return model_file.write_document(entries | long_entries(self), path, force)

    @classmethod
    def load(cls, path: FilePath, limits: Limits) -> "FrozenModel":
        """The model in a file. Its estimator keeps the record, in `casework_`."""
        document, sha256 = model_file.read_document(path, limits)
        with model_file.damage_reported(path):
            estimator = from_entries(document, limits)
            frozen: FrozenModel = cls(estimator, sha256=sha256, **read_record(document, estimator))
            if frozen.findings and frozen.two_classes:
                model_file.expect(frozen.elub_log10 is not None, "the bounds")
            unchanged = gives_saved_evidence(frozen.estimator, document)
            if frozen.comparer:
                unchanged &= matches_check(check_values(frozen.comparer), document["measurements"])
        if not unchanged:
            raise InputError(
                f"{path} does not give the evidence that it gave when it was saved: a library "
                "computes differently here. Install the 'versions' that the file lists."
            )
        if any(record_entries(frozen).values()):
            frozen.estimator.casework_ = frozen
        return frozen
