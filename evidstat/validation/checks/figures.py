"""Signs in a validation's figures that they rest on little, or that the input was misread."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evidstat.core.errors import counted, quoted
from evidstat.core.notices import Notice, warning
from evidstat.core.option_markup import typed
from evidstat.core.scales import likelihood_ratio
from evidstat.io.trials import Trials
from evidstat.io.vocabulary import normal
from evidstat.metrics.binary import Evaluation
from evidstat.validation.assessment import Assessment
from evidstat.validation.criteria import Criterion
from evidstat.validation.performance import Performance, measure_some

_FEW_ERRORS = 10


def about_errors(name: str, assessment: Assessment) -> Iterator[Notice]:
    if has_few_errors(assessment.performance):
        yield warning(
            "few-errors",
            f"In some class, {name} misled on under {_FEW_ERRORS} trials. The figures rest on those "
            "few, and the intervals of Cllr-min and the EER may be too low.",
        )


def about_criteria(criteria: Sequence[Criterion], name: str, whole: Assessment) -> Iterator[Notice]:
    """Most measures judge the LRs before any limits, and the issued ones can do worse."""
    met = [criterion for criterion in criteria if criterion.judge(name, whole.overall).passed]
    if not (met and whole.issued):
        return
    issued, setting = whole.issued, replace(whole.performance.setting, replicates=0)
    performance = measure_some(issued.sample, None, setting, [c.measure for c in met])
    figures = {key: performance[key] for key in performance.estimates} | {
        "cllr_upper": issued.performance.interval("cllr")[1],
        "worst_misleading_log10": issued.worst_log10,
        "elub_lower": whole.issued_figure("lower"),
        "elub_upper": whole.issued_figure("upper"),
    }
    for criterion in met:
        if criterion.measure in figures and not criterion.holds(figures[criterion.measure]):
            yield warning(
                "criterion-fails-as-issued",
                f'"{criterion}" is met at {criterion.figure(whole.overall[criterion.measure])}, but would '
                f"fail for the LRs as they are issued, at {criterion.figure(figures[criterion.measure])}.",
                "To judge those, require cllr_issued, issued_lower or issued_upper.",
            )


def has_few_errors(performance: Performance) -> bool:
    """Whether the costs of two classes rest on a handful of errors, both at an LR of 1 and at the EER."""
    if not performance.two_classes:
        return False
    rates = performance["misleading_targets"], performance["misleading_nontargets"]
    errors = np.maximum(rates, performance["eer"]) * performance.counts
    return bool(errors.min() < _FEW_ERRORS - 0.5)


def about_system(
    name: str, assessment: Assessment, trials: Trials, negated: Sequence[str]
) -> Iterator[Notice]:
    """Signs that a system's values are not what they were taken for."""
    yield from about_errors(name, assessment)
    if (worst := assessment.refuted) and worst.log10 < np.inf:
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
            "If they are LRs or probabilities, pass `--scale`; "
            "if they are plain scores, use `evidstat calibrate`.",
        )


def certain_and_wrong(column: str, where: str) -> Notice:
    return warning(
        "certain-and-wrong",
        f"Cllr is infinite: {quoted(column)} is certain and wrong {where}. The rank measures still "
        "hold.",
    )


def looks_reversed(column: str, target: str, negated: Sequence[str]) -> Notice:
    flag = typed("--negate", column)
    is_negated = normal(column) in map(normal, negated)
    return warning(
        "looks-reversed",
        f"The values of {quoted(column)} look reversed: they do not rise with {quoted(target)}.",
        f"Leave out {flag}."
        if is_negated
        else f"If lower ones favour it, as distances do, pass {flag}.",
    )


def about_designs(criteria: Sequence[Criterion], whole: Assessment) -> Iterator[Notice]:
    """The criteria judge all the designs of ``--replicates`` together, and one of them can do worse."""
    for (_, design), performance in whole.conditions.items():
        figures = {key: performance[key] for key in performance.estimates}
        figures["cllr_upper"] = performance.interval("cllr")[1]
        for criterion in (c for c in criteria if c.judge("", whole.overall).passed):
            if criterion.measure in figures and not criterion.holds(figures[criterion.measure]):
                yield warning(
                    "design-fails-criterion",
                    f'"{criterion}" is met by the designs together, but {design} alone would fail it, at '
                    f"{criterion.figure(figures[criterion.measure])}.",
                    "Leave that design out of `--replicates`, so that such cases are flagged.",
                )
