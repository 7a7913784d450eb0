"""The methods, by the names that commands and saved models use.

To add one, write its class and give it an entry in `METHODS`.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from evidstat.core.errors import InputError
from evidstat.models.base import EvidenceModel
from evidstat.models.blend.estimator import MEMBERS, Blend
from evidstat.models.cda.estimator import CDA
from evidstat.models.conditional.estimator import Conditional
from evidstat.models.counts import Counts
from evidstat.models.curves import KDE, PAV, BiGaussian
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.linear import Logistic
from evidstat.models.ordinal.copoc import COPOC, Softmax
from evidstat.models.ordinal.polr import ProportionalOdds
from evidstat.models.spline import Spline
from evidstat.models.temperature import Temperature
from evidstat.models.two_level.calibrator import ShrunkLogistic


class Accepts(StrEnum):
    """The data that a method can be fitted to."""

    ANY = "any classes and scores"
    ONE_SCORE = "two classes and one score"
    CLASS_SCORES = "a score for each class"
    COVARIATES = "any classes and scores, with covariates"
    CATEGORIES = "any classes, and scores that are categories"
    ORDERED = "ordered classes"
    TWO_LEVEL = "the LLRs of a two-level model"


@dataclass(frozen=True)
class Method:
    """A way to turn scores into evidence.

    `description` follows "<name> is" in a report. Of two methods that do equally well, the one with
    the lower `rank` is the simpler. One that `needs_torch` is slow, and trains in other processes.
    A `linear` one can be written as a formula. A `refittable` one is quick and smooth enough for
    refits to give an interval on a case's LR. A fit of one with `members` holds a fit of each of those.
    """

    name: str
    estimator: type[EvidenceModel]
    description: str
    rank: float
    accepts: Accepts = Accepts.ANY
    needs_torch: bool = False
    linear: bool = False
    refittable: bool = False
    members: tuple[str, ...] = ()

    def build(self, **settings: Any) -> EvidenceModel:
        """An unfitted estimator, with those of `settings` that it has."""
        model = self.estimator()
        return model.set_params(**{k: v for k, v in settings.items() if k in model.get_params()})

    def check_trials(self, count: int, has_class_scores: bool) -> None:
        """Refuse, before anything is fitted, trials of so many classes that the method cannot take."""
        if self.accepts is Accepts.CLASS_SCORES and not has_class_scores:
            cause = f"{self.estimator.title} needs {self.accepts}."
            cure = f"Say which is which with `--classes`, or leave {self.name} out of `--methods`."
            raise InputError(cause, cure, option="methods")
        if self.accepts is Accepts.ONE_SCORE and count != 2:
            cause = f"{self.estimator.title} needs {self.accepts}, and there are {count} classes."
            raise InputError(cause, f"Leave {self.name} out of `--methods`.", option="methods")


TWO_LEVEL_CALIBRATION = Method(
    "shrunk-logistic",
    ShrunkLogistic,
    "logistic regression with a normal prior",
    rank=2,
    accepts=Accepts.TWO_LEVEL,
    linear=True,
    refittable=True,
)

METHODS = [
    Method(
        "counts",
        Counts,
        "each category's share of each class",
        0.5,
        Accepts.CATEGORIES,
        refittable=True,
    ),
    Method(
        "temperature",
        Temperature,
        "the class scores over one temperature",
        0.7,
        Accepts.CLASS_SCORES,
        linear=True,
        refittable=True,
    ),
    Method("lda", LDA, "linear discriminant analysis", rank=1, linear=True, refittable=True),
    Method(
        "logistic",
        Logistic,
        "class-balanced logistic regression",
        rank=2,
        linear=True,
        refittable=True,
    ),
    Method("qda", QDA, "quadratic discriminant analysis", rank=3, refittable=True),
    Method(
        "conditional",
        Conditional,
        "logistic regression that follows the conditions",
        3.5,
        Accepts.COVARIATES,
    ),
    Method(
        "bigaussian",
        BiGaussian,
        "logistic regression warped to two normals",
        3.7,
        Accepts.ONE_SCORE,
    ),
    Method("pav", PAV, "the best monotone map", rank=4, accepts=Accepts.ONE_SCORE),
    Method("kde", KDE, "a ratio of kernel densities", rank=5, accepts=Accepts.ONE_SCORE),
    Method("spline", Spline, "an additive logistic model of smooth curves", rank=5.5),
    Method(
        "cda",
        CDA,
        "compositional discriminant analysis",
        rank=6,
        needs_torch=True,
    ),
    Method(
        "blend",
        Blend,
        "a weighted combination of the other methods' evidence",
        rank=7,
        needs_torch=True,
        members=MEMBERS,
    ),
    Method(
        "copoc",
        COPOC,
        "a network whose probabilities have one peak",
        rank=2,
        accepts=Accepts.ORDERED,
        needs_torch=True,
    ),
    Method(
        "softmax",
        Softmax,
        "COPOC's network without the constraint of one peak",
        rank=3,
        accepts=Accepts.ORDERED,
        needs_torch=True,
    ),
    Method("polr", ProportionalOdds, "the proportional-odds model", 1, accepts=Accepts.ORDERED),
    TWO_LEVEL_CALIBRATION,
]


def method_of(model: EvidenceModel) -> Method | None:
    """The method of one of evidstat's own estimators."""
    return next((method for method in METHODS if type(model) is method.estimator), None)


def methods_for(ordered: bool) -> dict[str, Method]:
    """Those that `ordinal` offers, or else those of `calibrate`."""
    kinds = [Accepts.ORDERED] if ordered else set(Accepts) - {Accepts.ORDERED, Accepts.TWO_LEVEL}
    return {method.name: method for method in METHODS if method.accepts in kinds}
