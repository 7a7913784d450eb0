"""The first box of a validation's report, in plain words.

Its order is fixed: the criteria, the method, the range of LRs, how often the evidence misled, the
strongest misleading LR, and then the cost and the calibration.
"""

import math
from collections.abc import Sequence

import numpy as np

from evidstat.core.scales import likelihood_ratio
from evidstat.report.content import tables
from evidstat.report.document.text import fixed, number, p_clause, percent
from evidstat.results.evaluation import InMemoryResult
from evidstat.validation.assessment import Assessment
from evidstat.validation.criteria import Verdict
from evidstat.validation.misleading import Misled, Worst
from evidstat.validation.paired_tests import LEVEL
from evidstat.validation.performance import Performance

_SLIGHT_LOSS = 0.01
_MOST_CLASSES = 4
_MOST_CLASSES_BY_PAIR = 3


def criteria_sentences(verdicts: Sequence[Verdict]) -> list[str]:
    """The outcome, and then each criterion with its figure. Those that failed come first."""
    if not verdicts:
        return []
    systems = list(dict.fromkeys(verdict.system for verdict in verdicts))
    failing = list(dict.fromkeys(verdict.system for verdict in verdicts if not verdict.passed))
    outcome = f"Every required criterion is met by {tables.names(systems)}."
    if failing:
        outcome = f"FAILED. Required criteria NOT met by {tables.names(failing)}."
    sentences = (
        f"{verdict.system}: {verdict.sentence}" if len(systems) > 1 else verdict.sentence
        for verdict in sorted(verdicts, key=lambda verdict: verdict.passed)
    )
    return [outcome, *sentences]


def systems_sentence(result: InMemoryResult) -> str:
    name, systems = result.best, result.systems
    if len(systems) == 1:
        return f"The values of {name} are judged as they came; nothing was fitted."
    worse = [other for other, difference in result.differences.items() if difference.measurable]
    sentence = (
        f"Of {len(systems)} systems, {name} has the lowest Cllr. "
        f"Measurably worse: {tables.names(worse) or 'none'}."
    )
    least = {system: assessment.performance["cllr_min"] for system, assessment in systems.items()}
    sharpest = min(least, key=lambda system: least[system])
    if least[sharpest] < 0.9 * least[name]:
        sentence += (
            f" But {sharpest} separates the classes better, with a Cllr-min of "
            f"{number(least[sharpest])} against {number(least[name])}: it loses on calibration."
        )
    return sentence


def evidence_sentences(assessment: Assessment, held_out: bool, usable: bool) -> list[str]:
    """The sentences from the range of LRs onward."""
    cost = cost_sentence(assessment.performance, held_out)
    if issued := assessment.issued:
        performance = issued.performance
        cost += (
            f" As it would be issued, with {percent(issued.share_bounded)} of the values held at a "
            f"limit, it is {number(performance['cllr'])} bits{_within(performance)}."
        )
    return [*limits_sentences(assessment, usable), cost, calibration_sentence(assessment)]


def limits_sentences(assessment: Assessment, usable: bool) -> list[str]:
    """How strong an LR can be, and how often and how strongly one misled."""
    return [
        range_sentence(assessment, usable),
        misled_sentence(assessment.misled),
        worst_sentence(assessment),
    ]


def range_sentence(assessment: Assessment, usable: bool) -> str:
    """The bounds and what they count. A system that failed or drifted is not `usable`."""
    if (bounds := assessment.bounds_log10) is None:
        return "The saved model has no bounds on its LRs, so a strong one may be overstated."
    if not bounds.any():
        return "These trials support no LR other than 1, so none can be reported."
    verb, beyond = "are supported", "is more than these trials support"
    if assessment.issued:
        verb, beyond = "can be reported" if usable else "are bounded", "is held at that limit"
    if len(bounds) > _MOST_CLASSES_BY_PAIR:
        limits = bounds[~np.eye(len(bounds), dtype=bool)]
        span = tables.lr_range((limits.min(), limits.max()))
        reach = f"LRs {verb} up to a limit of {span}, by the pair of classes."
    else:
        (first, span), *others = (
            (
                " against ".join(map(tables.in_prose, pair)),
                tables.lr_range(assessment.range_log10(*pair)),
            )
            for pair in assessment.sample.pairs
        )
        rest = "".join(f"; for {pair}, from {span}" for pair, span in others)
        reach = f"LRs for {first} {verb} from {span}{rest}."
    sentence = f"{reach} A stronger one {beyond}. These bounds count {assessment.bounds_count}."
    return sentence if usable else f"{sentence} Even so, this system's LRs should not be reported."


def misled_sentence(classes: Sequence[Misled]) -> str:
    def share(misled: Misled) -> str:
        low, high = (percent(end, 2 if misled.interval[1] < 0.01 else 1) for end in misled.interval)
        trials = f"{misled.count:,} of {misled.trials:,} {tables.in_prose(misled.name)} trials"
        weighted = (
            "" if misled.weighted_share is None else f"{percent(misled.weighted_share)} by weight; "
        )
        return f"{trials} ({weighted}95% interval {low} to {high})"

    if len(classes) <= _MOST_CLASSES:
        *others, last = map(share, classes)
        return f"The evidence misled on {', on '.join(others)} and on {last}."
    count, trials = (sum(getattr(misled, key) for misled in classes) for key in ("count", "trials"))
    most = max(classes, key=lambda misled: misled.count / misled.trials)
    return f"The evidence misled on {count:,} of {trials:,} trials; most often on {share(most)}."


def worst_sentence(assessment: Assessment) -> str:
    if (worst := assessment.worst) is None:
        return "No LR favoured a wrong class."
    held = assessment.issued.worst if assessment.issued else None
    if held and held.log10 < worst.log10 - 0.005:
        return (
            f"Within the model's limits, the strongest misleading LR is {_described(held, True)}. "
            f"With no limits it is {_described(worst)}."
        )
    return f"The strongest misleading LR is {_described(worst, at_limit=bool(held))}."


def cost_sentence(performance: Performance, held_out: bool) -> str:
    neutral = math.log2(len(performance.counts))
    opening = "On trials that it was not fitted to, its Cllr" if held_out else "The Cllr"
    figure = f"{opening} is {number(performance['cllr'])} bits{_within(performance)}"
    if performance["cllr"] >= neutral:
        return f"{figure}. That is no better than ignoring the evidence, which costs {neutral:.4g}."
    return f"{figure}, where 0 is perfect and {neutral:.4g} is no information."


def calibration_sentence(assessment: Assessment) -> str:
    test = assessment.calibration
    lost = f"the best change of scale and offsets would gain {fixed(test.bits_lost)} bits"
    p, refuted = p_clause(test.pvalue), refutation(assessment)
    if test.reason:
        ending = "." if math.isnan(test.bits_lost) else f"; {lost}."
        sentence = f"Calibration could not be tested, because {test.reason}{ending}"
    elif test.pvalue < LEVEL:
        size = "slight" if test.bits_lost < _SLIGHT_LOSS and not refuted else "real"
        sentence = f"The calibration test finds a {size} miscalibration ({p}): {lost}."
    elif refuted:
        sentence = f"The test of scale and offsets ({p}) cannot see a fault that lies in the tails."
    else:
        sentence = f"The calibration test detects no fault ({p}); {lost}."
    return f"{refuted} {sentence}".lstrip()


def refutation(assessment: Assessment) -> str:
    if assessment.refuted is None:
        return ""
    kind = (
        "an unbounded LR" if assessment.issued and assessment.bounds_log10 is not None else "an LR"
    )
    return (
        f"The trials refute {kind} of {_described(assessment.refuted)}: calibrated evidence would not "
        "have misled so strongly."
    )


def _described(worst: Worst, at_limit: bool = False) -> str:
    favoured, true = map(tables.in_prose, (worst.favoured, worst.true))
    return f"{likelihood_ratio(worst.log10, at_limit)} in favour of {favoured}, among the {true} trials"


def _within(performance: Performance) -> str:
    return tables.within(performance.interval("cllr"))
