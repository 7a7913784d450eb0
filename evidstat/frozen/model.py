"""A model that is fixed for casework."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, Place
from evidstat.core.groups import Group
from evidstat.core.notices import Notice
from evidstat.core.pair_bounds import pair_matrix, pair_range
from evidstat.core.wild import without_extremes
from evidstat.evidence import Evidence
from evidstat.frozen.fingerprints import Fingerprint
from evidstat.frozen.issuing import issue
from evidstat.frozen.refits import Refits
from evidstat.frozen.scope import Scope
from evidstat.frozen.sides import Sides, find_class
from evidstat.frozen.validation_record import MetCondition, ValidationRecord
from evidstat.io.labels import find_classes
from evidstat.io.reading import SavedReading
from evidstat.models.base import EvidenceModel
from evidstat.models.counts import Counts
from evidstat.models.methods import method_of
from evidstat.models.ordinal.base import OrderedModel
from evidstat.validation.support import Support, far_limits
from evidstat.validation.totals import Sample

AS_GIVEN = "as given"  # the scale of scores that were fitted as they came
_LONE_EXTREME = 1.5  # times as far out as the next value
_GRID_POINTS = 2001
_LEAST_TURN = float(np.log(2))  # a smaller turn is a wiggle


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """A fitted estimator, with the limits on what it may issue and the record of its validation.

    Attributes
    ----------
    target : The class that the labels or the user made the numerator, if they did.
    elub_log10 : For two classes, the bounds on the LR of the estimator's first to its second.
    elub_matrix_log10 : For more, the greatest LR of each class to each other.
    alpha : The error rate of an ordinal model's sets.
    words : The entries of the laboratory's `About`.
    validation, findings : The record of its validation as the file has it, and as it is read.
    support, usual_range : Where several scores lay together; or one, but for its very extremes. An older
        file may lack them.
    held_out, refits : Some of the validation's trials, and the fits behind a case's interval.
    fingerprints : Of all its validation's trials. Files before version 4 have none.
    training_files, versions, sha256 : Of a model that was read from a file: the hashes of its
        inputs by name, the libraries that saved it, and the file's own hash.
    """

    estimator: EvidenceModel = field(repr=False)
    target: str | None = None
    elub_log10: tuple[float, float] | None = None
    elub_matrix_log10: FloatArray | None = field(default=None, repr=False)
    alpha: float | None = None
    words: dict[str, Any] = field(default_factory=dict, repr=False)
    scope: Scope = field(default_factory=Scope, repr=False)
    reading: SavedReading = field(default_factory=SavedReading, repr=False)
    validation: dict[str, Any] = field(default_factory=dict)
    record: ValidationRecord | None = field(default=None, repr=False)
    provenance: dict[str, Any] = field(default_factory=dict)
    support: Support | None = field(default=None, repr=False)
    usual_range: FloatArray | None = field(default=None, repr=False)
    held_out: Sample | None = field(default=None, repr=False)
    refits: Refits = field(default_factory=Refits, repr=False)
    fingerprints: Sequence[Fingerprint] = field(default=(), repr=False)
    training_files: dict[str, str] = field(default_factory=dict, repr=False)
    versions: dict[str, str] = field(default_factory=dict, repr=False)
    sha256: str | None = None

    takes: ClassVar = "scores"
    wording_tables: ClassVar[tuple[str, ...]] = ("statement",)  # those that its statements draw on

    @classmethod
    def fitted(cls, estimator: EvidenceModel, **record: Any) -> Self:
        """From an estimator that may still have its training rows."""
        rows = getattr(estimator, "training_", None)
        rows = rows and rows._replace(x=rows.x[:, estimator.inputs_.numbers])
        support = Support.of(*rows) if rows and rows.x.shape[1] > 1 else None
        usual_range = None
        if rows and rows.x.shape[1] == 1 and not isinstance(estimator, Counts):
            usual = without_extremes(rows.x, _LONE_EXTREME)
            usual_range = np.array([usual.min(), usual.max()])
        return cls(estimator, support=support, usual_range=usual_range, **record)

    @classmethod
    def of(cls, estimator: EvidenceModel) -> "FrozenModel":
        """An estimator with the record that it was loaded with, or else with none."""
        loaded = estimator.frozen_
        return (
            replace(loaded, estimator=estimator)
            if isinstance(loaded, cls)
            else cls.fitted(estimator)
        )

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
        name = self.estimator.inputs_.scale.name
        return name if self.option("scale") or name != "ln" else AS_GIVEN

    @property
    def bounds_count(self) -> str:
        return self.record.bounds_count if self.record else "trials"

    @property
    def conditions_met(self) -> list[MetCondition]:
        return self.record.conditions if self.record else []

    @property
    def method_name(self) -> str:
        method = method_of(self.estimator)
        return method.name if method else self.estimator.title

    @property
    def fitted_to(self) -> str:
        return f"{self.estimator.counts_.sum()} rows"

    @property
    def fit_notices(self) -> list[Notice]:
        return self.estimator.notices_

    def measurements(self) -> dict[str, Any] | None:
        """How the model turns measurements into its score, if it does, for JSON."""
        return None

    @property
    def date(self) -> str:
        """That of its validation. Formats before version 4 hold none."""
        return str(self.provenance.get("date", ""))

    def option(self, name: str) -> str | None:
        """An option of the command that saved the model."""
        options = self.provenance.get("options")
        value = options.get(name) if isinstance(options, dict) else None
        return str(value) if value else None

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
        if self.two_classes and all(group is None for group in (target, nontarget, usual)):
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
        if self.elub_matrix_log10 is not None or self.ordered or self.record:
            return self.elub_matrix_log10
        return np.log10(self.estimator.counts_ + 1) * (1 - np.eye(len(self.classes)))

    @property
    def far_limits(self) -> FloatArray:
        """For each input of a model with no `support`, the values beyond which a case is far out."""
        estimator = self.estimator
        ends = estimator.range_.copy()
        if self.usual_range is not None:
            ends[:, estimator.inputs_.numbers] = self.usual_range[:, None]
        return far_limits(ends, estimator.usual_background().clip(*ends))

    def range_log10(self, numerator: object, denominator: object) -> tuple[float, float] | None:
        """The least and the greatest LR of one pair of classes."""
        if self.bounds_log10 is None:
            return None
        return pair_range(self.bounds_log10, *map(self.classes.index, (numerator, denominator)))

    def llr(self, evidence: Evidence, sides: Sides, unbounded: bool) -> FloatArray:
        """The LLR of two sides, as it is issued."""
        return issue(evidence, self.bounds_to_issue(unbounded), sides).llr

    def bounds_to_issue(self, unbounded: bool) -> FloatArray | None:
        """Those of an LR. A model that has none gives an LR only if they are lifted anyway."""
        if self.bounds_log10 is None and not unbounded:
            raise InputError(
                "This model was saved in format version 1, which has no bounds for more than two "
                "classes.",
                "Run `evidstat calibrate --save` again, or accept LRs that no validation limits with "
                "`--unbounded`.",
                option="unbounded",
            )
        return None if unbounded else self.bounds_log10

    def turns(self) -> list[tuple[float, float]]:
        """For two classes and one input, the stretches in which the issued LR moves the wrong way.

        The LR should rise all the way from one class's mean to the other's, and on beyond both. Going
        out from the middle, a score is on a turn if the LR has come back by more than a factor of two.
        """
        model = self.estimator
        if not self.two_classes or model.range_.shape[1] > 1:
            return []
        (low, high), (first, second) = model.range_[:, 0], model.means_[:, 0]
        grid = np.linspace(low, high, _GRID_POINTS)
        evidence = issue(model.evidence_of_inputs(grid[:, None]), self.bounds_log10).evidence
        rising = evidence.llr(*self.classes) * (1 if first >= second else -1)
        middle = int(np.searchsorted(grid, (first + second) / 2))
        below, above = rising[:middle][::-1], rising[middle:]
        fallen_back = np.maximum.accumulate(above) - above
        back = np.r_[(below - np.minimum.accumulate(below))[::-1], fallen_back]
        edges = np.flatnonzero(np.diff(np.r_[0, back > _LEAST_TURN, 0])).reshape(-1, 2)
        return [(float(grid[start]), float(grid[end - 1])) for start, end in edges]
