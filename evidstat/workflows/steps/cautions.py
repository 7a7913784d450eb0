"""What a reader of the figures must also know."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evidstat.core.errors import counted, listed, quoted
from evidstat.core.notices import Notice, note, warning
from evidstat.core.sources import FEW_SOURCES
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import normal
from evidstat.metrics.binary import Evaluation
from evidstat.report.document.text import likelihood_ratio, percent
from evidstat.results.calibration import CalibrateResult
from evidstat.validation.assessment import Assessment
from evidstat.validation.checks.repeats import repeated_share
from evidstat.validation.performance import Performance
from evidstat.validation.recommendation import LEAST_MARGIN, MARGIN

_FEW_TRIALS = 30
_FEW_ERRORS = 10
_FEW_REPEATS = 0.02  # fewer move a bound by less than its step of 0.01 in log10


def about_sample(trials: Trials) -> Iterator[Notice]:
    """What the numbers of sources and trials do to the trust in the figures."""
    if trials.sources is None:
        yield warning(
            "sources-unknown",
            "The sources are unknown, so the trials are taken as independent. If some share a "
            "person or an item, intervals are too narrow and tests too keen.",
            "Name the columns with --source.",
        )
    elif (count := trials.sources.effective(trials.codes)) < FEW_SOURCES:
        yield warning(
            "few-sources",
            f"A class rests on only {counted(count, 'effective source')}, counted by their sizes, so "
            "intervals and p-values are rough, and the figures may not carry over to other sources.",
        )
    if few := [name for name, count in trials.counts.items() if count < _FEW_TRIALS]:
        text = f"There are under {_FEW_TRIALS} trials of {listed(few)}, so every figure is rough."
        yield warning("few-trials", text)
    if not trials.roles.features:  # `compare` makes each comparison once
        yield from about_repeats(trials, "trials")


def about_repeats(trials: Trials, what: str) -> Iterator[Notice]:
    if share := repeated_share(trials.scores, trials.codes, trials.sources):
        yield (note if share < _FEW_REPEATS else warning)(
            "repeated-trials",
            f"About {percent(share)} of the {what} are repeated: they have the scores, the class and the "
            "sources of another. Repeats widen the bounds and narrow the intervals without cause.",
            "Keep one of each.",
        )


def about_errors(name: str, assessment: Assessment) -> Iterator[Notice]:
    if has_few_errors(assessment.performance):
        yield warning(
            "few-errors",
            f"In some class, {name} misled on under {_FEW_ERRORS} trials. The figures rest on those "
            "few, and the intervals of Cllr-min and the EER may be too low.",
        )


def has_few_errors(performance: Performance) -> bool:
    """Whether some class of two has so few misleading LRs that the costs rest on a handful of trials."""
    if not performance.two_classes:
        return False
    rates = performance["misleading_targets"], performance["misleading_nontargets"]
    return min(np.multiply(rates, performance.counts)) < _FEW_ERRORS - 0.5


def about_system(
    name: str, assessment: Assessment, trials: Trials, negated: Sequence[str]
) -> Iterator[Notice]:
    """Signs that a system's values are not what they were taken for."""
    yield from about_errors(name, assessment)
    if (worst := assessment.worst) and worst.refuted and worst.log10 < np.inf:
        yield warning(
            "lr-refuted",
            f"A trial of {quoted(worst.true)} has an LR of {likelihood_ratio(worst.log10)} in favour "
            f"of {quoted(worst.favoured)} from {quoted(name)}. These trials refute LRs so strong.",
        )
    if len(trials.classes) > 2:
        return
    pair = assessment.sample.pair
    first, second = pair.targets, pair.nontargets
    if pair.cllr == np.inf:
        llr = assessment.evidence.llr(*trials.classes)
        rows = np.flatnonzero(llr == np.where(trials.codes == 0, -np.inf, np.inf))
        if len(rows):
            where = f"on {counted(len(rows), 'trial')}, first at {trials.where(rows[0])}"
            yield certain_and_wrong(name, where)
    if pair.eer > 0.3 and Evaluation(second, first).eer < pair.eer - 0.05:
        yield looks_reversed(name, trials.classes[0], negated)
    elif min(first[0], second[0]) >= 0 and max(first[-1], second[-1]) > 0:
        yield warning(
            "no-lr-below-one",
            f"No value of {quoted(name)} gives an LR below 1.",
            "If they are LRs or probabilities, pass --scale; "
            "if they are plain scores, use 'evidstat calibrate'.",
        )


def certain_and_wrong(column: str, where: str) -> Notice:
    return warning(
        "certain-and-wrong",
        f"Cllr is infinite: {quoted(column)} is certain and wrong {where}. The rank measures still "
        "hold.",
    )


def looks_reversed(column: str, target: str, negated: Sequence[str]) -> Notice:
    flag = f"--negate {shlex.quote(column)}"
    is_negated = normal(column) in map(normal, negated)
    return warning(
        "looks-reversed",
        f"The values of {quoted(column)} look reversed: they do not rise with {quoted(target)}.",
        f"Leave out {flag}."
        if is_negated
        else f"If lower ones favour it, as distances do, pass {flag}.",
    )


def shares_flatter(pooled: str, fairer: str, balanced: Mapping[str, float]) -> Notice:
    return warning(
        "shares-flatter",
        f"The Cllr of {pooled} is flattered by the conditions' shares of each class. With the classes "
        f"balanced in each condition it is {balanced[pooled]:.3f}, and that of {fairer} is "
        f"{balanced[fairer]:.3f}.",
    )


def about_calibration(result: CalibrateResult) -> Iterator[Notice]:
    """The limits of the method that is used, and its rivals."""
    name, differences = result.method, result.differences
    performance = result.methods[name].performance
    yield from about_errors(name, result.methods[name])
    if separated := [" vs ".join(p.classes) for p in performance.pairs if p.cllr_min == 0]:
        yield note(
            "separated",
            f"Perfectly separated: {listed(separated, 3)}. The LRs are finite, but with no errors "
            "to learn from, their size rests on the model and not on the data.",
        )
    if performance["cllr"] >= math.log2(len(result.classes)) - 1e-9:
        text = f"On held-out trials, {name} is no better than ignoring the scores."
        yield warning("no-information", text)
    if not result.passed and result.passing:
        text = f"Every criterion is met by {' and by '.join(result.passing)}, though not by {name}."
        yield note("other-method-passes", text)
    least = result.methods[result.best].performance["cllr"]
    if "raw" in differences and differences["raw"].estimate <= max(MARGIN * least, LEAST_MARGIN):
        text = "The raw values are about as good as the best calibration of them."
        yield note("raw-as-good", text)
