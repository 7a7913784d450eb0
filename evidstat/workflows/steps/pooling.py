"""A target class against several others, such as non-targets and attacks."""

from dataclasses import dataclass, field, replace

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray
from evidstat.core.errors import counted, listed, quoted
from evidstat.core.groups import Group
from evidstat.core.notices import note
from evidstat.frozen.sides import Sides, campaign_weights
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import is_score_name
from evidstat.metrics.campaigns import Campaign
from evidstat.results.evaluation import AGAINST
from evidstat.workflows.steps.score_scale import require_target

_SPOOF_CLASSES = ("spoof", "attack")


@dataclass(frozen=True)
class Pooling:
    """The `given` trials, and the `trials` to measure, in which all but the target may be one class.

    Attributes
    ----------
    rows : For each class that was pooled, its trials and the target's, as a condition.
    sides : The target and the other classes, if ``--nontarget`` named them.
    """

    given: Trials
    trials: Trials
    rows: dict[tuple[str, str], IntArray] = field(default_factory=dict)
    sides: Sides | None = None

    @classmethod
    def of(cls, given: Trials, nontarget: Group, campaign: Campaign | None = None) -> "Pooling":
        """One score is always of the target against the rest. Class scores are only if asked."""
        sides = None
        if not (nontarget or given.class_scores or given.probabilities):
            nontarget = campaign_weights(campaign, given.classes, given.target)
        if nontarget:
            require_target(given.target, given.classes)
            sides = Sides.stated(given.target, nontarget, given.classes, given.target)
            given = _without_other_classes(given, sides)
        names, classes, target = given.roles.scores, given.classes, given.target
        one_each = len(names) == len(classes) and not all(map(is_score_name, names))
        per_class = given.class_scores or given.probabilities or one_each
        if len(classes) == 2 or target is None or (per_class and not sides):
            return cls(given, given)

        is_target = given.codes == classes.index(target)
        others = [name for name in classes if name != target]
        rows: dict[tuple[str, str], IntArray] = {
            (AGAINST, name): np.flatnonzero(is_target | (given.codes == classes.index(name)))
            for name in others
        }
        rest = " or ".join(others) if len(others) < 4 else f"not {target}"
        pooled = replace(given, codes=(~is_target).astype(np.int8), classes=(target, rest))
        weighed = sides or (
            f"{quoted(target)} against {listed(others)} together, in the shares that they have here"
        )
        text = f"The main figures weigh {weighed}. Each is also measured alone."
        return cls(given, pooled.noting(note("classes-pooled", text)), rows, sides)

    @property
    def shares(self) -> FloatArray | None:
        """The weight of each given class within its side, if that was stated."""
        if self.sides is None:
            return None
        weights = self.sides.numerator | self.sides.denominator
        return np.array([weights[name] for name in self.given.classes])

    @property
    def spoof_class(self) -> str | None:
        """The class of the spoofs, if they and one class of non-targets were pooled."""
        found = [name for _, name in self.rows if name.lower() in _SPOOF_CLASSES]
        return found[0] if len(self.rows) == 2 and len(found) == 1 else None


def _without_other_classes(given: Trials, sides: Sides) -> Trials:
    kept = replace(given.of_classes(sides.classes), target=sides.classes[0])
    if not (others := [name for name in given.classes if name not in sides.classes]):
        return kept
    count = counted(len(given.codes) - len(kept.codes), "trial")
    return kept.noting(note("classes-left-out", f"Left out {count} of {listed(others)}."))
