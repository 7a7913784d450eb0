"""The methods, by the names that commands and saved models use.

To add one, write its class and give it an entry in `METHODS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from evidstat.core.errors import InputError, listed
from evidstat.models.base import EvidenceModel
from evidstat.models.cda.estimator import CDA
from evidstat.models.curves import KDE, PAV
from evidstat.models.discriminant import LDA, QDA
from evidstat.models.linear import Logistic
from evidstat.models.ordinal.copoc import COPOC, Softmax
from evidstat.models.ordinal.polr import ProportionalOdds


class Accepts(StrEnum):
    """The data that a method can be fitted to."""

    ANY = "any classes and scores"
    ONE_SCORE = "two classes and one score"
    ORDERED = "ordered classes"


@dataclass(frozen=True)
class Method:
    """A way to turn scores into evidence.

    `description` follows "<name> is" in a report. Of two methods that do equally well, the one with
    the lower `rank` is the simpler. One that `needs_torch` is slow, and trains in other processes.
    A `linear` one can be written as a formula. A `refittable` one is quick and smooth enough for
    refits to give an interval on a case's LR.
    """

    name: str
    estimator: type[EvidenceModel]
    description: str
    rank: float
    accepts: Accepts = Accepts.ANY
    needs_torch: bool = False
    linear: bool = False
    refittable: bool = False

    def build(self, **settings: Any) -> EvidenceModel:
        """An unfitted estimator, with those of `settings` that it has."""
        model = self.estimator()
        return model.set_params(**{k: v for k, v in settings.items() if k in model.get_params()})

    def check_classes(self, count: int) -> None:
        """Refuse, before anything is fitted, classes that the method cannot take."""
        if self.accepts is Accepts.ONE_SCORE and count != 2:
            raise InputError(
                f"{self.estimator.title} needs {self.accepts}, and there are {count} classes. "
                f"Leave {self.name} out of --methods."
            )


METHODS = [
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
    Method("pav", PAV, "the best monotone map", rank=4, accepts=Accepts.ONE_SCORE),
    Method("kde", KDE, "a ratio of kernel densities", rank=5, accepts=Accepts.ONE_SCORE),
    Method(
        "cda",
        CDA,
        "compositional discriminant analysis, an invertible flow",
        rank=6,
        needs_torch=True,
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
]


def method_of(model: EvidenceModel) -> Method | None:
    """The method of one of evidstat's own estimators."""
    return next((method for method in METHODS if type(model) is method.estimator), None)


def methods_named(names: Sequence[str], ordered: bool = False) -> list[Method]:
    """The methods of ``--methods``, each item of which may itself be a list with commas."""
    known = {m.name: m for m in METHODS if (m.accepts is Accepts.ORDERED) == ordered}
    wanted = dict.fromkeys(part.strip().lower() for name in names for part in name.split(","))
    if not wanted or not set(wanted) <= set(known):
        raise InputError(
            f"--methods takes some of {listed(known)}; found {listed(wanted) or 'none'}."
        )
    return [known[name] for name in wanted]
