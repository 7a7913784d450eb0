"""Which method to use, and what must be said of it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from evidstat.core.arrays import FloatArray
from evidstat.core.errors import listed
from evidstat.core.notices import Notice, note, warning
from evidstat.io.trials import Trials
from evidstat.models.conditional.balance import balanced_within_conditions
from evidstat.validation.assessment import Assessment
from evidstat.validation.checks.figures import about_errors
from evidstat.validation.criteria import Criterion, Verdict
from evidstat.validation.paired_tests import Difference, compare

RAW = "raw"  # the row of the scores as they came
MARGIN = 0.02  # of the best Cllr
LEAST_MARGIN = 0.002  # bits
_MOST_DECIMALS = 8


@dataclass(frozen=True)
class MethodChoice:
    """The method of least Cllr and how each differs from it, each one's verdicts, and the one to use."""

    best: str
    differences: dict[str, Difference]
    verdicts: dict[str, list[Verdict]]
    passing: list[str]
    recommended: str
    reason: str
    decimals: int  # those of Cllr that a reader needs to check the reason
    notices: list[Notice]


def choose_method(
    assessments: Mapping[str, Assessment],
    ranks: Mapping[str, float],
    criteria: Sequence[Criterion],
    trials: Trials,
) -> MethodChoice:
    """Among the methods that have `ranks` of simplicity. Any others are only tested against the best."""
    losses = {name: assessment.sample.losses() for name, assessment in assessments.items()}
    weights = next(iter(assessments.values())).sample.weights
    best, differences = compare(losses, trials.codes, trials.sources, ranks, weights)
    verdicts = {
        name: [c.judge(name, assessments[name].overall) for c in criteria] for name in ranks
    }
    passing = [name for name in ranks if all(verdict.passed for verdict in verdicts[name])]
    by_simplicity = sorted(ranks, key=ranks.__getitem__)
    costs = {name: assessments[name].performance["cllr"] for name in ranks}
    (recommended, reason), notices = recommend(costs, by_simplicity, passing), []
    decimals = _decimals_to_show(costs, by_simplicity, passing)
    if balanced := _balanced_costs({name: losses[name] for name in ranks}, trials):
        fairer, why = recommend(balanced, by_simplicity, passing)
        if fairer != recommended:
            text = (
                f"The Cllr of {recommended} is flattered by the conditions' shares of each class. With "
                f"the classes balanced in each condition it is {balanced[recommended]:.3f}, and that of "
                f"{fairer} is {balanced[fairer]:.3f}."
            )
            notices = [warning("shares-flatter", text)]
            recommended, reason = fairer, f"{why}, with the classes balanced in each condition"
    return MethodChoice(
        best, differences, verdicts, passing, recommended, reason, decimals, notices
    )


def recommend(
    costs: Mapping[str, float],
    by_simplicity: Sequence[str],
    passing: Collection[str] = (),
    margin: float = MARGIN,
) -> tuple[str, str]:
    """The simplest method whose held-out Cllr is near the best, and why.

    If some methods are `passing` every criterion, only those count. A test of significance is no
    guide here: with few sources it would let a far worse method through.
    """
    pool = [name for name in by_simplicity if name in passing] or list(by_simplicity)
    best = min(pool, key=lambda name: costs[name])
    chosen = next((name for name in pool if is_level(costs[name], costs[best], margin)), best)
    if len(by_simplicity) == 1:
        return chosen, "it is the only method that was fitted"
    if len(pool) == 1:
        return chosen, "it is the only method that meets every criterion"
    among = " among those that meet every criterion" if len(pool) < len(by_simplicity) else ""
    if chosen == best:
        return chosen, f"it has the lowest held-out Cllr{among}"
    near = (
        f"{margin:.0%}" if costs[chosen] <= (1 + margin) * costs[best] else f"{LEAST_MARGIN} bits"
    )
    return chosen, f"it is the simplest method within {near} of the best{among}"


def is_level(cost: float, least: float, margin: float = MARGIN) -> bool:
    """Whether a Cllr is so near a lower one that the difference does not count."""
    return cost - least <= max(margin * least, LEAST_MARGIN) + 1e-12


def _decimals_to_show(
    costs: Mapping[str, float], by_simplicity: Sequence[str], passing: Collection[str]
) -> int:
    """The fewest decimals, from three, at which the rounded costs give the same choice and reason."""
    exact = recommend(costs, by_simplicity, passing)
    for decimals in range(3, _MOST_DECIMALS):
        rounded = {name: round(cost, decimals) for name, cost in costs.items()}
        if recommend(rounded, by_simplicity, passing) == exact:
            return decimals
    return _MOST_DECIMALS


def _balanced_costs(losses: Mapping[str, FloatArray], trials: Trials) -> dict[str, float]:
    """Each Cllr where the conditions of ``--condition`` say nothing of the class, if there are any.

    Scores that betray a condition let a pooled method gain from its share of targets.
    """
    if trials.covariates is None:
        return {}
    weights = balanced_within_conditions(trials.covariates, trials.codes, len(trials.classes))
    return {
        name: float(weights @ loss / weights.sum())
        for name, loss in losses.items()
        if weights.any()
    }


def about_method(
    name: str, assessments: Mapping[str, Assessment], choice: MethodChoice
) -> Iterator[Notice]:
    """The limits of the method that is used, and its rivals."""
    performance = assessments[name].performance
    yield from about_errors(name, assessments[name])
    if separated := [" vs ".join(p.classes) for p in performance.pairs if p.cllr_min == 0]:
        yield note(
            "separated",
            f"Perfectly separated: {listed(separated, 3)}. The LRs are finite, but with no errors "
            "to learn from, their size rests on the model and not on the data.",
        )
    if performance["cllr"] >= math.log2(len(performance.counts)) - 1e-9:
        text = f"On held-out trials, {name} is no better than ignoring the scores."
        yield warning("no-information", text)
    if choice.passing and name not in choice.passing:
        text = f"Every criterion is met by {' and by '.join(choice.passing)}, though not by {name}."
        yield note("other-method-passes", text)
    least = assessments[choice.best].performance["cllr"]
    if RAW in assessments and is_level(assessments[RAW].performance["cllr"], least):
        text = "The raw values are about as good as the best calibration of them."
        yield note("raw-as-good", text)
