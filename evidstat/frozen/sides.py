"""The two sides of an LR: which classes each stands for, and with what weights."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import InputError, listed, quoted
from evidstat.core.groups import Group, Weights, group_weights, refuse_overlap
from evidstat.evidence import Evidence
from evidstat.io.labels import class_named, merged_spellings
from evidstat.metrics.campaigns import Campaign


@dataclass(frozen=True)
class Sides:
    """The numerator and the denominator.

    They are `assumed` if only the order of the classes chose them, and `rescaled` if weights were
    given that did not sum to one.
    """

    numerator: Weights
    denominator: Weights
    assumed: bool = False
    rescaled: bool = False

    @classmethod
    def stated(
        cls, target: Group, nontarget: Group, classes: Sequence[Any], usual: object
    ) -> "Sides":
        """From ``--target`` and ``--nontarget``, either of which may be None.

        The numerator is by default the `usual` target, and the denominator all the other classes.
        """
        above, below = _side(target, classes, "target"), _side(nontarget, classes, "nontarget")
        rescaled = any(
            isinstance(side, dict) and not math.isclose(sum(side.values()), 1, abs_tol=1e-6)
            for side in (above, below)
        )
        if not above:
            above = [name for name in classes if name not in below]
            above = [usual] if usual in above else above
            if len(above) != 1:
                cure = f"Name the numerator, among {listed(classes)}, with `--target`."
                raise InputError("An LR needs two sides.", cure, option="target")
        below = below or [name for name in classes if name not in above]
        if not below:
            cause = "`--target` names every class."
            raise InputError(cause, "Leave one for the denominator.", option="target")
        weights = [group_weights(side, classes) for side in (above, below)]
        refuse_overlap(weights)
        return cls(weights[0], weights[1], rescaled=rescaled)

    @property
    def classes(self) -> list[Any]:
        return [*self.numerator, *self.denominator]

    @property
    def grouped(self) -> bool:
        """Whether a side has several classes."""
        return len(self.classes) > 2

    def llr(self, evidence: Evidence) -> FloatArray:
        return evidence.llr(self.numerator, self.denominator)

    def __str__(self) -> str:
        return f"{_in_words(self.numerator)} against {_in_words(self.denominator)}"


def _in_words(side: Weights) -> str:
    if len(side) == 1:
        return listed(side)
    return " or ".join(f"{quoted(name)} ({weight:.3g})" for name, weight in side.items())


def campaign_weights(
    campaign: Campaign | None, classes: Sequence[Any], target: object
) -> Weights | None:
    """A campaign's weights for the classes other than the target, if it has one for each of them."""
    if campaign is None or target is None:
        return None
    weights = {find_class(name, classes): weight for name, weight in campaign.weights.items()}
    return weights if set(weights) == set(classes) - {target} else None


def find_class(text: str, classes: Sequence[Any]) -> Any:
    """The class of a model that a user's text names, or None."""
    exact = [str(name) for name in classes]
    for names in (exact, merged_spellings(exact)):
        if (label := class_named(text, names)) is not None:
            return classes[names.index(label)]
    return None


def _side(side: Any, classes: Sequence[Any], option: str) -> list[Any] | Weights:
    """Classes, or classes with their weights, from names that may each end in ``=WEIGHT``."""
    if hasattr(side, "items"):
        pairs = [(str(name), weight) for name, weight in side.items()]
    else:
        several = isinstance(side, Iterable) and not isinstance(side, str)
        items = side if several else [] if side is None else [side]
        pairs = [_name_and_weight(str(item), classes) for item in items]
    names = [find_class(name, classes) for name, _ in pairs]
    for (text, _), name in zip(pairs, names, strict=True):
        if name is None:
            cause = f"`--{option}` {quoted(text)} is not one of the labels {listed(classes)}."
            raise InputError(cause, option=option)
    if len(set(names)) < len(names):
        cause = f"`--{option}` names a class twice, in {listed(names)}."
        raise InputError(cause, "Name each once.", option=option)
    weights = [weight for _, weight in pairs if weight is not None]
    if not weights:
        return names
    if len(weights) < len(names):
        cause = f"Give every `--{option}` a weight, as in {names[0]}=0.7, or none of them."
        raise InputError(cause, option=option)
    group_weights(dict(zip(names, weights, strict=True)), classes)  # refuses what is no weight
    return dict(zip(names, map(float, weights), strict=True))


def _name_and_weight(text: str, classes: Sequence[Any]) -> tuple[str, str | None]:
    name, equals, weight = text.rpartition("=")
    is_weighted = equals and find_class(text, classes) is None
    return (name.strip(), weight) if is_weighted else (text, None)
